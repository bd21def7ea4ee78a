"""Colliders that the caller drives, and free bodies that it pushes."""

import numpy as np
import pytest

import pbmpm
from conftest import pbmpm as command
from conftest import small_scene, write_scene

pytestmark = pytest.mark.slow  # Python cannot load a library that has sanitizers

CENTRE = np.array([0.3, 0.125, 0.2])
# The time, the move along x, and the turn about y in degrees.
PATH = [(0, 0, 0), (0.02, 0, 0), (0.1, 0.08, 10), (0.16, 0.02, -15)]
SOLVERS = {
    "following": {},
    "rate": {"rate": 200},
    "classic": {"formulation": "classic", "rate": 1000},
    "sph": {"method": "sph", "rate": 1000},
    "flip": {"method": "flip", "rate": 400},
}


def gate_scene(motion, solver):
    """The sound speed is given, since keyframes would have a say in the chosen one."""
    gate = {"name": "gate", "center": CENTRE, "size": [0.1, 1, 0.5], "motion": motion}
    sound = {} if solver.get("method") == "flip" else {"sound_speed": 20}
    water = {"water": {"type": "liquid", "density": 1000} | sound}
    return small_scene(colliders=[gate], materials=water, solver=solver)


def keyframed(path, solver, **options):
    frames = [{"time": t, "translation": [x, 0, 0], "rotation": [0, a, 0]} for t, x, a in path]
    return pbmpm.Simulation(gate_scene({"keyframes": frames}, solver), **options)


def driven(solver, **options):
    return pbmpm.Simulation(gate_scene("driven", solver), **options)


def drive(sim, time, move, angle):
    half = np.radians(angle) / 2
    rotation = [np.cos(half), 0, np.sin(half), 0]
    sim.drive("gate", position=CENTRE + np.array([move, 0, 0]), rotation=rotation, time=time)


def along(path, time):
    times, moves, angles = np.transpose(path)
    return time, np.interp(time, times, moves), np.interp(time, times, angles)


def assert_same_flow(one, other):
    np.testing.assert_allclose(one.field("position"), other.field("position"), atol=1e-5)
    for mine, theirs in zip(one.pose("gate"), other.pose("gate"), strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-7)


@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_waypoints_give_the_flow_of_keyframes(solver):
    sim, keyed, still = driven(solver), keyframed(PATH, solver), driven(solver)
    for waypoint in PATH:
        drive(sim, *waypoint)
    for time in 0.07, 0.14, 0.2:
        for each in sim, keyed, still:
            each.advance(time - each.time)
        assert_same_flow(sim, keyed)
    assert np.abs(sim.field("position") - still.field("position")).max() > 0.02


@pytest.mark.parametrize(
    ("solver", "path", "steps_ahead"),
    [("classic", PATH, 1), ("rate", PATH, 2), ("rate", [(0, 0, 0), (1, 0.5, 40)], 1)],
)
def test_a_path_may_be_given_a_step_at_a_time(solver, path, steps_ahead):
    sim, keyed = driven(SOLVERS[solver]), keyframed(path, SOLVERS[solver])
    while sim.time < 0.2:
        for ahead in range(1, steps_ahead + 1):
            drive(sim, *along(path, sim.time + ahead / SOLVERS[solver]["rate"]))
        sim.step()
        keyed.step()
    assert_same_flow(sim, keyed)


@pytest.mark.parametrize(
    ("solver", "period"),
    [({}, 0.0004), ({}, 0.0037), ({}, 0.03), ({"rate": 100}, 0.003), ({"rate": 100}, 0.023)],
)
def test_a_loop_of_any_period_moves_it_smoothly(solver, period):
    """A collider that stopped between pieces would feel many times the force, as sound."""
    path = [(t, 0.02 * (1 - np.cos(5 * t)), 0) for t in np.arange(0, 0.7, period)]
    changes = {"colliders[0].size": [0.4, 1, 0.3], "colliders[0].invert": True}
    changes["spawns"] = [{"min": [0.1, 0, 0.05], "max": [0.5, 0.25, 0.25], "hydrostatic": True}]
    changes["probes"] = [{"name": "load", "type": "force", "collider": "gate"}]
    sim, keyed = driven(solver, set=changes), keyframed(path, solver, set=changes)
    loads = []
    for waypoint in path[1:]:
        drive(sim, *waypoint)
        for each in sim, keyed:
            each.advance(waypoint[0] - each.time)
        assert sim.pose("gate").position == pytest.approx(keyed.pose("gate").position, abs=2e-4)
        loads.append([each.probe("load")[0] for each in (sim, keyed)])
    ours, theirs = np.std(loads, axis=0)
    assert theirs / 2 < ours < 1.3 * theirs


def test_a_new_waypoint_replaces_later_ones_and_the_last_holds():
    sim = driven({"rate": 200})
    drive(sim, 0.2, 0.2, 0)
    sim.advance(0.05)
    sim.drive("gate", position=CENTRE + np.array([0.01, 0, 0]), time=0.09)
    moves = []
    for _ in range(4):
        sim.advance(0.02)
        moves.append(sim.pose("gate").position[0] - CENTRE[0])
    assert moves == pytest.approx([0.03, 0.01, 0.01, 0.01])
    sim.drive("gate", position=CENTRE + np.array([0.012, 0, 0]))
    sim.step()
    assert sim.pose("gate").velocity == pytest.approx([0.4, 0, 0])


@pytest.mark.filterwarnings("ignore:.*is driven at")
@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("solver", ["following", "rate", "classic"])
def test_a_copy_at_any_moment_keeps_its_waypoints(solver, backend):
    random = np.random.default_rng(7)
    sim, other = driven(SOLVERS[solver], backend=backend), driven(SOLVERS[solver], backend=backend)
    for _ in range(60):
        period, notice = random.choice([0.0005, 0.005, 0.013]), random.choice([0, 1, 1, 1, 3])
        time = sim.time + notice * period
        for each in sim, other:
            drive(each, time, 0.03 * np.sin(9 * time), 5 * np.sin(7 * time))
        other = other.copy()
        for each in sim, other:
            each.advance(period)
        other = other.copy()
        assert np.array_equal(sim.field("position"), other.field("position"))
        assert np.array_equal(np.hstack(sim.pose("gate")), np.hstack(other.pose("gate")))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"position": [1, 2]}, "must be 3 numbers"),
        ({"position": [np.inf, 0, 0]}, "must be within"),
        ({"rotation": [0, 90, 0]}, "must be 4 numbers"),
        ({"rotation": [0, 0, 90, 0]}, "of length 1, not 90"),
        ({"time": -1}, "must be from now"),
        ({"time": np.nan}, "must be from now"),
        ({"position": [50, 0, 0], "time": 0.01}, "give it longer"),
    ],
)
def test_a_path_that_cannot_be_followed_is_refused(request_, message):
    sim = driven({})
    with pytest.raises(pbmpm.InputError, match=message):
        sim.drive("gate", **request_)
    sim.advance(0.02)
    assert sim.pose("gate").position == pytest.approx(CENTRE)


def test_a_speed_near_that_of_sound_gets_a_warning():
    with pytest.warns(pbmpm.SimulationWarning, match="sound_speed from 20 to 100") as caught:
        drive(driven({}), 0.01, 0.1, 0)
    assert caught[0].filename == __file__


def test_the_command_knows_the_word():
    gate = {"min": [0.3, 0, 0], "max": [0.4, 0.25, 0.5], "motion": "driven"}
    scene = write_scene(".", small_scene(colliders=[gate]))
    assert "stays still in a run" in command("run", scene, "-o", "run").stderr
    assert pbmpm.open("run").scene["colliders"][0]["motion"] == "driven"
    for change, message in [("motion=drivn", 'or "driven"'), ("density=500", "push it instead")]:
        assert (
            message in command("check", scene, "--set", f"colliders[0].{change}", status=2).stderr
        )


@pytest.mark.parametrize("solver", [{}, {"formulation": "classic"}])
def test_a_push_obeys_newton_until_it_is_changed(solver):
    size, density = np.array([0.1, 0.12, 0.14]), 800
    box = {"name": "box", "center": [0.6, 0.125, 0.25], "size": size, "density": density}
    mass = density * size.prod()
    inertia = mass * (size[0] ** 2 + size[2] ** 2) / 12
    sim = pbmpm.Simulation(small_scene(colliders=[box], gravity=[0, 0, 0], solver=solver))
    sim.push("box", force=[2, 0, -1], torque=[0, 0.01, 0])
    sim = sim.copy()
    while sim.time < 0.15:
        sim.step()
    pose, time = sim.pose("box"), sim.time
    acceleration = np.array([2, 0, -1]) / mass
    assert pose.position - box["center"] == pytest.approx(acceleration * time**2 / 2, abs=1e-7)
    assert 2 * np.arcsin(pose.rotation[2]) == pytest.approx(0.01 / inertia * time**2 / 2, rel=1e-4)
    sim.push("box")
    sim.advance(0.1)
    assert sim.pose("box").velocity == pytest.approx(pose.velocity)


def test_a_push_sinks_a_float_by_archimedes():
    water = {"min": [0, 0, 0], "max": [1, 0.0625, 0.25], "hydrostatic": True}
    raft = {"name": "raft", "center": [0.5, 0.03125, 0.25], "size": [0.4, 0.0625, 0.15]}
    scene = small_scene(
        grid={"min": [0, 0, 0], "max": [1, 0.0625, 0.5], "cell_size": 0.03125},
        materials={"oil": {"type": "liquid", "density": 1000, "viscosity": 20}},
        spawns=[water],
        colliders=[raft | {"density": 500}],
    )
    left = pbmpm.Simulation(scene)
    pushed = left.copy()
    pushed.push("raft", force=[0, 0, -1000 * 9.81 * 0.4 * 0.0625 * 0.04])
    for sim in left, pushed:
        sim.advance(3)
    drop = left.pose("raft").position[2] - pushed.pose("raft").position[2]
    assert drop == pytest.approx(0.04 * (1 - 0.4), rel=0.1)  # the level rises too


def solids_scene(collider):
    """Two blocks that touch, the second against the wall at x = 1."""
    jelly = {"type": "elastic", "density": 1000, "youngs_modulus": 1e5, "poisson_ratio": 0.3}
    return small_scene(
        materials={"jelly": jelly},
        spawns=[
            {"min": [x, 0, 0], "max": [x + 0.25, 0.25, 0.25], "body": str(x)} for x in (0.5, 0.75)
        ],
        colliders=[
            {"name": "gate", "min": [0.375, 0.01, 0.01], "max": [0.5, 0.24, 0.24]} | collider
        ],
        probes=[{"name": "wall", "type": "force", "collider": "x_max"}],
    )


def test_a_driven_collider_moves_solids_as_keyframes_do():
    frames = [{"time": 0, "translation": [0, 0, 0]}, {"time": 0.1, "translation": [0.02, 0, 0]}]
    keyed = pbmpm.Simulation(solids_scene({"motion": {"keyframes": frames}}))
    sim = pbmpm.Simulation(solids_scene({"motion": "driven"}))
    sim.drive("gate", position=sim.pose("gate").position + np.array([0.02, 0, 0]), time=0.1)
    sim.advance(0.05)
    other = sim.copy()
    for each in sim, other, keyed:
        each.advance(0.12 - each.time)
    assert_same_flow(sim, keyed)
    assert sim.field("position")[:, 0].min() > 0.52
    assert other.field("stress").tobytes() == sim.field("stress").tobytes()
    assert np.array_equal(other.field("body"), other.field("position")[:, 0] > 0.76)


def test_without_gravity_a_driven_collider_takes_the_steps_of_keyframes():
    """The solid is soft and the path slow, so that nothing else keeps the steps short."""
    changes = {"gravity": [0, 0, 0], "materials.jelly.youngs_modulus": 1e3}
    frames = [{"time": 0, "translation": [0, 0, 0]}, {"time": 1, "translation": [0.05, 0, 0]}]
    keyed = pbmpm.Simulation(solids_scene({"motion": {"keyframes": frames}}), set=changes)
    sim = pbmpm.Simulation(solids_scene({"motion": "driven"}), set=changes)
    sim.drive("gate", position=sim.pose("gate").position + np.array([0.05, 0, 0]), time=1)
    while sim.time < 1.2:
        sim.step()
        keyed.step()
        assert sim.time == pytest.approx(keyed.time)
    assert_same_flow(sim, keyed)
    assert sim.field("position")[:, 0].min() > 0.54


def test_a_push_passes_through_solids_to_a_wall():
    sim, forces = pbmpm.Simulation(solids_scene({"density": 1000}) | {"gravity": [0, 0, 0]}), []
    sim.push("gate", force=[50, 0, 0])
    for _ in range(400):
        sim.advance(0.005)
        forces.append(sim.probe("wall")[0])
    assert np.mean(forces) == pytest.approx(50, rel=0.05)
