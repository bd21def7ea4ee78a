"""Walls that are open to water, waves and absorbers. `pbmpm validate` has their accuracy."""

import json

import numpy as np
import pytest
from flumes import CELL, GRAVITY, WIDTH, box, faults_of, flume, gauge, late_mean, tables_of

from conftest import pbmpm, read_frame, run_scene, slow, write_scene
from runs import assert_same_run, edit_checkpoint, read_tables, refusal

INLET = {"level": 0.2, "velocity": [0.3, 0, 0]}
WAVES = {"wall": "x_min", "type": "regular", "height": 0.04, "period": 0.9}


def test_a_level_fills_a_dry_tank_and_follows_its_table_down():
    tide = {"table": [[0, 0.2], [7, 0.2], [9, 0.125]]}
    scene = flume(0.5, depth=0, x_max={"level": tide}) | {"probes": [gauge(0.25)], "duration": 12}
    tables = tables_of(scene)
    surface = np.interp([6.9, 12], tables["probes/time"], tables["probes/surface"])
    assert surface == pytest.approx([0.2, 0.125], abs=0.2 * CELL)
    passed = tables["emitters/x_max"] - tables["open_walls/x_max"]
    assert tables["diagnostics/mass"] == pytest.approx(passed, rel=1e-9)
    assert tables["diagnostics/emitted_mass"] == pytest.approx(tables["emitters/x_max"])


def test_still_water_stays_still_at_its_level():
    closed = tables_of(flume() | {"duration": 15}, name="closed")
    tables = tables_of(flume(x={"level": 0.2}) | {"duration": 15})
    assert tables["diagnostics/max_speed"].max() < 2 * closed["diagnostics/max_speed"].max()
    assert tables["diagnostics/mass"] == pytest.approx(tables["diagnostics/mass"][0])


@pytest.mark.parametrize("level", [0.19, 0.205, 0.22])
def test_a_pool_comes_to_rest_at_a_new_level(level):
    tables = tables_of(flume(0.5, x={"level": level}) | {"duration": 12})
    assert tables["diagnostics/max_speed"][-20:].max() < 0.003 * np.sqrt(GRAVITY * 0.2)


def test_still_water_on_a_bank_stays_still_between_walls_that_hold_its_level():
    corners = {"min": [0, 0, 0], "max": [0.3, 0.4, 0.3]}
    scene = {
        "spawns": [corners | {"max": [0.3, 0.4, 0.2], "hydrostatic": True}],
        "colliders": [{"shape": "plane", "point": [0, 0.3, 0], "normal": [0, 1, 1]}],
        "duration": 12,
        "output": {"frames": False},
    }
    scene["grid"] = corners | {"cell_size": CELL, "walls": {"x": {"level": 0.2}}}
    tables = tables_of(scene)
    energy = tables["diagnostics/kinetic_energy"][-90:].mean()
    assert np.sqrt(2 * energy / tables["diagnostics/mass"][-1]) < 0.002


def test_two_levels_drive_poiseuilles_flow_through_a_full_duct():
    walls = {"x_min": {"level": 1.1}, "x_max": {"level": 1}, "z": "no_slip"}
    scene = flume(1, 0.3, 0.3, **walls) | {"materials": {"syrup": {"viscosity": 100}}}
    scene["probes"] = [{"name": "q", "type": "flow", "position": [0.5, CELL, 0], "axis": "x"}]
    flow = 1000 * GRAVITY * 0.1 * 0.3**3 * WIDTH / (12 * 100)
    assert late_mean(tables_of(scene | {"duration": 6}), "q", 5) == pytest.approx(flow, rel=0.08)


@pytest.mark.parametrize("speed", [0.05, -0.05])
def test_a_wall_holds_its_flow_while_the_tank_fills_or_empties(speed):
    ramp = {"table": [[0, 0, 0, 0], [1, speed, 0, 0]]}
    mass = tables_of(flume(0.5, x_min={"level": 0.2, "velocity": ramp}) | {"duration": 5})[
        "diagnostics/mass"
    ]
    assert mass[-1] - mass[0] == pytest.approx(1000 * 0.2 * WIDTH * speed * 4.5, rel=0.06)


def test_a_channel_between_banks_runs_along_y_from_its_high_end():
    walls = {"y_max": {"level": 1.2, "velocity": [0, -0.3, 0]}, "y_min": {"level": 1.2}}
    section = {"type": "flow", "position": [2.15, 0.3, 1.1], "axis": "-y"}
    corners = {"min": [2, 0, 1], "max": [2.3, 0.6, 1.3]}
    scene = {
        "grid": corners | {"cell_size": CELL, "walls": walls},
        "spawns": [corners | {"max": [2.3, 0.6, 1.2], "hydrostatic": True}],
        "colliders": [
            {"shape": "plane", "point": [2.15, 0, 1.05], "normal": [x, 0, 1], "friction": 0}
            for x in (-1, 1)
        ],
        "probes": [
            section | {"name": "whole"},
            section | {"name": "half", "position": [2, 0.3, 1.1], "size": [0.3, 1, 1]},
            {"name": "surface", "type": "elevation", "position": [2.1, 0.3, 0]},
        ],
        "duration": 6,
        "output": {"frames": False, "probe_rate": 20},
    }
    tables = tables_of(scene)
    assert late_mean(tables, "whole", 4) == pytest.approx(0.3 * 0.15**2, rel=0.1)
    assert late_mean(tables, "half", 4) == pytest.approx(late_mean(tables, "whole", 4) / 2, rel=0.1)
    assert late_mean(tables, "surface", 4) == pytest.approx(1.2, abs=0.3 * CELL)


def test_water_from_a_level_runs_under_a_gate_at_torricellis_speed():
    probe = {"name": "jet", "type": "velocity", "position": [0.7, CELL, 0.025]}
    scene = flume(depth=0, x_min={"level": 0.3}, x_max="open") | {
        "colliders": [box((0.4, 0.45), (0.1, 0.5), friction=0)],
        "probes": [probe, gauge(0.7)],
        "duration": 10,
    }
    tables = tables_of(scene)
    fall = 0.3 - late_mean(tables, "surface", 8)
    assert late_mean(tables, "jet", 8)[0] == pytest.approx(np.sqrt(2 * GRAVITY * fall), rel=0.06)


def test_the_elevation_counts_the_ground_and_the_height_does_not():
    height = gauge(0.25, "depth") | {"type": "height"}
    scene = flume(0.8) | {
        "colliders": [box((0, 0.5), (0, 0.0875)), box((0.6, 0.8), (0, 0.31))],
        "probes": [gauge(0.25), height, gauge(0.75, "ground")],
    }
    tables = tables_of(scene)
    readings = [late_mean(tables, name, 0.5) for name in ("surface", "depth", "ground")]
    assert readings == pytest.approx([0.2, 0.1125, 0.31], abs=0.04 * CELL)


@pytest.mark.parametrize("face", [0.5, 0.5075])
@pytest.mark.parametrize("heights", [(0, 0.3), (0, 0.11), (0.1, 0.3)])
def test_still_water_reads_its_level_beside_a_quay_a_step_or_a_hull(face, heights):
    gaps = np.array([0, 0.5, 1, 1.5]) * CELL
    probes = [gauge(face - gap, f"at{n}") for n, gap in enumerate(gaps)]
    tables = tables_of(flume() | {"colliders": [box((face, 1), heights)], "probes": probes})
    readings = [late_mean(tables, probe["name"], 0.5) for probe in probes]
    assert readings == pytest.approx([0.2] * len(gaps), abs=0.1 * CELL)


def test_the_elevation_is_true_at_a_piston_that_has_moved():
    piston = box((-1, 0.1), (0, 1), motion={"velocity": [0.025, 0, 0]})
    scene = flume(0.6) | {"colliders": [piston], "probes": [gauge(0.2 + CELL / 2)], "duration": 4}
    assert tables_of(scene)["probes/surface"][-1] == pytest.approx(0.25, abs=0.4 * CELL)


def test_the_elevation_under_a_float_is_its_bottom_at_all_times():
    raft = box((0.35, 0.65), (0.16, 0.26), name="raft", density=500, locked=["x", "ry"])
    tables = tables_of(flume() | {"colliders": [raft], "probes": [gauge(0.5)], "duration": 2})
    surface = np.interp(tables["diagnostics/time"], tables["probes/time"], tables["probes/surface"])
    bottom = tables["colliders/raft/position"][:, 2] - 0.05
    assert surface == pytest.approx(bottom, abs=0.2 * CELL)
    assert tables["probes/surface"].max() < 0.2


@pytest.mark.parametrize(("speed", "outlet"), [(0.3, {"level": 0.2}), (4, "open")])
def test_probes_on_an_inlet_and_an_outlet_read_the_flow_that_passes(speed, outlet):
    scene = flume(x_min={"level": 0.2, "velocity": [speed, 0, 0]}, x_max=outlet)
    scene["spawns"][0]["velocity"] = [speed, 0, 0]
    scene["probes"] = [
        {"name": f"{kind}{x}", "type": kind, "position": [x, CELL, 0]} | keys
        for kind, keys in (("height", {}), ("elevation", {}), ("flow", {"axis": "x"}))
        for x in (0, 1)
    ]
    tables = tables_of(scene)
    for x in (0, 1):
        assert late_mean(tables, f"flow{x}", 0.3) == pytest.approx(speed * 0.2 * WIDTH, rel=0.02)
        assert late_mean(tables, f"height{x}", 0.3) == pytest.approx(0.2, rel=0.05)
        assert late_mean(tables, f"elevation{x}", 0.3) == pytest.approx(0.2, rel=0.05)


def test_a_flow_passes_over_a_solid_that_stays_in_the_tank():
    walls = {"x_min": INLET | {"material": "water"}, "x_max": {"level": 0.2, "material": "water"}}
    section = {"name": "q", "type": "flow", "position": [0.9, CELL, 0], "axis": "x"}
    scene = flume(**walls) | {"probes": [section], "duration": 5}
    scene["materials"] = {
        "water": {},
        "clay": {"type": "elastic", "youngs_modulus": 1e5, "density": 1800},
    }
    scene["spawns"][0].update(material="water", velocity=[0.3, 0, 0])
    scene["spawns"].insert(0, box((0.8, 1), (0, 0.05), material="clay", hydrostatic=True))
    run = run_scene(".", scene)
    assert (read_frame(run)["material"] == 1).sum() == (read_frame(run, 0)["material"] == 1).sum()
    assert late_mean(read_tables(run), "q", 3) == pytest.approx(0.3 * 0.2 * WIDTH, rel=0.05)


def test_waves_come_in_by_any_wall_alike():
    scene = flume(1.5) | {"waves": WAVES, "absorbers": [box((0.75, 1.5), (0, 1))], "duration": 3}
    scene["probes"] = [gauge(0.5)]
    turned = json.loads(json.dumps(scene))
    for part in [turned["grid"], *turned["spawns"], *turned["absorbers"]]:
        (x0, y0, z0), (x1, y1, z1) = part["min"], part["max"]
        part.update(min=[y0, -x1, z0], max=[y1, -x0, z1])
    turned["waves"]["wall"] = "y_max"
    turned["probes"][0]["position"] = [CELL, -0.5, 0]
    one, other = tables_of(scene), tables_of(turned, name="turned")
    assert np.ptp(one["probes/surface"]) > 0.035
    assert other["probes/surface"] == pytest.approx(one["probes/surface"], abs=0.002)


@pytest.mark.parametrize("start", [0, -0.2])
def test_a_current_leaves_by_the_wall_of_the_waves_at_its_level(start):
    scene = flume(x_max={"level": 0.2, "velocity": [-0.2, 0, 0]})
    scene["spawns"][0]["velocity"] = [start, 0, 0]
    scene["waves"] = {"wall": "x_min", "type": "regular", "height": 0.01, "period": 1}
    tables = tables_of(scene | {"probes": [gauge(0.5)], "duration": 12})
    assert late_mean(tables, "surface", 9) == pytest.approx(0.2, abs=0.1 * CELL)


def test_waves_keep_their_height_as_the_tide_rises():
    tide = {"table": [[0, 0.1], [3, 0.3]]}
    scene = flume(2, depth=0.1, x_min={"level": tide}) | {"probes": [gauge(0.4)], "duration": 12}
    scene |= {"waves": WAVES | {"height": 0.03}, "absorbers": [box((1, 2), (0, 1))]}
    tables = tables_of(scene)
    time = 12 - np.arange(60) * WAVES["period"] / 20
    surface = np.interp(time, tables["probes/time"], tables["probes/surface"])
    height = 4 * abs(np.mean(surface * np.exp(2j * np.pi * time / WAVES["period"])))
    assert height == pytest.approx(0.03, rel=0.07)


def test_a_depth_given_for_a_level_gets_a_warning():
    scene = flume(x_min={"level": 0.2})
    for part in scene["grid"], scene["spawns"][0]:
        part["min"][2], part["max"][2] = part["min"][2] + 80, part["max"][2] + 80
    assert "for a depth, give 80.2" in pbmpm("check", write_scene(".", scene)).stderr
    assert "warning" not in pbmpm("check", write_scene(".", flume(x_min={"level": -1}))).stderr


def test_waves_that_break_only_at_low_tide_get_a_warning():
    scene = flume(x_min={"level": {"table": [[0, 0.2], [9, 0.03]]}}) | {"waves": WAVES}
    remarks = pbmpm("check", write_scene(".", scene)).stderr
    assert "break at the wall when its level is 0.03 m" in remarks


def harbour():
    """All that the long step has for hydraulics, with enough particles to share among threads."""
    tide = {"table": [[0, 0.15], [1, 0.25]]}
    walls = {"y_min": INLET | {"velocity": [0, 0.6, 0]}, "x_max": {"level": tide}}
    for wall in walls.values():
        wall["material"] = "mud"
    spring = {"anchor": [0.3, 0.3, 0], "stiffness": 50, "damping": 1, "slack": True}
    swing = {"velocity": [0.5, 0, 0], "angular_velocity": [0, 100, 0]}
    jet = {"table": [[0, 0, 0, -1], [0.3, 0.5, 0, -2]]}
    return {
        "grid": {"min": [0, 0, 0], "max": [0.6, 0.6, 0.39], "cell_size": 0.03, "walls": walls},
        "materials": {"water": {}, "mud": {"consistency": 2, "flow_index": 0.6, "yield_stress": 5}},
        "spawns": [
            {"min": [0, 0, 0], "max": [1, 1, 0.2], "material": "water", "hydrostatic": True}
        ],
        "waves": WAVES | {"type": "jonswap", "height": 0.06, "period": 0.8},
        "absorbers": [{"min": [0, 0.4, 0], "max": [1, 1, 1]}],
        "colliders": [
            {"shape": "sphere", "center": [0.3, 0.3, 0.2], "radius": 0.07, "mass": 0.5}
            | {"springs": [spring], "restitution": 0.5, "center_of_mass": [0.3, 0.3, 0.18]}
        ],
        "emitters": [
            {"center": [0.1, 0.1, 0.3], "size": [0.07] * 3, "material": "mud", "motion": swing}
            | keys
            for keys in ({"velocity": jet}, {"center": [0.1, 0.5, 0.3], "flow_rate": 0.0003})
        ],
        "drains": [{"center": [0.1, 0.3, 0.05], "size": [0.05] * 3, "motion": swing}],
        "probes": [
            {"name": "stress", "type": "stress", "position": [0.3, 0.1, 0.1]},
            {"name": "flow", "type": "flow", "position": [0.3, 0.1, 0.1], "axis": "y"},
            gauge(0.2),
            {"name": "beside", "type": "elevation", "position": [0.39, 0.3, 0]},
        ],
        "duration": 0.3,
        "output": {"frame_rate": 10},
    }


@pytest.mark.parametrize("flags", [["--backend=cpu"], slow(["--set=solver.rate=100"])])
def test_pieces_on_any_threads_give_the_bytes_of_one_run(flags):
    whole = run_scene(".", harbour(), "--threads=1", *flags, name="whole")
    for duration, threads in (0.1, 2), (0.2, 3), (0.3, 1):
        more = f"--set=duration={duration}", f"--threads={threads}"
        pieces = run_scene(".", harbour(), "--resume", *more, *flags)
    assert_same_run(pieces, whole)


@pytest.mark.slow
def test_the_reference_back_end_agrees():
    cpu, reference = (
        tables_of(harbour(), f"--backend={name}", name=name) for name in ("cpu", "reference")
    )
    for name in "mass", "kinetic_energy", "emitted_mass", "drained_mass":
        path = f"diagnostics/{name}"
        assert cpu[path][-1] == pytest.approx(reference[path][-1], rel=0.03), name


def test_the_resolved_scene_gives_the_same_run():
    first = run_scene(".", harbour() | {"duration": 0.1})
    again = run_scene(".", (first / "scene.json").read_text("utf-8"), name="again")
    assert (again / "scene.json").read_bytes() == (first / "scene.json").read_bytes()
    np.testing.assert_equal(read_tables(again), read_tables(first))
    np.testing.assert_equal(read_frame(again), read_frame(first))


@pytest.mark.parametrize(("index", "value"), [(0, 0.5), (3, np.nan), (-1, 2)])
def test_a_damaged_state_of_a_wall_is_refused(index, value):
    scene = flume(x_min=INLET) | {"duration": 0.1}
    run = run_scene(".", scene)

    def damage(file):
        file["state/open_walls"][index] = value

    edit_checkpoint(run, damage)
    assert "checkpoint" in refusal(run, scene=scene | {"duration": 0.2})


def test_waves_take_their_level_from_the_spawn():
    resolved = json.loads(pbmpm("check", write_scene(".", flume() | {"waves": WAVES})).stdout)
    assert resolved["waves"] == WAVES | {"level": 0.2, "material": "water"}


BEDS = [box((0, 0.5), (0.1, 0.16)), box((0, 1), (0, 0.1))]
SAND = {"materials": {"sand": {"preset": "dry_sand"}}}


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (flume(z_min={"level": 0.2}), "grid.walls.z_min.level: is only for the walls across x"),
        (flume(y={"level": 0.2}), "grid.walls.y: the tank has 2 cells along y and needs 4"),
        (flume(x_min={"velocity": [1, 0, 0]}), 'needs "level" beside "velocity"'),
        (flume(x_min={"level": 0.2, "friction": 1}), "has no friction or roughness"),
        (flume(x_min=INLET | {"level": 0}), "grid.walls.x_min.level: must be above the floor"),
        (flume(x_min=INLET) | {"gravity": [0, -9.81, 0]}, "gravity toward it along z"),
        (flume(x_min=INLET) | SAND, "grid.walls.x_min.material: must be a liquid"),
        (flume(x_min=INLET) | {"waves": WAVES}, "holds a flow, and cannot make waves too"),
        (flume(x="periodic") | {"waves": WAVES}, "waves.wall: x_min is periodic"),
        (flume(depth=0) | {"waves": WAVES}, "needs a spawn of liquid that reaches x_min"),
        (flume() | {"waves": WAVES | {"height": 0.15}}, "waves.height: such waves break at 0.12"),
        (flume() | {"waves": WAVES, "colliders": BEDS}, "in 0.04 m of water; lower it"),
        (flume() | {"waves": WAVES, "colliders": [box((0, 0.1), (0, 0.3))]}, "a bed at 0.3 m"),
        (flume() | {"waves": WAVES | {"type": "solitary"}}, "waves.period: does not go with"),
        (flume() | {"waves": WAVES | {"type": "jonswap", "repeat": 1e6}}, "waves.repeat: must be"),
        (flume() | {"absorbers": [box((3, 4), (0, 1))]}, "absorbers[0]: lies wholly outside"),
    ],
)
def test_a_fault_is_named(scene, message):
    assert message in faults_of(scene)


@pytest.mark.parametrize(
    "setting", ["method=sph", "method=pbf", "method=flip", "formulation=classic"]
)
def test_a_method_that_cannot_refuses_each_by_name(setting):
    faults = faults_of(harbour(), f"--set=solver.{setting}")
    for place in (
        "grid.walls.y_min.level",
        "waves",
        "absorbers",
        "materials.mud.yield_stress",
        "emitters[0].motion",
        "drains[0].motion",
    ):
        assert '{}: the {} "{}" has no'.format(place, *setting.split("=")) in faults
