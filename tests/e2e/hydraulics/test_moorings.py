"""A free body's own mass, inertia, locks, springs and restitution, in an empty tank."""

import numpy as np
import pytest
from flumes import GRAVITY, box, faults_of, flume, tables_of

from conftest import pbmpm, write_scene

FORMULATIONS = pytest.mark.parametrize("formulation", ["compliant", "classic"])
CUBE = {"name": "b", "center": [0.5, 0.5, 0.5], "size": [0.2] * 3, "mass": 2}


def tank(body, gravity=0, duration=2, formulation="compliant"):
    return {
        "grid": {"min": [0, 0, 0], "max": [1, 1, 1], "cell_size": 0.05},
        "gravity": [0, 0, -gravity],
        "materials": {"water": {"sound_speed": 40}},
        "colliders": [body],
        "solver": {"formulation": formulation},
        "duration": duration,
        "output": {"frames": False, "frame_rate": 200},
    }


def path_of(scene, quantity="position"):
    tables = tables_of(scene)
    return tables["diagnostics/time"], tables[f"colliders/b/{quantity}"]


@FORMULATIONS
def test_a_mass_on_a_damped_spring(formulation):
    spring = {"anchor": [0.5, 0.5, 1], "stiffness": 200, "damping": 2}
    time, position = path_of(tank(CUBE | {"springs": [spring]}, GRAVITY, 2, formulation))
    decay, frequency = 0.5, np.sqrt(100 - 0.5**2)
    swing = np.cos(frequency * time) + decay / frequency * np.sin(frequency * time)
    sag = 2 * GRAVITY / 200 * (1 - np.exp(-decay * time) * swing)
    assert position[:, 2] == pytest.approx(0.5 - sag, abs=0.002)


def test_a_slack_line_acts_only_once_it_is_taut():
    line = {"anchor": [0.5, 0.5, 1], "stiffness": 2e4, "length": 0.7, "slack": True}
    time, position = path_of(tank(CUBE | {"springs": [line]}, GRAVITY, 0.6))
    falling = time < 0.19
    assert position[falling, 2] == pytest.approx(0.5 - GRAVITY * time[falling] ** 2 / 2, abs=1e-3)
    stretch = max(np.roots([1e4, -2 * GRAVITY, -2 * GRAVITY * 0.2]))
    assert position[:, 2].min() == pytest.approx(0.3 - stretch, abs=0.002)


def test_a_spring_too_stiff_for_the_sub_steps_holds_like_a_rod():
    rod = {"anchor": [0.5, 0.36, 0.98], "stiffness": 1e15}
    _, position = path_of(tank(CUBE | {"springs": [rod]}, GRAVITY))
    assert np.linalg.norm(position - rod["anchor"], axis=1) == pytest.approx(0.5, abs=1e-3)
    assert np.ptp(position[:, 1]) == pytest.approx(0.28, abs=0.005)


@pytest.mark.parametrize(
    ("keys", "inertia"), [({}, 2 * 0.2**2 / 6), ({"inertia": [1, 0.05, 1]}, 0.05)]
)
def test_a_spring_on_an_arm_rocks_the_inertia(keys, inertia):
    spring = {"anchor": [0.6, 0.5, 50], "attachment": [0.6, 0.5, 0.5], "stiffness": 100}
    body = CUBE | keys | {"springs": [spring], "locked": ["x", "y", "z"]}
    body["motion"] = {"angular_velocity": [0, 10, 0], "velocity": [1, 1, 1]}
    time, spin = path_of(tank(body, GRAVITY), "angular_velocity")
    assert spin[:, 1] == pytest.approx(10 * np.cos(np.sqrt(1 / inertia) * time), abs=0.2)


def test_a_body_spins_steadily_about_a_principal_axis_that_is_askew():
    moments, (xy, yz, xz) = [0.02, 0.03, 0.04], (0.004, -0.006, 0.002)
    tensor = np.diag(moments) - [[0, xy, xz], [xy, 0, yz], [xz, yz, 0]]
    spin = 360 * np.linalg.eigh(tensor)[1][:, 2]
    body = CUBE | {"inertia": moments, "motion": {"angular_velocity": list(spin)}}
    _, spins = path_of(tank(body | {"products_of_inertia": [xy, yz, xz]}), "angular_velocity")
    assert np.abs(spins - spin).max() < 0.5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"products_of_inertia": [0.1, 0, 0]}, 'needs "inertia" too'),
        ({"inertia": 1, "products_of_inertia": [0.6] * 3}, "are too large"),
        ({"inertia": 1, "products_of_inertia": [-2] * 3}, "are too large"),
    ],
)
def test_products_of_inertia_that_no_body_has_are_refused(keys, message):
    assert f"colliders[0].products_of_inertia: {message}" in faults_of(tank(CUBE | keys))


def test_a_body_turns_about_its_centre_of_mass():
    turning = {"angular_velocity": [0, 0, 180], "velocity": [0, -0.05 * np.pi, 0]}
    _, position = path_of(tank(CUBE | {"center_of_mass": [0.55, 0.5, 0.5], "motion": turning}))
    assert np.linalg.norm(position - [0.55, 0.5, 0.5], axis=1) == pytest.approx(0.05, abs=1e-6)
    assert np.ptp(position[:, 0]) == pytest.approx(0.1, abs=1e-3)


@FORMULATIONS
@pytest.mark.parametrize("shape", [{"shape": "sphere", "radius": 0.1}, {"size": [0.2] * 3}])
def test_a_bounce_reaches_the_square_of_the_restitution_and_comes_to_rest(shape, formulation):
    body = {"name": "b", "center": [0.5, 0.5, 0.6], "mass": 2, "restitution": 0.7} | shape
    time, position = path_of(tank(body, GRAVITY, 2.5, formulation))
    assert position[time > 0.33, 2].max() - 0.1 == pytest.approx(0.5 * 0.7**2, rel=0.03)
    assert position[time > 2.2, 2] == pytest.approx(0.1, abs=1e-3)


def test_equal_balls_that_lose_nothing_swap_their_speeds():
    ball = {"shape": "sphere", "radius": 0.1, "mass": 1, "restitution": 1}
    scene = tank(ball | {"name": "b", "center": [0.5, 0.5, 0.5]}, duration=0.3)
    scene["colliders"].append(ball | {"center": [0.2, 0.5, 0.5], "motion": {"velocity": [1, 0, 0]}})
    assert path_of(scene, "velocity")[1][-1] == pytest.approx([1, 0, 0], abs=1e-3)


def test_the_keys_of_a_free_body_need_one():
    fixed = {"center": [0.5] * 3, "size": [0.2] * 3, "locked": ["x"]}
    scene = tank(CUBE)
    scene["colliders"].append(fixed)
    assert "colliders[1].locked: is for a free body" in faults_of(scene)
    assert 'colliders[0].mass: the method "sph"' in faults_of(tank(CUBE), "--set=solver.method=sph")


@pytest.mark.parametrize(("point", "is_far"), [([0, 0, -0.02], True), ([0.7, 0.025, 0.35], False)])
def test_a_point_measured_from_the_body_gets_a_warning(point, is_far):
    spring = {"anchor": [0, 0, 0], "attachment": point, "stiffness": 1}
    body = box((0.6, 0.8), (0.2, 0.3), mass=1, center_of_mass=point, springs=[spring])
    said = pbmpm("check", write_scene(".", flume() | {"colliders": [body]})).stderr
    for key in "center_of_mass", "springs[0].attachment":
        assert (f"colliders[0].{key}: lies " in said) == is_far
