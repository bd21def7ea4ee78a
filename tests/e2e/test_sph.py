"""The methods "sph" and "pbf", against theory, and what all the methods share. `pbmpm validate` has
the longer cases."""

from pathlib import Path

import numpy as np
import pytest

from conftest import ROOT, execute, pbmpm, read_frame, read_table, run_scene, small_scene
from runs import assert_same_run, attributes, lively_scene
from sweeps import TINY_SCENE, read_results, sweep

G, RHO = 9.81, 1000
SOLVERS = {
    "sph": {"method": "sph"},
    "clavet": {"method": "sph", "sph": {"pressure": "double_density"}},
    "pbf": {"method": "pbf"},
}
CONSERVING = {"pbf": {"vorticity_confinement": 0}}  # it adds momentum
every_solver = pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
both_methods = pytest.mark.parametrize(
    "solver", [SOLVERS["sph"], SOLVERS["pbf"]], ids=["sph", "pbf"]
)


def planar(solver, depth=0.25, walls=None, velocity=(0, 0, 0), **changes):
    """A pool half a metre long, of 64 particles to a layer."""
    grid = {"min": [0, 0, 0], "max": [0.5, 0.125, 0.75], "cell_size": 0.0625, "walls": walls or {}}
    pool = {"min": [0, 0, 0], "max": [0.5, 0.125, depth], "hydrostatic": True, "velocity": velocity}
    return small_scene(**{"grid": grid, "spawns": [pool], "solver": solver} | changes)


def force_on(solid):
    return {"name": solid, "type": "force", "collider": solid}


def late_means(run, share):
    probes = read_table(run, "probes")
    return {name: data[1 - int(share * len(data)) :].mean(axis=0) for name, data in probes.items()}


def energy_left(run):
    totals = read_table(run, "diagnostics")
    return totals["kinetic_energy"][-1] / totals["kinetic_energy"][0]


@every_solver
def test_threads_and_a_resume_change_no_byte(tmp_path, solver):
    """With enough particles to be shared out, and every part but the free body."""
    scene = lively_scene(16, frame_rate=200) | {"solver": solver}
    scene["grid"] = scene["grid"] | {"max": [1, 1, 0.5]}
    scene["grid"]["walls"] = {"x_max": "open", "y": "periodic", "z_min": "no_slip"}
    scene["spawns"][0]["max"] = [0.25, 1, 0.3125]
    scene["colliders"] = [solid for solid in scene["colliders"] if "density" not in solid]
    whole = run_scene(tmp_path, scene, "--threads=1", name="whole")
    run_scene(tmp_path, scene, "--threads=2", "--steps=9", name="broken")
    assert_same_run(run_scene(tmp_path, scene, "--threads=3", "--resume", name="broken"), whole)
    totals = read_table(whole, "diagnostics")
    assert totals["particles"].min() > 2000
    assert min(totals["emitted_mass"][-1], totals["drained_mass"][-1]) > 0
    balance = totals["mass"] - totals["emitted_mass"] + totals["drained_mass"]
    assert balance == pytest.approx(balance[0])


@every_solver
def test_instruction_sets_agree(tmp_path, solver):
    scene = planar(solver, 0.125, velocity=[0.5, 0, 0], duration=None, steps=6)
    widest = run_scene(tmp_path, scene, name="widest")
    baseline = run_scene(tmp_path, scene, name="baseline", env={"PBMPM_ISA": "baseline"})
    assert attributes(baseline)["instruction_set"] == "baseline"
    assert read_frame(baseline)["velocity"] == pytest.approx(
        read_frame(widest)["velocity"], abs=1e-3
    )


@every_solver
def test_colliding_liquids_keep_their_momentum_across_a_periodic_wall(tmp_path, solver):
    scene = small_scene(
        grid={"min": [0, 0, 0], "max": [1, 1, 1], "cell_size": 0.0625, "walls": {"x": "periodic"}},
        gravity=[0, 0, 0],
        materials={"water": {}, "oil": {"density": 500, "viscosity": 5}},
        spawns=[
            {"min": [0.85, 0.4, 0.4], "max": [1, 0.6, 0.6], "material": "water"}
            | {"velocity": [1, 0, 0]},
            {"min": [0, 0.45, 0.4], "max": [0.15, 0.65, 0.6], "material": "oil"},
        ],
        solver=solver | CONSERVING,
    )
    run = run_scene(tmp_path, scene)
    momentum, frame = read_table(run, "diagnostics")["momentum"], read_frame(run)
    assert momentum[-1] == pytest.approx(momentum[0], abs=1e-4 * momentum[0, 0])
    assert frame["velocity"][frame["material"] == 1, 0].mean() > 0.1
    assert energy_left(run) < 1


@pytest.mark.slow
@every_solver
def test_a_pool_presses_and_lifts_as_it_weighs(tmp_path, solver):
    log = {"name": "log", "shape": "cylinder", "radius": 0.1}
    scene = planar(
        solver,
        0.375,
        colliders=[log | {"from": [0.25, -1, 0.19], "to": [0.25, 1, 0.19]}],
        probes=[
            *map(force_on, ["log", "z_min", "x_max"]),
            {"name": "p", "type": "pressure", "position": [0.0625, 0.0625, 0.0625]},
        ],
        duration=0.5,
    )
    run = run_scene(tmp_path, scene)
    means, totals = late_means(run, 1), read_table(run, "diagnostics")
    weight = G * totals["mass"][0] + totals["momentum"][-1, 2] / totals["time"][-1]
    assert means["z_min"][2] + means["log"][2] == pytest.approx(-weight, rel=0.01)
    assert means["log"][2] == pytest.approx(RHO * G * np.pi * 0.1**2 * 0.125, rel=0.1)
    assert means["x_max"][0] == pytest.approx(RHO * G * 0.125 * 0.375**2 / 2, rel=0.1)
    assert means["p"] == pytest.approx(RHO * G * (0.375 - 0.0625), rel=0.1)


@pytest.mark.slow
@both_methods
def test_a_piston_an_emitter_and_a_drain_set_the_level(tmp_path, solver):
    piston = {"min": [-1, -1, -1], "max": [0, 1, 1], "motion": {"velocity": [0.2, 0, 0]}}
    scene = planar(
        solver,
        colliders=[piston],
        emitters=[{"min": [0.25, 0, 0], "max": [0.375, 0.125, 0.125], "flow_rate": 0.008}],
        drains=[{"min": [0.45, 0, 0], "max": [0.5, 0.125, 0.03], "stop": 0.1}],
        duration=0.5,
    )
    run = run_scene(tmp_path, scene)
    position, totals = read_frame(run)["position"], read_table(run, "diagnostics")
    assert totals["emitted_mass"][-1] == pytest.approx(4, rel=0.02)
    assert totals["drained_mass"][-1] == totals["drained_mass"][4] > 0
    assert position[:, 0].min() > 0.1
    depth = totals["mass"][-1] / RHO / (0.4 * 0.125)
    assert 2 * position[:, 2].mean() == pytest.approx(depth, rel=0.04)


@both_methods
def test_no_particle_passes_a_thin_wall(tmp_path, solver):
    wall = {"center": [0.3, 0, 0.3], "size": [0.001, 1, 2], "rotation": [0, 10, 0]}
    scene = planar(solver, colliders=[wall], duration=0.15)
    scene["spawns"] = [{"min": [0, 0, 0], "max": [0.2, 0.125, 0.2], "velocity": [2, 0, 0]}]
    x, _, z = read_frame(run_scene(tmp_path, scene))["position"].T
    assert -0.06 < (x - 0.3 - np.tan(np.radians(10)) * (z - 0.3)).max() < 0


@pytest.mark.slow
@both_methods
@pytest.mark.parametrize("floor", ["z_min", "slab"])
def test_friction_slows_a_layer_by_coulombs_law(tmp_path, solver, floor):
    slab = {"name": "slab", "shape": "plane", "point": [0, 0, 0.125], "friction": 0.1}
    scene = planar(
        solver | CONSERVING,
        walls={"x": "periodic", "z_min": {"friction": 0.1}},
        velocity=[2, 0, 0],
        colliders=[slab] if floor == "slab" else [],
        probes=[force_on(floor)],
        duration=0.2,
    )
    run = run_scene(tmp_path, scene)
    totals, force = (
        read_table(run, "diagnostics"),
        read_table(run, "probes")[floor][1:].mean(axis=0),
    )
    assert force[0] == pytest.approx(-0.1 * force[2], rel=0.02)
    lost = totals["momentum"][0, 0] - totals["momentum"][-1, 0]
    assert lost == pytest.approx(0.1 * G * totals["mass"][0] * totals["time"][-1], rel=0.1)


@pytest.mark.slow
@both_methods
def test_a_viscous_film_flows_as_nusselt_found(tmp_path, solver):
    scene = planar(
        solver,
        walls={"x": "periodic", "z_min": "no_slip"},
        gravity=[5, 0, -2],
        materials={"syrup": {"viscosity": 200}},
        probes=[force_on("z_min")],
        duration=0.6,
    )
    scene["spawns"][0]["hydrostatic"] = False
    run = run_scene(tmp_path, scene)
    totals = read_table(run, "diagnostics")
    mass = totals["mass"][-1]
    assert totals["momentum"][-1, 0] / mass == pytest.approx(5 * 0.25**2 / (3 * 0.2), rel=0.06)
    assert late_means(run, 0.1)["z_min"][0] == pytest.approx(5 * mass, rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["sph", "pbf", "flip"])
@pytest.mark.parametrize("surface", [{}, {"friction": "no_slip"}, {"friction": 9, "roughness": 0}])
def test_a_film_sticks_to_a_collider(tmp_path, method, surface):
    """Nusselt's film, on a floor that lies between the nodes."""
    scene = planar(
        {"method": method},
        0.28125,
        walls={"x": "periodic"},
        gravity=[5, 0, -2],
        materials={"syrup": {"viscosity": 200}},
        colliders=[{"name": "slab", "shape": "plane", "point": [0, 0, 0.03125]} | surface],
        probes=[force_on("slab")],
        duration=0.6,
    )
    if method == "flip":  # which resolves cells, and not particles
        scene["grid"] |= {"cell_size": 0.0625 / 3, "max": [0.5, 0.125 / 3, 0.375]}
    run = run_scene(tmp_path, scene)
    totals = read_table(run, "diagnostics")
    mass = totals["mass"][-1]
    assert totals["momentum"][-1, 0] / mass == pytest.approx(5 * 0.25**2 / (3 * 0.2), rel=0.06)
    assert late_means(run, 0.1)["slab"][0] == pytest.approx(5 * mass, rel=0.06)


@pytest.mark.parametrize("method", ["sph", "pbf", "flip"])
@pytest.mark.parametrize("floor", ["z_min", "slab"])
@pytest.mark.parametrize(
    ("surface", "coefficient"),
    # (0.41 / ln(y / z0))^2, at y = 0.02 m and 2 m/s
    [({"friction": 0}, 0), ({"roughness": 0}, 0.0018), ({"roughness": 0.002}, 0.0052)],
    ids=["slip", "smooth", "rough"],
)
def test_water_feels_the_log_law(tmp_path, method, floor, surface, coefficient):
    slab = {"name": "slab", "shape": "plane", "point": [0, 0, 0.03125]} | surface
    scene = planar(
        {"method": method} | CONSERVING,
        0.1875,
        walls={"x": "periodic", "z_min": surface if floor == "z_min" else "slip"},
        velocity=[2, 0, 0],
        colliders=[slab] if floor == "slab" else [],
        probes=[force_on(floor)],
        duration=0.2,
    )
    run = run_scene(tmp_path, scene)
    totals = read_table(run, "diagnostics")
    lost = (totals["momentum"][0, 0] - totals["momentum"][-1, 0]) / totals["time"][-1]
    assert lost == pytest.approx(coefficient * RHO * 2**2 * 0.5 * 0.125, rel=0.25, abs=0.01)
    assert late_means(run, 1)[floor][0] == pytest.approx(lost, rel=0.05, abs=0.01)


@pytest.mark.slow
@both_methods
def test_a_pool_in_a_drum_gains_no_energy(tmp_path, solver):
    drum = {"shape": "cylinder", "from": [0.25, -1, 0.25], "to": [0.25, 1, 0.25], "radius": 0.24}
    scene = planar(solver, colliders=[drum | {"invert": True, "friction": 0}], duration=3)
    totals = read_table(run_scene(tmp_path, scene), "diagnostics")
    energy = totals["kinetic_energy"] + totals["potential_energy"]
    assert energy[-1] < energy[0]
    assert np.sqrt(2 * totals["kinetic_energy"][-1] / totals["mass"][-1]) < 0.03


def stirred(tmp_path, method, **settings):
    """A lump that spins in a weightless tank full of liquid at rest."""
    lump = {"min": [0.125, 0, 0.125], "max": [0.375, 0.125, 0.375], "angular_velocity": [0, 200, 0]}
    scene = planar({"method": method, method: settings}, gravity=[0, 0, 0])
    scene["grid"]["max"][2] = 0.5
    scene["spawns"] = [lump, {"min": [0, 0, 0], "max": [0.5, 0.125, 0.5]}]
    return run_scene(tmp_path, scene, "--overwrite")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "key", "calmer", "livelier"),
    [
        ("sph", "artificial_viscosity", 0.5, 0),
        ("pbf", "xsph", 0.3, 0),
        ("pbf", "vorticity_confinement", 0, 1),
    ],
)
def test_a_setting_moves_the_energy_its_own_way(tmp_path, method, key, calmer, livelier):
    less, more = (energy_left(stirred(tmp_path, method, **{key: n})) for n in (calmer, livelier))
    assert less < 0.97 * more


@pytest.mark.slow
def test_density_diffusion_smooths_the_pressure(tmp_path):
    def roughness(delta):
        pressure = read_frame(stirred(tmp_path, "sph", density_diffusion=delta))["pressure"]
        return np.abs(np.diff(pressure)).mean()

    assert roughness(0.2) < 0.9 * roughness(0)


@both_methods
@pytest.mark.parametrize("radius", [2, 2.4, 4])
def test_jitter_gives_no_kick(tmp_path, solver, radius):
    """A weightless lump slides along a collider and a wall, and through a periodic one."""
    method = solver["method"]
    settings = {"kernel_radius": radius} | ({"artificial_pressure": 0} if method == "pbf" else {})
    floor = {"shape": "plane", "point": [0, 0, 0.0625], "friction": 0}
    scene = planar(solver | {method: settings}, walls={"x": "periodic"}, velocity=[0.5, 0, 0])
    scene |= {"gravity": [0, 0, 0], "colliders": [floor]}
    scene["grid"]["max"][1] = 0.25
    scene["spawns"][0] |= {"jitter": 1, "hydrostatic": False}
    frame = read_frame(run_scene(tmp_path, scene))
    assert np.abs(frame["velocity"] - [0.5, 0, 0]).max() < 0.02
    assert frame["position"][:, 2].min() > 0.0625


def test_artificial_pressure_parts_particles_that_feel_no_other(tmp_path):
    def speed(head):
        solver = {"method": "pbf", "pbf": {"artificial_pressure": head}}
        lump = {"min": [0.5, 0.0625, 0.25], "max": [0.5625, 0.125, 0.3125]}
        scene = small_scene(solver=solver, spawns=[lump], gravity=[0, 0, 0])
        return read_table(run_scene(tmp_path, scene, "--overwrite"), "diagnostics")["max_speed"][-1]

    assert speed(0) == 0 < speed(1)


@both_methods
def test_the_largest_tank_gives_the_same_flow_at_its_far_end(tmp_path, solver):
    def velocities(low):
        grid = {"min": [low] * 3, "max": [1, 1, 1], "cell_size": 0.0625}
        lump = {"min": [0.75] * 3, "max": [1, 1, 1], "velocity": [1, 0.5, 0.25]}
        scene = small_scene(grid=grid, spawns=[lump], solver=solver, gravity=[0, 0, 0])
        return read_frame(run_scene(tmp_path, scene, "--overwrite", "--steps=8"))["velocity"]

    assert velocities(-65535) == pytest.approx(velocities(0), abs=1e-3)


@pytest.mark.slow
@pytest.mark.full
def test_a_sweep_and_a_plot_take_the_stages_of_every_method():
    methods = ["pbmpm", "sph", "pbf", "flip"]
    sweep(scene=TINY_SCENE, vary={"solver.method": methods})
    rows = dict(zip(methods, read_results(), strict=True))
    for run, (method, row) in enumerate(rows.items()):
        timings = read_table(f"out/runs/{run}", "timings")
        assert ("pressure_iterations" in timings) == (method == "flip")
        stages = set(timings) - {"step", "output", "pressure_iterations", "step_length", "substeps"}
        filled = {name for name, value in row.items() if name.endswith("_seconds") and value}
        assert filled == {f"{stage}_seconds" for stage in [*stages, "step", "output"]}
        total = sum(float(row[f"{stage}_seconds"]) for stage in stages)
        assert 0 < total <= float(row["step_seconds"])
        assert f"method      {method}\n" in pbmpm("info", f"out/runs/{run}").stdout
    assert float(rows["flip"]["pressure_iterations"]) > 0
    runs = (f"out/runs/{run}" for run in range(4))
    execute(ROOT / "tools/plot", *runs, "--show", "timings", "-o", "stages.svg")

    drawn = Path("stages.svg").read_text("utf-8")
    assert all(f">{stage}<" in drawn for stage in ("p2g", "neighbours", "pressure"))
    assert "iterations<" not in drawn
