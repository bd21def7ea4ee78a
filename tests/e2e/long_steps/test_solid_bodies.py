"""Solid bodies: how they are found, and how they meet each other, colliders and liquid."""

import json

import numpy as np
import pytest

from conftest import pbmpm, read_frame, read_table, run_scene, write_scene
from runs import assert_same_run

G, H = 9.81, 0.02
RUBBER = {"type": "elastic", "youngs_modulus": 2e5}
SAND = {"preset": "dry_sand", "youngs_modulus": 5e5}


def block(x, z, **keys):
    return {"min": [x[0], -1, z[0]], "max": [x[1], 1, z[1]]} | keys


def planar(spawns, size=(0.6, 0.4), walls=None, **changes):
    grid = {"min": [0, 0, 0], "max": [size[0], 2 * H, size[1]], "cell_size": H}
    scene = {"grid": grid | {"walls": walls or {}}, "materials": {"m": RUBBER}, "spawns": spawns}
    return scene | {"duration": 0.2} | changes


def refusal(scene):
    return pbmpm("check", write_scene(".", scene), status=2).stderr


def heap():
    """Rubber that is stretched far, sand, a rough ramp and a free ball."""
    spin = {"angular_velocity": [0, 9000, 0], "material": "m"}
    balls = [
        {"shape": "sphere", "center": [0.07 + 0.1 * n, 0.07 + 0.01 * n, 0.13], "radius": 0.04}
        for n in range(3)
    ]
    return {
        "grid": {"min": [0, 0, 0], "max": [0.32, 0.16, 0.32], "cell_size": H},
        "materials": {"m": RUBBER | {"youngs_modulus": 3e4}, "sand": SAND},
        "spawns": [{"min": [0, 0, 0], "max": [1, 1, 0.06], "material": "sand", "jitter": 0.5}]
        + [ball | spin for ball in balls],
        "colliders": [
            {"name": "ramp", "shape": "plane", "point": [0.1, 0, 0], "normal": [0.3, 0, 1]}
            | {"friction": 0.4},
            {"name": "ball", "shape": "sphere", "center": [0.17, 0.08, 0.22], "radius": 0.03}
            | {"density": 2000, "motion": {"velocity": [0, 0, -1]}},
        ],
        "probes": [{"name": "f", "type": "force", "collider": "ramp"}],
        "steps": 60,
    }


LOW, HIGH, APART = ((0.1, 0.3), (0, 0.1)), ((0.1, 0.3), (0.1, 0.2)), ((0.31, 0.5), (0, 0.1))


@pytest.mark.parametrize(
    ("spawns", "bodies"),
    [
        ([(LOW, "m", None), (HIGH, "m", None), (APART, "m", None)], [0, 0, 1]),
        ([(LOW, "sand", None), (HIGH, "m", None), (APART, "m", None)], [0, 0, 1]),
        ([(HIGH, "sand", None), (APART, "sand", None), (LOW, "m", "plate")], [0, 0, 1]),
        ([(LOW, "m", "a"), (HIGH, "m", "b"), (APART, "m", "a")], [0, 1, 0]),
        ([(LOW, "m", None), (APART, "water", None), (HIGH, "sand", "top")], [0, -1, 1]),
    ],
)
def test_bodies_follow_touch_material_and_names(spawns, bodies):
    materials = {"m": RUBBER, "sand": SAND, "water": {}}
    listed = [
        block(*place, material=material) | ({"body": name} if name else {})
        for place, material, name in spawns
    ]
    frame = read_frame(run_scene(".", planar(listed, materials=materials, duration=0.001)), 0)
    x, _, z = frame["position"].T
    for ((xs, zs), _, _), body in zip(spawns, bodies, strict=True):
        inside = (x > xs[0]) & (x < xs[1]) & (z > zs[0]) & (z < zs[1])
        assert set(frame["body"][inside]) == {body}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"materials": {"m": {}}, "spawns": [block(*LOW, body="a")]}, "only a solid has one"),
        ({"spawns": [block(*LOW, k0=1)]}, "spawns[0].k0: only a solid that is"),
        (
            {"spawns": [block(*LOW, body="a")], "solver": {"formulation": "classic"}},
            "spawns[0].body: in classic",
        ),
        ({"solver": {"formulation": "classic", "damping": {"rate": 1}}}, "solver.damping: classic"),
        ({"materials": {"m": {}}, "solver": {"method": "flip", "damping": {"rate": 1}}}, "damping"),
        ({"materials": {"m": SAND | {"dilation_angle": 31}}}, "m.dilation_angle: 31 degrees"),
        (
            {"materials": {"m": SAND | {"softening": {"cohesion": 5, "plastic_strain": 1}}}},
            "m.softening: the residual",
        ),
    ],
)
def test_a_key_that_cannot_act_is_refused(changes, message):
    assert message in refusal(planar([block(*LOW)]) | changes)


def test_contacts_repeat_to_the_bit_across_threads_and_a_resume():
    unbroken = run_scene(".", heap(), "--threads=1", name="unbroken")
    assert abs(read_table(unbroken, "probes")["f"]).max() > 1
    run_scene(".", heap(), "--steps=35", "--threads=2")
    assert_same_run(run_scene(".", heap(), "--resume", "--threads=3"), unbroken)


def test_the_back_ends_agree_on_contacts():
    scene = heap() | {"steps": 25}
    fast, plain = (
        read_frame(run_scene(".", scene, f"--backend={name}", name=name))
        for name in ("cpu", "reference")
    )
    np.testing.assert_allclose(fast["position"], plain["position"], atol=0.01 * H)


def test_a_frame_starts_the_same_bodies_again():
    first = run_scene(".", planar([block(*LOW, body="a"), block(*HIGH, body="b")]), name="first")
    spawn = {"shape": "particles", "file": str(sorted((first / "frames").iterdir())[-1])}
    again = run_scene(".", planar([spawn], duration=0.01))
    np.testing.assert_equal(read_frame(again)["body"], read_frame(first)["body"])


@pytest.mark.parametrize("k0", [0.4, 1])
def test_layered_ground_starts_in_equilibrium(k0):
    materials = {"clay": SAND | {"density": 2000, "youngs_modulus": 2e6}, "sand": SAND}
    spawns = [
        block((0, 1), (0, 0.2), material="clay", hydrostatic=True, k0=k0),
        block((0, 1), (0.2, 0.3), material="sand", hydrostatic=True, k0=k0),
    ]
    scene = planar(spawns, (0.1, 0.4), materials=materials, output={"fields": ["stress"]})
    run = run_scene(".", scene)
    frame = read_frame(run)
    layers = np.argsort(frame["position"][:, 2]).reshape(30, -1)[2:]
    z, stress = frame["position"][layers, 2].mean(axis=1), -frame["stress"][layers].mean(axis=1)
    weight = G * (1600 * np.clip(0.3 - z, 0, 0.1) + 2000 * np.clip(0.2 - z, 0, 1))
    np.testing.assert_allclose(stress[:, 2], weight, atol=0.04 * weight.max())
    np.testing.assert_allclose(stress[:, 0], k0 * weight, atol=0.04 * weight.max())
    assert read_table(run, "diagnostics")["max_speed"].max() < 0.005


@pytest.mark.parametrize("material", [RUBBER, {}])
def test_damping_slows_all_motion_at_its_rate_until_it_stops(material):
    moving = {"velocity": [0.2, 0, 0]}
    scene = planar(
        [block((0.1, 0.2), (0.1, 0.2)) | moving],
        materials={"m": material},
        colliders=[block((0.1, 0.2), (0.3, 0.35), name="c", density=500, motion=moving)],
        gravity=[0, 0, 0],
        solver={"damping": {"rate": 10, "stop": 0.1}},
    )
    run, expected = run_scene(".", scene), pytest.approx(0.2 / np.e, rel=0.02)
    assert read_frame(run)["velocity"][:, 0].mean() == expected
    assert read_table(run, "colliders/c")["velocity"][-1, 0] == expected


def test_a_thin_wall_keeps_the_sand_on_its_two_sides_apart():
    """One side is sheared by a belt. A shared node would drag the other along."""
    wall = block((-1, 1), (0.098, 0.112), friction=0)
    spawns = [block((0, 1), (0, 0.098)), block((0, 1), (0.112, 0.2), velocity=[0.5, 0, 0])]
    scene = planar(spawns, (0.16, 0.3), {"x": "periodic"}, materials={"m": SAND}, colliders=[wall])
    frame = read_frame(run_scene(".", scene))
    above = frame["position"][:, 2] > 0.105
    assert above.sum() == (read_frame("run", 0)["position"][:, 2] > 0.105).sum()
    assert frame["velocity"][above, 0].mean() == pytest.approx(0.5, rel=0.01)
    assert abs(frame["velocity"][~above, 0]).max() < 0.005


def test_a_free_body_and_a_solid_share_their_momentum():
    ram = block((0.05, 0.15), (0.1, 0.3), name="ram", density=1000, motion={"velocity": [1, 0, 0]})
    scene = planar([block((0.2, 0.3), (0.1, 0.3))], colliders=[ram], gravity=[0, 0, 0])
    run = run_scene(".", scene)
    solid = read_frame(run)["velocity"][:, 0].mean()
    assert solid + read_table(run, "colliders/ram")["velocity"][-1, 0] == pytest.approx(1, 1e-3)
    assert 0.75 < solid <= 1


def test_a_belt_carries_a_block_at_coulombs_acceleration():
    belt = {"shape": "plane", "point": [0, 0, 0.047], "friction": 0.3}
    scene = planar([block((0.1, 0.3), (0.047, 0.12))])
    run = run_scene(".", scene | {"colliders": [belt | {"motion": {"velocity": [2, 0, 0]}}]})
    assert read_frame(run)["velocity"][:, 0].mean() == pytest.approx(0.3 * G * 0.2, rel=0.03)


@pytest.mark.slow
def test_two_bodies_float_at_their_draught_and_stay_apart():
    spawns = [block((0.1, 0.28), (0.14, 0.26)), block((0.32, 0.5), (0.14, 0.26))]
    spawns = [spawn | {"material": "m"} for spawn in spawns]
    spawns.append(block((0, 1), (0, 0.2), material="water", hydrostatic=True))
    materials = {"m": RUBBER | {"density": 500}, "water": {}}
    scene = planar(spawns, materials=materials, solver={"damping": {"rate": 5}}, duration=1.5)
    frame = read_frame(run_scene(".", scene))
    centres = np.array([frame["position"][frame["body"] == n].mean(axis=0) for n in (0, 1)])
    np.testing.assert_allclose(centres[:, 2], 0.2, atol=0.3 * H)
    assert centres[1, 0] - centres[0, 0] > 0.18


def strength(**keys):
    """The true stress on a block as a plate squeezes it, or pulls it, at each sample."""
    pulls = "tensile_strength" in keys
    clay = {"youngs_modulus": 5e6, "cohesion": 5000, "poisson_ratio": 0}
    plate = {"name": "plate", "shape": "plane", "point": [0, 0, 0.16], "normal": [0, 0, -1]}
    plate |= {"motion": {"velocity": [0, 0, 0.001 if pulls else -0.05]}}
    scene = planar(
        [block((0, 0.08), (0, 0.16))],
        (0.2, 0.2),
        {"z_min": "no_slip"} if pulls else {},
        materials={"m": SAND | clay | keys},
        colliders=[plate | ({"friction": "no_slip"} if pulls else {})],
        probes=[{"name": "f", "type": "force", "collider": "plate"}],
        gravity=[0, 0, 0],
        output={"probe_rate": 1000 if pulls else 100},
        duration=0.3,
    )
    probes = read_table(run_scene(".", scene), "probes")
    height = 0.16 + plate["motion"]["velocity"][2] * probes["time"]
    return probes["f"][:, 2] * height / (0.08 * 2 * H * 0.16)


def test_sand_parts_at_its_tensile_strength():
    assert -strength(tensile_strength=2000).min() == pytest.approx(2000, rel=0.15)


def test_sand_softens_to_its_residual_strength():
    stress = strength(friction_angle=0, softening={"cohesion": 2000, "plastic_strain": 0.03})
    assert stress.max() == pytest.approx(2 * 5000, rel=0.1)
    assert stress[-5:].mean() == pytest.approx(2 * 2000, rel=0.15)


def test_the_resolved_scene_keeps_the_new_keys():
    soft = {"softening": {"friction_angle": 20, "plastic_strain": 0.1}, "dilation_angle": 0}
    scene = planar(
        [block(*LOW, body="a", hydrostatic=True, k0=0.5)],
        materials={"m": SAND | soft},
        solver={"damping": {"rate": 3}},
    )
    resolved = json.loads(pbmpm("check", write_scene(".", scene)).stdout)
    assert resolved["materials"]["m"].items() >= soft.items()
    assert json.loads(pbmpm("check", write_scene(".", resolved)).stdout) == resolved


def travel(scene, chosen=lambda frame: slice(None)):
    """How far some particles' centre moves in a run, and their last root mean square speed."""
    run = run_scene(".", scene | {"output": {"frame_rate": 1 / scene["duration"]}})
    first, last = read_frame(run, 0), read_frame(run, 1)
    start, end = (frame["position"][chosen(frame)].mean(axis=0) for frame in (first, last))
    return end - start, np.sqrt((last["velocity"][chosen(last)] ** 2).sum(axis=1).mean())


@pytest.mark.parametrize(("floor", "per_axis"), [(0.04, 2), (0.05, 2), (0.05, 3), (0.04, 4)])
def test_a_block_comes_to_rest_on_a_gentle_slope(floor, per_axis):
    scene = planar(
        [block((0.08, 0.24), (floor, floor + 0.1))],
        colliders=[{"shape": "plane", "point": [0, 0, floor], "friction": 0.5}],
        gravity=[G * np.sin(0.17), 0, -G * np.cos(0.17)],
        solver={"particles_per_axis": per_axis},
        duration=3,
    )
    moved, speed = travel(scene)
    assert abs(moved[0]) < 0.05 * H
    assert speed < 2e-3


def test_a_stack_sinks_under_its_weight():
    spawns = [
        block((0.16 + 0.01 * (n % 2), 0.32 + 0.01 * (n % 2)), (0.1 * n, 0.1 * n + 0.1), body=f"{n}")
        for n in range(4)
    ]
    materials = {"m": RUBBER | {"youngs_modulus": 1e6}}
    scene = planar(spawns, (0.48, 0.6), {"z_min": {"friction": 0.5}}, materials=materials)
    moved, _ = travel(scene | {"duration": 3}, lambda frame: frame["body"] == 3)
    assert -0.1 * H < moved[2] < 0


def test_a_block_drifts_with_the_water_over_a_smooth_collider():
    drift = {"velocity": [0.5, 0, 0]}
    scene = planar(
        [
            block((0.1, 0.22), (0.06, 0.12), material="m", **drift),
            block((0, 0.64), (0, 0.32), material="w", hydrostatic=True, **drift),
        ],
        (0.64, 0.32),
        {"x": "periodic"},
        materials={"m": RUBBER | {"density": 2500}, "w": {"preset": "water"}},
        colliders=[block((-1, 2), (-1, 0.06), friction=0)],
    )
    moved, _ = travel(scene, lambda frame: frame["material"] == 0)
    assert moved[0] == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(
    ("walls", "left", "right", "is_one"),
    [
        ({"x": "periodic"}, ((0, 0.1), (0, 0.1)), ((0.4, 0.64), (0, 0.1)), True),
        ({"x": "periodic"}, ((-1, 0.3), (0, 0.1)), ((0.6, 2), (0, 0.1)), True),
        ({"x": "periodic"}, ((0.02, 0.1), (0, 0.1)), ((0.4, 2), (0, 0.1)), False),
        ({"x": "periodic"}, ((0, 0.1), (0, 0.1)), ((0.4, 0.64), (0.12, 0.2)), False),
        ({}, ((0, 0.1), (0, 0.1)), ((0.4, 0.64), (0, 0.1)), False),
    ],
)
def test_spawns_touch_across_a_periodic_boundary(walls, left, right, is_one):
    scene = planar([block(*left), block(*right)], (0.64, 0.32), walls)
    notes = pbmpm("check", write_scene(".", scene)).stderr
    assert ("they are one body" in notes, "are 2 bodies" in notes) == (is_one, not is_one)


@pytest.mark.parametrize("offset", [0, 0.005, 0.007])
@pytest.mark.parametrize(("distance", "is_one"), [(0.12, False), (0.11, True)])
def test_tangent_balls_part_freely_and_overlapping_ones_weld(distance, is_one, offset):
    x, z = 0.24, 0.2 + offset
    balls = [
        {"shape": "sphere", "radius": 0.06, "velocity": [0.2 * side, 0, 0]}
        | {"center": [x + side * distance / 2, H + offset, z]}
        for side in (-1, 1)
    ]
    frame = read_frame(run_scene(".", planar(balls, gravity=[0, 0, 0])))
    assert ("body" not in frame) == is_one
    if not is_one:
        np.testing.assert_allclose(frame["velocity"][:, 0], 0.4 * frame["body"] - 0.2, atol=0.002)


@pytest.mark.parametrize(("axis_angle", "is_one"), [(90, False), (0, True)])
def test_a_cylinder_welds_to_a_block_by_its_end_and_not_by_its_side(axis_angle, is_one):
    cylinder = {"shape": "cylinder", "center": [0.205, H, 0.16], "radius": 0.06, "length": 0.12}
    scene = planar([block(*LOW), cylinder | {"rotation": [axis_angle, 0, 0]}])
    assert ("they are one body" in pbmpm("check", write_scene(".", scene)).stderr) == is_one


def test_a_note_says_that_touching_spawns_are_one_body():
    scene = planar([block((0, 0.2), (0, 0.1)), block((0, 0.1), (0.1, 0.2))])
    assert "spawns[1]: it touches spawns[0]" in pbmpm("check", write_scene(".", scene)).stderr


def test_poured_sand_packs_at_its_density():
    """Shear swells it by up to its dilation limit, 2%."""
    spout = block((0.1, 0.14), (0.3, 0.34), velocity=[0, 0, -0.5], stop=1.5)
    scene = planar([], (0.24, 0.36), {"z_min": "no_slip"}, materials={"m": SAND}, emitters=[spout])
    run = run_scene(".", scene | {"duration": 2, "output": {"frame_rate": 0.5}})
    depth = read_table(run, "diagnostics")["mass"][-1] / (1600 * 0.24 * 2 * H)
    assert read_frame(run)["position"][:, 2].mean() == pytest.approx(1.01 * depth / 2, rel=0.04)
