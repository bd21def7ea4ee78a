"""Spawns from a frame, or from points."""

import json
from pathlib import Path

import numpy as np
import pytest
from exports import export
from writers import ply, rows

from conftest import frame_paths, pbmpm, read_frame, read_table, run_scene, small_scene, write_scene

H = 0.0625
FIELDS = ["velocity", "pressure", "density", "mass", "material", "stress", "plastic_strain"]
STATE = ["plastic_volume", "dilation", "velocity_gradient"]
FIELDS += STATE
SAND = {"type": "sand", "density": 1600, "youngs_modulus": 2e5, "friction_angle": 35}
JELLY = {"type": "elastic", "density": 1100, "youngs_modulus": 2e4}
LATTICE = (np.mgrid[0:4, 0:8, 0:4].reshape(3, -1).T + 0.5) * H / 2


def particles(file, **keys):
    return {"shape": "particles", "file": str(file)} | keys


def points_file(text, name="a.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.fixture(scope="module")
def mixture(tmp_path_factory):
    """Water, sand and jelly as they slump."""
    scene = small_scene(
        materials={"water": {}, "sand": SAND, "jelly": JELLY},
        spawns=[
            {"min": [x, 0, 0], "max": [x + 0.1875, 0.25, 0.25], "material": name}
            for name, x in [("water", 0), ("sand", 0.4375), ("jelly", 0.8125)]
        ],
        output={"fields": FIELDS, "compression": 1},
    )
    return scene, run_scene(tmp_path_factory.mktemp("mixture"), scene)


@pytest.mark.parametrize("kind", ["hdf", "ply", "csv"])
def test_a_frame_starts_a_run_as_it_was(mixture, kind):
    scene, first = mixture
    file = frame_paths(first)[-1]
    if kind != "hdf":
        file = next((export(first, kind, "--frames=last") / "particles").iterdir())
    before = read_frame(first)
    after = read_frame(run_scene(".", scene | {"spawns": [particles(file)], "duration": 0.01}), 0)
    for name in ("position", "velocity", "mass", "material", "plastic_strain"):
        np.testing.assert_allclose(after[name], before[name], rtol=1e-5, atol=1e-6, err_msg=name)
    for name in STATE:
        assert before[name].any()
        np.testing.assert_allclose(after[name], before[name], rtol=1e-5, atol=1e-6, err_msg=name)
    for material in range(3):
        own = before["material"] == material
        assert after["pressure"][own].mean() == pytest.approx(before["pressure"][own].mean(), 0.05)
    solid = before["material"] > 0
    assert np.abs(before["stress"][solid, 3:]).max() > 100
    np.testing.assert_allclose(after["stress"][solid, 3:], before["stress"][solid, 3:], atol=0.1)


@pytest.mark.parametrize(
    ("materials", "numbers"),
    [
        ({"oil": {}, "jelly": JELLY, "sand": SAND, "water": {}}, [3, 2, 1]),
        ({"jelly": JELLY, "weakened": SAND, "water": {}}, [2, 1, 0]),
    ],
    ids=["reordered", "renamed"],
)
def test_a_frames_materials_are_found_by_name(mixture, materials, numbers):
    scene, first = mixture
    changes = {"spawns": [particles(frame_paths(first)[-1])], "materials": materials}
    after = read_frame(run_scene(".", scene | changes | {"duration": 0.01}), 0)
    assert after["material"].tolist() == [numbers[m] for m in read_frame(first)["material"]]


def test_a_frames_material_that_the_scene_lacks_is_refused(mixture):
    scene, first = mixture
    materials = {"sand": SAND, "jelly": JELLY, "oil": {}}
    scene = scene | {"spawns": [particles(frame_paths(first)[-1])], "materials": materials}
    said = pbmpm("check", write_scene(".", scene), status=2).stderr
    assert 'has the material "water", which the scene lacks' in said


COLUMN = {"min": [0, 0, 0], "max": [0.25, 0.05, 0.3]}
SPINNING = {"min": [0.4, 0, 0.4], "max": [0.5, 0.05, 0.5], "angular_velocity": [0, 500, 0]}


def two_stages(material, spawn, time):
    """A run's frames at that time and twice that, and those of a run from the first of them."""
    grid = {"min": [0, 0, 0], "max": [1, 0.05, 0.6], "cell_size": 0.025}
    scene = {
        "grid": grid | {"walls": {"z_min": "no_slip"}},
        "materials": {"it": material},
        "output": {"frame_rate": 1 / time, "fields": FIELDS},
    }
    whole = run_scene(".", scene | {"spawns": [spawn], "duration": 2 * time}, name="whole")
    scene |= {"spawns": [particles(frame_paths(whole)[1])], "duration": time}
    staged = run_scene(".", scene)
    return [read_frame(whole, n) for n in (1, 2)], [read_frame(staged, n) for n in (0, 1)]


@pytest.mark.parametrize(
    ("material", "spawn"),
    [(JELLY, SPINNING), (SAND | {"youngs_modulus": 1e6}, COLUMN)],
    ids=["spinning jelly", "dilating sand"],
)
def test_a_run_from_a_frame_goes_on_as_the_first_does(material, spawn):
    whole, staged = two_stages(material, spawn, 0.125)
    moves = [end["position"] - start["position"] for start, end in (whole, staged)]
    shifts = [move.mean(axis=0) for move in moves]
    assert np.linalg.norm(shifts[1] - shifts[0]) < 0.02 * np.linalg.norm(shifts[0])
    first, second = (move - shift for move, shift in zip(moves, shifts, strict=True))
    assert np.linalg.norm(second - first) < 0.02 * np.linalg.norm(first)


def test_sand_without_its_dilation_is_warned_of():
    file = points_file("x,y,z,plastic_strain\n0.1,0.1,0.1,0.5\n")
    scene = small_scene(materials={"sand": SAND}, spawns=[particles(file)])
    assert 'add "plastic_volume" and "dilation"' in pbmpm("check", write_scene(".", scene)).stderr


def test_packed_snow_stays_packed_and_keeps_its_stress():
    snow = {"type": "snow", "youngs_modulus": 1.4e5, "density": 400}
    whole, staged = two_stages(snow, COLUMN | {"velocity": [0, 0, -4]}, 0.04)
    assert whole[0]["density"].mean() > 450
    np.testing.assert_allclose(staged[0]["density"], whole[0]["density"], rtol=0.02)
    assert staged[1]["density"].mean() == pytest.approx(whole[1]["density"].mean(), rel=0.01)


def test_mud_keeps_its_shear_stress():
    whole, staged = two_stages({"yield_stress": 500, "consistency": 20}, COLUMN, 0.1)
    assert np.abs(whole[0]["stress"][:, 5]).max() > 400
    np.testing.assert_allclose(staged[0]["stress"][:, 3:], whole[0]["stress"][:, 3:], atol=0.1)


@pytest.mark.parametrize("material", [SAND, JELLY], ids=["sand", "jelly"])
def test_a_stressed_layer_stays_at_rest_and_an_unstressed_one_does_not(material):
    """Between smooth walls, a layer bears nu / (1 - nu) of its own weight sideways."""
    points = (np.mgrid[0:4, 0:4, 0:12].reshape(3, -1).T + 0.5) * H / 2
    weight = -material["density"] * 9.81 * (0.375 - points[:, 2])
    stress = np.outer(weight, [0.3 / 0.7, 0.3 / 0.7, 1, 0, 0, 0])
    names = ",".join(f"stress_{pair}" for pair in ("xx", "yy", "zz", "xy", "yz", "xz"))
    walls = dict.fromkeys("xy", "slip")
    energies = []
    for share in (0, 1):
        file = points_file(f"x,y,z,{names}\n" + rows(np.c_[points, share * stress], separator=","))
        scene = small_scene(
            grid={"min": [0, 0, 0], "max": [2 * H, 2 * H, 0.5], "cell_size": H, "walls": walls},
            materials={"it": material | {"youngs_modulus": 1e6}},
            spawns=[particles(file)],
            output={"frames": False, "frame_rate": 400},
        )
        run = run_scene(".", scene, name=f"run{share}")
        energies.append(read_table(run, "diagnostics")["kinetic_energy"].max())
    assert energies[1] < 0.05 * energies[0]


@pytest.mark.slow
def test_a_settled_heap_stands_until_it_is_weakened():
    scene = small_scene(
        grid={
            "min": [0, 0, 0],
            "max": [1.5, 0.1, 0.5],
            "cell_size": 0.05,
            "walls": {"z_min": "no_slip"},
        },
        materials={"sand": SAND | {"youngs_modulus": 1e6}},
        spawns=[{"min": [0, 0, 0], "max": [0.4, 0.1, 0.4]}],
        duration=1.5,
        output={"fields": FIELDS, "frame_rate": 2},
    )
    scene |= {"spawns": [particles(frame_paths(run_scene(".", scene))[-1])], "duration": 0.5}
    moved = {}
    for angle in (35, 15):
        run = run_scene(".", scene, f"--set=materials.sand.friction_angle={angle}", name=str(angle))
        shifts = read_frame(run)["position"] - read_frame(run, 0)["position"]
        moved[angle] = np.linalg.norm(shifts, axis=1).mean() / 0.05
    assert moved[35] < 0.05
    assert moved[15] > 0.5


@pytest.mark.parametrize("method", ["pbmpm", "flip", "sph"])
def test_bare_points_act_as_the_box_that_they_fill(method):
    Path("a.ply").write_bytes(ply("x y z", 1000 * LATTICE - [0, 0, 7]))
    keys = {"scale": 0.001, "position": [0, 0, 0.007], "velocity": [1, 0, 0]}
    spawns = [
        {"min": [0, 0, 0], "max": [0.125, 0.25, 0.125], "velocity": [1, 0, 0]},
        particles("a.ply", **keys),
    ]
    box, points = (
        read_table(
            run_scene(".", small_scene(spawns=[spawn], solver={"method": method}), name=name),
            "diagnostics",
        )
        for name, spawn in zip(("box", "points"), spawns, strict=True)
    )
    assert points["mass"][-1] == pytest.approx(box["mass"][-1], 1e-6)
    assert points["kinetic_energy"][-1] == pytest.approx(box["kinetic_energy"][-1], 0.03)


def mass_of(spawns, **changes):
    run = run_scene(".", small_scene(spawns=spawns, duration=0.001, **changes), "--overwrite")
    return read_table(run, "diagnostics")["mass"][0]


def test_a_dense_cloud_shares_its_cells_and_a_spacing_sets_the_volume():
    cloud = np.random.default_rng(1).uniform(0, 2 * H, (5000, 3))
    file = points_file(rows(cloud), "a.xyz")
    assert mass_of([particles(file)]) == pytest.approx(1000 * (2 * H) ** 3)
    assert mass_of([particles(file, spacing=0.005)]) == pytest.approx(1000 * 5000 * 0.005**3)


def test_the_first_spawn_wins_an_overlap_and_colliders_win_over_both():
    """The points are two blocks far apart, and the water between them is not pushed out."""
    file = points_file(rows(np.r_[LATTICE, np.add(LATTICE, [0.75, 0, 0])], separator=","))
    pool = {"min": [0, 0, 0], "max": [1, 0.25, 0.25], "material": "water"}
    grains = particles(file, material="heavy")
    materials = {"water": {}, "heavy": {"density": 2000}}
    block = 1000 * 0.125 * 0.25 * 0.125
    assert mass_of([grains, pool], materials=materials) == pytest.approx(62.5 + 2 * block)
    half = pool | {"max": [0.5, 0.25, 0.25]}
    assert mass_of([half, grains], materials=materials) == pytest.approx(31.25 + 2 * block)
    wall = {"shape": "plane", "point": [0.6, 0, 0], "normal": [-1, 0, 0]}
    assert mass_of([particles(file)], colliders=[wall]) == pytest.approx(block)
    said = pbmpm("check", "run.json").stderr
    assert "128 of its 256 points lie in colliders or earlier spawns" in said


def test_a_staged_run_resumes_and_opens_without_its_file(mixture):
    scene, first = mixture
    file = Path("settled.hdf")
    file.write_bytes(frame_paths(first)[-1].read_bytes())
    scene = {key: value for key, value in scene.items() if key != "duration"}
    scene["spawns"] = [particles(file)]
    scene["materials"] = scene["materials"] | {
        "spare": {},
        "steel": JELLY | {"youngs_modulus": 2e11},
    }
    whole = run_scene(".", scene | {"steps": 4}, name="whole")
    part = run_scene(".", scene | {"steps": 2}, name="part")
    assert "material" not in json.loads((part / "scene.json").read_bytes())["spawns"][0]
    pbmpm("run", part / "scene.json", "-o", part, "--resume", "--steps=4")
    np.testing.assert_array_equal(read_frame(part)["stress"], read_frame(whole)["stress"])
    file.unlink()
    export(part, "csv")


def test_a_frame_that_is_cut_short_is_refused(mixture):
    Path("a.hdf").write_bytes(frame_paths(mixture[1])[-1].read_bytes()[:-10000])
    scene = small_scene(spawns=[particles("a.hdf")])
    assert "a.hdf is damaged" in pbmpm("check", write_scene(".", scene), status=2).stderr


@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        ("x,y,z\n", {}, "has no points"),
        ("x,y,z\n9,9,9\n", {}, "1 of its 1 points lie outside the grid"),
        ("x,y,z\n0,0,nan\n", {}, "must be finite"),
        ("x,y,z,vx\n0,0,0,1\n", {}, "only one of vx and vy"),
        ("x,y,z,X\n0,0,0,1\n", {}, "two columns that may be x"),
        ("x,y,z,mass\n0,0,0,0\n", {}, "point 1 has a volume of 0"),
        ("x,y,z,mass\n0,0,0,30\n", {}, "123 times the volume of the cells"),
        ("x,y,z,material\n0,0,0,1\n", {}, "point 1 has material 1"),
        ("x,y,z,vx,vy,vz\n0,0,0,1e6,0,0\n", {}, "a speed of 1e+06 m/s"),
        ("0,0,0\n" * 5000, {}, "5000 points in one cell"),
        ("0,0,0\n", {"hydrostatic": True}, "hydrostatic: does not go with particles"),
        ("0,0,0\n", {"material": "mud"}, 'no material "mud"'),
    ],
    ids=range(12),
)
def test_a_fault_is_named(text, keys, words):
    scene = small_scene(spawns=[particles(points_file(text), **keys)])
    assert words in pbmpm("check", write_scene(".", scene), status=2).stderr


@pytest.mark.parametrize("role", ["colliders", "emitters", "drains"])
def test_only_a_spawn_can_be_particles(role):
    scene = small_scene(**{role: [particles(points_file("0,0,0\n"))]})
    assert "only a whole spawn" in pbmpm("check", write_scene(".", scene), status=2).stderr
