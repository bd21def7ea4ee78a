"""Solids as users meet them: keys, presets, frames, resuming, and rates that are too low."""

import json

import h5py
import numpy as np
import pytest

from conftest import pbmpm, read_frame, read_table, run_scene, slow, small_scene, write_scene
from runs import assert_same_run

EVERY_FIELD = ["velocity", "pressure", "density", "mass", "material"]
EVERY_FIELD += ["stress", "deformation_gradient", "plastic_strain"]
SOLIDS = {
    "elastic": {"type": "elastic", "youngs_modulus": 1e5},
    "sand": {"type": "sand", "youngs_modulus": 1e5},
    "plastic": {"type": "plastic", "youngs_modulus": 1e5, "yield_stress": 500, "viscosity": 5},
    "snow": {"type": "snow", "youngs_modulus": 2e4},
}
G = 9.81


def resolved(material, **changes):
    result = pbmpm("check", write_scene(".", small_scene(materials={"m": material}, **changes)))
    return json.loads(result.stdout), result.stderr


def column(material, **changes):
    """0.5 m tall between four walls, with gravity brought on slowly."""
    scene = {
        "grid": {"min": [0, 0, 0], "max": [0.0625, 0.0625, 0.75], "cell_size": 0.03125},
        "gravity": {"constant": [0, 0, 0], "table": [[0, 0, 0, 0], [2, 0, 0, -G]]},
        "materials": {"m": material},
        "spawns": [{"min": [0, 0, 0], "max": [0.0625, 0.0625, 0.5]}],
        "duration": 2.2,
        "output": {"frame_rate": 0.1, "fields": EVERY_FIELD},
    }
    return scene | changes


def mixture(**changes):
    names = [*SOLIDS, "water"]
    return small_scene(
        materials=SOLIDS | {"water": {"preset": "water"}},
        spawns=[
            {"min": [0, 0, 0], "max": [0.1 * n, 0.25, 0.3], "material": name, "jitter": 0.5}
            for n, name in enumerate(names, 1)
        ],
        colliders=[{"min": [0.55, 0, 0], "max": [0.7, 0.15, 0.1], "friction": 0.3}],
        **changes,
    )


@pytest.mark.parametrize("name", ["water", "oil", "honey", "dry_sand", "snow", "clay", "rubber"])
def test_a_preset_gives_what_is_left_out_and_resolves_to_a_fixed_point(name):
    scene, messages = resolved({"preset": name, "density": 1234})
    assert scene["materials"]["m"]["density"] == 1234
    assert resolved({"preset": name})[0]["materials"]["m"]["density"] not in (1000, 1234)
    assert "warning" not in messages
    assert json.loads(pbmpm("check", write_scene(".", scene)).stdout) == scene


def test_another_type_takes_only_its_own_keys_from_a_preset():
    material = resolved({"preset": "dry_sand", "type": "elastic"})[0]["materials"]["m"]
    assert material["youngs_modulus"] == 1e7
    assert "friction_angle" not in material


def test_the_substep_follows_the_stiffest_material():
    steel = {"type": "elastic", "youngs_modulus": 2e11, "poisson_ratio": 0, "density": 8000}
    scene = small_scene(materials={"m": steel}, duration=None, steps=1)
    timings = read_table(run_scene(".", scene), "timings")
    rate = timings["substeps"][0] / timings["step_length"][0]
    assert rate == pytest.approx(5000 / (0.85 * 0.0625), rel=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("formulation", ["compliant", "classic"])
def test_a_confined_column_has_hookes_stress_and_strain(formulation):
    modulus, ratio = 2e5, 0.25
    material = {"type": "elastic", "youngs_modulus": modulus, "poisson_ratio": ratio}
    probes = [{"name": "p", "type": "pressure", "position": [0.03, 0.03, 0.25]}]
    run = run_scene(".", column(material, solver={"formulation": formulation}, probes=probes))
    height = read_frame(run, 0)["position"][:, 2]
    inner = (height > 0.1) & (height < 0.35)
    frame = {name: values[inner] for name, values in read_frame(run).items() if name != "time"}
    weight = 1000 * G * (0.5 - height[inner])
    side = ratio / (1 - ratio)
    expected = -np.outer(weight, [side, side, 1, 0, 0, 0])
    np.testing.assert_allclose(frame["stress"], expected, atol=0.05 * weight.max())
    np.testing.assert_allclose(frame["pressure"], -frame["stress"][:, :3].mean(axis=1), rtol=1e-4)
    assert read_table(run, "probes")["p"][-1] == pytest.approx(250 * G * (1 + 2 * side) / 3, 0.08)

    strain = weight * (1 + ratio) * (1 - 2 * ratio) / (modulus * (1 - ratio))
    gradient = frame["deformation_gradient"].reshape(-1, 3, 3)
    np.testing.assert_allclose(1 - gradient[:, 2, 2], strain, atol=0.05 * strain.max())
    np.testing.assert_allclose(frame["density"] * np.linalg.det(gradient), 1000, rtol=1e-4)
    assert not frame["plastic_strain"].any()


def test_a_hanging_solid_reads_a_negative_pressure():
    scene = column(SOLIDS["elastic"], duration=1)
    scene["grid"]["walls"] = {"z_min": "no_slip"}
    scene["gravity"]["table"][1] = [1, 0, 0, G]
    assert read_frame(run_scene(".", scene))["pressure"].mean() < -1000


def test_a_hydrostatic_solid_starts_at_rest():
    scene = column(SOLIDS["sand"] | {"youngs_modulus": 1e6}, gravity=[0, 0, -G], duration=0.02)
    loose = read_table(run_scene(".", scene, name="loose"), "diagnostics")["kinetic_energy"][-1]
    scene["spawns"][0]["hydrostatic"] = True
    assert read_table(run_scene(".", scene), "diagnostics")["kinetic_energy"][-1] < 0.01 * loose


def test_a_plastic_film_flows_as_binghams_law_says():
    depth, pull, strength, viscosity = 0.25, 4, 300, 400
    material = {"type": "plastic", "youngs_modulus": 1e5, "viscosity": viscosity}
    scene = column(material | {"yield_stress": strength * 3**0.5}, gravity=[pull, 0, -1])
    scene["grid"] = {"min": [0, 0, 0], "max": [0.125, 0.03125, 0.375], "cell_size": 0.015625}
    scene["grid"]["walls"] = {"x": "periodic", "z_min": "no_slip"}
    scene["spawns"] = [{"min": [0, 0, 0], "max": [1, 1, depth]}]
    frame = read_frame(run_scene(".", scene | {"duration": 1}))
    sheared = depth - strength / (1000 * pull)
    plug = frame["position"][:, 2] > sheared + 0.03
    speed = 1000 * pull * sheared**2 / (2 * viscosity)
    assert frame["velocity"][plug, 0].mean() == pytest.approx(speed, rel=0.1)
    assert frame["plastic_strain"][frame["position"][:, 2] < 0.1].min() > 0.1


@pytest.mark.parametrize(("cohesion", "stands"), [(0, False), (300, False), (3000, True)])
def test_cohesion_holds_up_a_cliff_of_sand(cohesion, stands):
    """A vertical cut fails above 4 c tan(45 + phi / 2) / (rho g): 0.2 m for 300 Pa."""
    material = SOLIDS["sand"] | {"youngs_modulus": 5e5, "cohesion": cohesion}
    run = run_scene(".", small_scene(materials={"m": material}, duration=0.4))
    assert (read_frame(run)["position"][:, 0].max() < 0.26) == stands


@pytest.mark.slow
def test_shaken_sand_packs_as_tightly_as_before():
    rows = [[n / 20, 10 * wave, 0, 25 * wave] for n, wave in enumerate([0, 1, 0, -1] * 20 + [0])]
    scene = small_scene(
        grid={"min": [0, 0, 0], "max": [0.5, 0.0625, 0.75], "cell_size": 0.03125},
        gravity={"constant": [0, 0, -G], "table": rows},
        materials={"m": SOLIDS["sand"] | {"youngs_modulus": 5e5}},
        spawns=[{"min": [0, 0, 0], "max": [0.5, 0.0625, 0.25], "jitter": 0.5}],
        duration=5,
    )
    run = run_scene(".", scene)
    assert read_table(run, "diagnostics")["max_speed"].max() > 1
    frame = read_frame(run)
    x, _, z = frame["position"].T
    inner = (abs(x - 0.25) < 0.2) & (abs(z - 0.125) < 0.075)
    assert frame["mass"][inner].sum() == pytest.approx(1000 * 0.4 * 0.0625 * 0.15, rel=0.05)


@pytest.mark.parametrize("kind", SOLIDS)
def test_a_low_rate_neither_softens_a_solid_nor_lets_it_outrun_its_grid(kind):
    spawns = [{"min": [0.1, 0, 0.1], "max": [0.4, 0.25, 0.4], "jitter": 1}]
    scene = small_scene(materials={"m": SOLIDS[kind]}, spawns=spawns, duration=0.2)
    result = pbmpm("run", write_scene(".", scene), "-o", "low", "--set=solver.rate=5")
    assert "warning" not in result.stderr.replace("warning: scene.json: output.frame_rate", "")
    assert read_table("low", "timings")["step_length"] == pytest.approx([0.2])
    low, following = read_frame("low")["position"], read_frame(run_scene(".", scene))["position"]
    np.testing.assert_allclose(low, following, atol=0.25 * 0.0625)


@pytest.mark.parametrize("rate", [None, 60, 600])
def test_a_solid_falls_exactly(rate):
    spawns = [{"min": [0.25, 0, 0.25], "max": [0.5, 0.25, 0.5], "velocity": [0.3, 0, 0]}]
    solver = {"rate": rate} if rate else {}
    scene = small_scene(materials={"m": SOLIDS["elastic"]}, spawns=spawns, solver=solver)
    run = run_scene(".", scene | {"duration": 0.1})
    start = read_frame(run, 0)
    for frame in (start, read_frame(run, 1), read_frame(run)):
        t = frame["time"]
        travel = frame["position"] - start["position"]
        np.testing.assert_allclose(travel - [0.3 * t, 0, -G * t * t / 2], 0, atol=2e-6)
        np.testing.assert_allclose(frame["velocity"] - [0.3, 0, -G * t], 0, atol=2e-5)


@pytest.mark.parametrize(("rate", "iterations"), [(15, 2), (60, 1), slow(120, 2), slow(120, 8)])
@pytest.mark.parametrize("kind", SOLIDS)
def test_a_low_rate_softens_classic_with_a_warning_and_gains_no_energy(kind, rate, iterations):
    scene = small_scene(
        materials={"m": SOLIDS[kind] | {"youngs_modulus": 1e9}},
        spawns=[{"min": [0.1, 0, 0.1], "max": [0.4, 0.25, 0.45], "jitter": 1}],
        solver={"rate": rate, "iterations": iterations, "formulation": "classic"},
        duration=2,
        output={"frame_rate": 15, "fields": []},
    )
    result = pbmpm("run", write_scene(".", scene), "-o", "run")
    assert "youngs_modulus: lowered from 1e+09" in result.stderr
    totals = read_table("run", "diagnostics")
    energy = totals["kinetic_energy"] + totals["potential_energy"]
    assert energy.max() <= 1.001 * energy[0]


@pytest.mark.parametrize(("rate", "ratio"), [(30, 0.49), slow(45, 0.499), slow(60, 0.499)])
def test_a_block_that_a_low_rate_lets_collapse_in_classic_does_not_explode(rate, ratio):
    """It has next to no shear stiffness, so the impact would turn its particles inside out."""
    scene = {
        "grid": {"min": [0, 0, 0], "max": [1, 0.5, 1], "cell_size": 0.0625},
        "materials": {"m": {"preset": "rubber", "poisson_ratio": ratio}},
        "spawns": [{"min": [0.3, 0.1, 0.3], "max": [0.7, 0.4, 0.7]}],
        "solver": {"rate": rate, "formulation": "classic"},
        "duration": 2,
        "output": {"frame_rate": 15, "fields": []},
    }
    totals = read_table(run_scene(".", scene), "diagnostics")
    energy = totals["kinetic_energy"] + totals["potential_energy"]
    assert energy.max() <= 1.001 * energy[0]
    assert totals["max_speed"].max() < 4 * (2 * G * 0.7) ** 0.5


def test_snow_that_has_no_room_to_harden_is_reported():
    solver = {"rate": 60, "formulation": "classic"}
    softened = resolved({"preset": "snow"}, solver=solver)[0]["materials"]["m"]
    assert "the moduli can grow by only 0%" in resolved(softened, solver=solver)[1]
    assert "warning" not in resolved({"preset": "snow"}, solver={"rate": 60})[1]


def test_an_emitter_pours_a_solid_that_starts_unstressed():
    nozzle = {"min": [0.4, 0.05, 0.3], "max": [0.6, 0.2, 0.4], "velocity": [0, 0, -1]}
    scene = small_scene(materials={"m": SOLIDS["plastic"]}, spawns=None, emitters=[nozzle])
    frame = read_frame(run_scene(".", scene | {"gravity": [0, 0, 0]}))
    assert len(frame["id"]) > 50
    np.testing.assert_allclose(frame["density"], 1000, rtol=1e-4)
    np.testing.assert_allclose(frame["velocity"][:, 2], -1, rtol=1e-4)


def test_a_mixture_resumes_exactly_and_its_fields_change_nothing():
    scene = mixture(duration=None, steps=60, output={"fields": EVERY_FIELD})
    unbroken = run_scene(".", scene, name="unbroken")
    run_scene(".", scene, "--steps", "23")
    assert_same_run(run_scene(".", scene, "--resume", "--threads", "2"), unbroken)

    plain, full = read_frame(run_scene(".", scene | {"output": {}}, name="b")), read_frame(unbroken)
    assert set(full) - set(plain) == {"stress", "deformation_gradient", "plastic_strain"}
    np.testing.assert_equal(plain, {name: full[name] for name in plain})


def test_a_checkpoint_holds_only_the_fields_that_its_scene_uses():
    def fields(name, scene):
        with h5py.File(run_scene(".", scene, "--steps", "1", name=name) / "checkpoint.h5") as file:
            return set(file["particles"])

    liquid = fields("liquid", small_scene(output={"fields": EVERY_FIELD}))
    solid = fields("solid", mixture())
    laws = {"elastic_extension", "plastic_volume", "plastic_strain", "dilation"}
    contact = {"body", "radius", "lag", "contact_surface", "contact_gap", "contact_spring"}
    assert solid - liquid == laws | contact | {"film_pressure"}
    assert fields("classic", mixture(solver={"formulation": "classic"})) - liquid == laws
    assert fields("all", mixture(output={"fields": EVERY_FIELD})) - solid == {"deformation"}
