"""Meshes from glTF, GLB, 3MF and OFF, placed as their files say."""

import json
from pathlib import Path

import numpy as np
import pytest
from writers import (
    CORNERS,
    CUBE,
    CUBE_BUFFER,
    INLINE,
    TRIANGLES,
    assembly,
    gltf,
    off,
    stl,
    three_mf,
)

from conftest import pbmpm, read_frame, run_scene, write_scene

GRID = {"min": [0, 0, 0], "max": [6, 6, 6], "cell_size": 0.5}
BLOCK = CORNERS * [3, 1, 2] + [1, 2, 0.5]

# With y up. A mirror image is given a quarter turn about y, and its parent then moves it.
NODES = [
    {"children": [1], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0.5, -3, 1]},
    {"mesh": 0, "scale": [-1, 2, 3], "rotation": [0, 0.5**0.5, 0, 0.5**0.5]},
]
ITEM = '<item objectid="2" transform="1 0 0 0 1 0 0 0 1 400 200 50"/>'
TURNED = assembly(2, CUBE, "0 100 0 -300 0 0 0 0 200 0 0 0")
BLOCKS = {
    "a.off": off(BLOCK),
    "a.glb": gltf(NODES),
    "inline.gltf": gltf(NODES, INLINE),
    "apart.GLTF": gltf(NODES, "the%20cube.bin"),
    "a.3mf": three_mf(TURNED, ITEM, "centimeter"),
    "cased.3mf": three_mf(TURNED.replace("3D/cube", "3d/Cube"), ITEM, "centimeter"),
    "rounded.stl": stl(BLOCK[TRIANGLES] + np.random.default_rng(1).normal(0, 1e-7, (12, 3, 3))),
}


def scene_of(name, data, **keys):
    Path(name).write_bytes(data)
    Path("the cube.bin").write_bytes(CUBE_BUFFER)
    return {"grid": GRID, "spawns": [{"shape": "mesh", "file": name} | keys], "steps": 1}


@pytest.mark.parametrize("name", BLOCKS)
def test_each_format_gives_the_same_block_with_no_remark(name):
    scene = scene_of(name, BLOCKS[name])
    said = pbmpm("check", write_scene(".", scene)).stderr
    assert "warning" not in said
    assert "turned over" not in said
    points = read_frame(run_scene(".", scene), 0)["position"]
    assert len(points) == 6 * 64
    np.testing.assert_allclose(points.min(0), BLOCK[0] + 0.125, atol=1e-5)
    np.testing.assert_allclose(points.max(0), BLOCK[7] - 0.125, atol=1e-5)


def test_keys_win_over_what_the_file_says():
    def resolved(name, data, **keys):
        checked = pbmpm("check", write_scene(".", scene_of(name, data, **keys)))
        return json.loads(checked.stdout)["spawns"][0]

    assert resolved("a.3mf", BLOCKS["a.3mf"])["scale"] == [0.01] * 3
    assert resolved("a.3mf", BLOCKS["a.3mf"], scale=0.005)["scale"] == [0.005] * 3
    assert resolved("a.glb", BLOCKS["a.glb"])["up_axis"] == "y"
    assert resolved("a.glb", gltf([{"mesh": 0}]), up_axis="z")["up_axis"] == "z"


def test_primitives_may_share_a_large_array_of_positions():
    """Its 100,000 vertices would be past the limit if each of 300 primitives had its own."""
    document = json.loads(gltf(NODES, "shared.bin"))
    document["meshes"][0]["primitives"] = [
        {"attributes": {"POSITION": 0}, "indices": min(n, 1) + 1} for n in range(300)
    ]
    document["accessors"].append(document["accessors"][1] | {"count": 1})
    document["accessors"][0]["count"] = 100_000
    document["bufferViews"][0]["byteLength"] = 1_600_000
    Path("shared.bin").write_bytes(CUBE_BUFFER.ljust(1_600_000, b"\0"))
    scene = scene_of("a.gltf", json.dumps(document).encode())
    assert "384 particles" in pbmpm("check", write_scene(".", scene)).stderr


def test_a_doubtful_unit_must_be_stated_before_a_long_preparation():
    scene = write_scene(".", scene_of("a.off", off(CORNERS * 70)))
    said = pbmpm("check", scene, status=2).stderr
    assert 'give "scale": 0.01, or if that size is meant, give "scale": 1' in said
    assert "70 m across" in pbmpm("check", scene, "--set", "spawns[0].scale=1").stderr


def test_a_changed_buffer_stops_a_resume():
    run = run_scene(".", scene_of("a.gltf", BLOCKS["apart.GLTF"]))
    Path("the cube.bin").write_bytes(CUBE_BUFFER + b"more")
    again = pbmpm("run", "run.json", "-o", run, "--resume", "--steps=2", status=2)
    assert "a.gltf has changed since the run began" in again.stderr


DOUBLING = [{"children": [n + 1, n + 1]} for n in range(40)] + [{}]
FAULTS = [
    ("a.glb", BLOCKS["a.glb"][:-9], "cut short"),
    ("a.gltf", BLOCKS["inline.gltf"][:-9], "JSON is garbled or cut short"),
    ("a.gltf", gltf(NODES, INLINE[:-20]), "accessors[1] has data that is cut short"),
    ("a.gltf", gltf(NODES, "lost.bin"), 'needs "lost.bin", which cannot be read'),
    ("a.gltf", gltf(NODES, "%2e./the%20cube.bin"), "outside its folder"),
    ("a.glb", gltf(NODES, extensionsRequired=["KHR_draco_mesh_compression"]), "needs KHR_draco"),
    ("a.glb", gltf(NODES, asset={"version": "1.0"}), "not glTF 2"),
    ("a.glb", gltf([{"children": [0]}]), "holds itself"),
    ("a.glb", gltf(DOUBLING), "more than 1000000 parts"),
    ("a.glb", gltf([{"mesh": 3}]), "meshes[3] is used, but is not there"),
    ("a.3mf", BLOCKS["a.3mf"][:-30], "not a ZIP archive"),
    ("a.3mf", three_mf("<object>", ITEM), "in 3D/3dmodel.model at line 1: a number is missing"),
    ("a.3mf", three_mf("<a>\n\n", ITEM), "at line 3: mismatched tag"),
    ("a.3mf", three_mf(assembly(2, 'objectid="2"'), ITEM), "holds itself"),
    ("a.3mf", three_mf("", ITEM), "object 2 is used, but is not there"),
    ("a.3mf", three_mf(TURNED, ITEM, "cubit"), "unit is unknown"),
    ("a.3mf", three_mf(TURNED, ""), "has no faces"),
    ("a.3mf", three_mf(TURNED + "<b:beamlattice/>", ITEM), "has a beamlattice"),
    ("a.glb", gltf([{"scale": [1, 2]}]), "nodes[0] has a garbled transform"),
    ("a.glb", gltf(NODES).replace(b'"count": 8', b'"count": 7'), "accessors[1] has an index"),
    ("a.stl", bytes(80) + b"\3\0\0\0" + bytes(120), "counts 3 triangles, but has the length of 2"),
    ("a.stl", b"<!DOCTYPE html>\n" * 9, "neither a binary STL nor"),
    ("a.obj", b"", "is empty"),
]


@pytest.mark.parametrize(("name", "data", "words"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_named(name, data, words):
    assert words in pbmpm("check", write_scene(".", scene_of(name, data)), status=2).stderr
