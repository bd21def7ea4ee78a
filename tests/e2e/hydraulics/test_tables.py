"""Emitters and drains that move or follow tables, and tables from CSV files."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
from flumes import CELL, WIDTH, box, faults_of, flume, tables_of

from conftest import pbmpm, read_frame, run_scene, write_scene

PARTICLE_MASS = 1000 * (CELL / 2) ** 3
NOZZLE = box((0.1, 0.2), (0.8, 0.9))
METHODS = ["formulation=compliant", "formulation=classic", "method=sph", "method=flip"]


def weightless(**keys):
    return flume(1.5, 1, 0) | {"gravity": [0, 0, 0]} | keys


@pytest.mark.parametrize("setting", METHODS)
def test_an_emitter_gives_the_integral_of_its_table(setting):
    rates = {"table": [[0.1, 0], [0.3, 0.004], [0.4, 0]]}
    scene = weightless(emitters=[NOZZLE | {"velocity": [1, 0, 0], "flow_rate": rates}])
    tables = tables_of(scene | {"duration": 0.6}, f"--set=solver.{setting}")
    assert tables["emitters/emitter_0"][0] == 0
    assert tables["emitters/emitter_0"][-1] == pytest.approx(0.6, abs=PARTICLE_MASS)


@pytest.mark.parametrize("setting", METHODS)
def test_a_jet_takes_the_velocity_and_the_flow_of_its_time(setting):
    jet = {"table": [[0, 1, 0, 0], [0.3, 1, 0, 0], [0.301, 0, 0, 0], [0.5, 0, 0, 0]]}
    jet["table"].append([0.501, 0, 0, -0.5])
    scene = weightless(emitters=[NOZZLE | {"velocity": jet}], duration=1.1)
    frame = read_frame(run_scene(".", scene, f"--set=solver.{setting}"))
    order = np.argsort(frame["id"])
    assert np.median(frame["velocity"][order[:600]], axis=0) == pytest.approx([1, 0, 0], abs=0.05)
    assert frame["velocity"][order[-50:]].mean(axis=0) == pytest.approx([0, 0, -0.5], abs=0.05)
    assert frame["mass"].sum() == pytest.approx(1000 * 0.1 * WIDTH * (0.3 + 0.3), rel=0.05)


@pytest.mark.parametrize("keys", [{"velocity": [0, 0, -0.5]}, {"flow_rate": 0.0005}])
def test_what_a_moving_emitter_gives_goes_along_with_it(keys):
    scene = weightless(emitters=[NOZZLE | keys | {"motion": {"velocity": [1, 0, 0]}}])
    frame = read_frame(run_scene(".", scene))
    assert frame["mass"].sum() == pytest.approx(1000 * keys.get("flow_rate", 0.0025), rel=0.02)
    assert frame["position"][:, 0].mean() == pytest.approx(1.15, abs=CELL / 2)
    assert np.ptp(frame["position"][:, 0]) < 0.2
    assert frame["velocity"].mean(axis=0) == pytest.approx(
        np.add([1, 0, 0], keys.get("velocity", 0)), abs=0.03
    )


def test_a_moving_nozzle_lays_a_line_of_sand():
    nozzle = box((0.1, 0.2), (0.1, 0.2), velocity=[0, 0, -0.3], motion={"velocity": [0.5, 0, 0]})
    scene = flume(1, depth=0, z_min="no_slip") | {"materials": {"sand": {"preset": "dry_sand"}}}
    frame = read_frame(run_scene(".", scene | {"emitters": [nozzle]}))
    assert len(frame["id"]) == pytest.approx(0.3 * 0.1 * WIDTH / (CELL / 2) ** 3, rel=0.02)
    assert frame["position"][:, 0].mean() > 0.45
    assert frame["position"][:, 0].max() < 0.85


def test_a_jet_turns_with_its_emitter():
    turned = {"keyframes": [{"time": 0, "rotation": [0, -90, 0]}]}
    scene = weightless(emitters=[NOZZLE | {"velocity": [0, 0, -0.5], "motion": turned}])
    assert read_frame(run_scene(".", scene))["velocity"].mean(axis=0) == pytest.approx(
        [0.5, 0, 0], abs=0.01
    )


def test_a_drain_that_comes_in_from_outside_takes_what_it_sweeps():
    drain = box((-0.2, -0.1), (0.1, 0.2), motion={"velocity": [4, 0, 0]})
    scene = weightless(spawns=[box((0, 1.5), (0, 0.3))], drains=[drain], duration=0.6)
    assert tables_of(scene)["drains/drain_0"][-1] == pytest.approx(1000 * 1.5 * 0.1 * WIDTH)


def resolved(scene, folder="."):
    return json.loads(pbmpm("check", write_scene(folder, scene)).stdout)


@pytest.mark.parametrize(
    "text",
    [
        "0,0.2\n1.5,0.25\n",
        "\ufefftime (s),level (m)\r\n0, 0.2\r\n\r\n1.5, 0.25",
        'Gauge 7\n# checked\n"t";"z"\n0;0,2\n1,5;0,25\n',
        "t\tz\t\n0\t.2\t\n1.5e0\t0.25\t\n",
    ],
)
def test_a_file_as_people_save_it_gives_its_rows(text):
    Path("site").mkdir()
    Path("site/tide.csv").write_text(text, "utf-8", newline="")
    for level in {"file": "tide.csv"}, {"table": {"file": "tide.csv"}}:
        wall = resolved(flume(x_min={"level": level}), "site")["grid"]["walls"]["x_min"]
        assert wall["level"] == {"table": [[0, 0.2], [1.5, 0.25]]}


@pytest.mark.parametrize("time", ["", "n/a", "#REF!", "about 0"])
def test_a_first_row_with_no_time_is_not_dropped_in_silence(time):
    Path("tide.csv").write_text(f"t,z\n{time},0.1\n1,0.2\n")
    scene = write_scene(".", flume(x_min={"level": {"file": "tide.csv"}}))
    assert f'tide.csv:2: "{time},0.1" is passed over' in pbmpm("check", scene).stderr
    Path("tide.csv").write_text("Gauge,7\nt,z\n1,0.2\n")
    assert "warning" not in pbmpm("check", scene).stderr


def test_gravity_jets_and_keyframes_come_from_files():
    Path("vectors.csv").write_text("t,x,y,z\n0,1,0,0\n1,0,0,-2\n")
    Path("poses.csv").write_text("0,0,0,0,0,0,0\n1,0.1,0,0,0,45,0\n")
    vectors, rows = {"file": "vectors.csv"}, [[0, 1, 0, 0], [1, 0, 0, -2]]
    scene = resolved(
        flume(height=1)
        | {"gravity": {"constant": [0, 0, -9.81], "table": vectors}}
        | {"emitters": [NOZZLE | {"velocity": vectors, "motion": {"keyframes": vectors}}]}
        | {"colliders": [box((0.5, 0.6), (0.5, 0.6), motion={"keyframes": {"file": "poses.csv"}})]}
    )
    assert scene["gravity"]["table"] == scene["emitters"][0]["velocity"]["table"] == rows
    assert scene["emitters"][0]["motion"]["keyframes"][1]["translation"] == [0, 0, -2]
    assert scene["colliders"][0]["motion"]["keyframes"][1] == {
        "time": 1,
        "translation": [0.1, 0, 0],
        "rotation": [0, 45, 0],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "tide.csv: cannot read it"),
        ("time,level\n", "holds no rows of numbers"),
        ("0,1,2\n", "has 3 columns, and needs the time and the value"),
        ("0 0.2\n", 'tide.csv:1: column 1 is "0 0.2"'),
        ("0,0.2\n1,high\n", 'tide.csv:2: column 2 is "high"'),
        ("0,0.2\n1\n", "tide.csv:2:"),
        ("1,0.2\n0,0.2\n", "level.table[1]: its time, 0 s, must be after the 1 s"),
        ("0,0.2\n" * 100001, "has 100001 rows"),
    ],
    ids=range(8),
)
def test_a_bad_file_gets_one_message(text, message):
    if text is not None:
        Path("tide.csv").write_text(text)
    faults = faults_of(flume(x_min={"level": {"file": "tide.csv"}}))
    assert message in faults
    assert faults.count("grid.walls.x_min.level") == 1


def test_a_mangled_file_is_read_or_refused():
    random = np.random.default_rng(1)
    pieces = [b",", b";", b"\t", b"\n", b"\r", b'"', b"#", b"-", b".", b"e9", b"\0", b"\xff", b" "]
    scene = write_scene(".", flume(x_min={"level": {"file": "tide.csv"}}))
    statuses = set()
    for _ in range(60):
        text = bytearray(b"t,z\n0,0.2\n1.5,0.25\n3,0.1\n")
        for at in random.integers(len(text), size=random.integers(1, 4)):
            piece = pieces[random.integers(len(pieces))]
            text[at : at + random.integers(2)] = piece * int(random.choice([1, 1, 12]))
        Path("tide.csv").write_bytes(text)
        statuses.add(pbmpm("check", scene, status=None).returncode)
    assert statuses == {0, 2}


def test_a_named_pipe_is_not_waited_for():
    os.mkfifo("tide.csv")
    assert "is not an ordinary file" in faults_of(flume(x_min={"level": {"file": "tide.csv"}}))


def test_a_sweep_reduces_one_component_of_a_stress():
    probe = {"name": "s", "type": "stress", "position": [0.1, CELL, 0.1]}
    write_scene(".", flume(0.2) | {"probes": [probe], "duration": 0.2})
    sweep = {"scene": "scene.json", "vary": {"spawns[0].max[2]": [0.2]}}
    metric = {"probe": "s", "reduce": "mean"}
    vague = write_scene(".", sweep | {"metrics": {"m": metric}}, "vague")
    assert "is a stress; give xx" in pbmpm("sweep", vague, "--dry-run", status=2).stderr
    named = write_scene(".", sweep | {"metrics": {"m": metric | {"component": "zz"}}}, "named")
    pbmpm("sweep", named, "-o", "out")
    (row,) = csv.DictReader(Path("out/results.csv").read_text("utf-8").splitlines())
    assert float(row["m"]) == pytest.approx(-981, rel=0.02)
