"""Solids among liquid: they sink, float, slide and hold it back."""

import numpy as np
import pytest

from conftest import read_frame, read_table, run_scene
from runs import assert_same_run

G, H = 9.81, 0.02


def block(x, z, **keys):
    return {"min": [x[0], -1, z[0]], "max": [x[1], 1, z[1]]} | keys


def tank(density, solids, size=(0.48, 0.4), depth=0.3, walls=None, **changes):
    """The solids have the first material, and the water fills in around them."""
    grid = {"min": [0, 0, 0], "max": [size[0], 2 * H, size[1]], "cell_size": H}
    rubber = {"type": "elastic", "youngs_modulus": 1e6, "density": density, "friction": 0.3}
    water = block((-1, 9), (-1, depth), material="water", hydrostatic=True)
    return {
        "grid": grid | {"walls": walls or {}},
        "materials": {"rubber": rubber, "water": {"preset": "water"}},
        "spawns": [solid | {"material": "rubber"} for solid in solids] + [water],
        "duration": 1,
    } | changes


def last_frame(scene):
    return read_frame(run_scene(".", scene | {"output": {"frame_rate": 1 / scene["duration"]}}))


def centre(frame, body=0):
    return frame["position"][frame["body"] == body].mean(axis=0)


def centre_of_solid(frame):
    return frame["position"][frame["material"] == 0].mean(axis=0)


def mean_speed(frame, material):
    """The root mean square."""
    return np.sqrt((frame["velocity"][frame["material"] == material] ** 2).sum(axis=1).mean())


def standing_on(floor):
    return [block((-1, 2), (-1, floor))] if floor else []


@pytest.mark.parametrize("floor", [0, 0.047])
def test_a_block_sinks_all_the_way(floor):
    scene = tank(2000, [block((0.18, 0.3), (0.14, 0.22))], colliders=standing_on(floor))
    assert centre_of_solid(last_frame(scene))[2] == pytest.approx(floor + 0.04, abs=0.2 * H)


def test_a_block_sinks_onto_another():
    lower, upper = block((0.14, 0.34), (0, 0.08)), block((0.18, 0.3), (0.16, 0.24))
    frame = last_frame(tank(2000, [lower, upper]))
    assert centre(frame, 1)[2] == pytest.approx(0.12, abs=0.2 * H)


@pytest.mark.parametrize("floor", [0, 0.047])
def test_a_cork_leaves_the_floor(floor):
    scene = tank(300, [block((0.18, 0.3), (floor, floor + 0.08))], colliders=standing_on(floor))
    assert centre_of_solid(last_frame(scene))[2] > 0.25


@pytest.mark.parametrize("depth", [0.2, 0.207])
@pytest.mark.parametrize("density", [300, 500, 900])
def test_a_small_block_floats_at_its_draught(density, depth):
    keel = depth - 0.1 * density / 1000
    frame = last_frame(tank(density, [block((0.12, 0.36), (keel, keel + 0.1))], depth=depth))
    assert centre_of_solid(frame)[2] == pytest.approx(keel + 0.05, abs=0.3 * H)


@pytest.mark.parametrize(("degrees", "slides"), [(12, False), (24, True)])
def test_a_block_slides_under_water_past_its_angle_of_friction(degrees, slides):
    """That is 16.7 degrees, as in air, since the water bears it up along gravity."""
    tilt = np.radians(degrees)
    solids = [block((0.08, 0.24), (0.06, 0.12), body="block"), block((0, 1), (0, 0.06))]
    gravity = [G * np.sin(tilt), 0, -G * np.cos(tilt)]
    scene = tank(2500, solids, (0.6, 0.3), 0.3, {"z_min": "no_slip"}, gravity=gravity)
    moved = centre(last_frame(scene))[0] - 0.16
    assert moved > 4 * H if slides else moved < 0.3 * H


@pytest.mark.parametrize("cells", [1, 3])
def test_a_rubber_gate_holds_water(cells):
    scene = tank(1000, [block((0.2, 0.2 + cells * H), (0, 0.2))], (0.4, 0.2), 0, {"z": "no_slip"})
    scene["materials"]["rubber"]["youngs_modulus"] = 2e7
    scene["spawns"][-1] |= block((0, 0.2), (0, 0.14))
    frame = last_frame(scene | {"duration": 0.5})
    assert frame["position"][frame["material"] == 1, 0].max() < 0.2 + (cells + 1) * H


@pytest.mark.parametrize(("count", "modulus"), [(1, 1e5), (4, 1e6)])
def test_blocks_stay_at_rest_under_water(count, modulus):
    xs = (0.16, 0.32) if count > 1 else (0.08, 0.4)
    blocks = [block(xs, (0.06 * n, 0.06 * (n + 1)), body=str(n)) for n in range(count)]
    scene = tank(2000, blocks, (0.48, 0.32), 0.28, duration=3)
    scene["materials"]["rubber"]["youngs_modulus"] = modulus
    frame = last_frame(scene)
    assert centre_of_solid(frame) == pytest.approx([0.24, H, 0.03 * count], abs=0.1 * H)
    assert mean_speed(frame, 0) < 0.002


@pytest.mark.parametrize(("floor", "xs"), [(0, (0.087, 0.367)), (0.04, (0.08, 0.4))])
def test_a_wide_plank_leaves_the_floor(floor, xs):
    plank = block(xs, (floor, floor + 0.06))
    scene = tank(600, [plank], (0.48, 0.32), 0.24, colliders=standing_on(floor), duration=3.5)
    assert centre_of_solid(last_frame(scene))[2] > 0.18


@pytest.mark.parametrize("density", [900, 1050])
def test_a_block_on_the_floor_has_all_its_buoyancy(density):
    probes = [{"name": "f", "type": "force", "collider": "z_min"}]
    solids = [block((0.18, 0.3), (0, 0.06))]
    frame = last_frame(tank(density, solids, (0.48, 0.32), 0.24, probes=probes, duration=3.5))
    height = centre_of_solid(frame)[2]
    assert height > 0.15 if density < 1000 else height == pytest.approx(0.03, abs=0.05 * H)
    weight = G * 2 * H * (1000 * 0.48 * 0.24 + (density - 1000) * 0.12 * 0.06)
    assert -read_table("run", "probes")["f"][:, 2].mean() == pytest.approx(weight, rel=0.005)


def bent_gate(x, cells):
    """It is clamped to the floor, and holds water 0.24 m deep."""
    gate = block((x, x + cells * H), (0, 0.26))
    scene = tank(1000, [gate], (0.36, 0.28), 0, {"z_min": "no_slip"})
    scene["materials"]["rubber"] |= {"youngs_modulus": 2e7, "poisson_ratio": 0.3}
    scene["spawns"][-1] |= block((0, x), (0, 0.24))
    return scene | {"solver": {"damping": {"rate": 40, "stop": 0.6}}, "duration": 1.2}


@pytest.mark.parametrize("x", [0.2, 0.21])
def test_a_gate_bends_as_timoshenkos_beam_and_leaves_the_water_still(x):
    last, first = last_frame(bent_gate(x, 2)), read_frame("run", 0)
    depth, thickness = 0.24, 2 * H
    bending, shearing = 2e7 * thickness**3 / (12 * (1 - 0.3**2)), 5 / 6 * 2e7 / 2.6 * thickness
    expected = 1000 * G * depth * (depth**4 / (30 * bending) + depth**2 / (6 * shearing))
    level = (first["material"] == 0) & (abs(first["position"][:, 2] - depth) < 0.3 * H)
    moved = (last["position"] - first["position"])[level, 0].mean()
    assert moved == pytest.approx(expected, rel=0.15)
    assert mean_speed(last, 1) < 0.002


def test_the_pressure_beside_a_bent_gate_is_the_waters():
    probes = [{"name": "p", "type": "pressure", "position": [0.2, H, 0.06]}]
    frame = last_frame(bent_gate(0.2, 2) | {"probes": probes})
    assert read_table("run", "probes")["p"][-1] == pytest.approx(1000 * G * 0.18, rel=0.03)
    x, _, z = frame["position"].T
    beside = (frame["material"] == 1) & (x > 0.2 - H) & (z > H) & (z < 0.2)
    np.testing.assert_allclose(frame["pressure"][beside], 1000 * G * (0.24 - z[beside]), atol=70)


@pytest.mark.parametrize("top", [0.08, 0.09])
def test_a_bed_of_sand_lies_still_under_water(top):
    scene = tank(1600, [block((-1, 1), (0, top), hydrostatic=True)], (0.24, 0.32), 0.24)
    scene["materials"]["rubber"] = {"preset": "dry_sand"}
    run = run_scene(".", scene | {"output": {"frame_rate": 10}})
    first = read_frame(run, 0)
    for index in (1, -1):
        moved = read_frame(run, index)["position"] - first["position"]
        assert abs(moved[first["material"] == 0]).max() < 0.1 * H


def test_water_does_not_climb_a_crack():
    frame = last_frame(tank(2000, [block((0.01, 0.2), (0, 0.2))], depth=0.12, duration=2))
    assert frame["position"][frame["material"] == 1, 2].max() < 0.12 + 0.5 * H


def splash():
    """In three dimensions, a ball and a lump of sand are thrown through a blob of water."""
    ball = {"shape": "sphere", "radius": 0.05}
    return {
        "grid": {"min": [0, 0, 0], "max": [0.6, 0.6, 0.6], "cell_size": H},
        "gravity": [0, 0, 0],
        "materials": {
            "rubber": {"type": "elastic", "youngs_modulus": 1e5, "density": 700},
            "sand": {"preset": "dry_sand", "youngs_modulus": 2e5},
            "water": {"preset": "water"},
        },
        "spawns": [
            ball | {"center": [0.2, 0.3, 0.31], "velocity": [1, 0, 0], "material": "rubber"},
            ball | {"center": [0.35, 0.29, 0.3], "velocity": [0, 0.3, 0], "material": "sand"},
            ball | {"center": [0.3, 0.3, 0.3], "radius": 0.1, "material": "water"},
        ],
        "steps": 16,
    }


def test_liquid_and_solids_share_their_momentum_exactly():
    run = run_scene(".", splash())
    momentum, frame = read_table(run, "diagnostics")["momentum"], read_frame(run)
    np.testing.assert_allclose(momentum - momentum[0], 0, atol=1e-4 * abs(momentum[0]).max())
    assert frame["velocity"][frame["material"] == 0, 0].mean() < 0.7


def test_wet_contacts_repeat_to_the_bit_across_threads_and_a_resume():
    scene = tank(300, [block((0.18, 0.3), (0.04, 0.12))], colliders=standing_on(0.04), steps=30)
    del scene["duration"]
    unbroken = run_scene(".", scene, "--threads=1", name="unbroken")
    run_scene(".", scene, "--steps=9", "--threads=2")
    assert_same_run(run_scene(".", scene, "--resume", "--threads=3"), unbroken)


def test_the_back_ends_agree_on_a_splash():
    fast, plain = (
        read_frame(run_scene(".", splash() | {"steps": 6}, f"--backend={name}", name=name))
        for name in ("cpu", "reference")
    )
    np.testing.assert_allclose(fast["position"], plain["position"], atol=0.01 * H)
