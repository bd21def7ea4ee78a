"""pbmpm.Simulation: stepping, reading, copying, and mistakes that a caller may make."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pbmpm
from conftest import read_frame, read_table, run_scene, small_scene
from runs import lively_scene

pytestmark = pytest.mark.slow  # Python cannot load a library that has sanitizers

FIELDS = ["velocity", "pressure", "density", "mass", "material", "stress", "plastic_strain"]
SAND = {"sand": {"preset": "dry_sand", "youngs_modulus": 1e5}}


def following_scene(**output):
    """With one of every part, and steps that follow the flow."""
    scene = lively_scene(**output) | {"solver": {}, "duration": 0.1}
    del scene["steps"]
    return scene


def everything(sim):
    fields = {name: sim.field(name).tobytes() for name in ["id", "position", *FIELDS[:4]]}
    probes = {name: np.ravel(sim.probe(name)).tolist() for name in sim.probes}
    totals = {name: np.ravel(sim.diagnostic(name)).tolist() for name in sim.diagnostics}
    return sim.time, fields, probes, totals


def test_it_reads_what_the_command_writes(tmp_path):
    state = ["deformation_gradient", "body", "velocity_gradient", "plastic_volume", "dilation"]
    scene = following_scene(frame_rate=50, fields=FIELDS + state)
    run = run_scene(tmp_path, scene)
    diagnostics, sim = read_table(run, "diagnostics"), pbmpm.Simulation(scene)
    for number, time in enumerate(diagnostics["time"]):
        sim.advance(time - sim.time)
        frame = read_frame(run, number)
        assert sim.time == pytest.approx(frame.pop("time"), rel=1e-12)
        assert set(frame) == set(sim.fields)
        for name, values in frame.items():
            np.testing.assert_array_equal(sim.field(name), values, name, strict=True)
        for name in sim.diagnostics:
            assert sim.diagnostic(name) == pytest.approx(diagnostics[name][number], rel=1e-12)
        for member, values in pbmpm.open(run).colliders["bouée"].items():
            assert getattr(sim.pose("bouée"), member) == pytest.approx(values[number], rel=1e-9)
    assert number == 5


@pytest.mark.parametrize("scene", [following_scene(probe_rate=90), lively_scene(20)])
def test_probes_read_as_in_a_run(tmp_path, scene):
    probes, sim = read_table(run_scene(tmp_path, scene), "probes"), pbmpm.Simulation(scene)
    for row, time in enumerate(probes["time"]):
        sim.advance(time - sim.time)
        for name in sim.probes:
            np.testing.assert_array_equal(sim.probe(name), probes[name][row])
    assert sim.probes == {"depth": "m", "flow": "m/s", "floor": "N"}


def test_short_advances_add_up_and_change_nothing():
    often, once = pbmpm.Simulation(following_scene()), pbmpm.Simulation(following_scene())
    for _ in range(50):
        often.advance(0.001)
        everything(often)
    assert often.time == pytest.approx(0.05, rel=1e-12)
    once.advance(0.05)
    for sim in often, once:
        sim.step()
    assert everything(often) == everything(once)


@pytest.mark.parametrize(
    ("scene", "backend"),
    [
        (following_scene(), "cpu"),
        (following_scene(), "reference"),
        (lively_scene(), "cpu"),
        (lively_scene() | {"solver": {"formulation": "classic"}}, "cpu"),
        (small_scene(materials=SAND), "cpu"),
        *[(small_scene(solver={"method": name}), "cpu") for name in ("flip", "sph", "pbf")],
    ],
)
def test_a_copy_goes_on_as_its_original(scene, backend):
    sim = pbmpm.Simulation(scene, backend=backend)
    for _ in range(3):
        other = sim.copy()
        assert everything(other) == everything(sim)
        before = everything(other)
        sim.advance(0.0123)
        assert everything(other) == before
        other.advance(0.0123)
        assert everything(other) == everything(sim) != before


def test_a_copy_outlives_its_original():
    with pbmpm.Simulation(small_scene()) as sim:
        sim.advance(0.05)
        other, positions = copy.deepcopy(sim), sim.field("position")
    del sim
    gc.collect()
    assert np.array_equal(other.field("position"), positions)
    other.step()
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(other)


def test_a_scene_may_hold_numpy_and_be_shared():
    spawn = {"min": np.zeros(3), "max": (np.float32(0.25), 0.25, 0.375)}
    scene = pbmpm.Scene(small_scene(spawns=[spawn]), set={"solver.iterations": np.int64(2)})
    assert scene.resolved["solver"]["iterations"] == 2
    assert pickle.loads(pickle.dumps(scene)).resolved == scene.resolved
    assert [pbmpm.Simulation(scene).particle_count for _ in range(2)] == [768, 768]


def test_an_empty_scene_gives_empty_arrays():
    tap = {"min": [0.25, 0, 0.25], "max": [0.5, 0.25, 0.375], "velocity": [0, 0, -1], "start": 1}
    sim = pbmpm.Simulation(small_scene(spawns=None, emitters=[tap], duration=2))
    sim.step()
    assert sim.copy().field("position").shape == (0, 3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda sim: sim.field("velocty"), 'no field "velocty" \\(did you mean "velocity"'),
        (lambda sim: sim.probe("impact"), 'no probe "impact"; it has depth, flow, floor'),
        (lambda sim: sim.diagnostic("é" * 999), "no diagnostic"),
        (lambda sim: sim.pose("padle"), 'did you mean "paddle"'),
        (lambda sim: sim.field("mass\0"), "null character"),
        (lambda sim: sim.advance(-1), "cannot advance"),
        (lambda sim: sim.advance(np.nan), "cannot advance"),
        (lambda sim: sim.drive("paddle"), 'needs "motion": "driven"'),
        (lambda sim: sim.push("paddle"), "only a free body"),
        (lambda sim: sim.push("bouée", force=[1, 2]), r"3 numbers, not an array of shape \(2,\)"),
        (lambda sim: sim.push("bouée", torque=np.eye(3)), "torque: must be 3 numbers"),
        (lambda sim: sim.push("bouée", force="up"), "force: must be 3 numbers"),
        (lambda sim: sim.push("bouée", force=[0, np.nan, 0]), "must be numbers"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(mistake, message):
    sim = pbmpm.Simulation(lively_scene())
    other = sim.copy()
    with pytest.raises(pbmpm.InputError, match=message):
        mistake(sim)
    for each in sim, other:
        each.step()
    assert everything(sim) == everything(other)


@pytest.mark.parametrize(
    ("scene", "field"),
    [
        (small_scene(materials=SAND), "deformation_gradient"),
        (small_scene(solver={"method": "sph"}), "stress"),
    ],
)
def test_a_field_that_is_not_kept_is_refused(scene, field):
    with pytest.raises(pbmpm.InputError, match=f'cannot give the field "{field}"'):
        pbmpm.Simulation(scene).field(field)


def test_a_closed_simulation_refuses_every_call():
    sim = pbmpm.Simulation(lively_scene())
    sim.close()
    sim.close()
    named = [sim.field, sim.probe, sim.diagnostic, sim.pose, sim.drive, sim.push]
    for call in [sim.step, sim.copy, lambda: sim.time, lambda: sim.advance(1)]:
        with pytest.raises(pbmpm.InputError, match="is closed"):
            call()
    for call in named:
        with pytest.raises(pbmpm.InputError, match="is closed"):
            call("mass")


def test_it_may_be_closed_while_it_advances():
    sim = pbmpm.Simulation(small_scene())
    with pytest.raises(pbmpm.InputError, match="is closed"):
        sim.advance(1e6, progress=lambda _: sim.close())


def test_a_simulation_that_diverges_goes_no_further():
    sim = pbmpm.Simulation(lively_scene())
    sim.push("bouée", force=[1e29, 0, 0])
    with pytest.raises(pbmpm.RunError, match="diverged"):
        sim.advance(1)
    with pytest.raises(pbmpm.InputError, match="has failed"):
        sim.field("position")


def test_threads_that_share_a_simulation_take_turns():
    shared, alone = pbmpm.Simulation(lively_scene()), pbmpm.Simulation(lively_scene())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (shared.step(), shared.field("position")), range(20)))
    for _ in range(20):
        alone.step()
    assert everything(shared) == everything(alone)


def test_positions_at_map_coordinates_keep_their_precision():
    far = np.array([556440.0, 5394932.0, 0])
    scene = small_scene()
    for box in scene["grid"], *scene["spawns"]:
        box |= {"min": far + box["min"], "max": far + box["max"]}
    run, sim, near = (
        pbmpm.run(scene, "run"),
        pbmpm.Simulation(scene),
        pbmpm.Simulation(small_scene()),
    )
    for each in sim, near:
        each.advance(run.times[1])
    np.testing.assert_array_equal(sim.field("position"), run.frame(1)["position"], strict=True)
    np.testing.assert_allclose(sim.field("position") - far, near.field("position"), atol=1e-5)
