"""pbmpm sweep on one machine: its file, its table, and stopping and going on."""

import csv
import io
import json
import math
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from conftest import PBMPM, ROOT, execute, frame_paths, pbmpm, read_table, run_scene, write_scene
from runs import snapshot
from sweeps import (
    ENDLESS,
    TINY_SCENE,
    column,
    processes_in,
    read_results,
    resolved_scene,
    run_attribute,
    started,
    sweep,
    wait_until,
    without_timings,
    write_sweep,
)

VISCOSITY, DENSITY = "materials.water.viscosity", "materials.water.density"


def listed(**keys):
    rows = list(csv.DictReader(io.StringIO(sweep("--dry-run", **keys).stdout)))
    assert not Path("out").exists()
    return rows


def stamps():
    """What tells each run directory's work from a repeat of it, by its seed."""
    paths = Path("out/runs").glob("*/checkpoint.h5")
    return {resolved_scene(path.parent.name)["seed"]: path.stat().st_mtime_ns for path in paths}


def test_axes_multiply_and_the_last_changes_fastest():
    rows = listed(
        vary={"seed": [7, 8], VISCOSITY: {"from": 0.001, "to": 0.1, "count": 3, "scale": "log"}},
        zip=[{DENSITY: [900, 1000], "steps": {"from": 5, "to": 6, "count": 2}}],
        cases=[{"solver.iterations": 2}, {}],
    )
    expected = [
        [iterations, density, steps, seed, viscosity]
        for iterations in ("2", "")
        for density, steps in (("900", "5"), ("1000", "6"))
        for seed in ("7", "8")
        for viscosity in ("0.001", "0.01", "0.1")
    ]
    paths = ["solver.iterations", DENSITY, "steps", "seed", VISCOSITY]
    assert [[row[path] for path in paths] for row in rows] == expected
    assert column(rows, "run", int) == list(range(24))
    assert column(rows, "step") == column(rows, "steps")
    for cost in ("estimated_seconds", "memory_bytes", "disk_bytes"):
        assert min(column(rows, cost)) > 0


def test_ranges_give_the_numbers_that_were_meant():
    rows = listed(
        zip={
            "spawns[0].velocity": [[0, 0, 0]] * 5,
            "spawns[0].velocity[0]": {"from": -0.1, "to": 0.3, "count": 5},
            "steps": {"from": 1, "to": 10, "count": 5, "round": True},
        }
    )
    assert column(rows, "spawns[0].velocity[0]", str) == ["-0.1", "0", "0.1", "0.2", "0.3"]
    assert column(rows, "steps", int) == [1, 3, 6, 8, 10]


def test_a_latin_hypercube_fills_every_part_once_and_follows_its_seed():
    ranges = {
        DENSITY: {"from": 500, "to": 1500},
        VISCOSITY: {"from": 1e-3, "to": 1, "scale": "log"},
    }
    rows, again, other = (
        listed(sample={"count": 50, "seed": seed, "ranges": ranges}) for seed in (1, 1, 2)
    )
    assert rows == again != other
    densities = [int((value - 500) / 20) for value in column(rows, DENSITY)]
    viscosities = [int((math.log10(value) + 3) / 3 * 50) for value in column(rows, VISCOSITY)]
    assert sorted(densities) == sorted(viscosities) == list(range(50))
    assert abs(np.corrcoef(densities, viscosities)[0, 1]) < 0.5


SEEDS = {"vary": {"seed": [1, 2]}}
FRONT = {"probe": "front", "reduce": "max"}
BIG = {"from": 1, "to": 1000, "count": 1000}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "varies nothing"),
        ({"vari": {}}, 'vari: unknown key (did you mean "vary"?)'),
        (SEEDS | {"duration": 1}, "duration: unknown key; the keys here are"),
        ({"vary": {"seed": 1}}, "vary.seed: must be a list of values"),
        ({"vary": {"seed": []}}, "vary.seed: must be a list of values"),
        ({"vary": [1]}, "vary: must be an object"),
        ({"cases": {"seed": 1}}, "cases: must be a list"),
        ({"vary": {"seed": {"from": 1, "to": 2}}}, 'vary.seed: needs "count"'),
        ({"vary": {"seed": BIG | {"from": 0, "scale": "log"}}}, "both ends above 0"),
        ({"vary": {"seed": BIG, "steps": BIG}}, "more runs than the limit of 100000"),
        ({"zip": {"seed": [1, 2], "steps": [1]}}, "zip.steps: has 1 values and seed has 2"),
        (SEEDS | {"set": {"seed": 1}}, "vary.seed: is given in another place"),
        ({"sample": {"count": 3}}, 'sample: needs "ranges"'),
        ({"vary": {"solver.iteratons": [1, 2, 3]}}, "and 2 more: tiny.json: solver.iteratons"),
        ({"vary": {DENSITY: [1000, -1]}}, f"run 1 ({DENSITY}=-1): tiny.json: {DENSITY}"),
        (SEEDS | {"metrics": {"m": FRONT | {"probe": "frnt"}}}, 'did you mean "front"'),
        (SEEDS | {"metrics": {"m": FRONT | {"component": "x"}}}, "is not a vector"),
        (SEEDS | {"metrics": {"m": FRONT | {"reduce": "first_above"}}}, 'needs "threshold"'),
        (SEEDS | {"metrics": {"m": FRONT | {"threshold": 1}}}, "does not go with"),
        (SEEDS | {"metrics": {"m": FRONT | {"start": 2, "stop": 1}}}, "stops before it starts"),
        (SEEDS | {"metrics": {"mass": FRONT}}, "has such a column already"),
        (SEEDS | {"convergence": {"parameter": "seed", "metric": "m"}}, "at least 3 numbers"),
        (SEEDS | {"slurm": {"time": "2 hours"}}, "slurm.time: must be like"),
        (SEEDS | {"slurm": {"memory": "1.5 GB"}}, "slurm.memory: must be"),
    ],
)
def test_a_fault_is_named_before_anything_is_written(keys, message):
    assert message in sweep(status=2, **keys).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, 'needs "scene"'),
        ({"scene": ["tiny.json"]}, "scene: must be a file's path in quotes, or a scene in { }"),
        ({"scene": "absent.json"}, "scene: cannot read absent.json"),
        ({"scene": TINY_SCENE | {"stepz": 1}}, "and 1 more: scene: stepz: unknown key"),
    ],
)
def test_a_fault_in_giving_the_scene_is_named(keys, message):
    assert message in pbmpm("sweep", write_scene(".", SEEDS | keys), status=2).stderr


def test_a_scene_within_the_file_gives_the_runs_of_one_beside_it():
    Path("project").mkdir()
    shutil.copy(ROOT / "configs/validation/cube.obj", "project")
    mesh = {"shape": "mesh", "file": "cube.obj", "position": [0.4, 0.06, 0.06], "scale": 0.07}
    scene = TINY_SCENE | {"colliders": [mesh], "gravity": [0.1 + 0.2, 0, -9.81]}
    write_scene("project", scene, "tiny")
    within = write_scene("project", SEEDS | {"scene": scene}, "within")
    beside = write_scene("project", SEEDS | {"scene": "tiny.json"}, "beside")
    pbmpm("sweep", within, "-o", "out")
    assert resolved_scene(1)["gravity"][0] == 0.1 + 0.2
    rows = read_results()
    for path in beside, within:
        assert "runs to do" not in pbmpm("sweep", path, "-o", "out", "--resume").stderr
        assert read_results() == rows


def test_the_file_has_a_scenes_syntax():
    write_sweep()
    text = '\ufeff{"scene": "../tiny.json", // why\r\n"vary": {"seed": [1] /* one */%s}}'
    Path("folder").mkdir()
    pbmpm("sweep", write_scene("folder", text % ""), "--dry-run")
    for ending, message in ((', "seed": [2]', "duplicate key"), (",", "scene.json:2:")):
        path = write_scene("folder", text % ending)
        assert message in pbmpm("sweep", path, "--dry-run", status=2).stderr
    assert "is not a sweep file" in pbmpm("sweep", "tiny.json", status=2).stderr


def test_metrics_and_diagnostics_come_from_the_runs():
    floor = {"probe": "floor", "component": "z"}
    window = {"start": 0.02, "stop": 0.05}
    metrics = {name: floor | window | {"reduce": name} for name in ("max", "min", "mean", "final")}
    metrics |= {
        "size": {"probe": "floor", "reduce": "max"},
        "when": floor | {"reduce": "time_of_max", "start": 0.01},
        "arrival": {"probe": "front", "reduce": "first_above", "threshold": 0.15},
        "pressed": floor | {"reduce": "first_below", "threshold": -5},
        "never": {"probe": "front", "reduce": "first_above", "threshold": 9},
        "late": {"probe": "front", "reduce": "max", "start": 9},
    }
    sweep(vary={DENSITY: [1000, 2000]}, set={"steps": 90}, metrics=metrics)
    for row in read_results():
        directory = f"out/runs/{row['run']}"
        probes, timings = read_table(directory, "probes"), read_table(directory, "timings")
        time, force = probes["time"], probes["floor"][:, 2]
        inside, past = force[12:31], np.argmax(probes["front"] >= 0.15)
        down = np.argmax(force <= -5)
        expected = {
            "max": inside.max(),
            "min": inside.min(),
            "mean": (inside[1:] + inside[:-1]).mean() / 2,
            "final": inside[-1],
            "size": np.linalg.norm(probes["floor"], axis=1).max(),
            "when": time[6 + force[6:].argmax()],
            "arrival": np.interp(0.15, probes["front"][past - 1 :][:2], time[past - 1 :][:2]),
            "pressed": np.interp(5, -force[down - 1 :][:2], time[down - 1 :][:2]),
            "mass": float(row[DENSITY]) * 0.125**3,
            "momentum_x": read_table(directory, "diagnostics")["momentum"][-1, 0],
            "p2g_seconds": timings["p2g"].sum(),
            "particle_steps_per_second": 64 * 90 / timings["step"].sum(),
        }
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, rel=1e-6)
        assert (row["status"], row["error"], row["never"], row["late"]) == ("complete", "", "", "")


def test_text_stays_text_and_numbers_stay_numbers():
    texts = ["=1+1", "-2", "007", "@x", "\tx", 'a,"b"\nc', "é"]
    velocities = [[-0.1, 0, 0]] * len(texts)
    numbers = [-0.1 - 0.2] * len(texts)
    sweep(
        zip={
            "description": texts,
            "spawns[0].velocity": velocities,
            "spawns[0].velocity[1]": numbers,
        },
        metrics={"=cmd": FRONT},
    )
    rows = read_results()
    assert column(rows, "description", str) == ["'" + text for text in texts[:5]] + texts[5:]
    assert column(rows, "spawns[0].velocity", json.loads) == velocities
    assert ",-0.30000000000000004," in Path("out/results.csv").read_text(encoding="utf-8")
    assert [resolved_scene(run)["description"] for run in range(len(texts))] == texts
    with h5py.File("out/results.h5") as table:
        names = [name.removeprefix("'") for name in rows[0]]
        assert table.attrs["columns"].split("\n") == names
        assert set(table) == set(names)
        assert list(table["description"].asstr()) == texts
        assert list(table["spawns[0].velocity[1]"]) == numbers
        assert list(table["=cmd"]) == column(rows, "'=cmd")
        assert table["=cmd"].attrs["units"] == "m"


def test_without_frames_the_rest_is_the_same_and_resumes():
    block = {"min": [0.25, 0, 0], "max": [0.375, 0.125, 0.125]}
    scene = TINY_SCENE | {"steps": 50, "colliders": [block]}
    with_frames = run_scene(".", scene, "--threads", 1, name="with")
    scene["output"] = {"frames": False}
    without = run_scene(".", scene, "--threads", 1, "--steps", 25)
    resumed = pbmpm("run", "run.json", "-o", without, "--threads", 1, "--resume")
    assert "warning" not in resumed.stderr
    assert not list(without.glob("**/*.hdf"))
    assert json.loads(pbmpm("info", without, "--json").stdout)["frames"] == 0
    for group in ("diagnostics", "probes"):
        np.testing.assert_equal(read_table(without, group), read_table(with_frames, group))


def test_a_failed_run_does_not_stop_the_rest_and_is_tried_again():
    Path("out/runs/1/checkpoint.h5").parent.mkdir(parents=True)
    Path("out/runs/1/checkpoint.h5").write_text("damaged")
    keys = {"vary": {"seed": [1, 2, 3]}}
    assert "run 1 (seed=2) failed" in sweep("--resume", "--jobs", 1, status=1, **keys).stderr
    rows = read_results()
    assert column(rows, "status", str) == ["complete", "failed", "complete"]
    assert rows[1]["error"].startswith("runs/1/checkpoint.h5: ")
    assert rows[1]["mass"] == ""
    sweep("--collect", status=1, **keys)
    assert read_results() == rows
    Path("out/runs/1/checkpoint.h5").unlink()
    assert "1 of 3 runs to do" in sweep("--resume", **keys).stderr


def test_resume_redoes_only_what_changed():
    sweep(vary={"seed": [1, 2, 3]})
    first = stamps()
    assert "1 of 3 runs to do" in sweep("--resume", vary={"seed": [9, 3, 1]}).stderr
    assert [resolved_scene(run)["seed"] for run in range(3)] == [9, 3, 1]
    assert (stamps()[1], stamps()[3]) == (first[1], first[3])
    sweep("--resume", vary={"seed": [2, 1]})
    assert stamps() == {1: first[1], 2: first[2]}

    before = read_table("out/runs/0", "timings")["step"]
    longer = {"vary": {"seed": [2, 1]}, "set": {"steps": 20}}
    sweep("--resume", **longer)
    assert list(read_table("out/runs/0", "timings")["step"][:10]) == list(before)
    sweep(directory="fresh", **longer)
    assert without_timings(read_results()) == without_timings(read_results("fresh"))

    sweep("--resume", vary={"seed": [2, 1]}, set={"steps": 5})
    assert column(read_results(), "step") == [5, 5]


def test_a_directory_in_use_is_refused_and_overwrite_spares_other_files():
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert "is not empty" in sweep(status=2, **SEEDS).stderr
    assert "holds no sweep" in sweep("--resume", status=2, **SEEDS).stderr
    assert "holds no sweep" in sweep("--collect", status=2, **SEEDS).stderr
    assert [path.name for path in Path("out").iterdir()] == ["notes.txt"]
    sweep("--overwrite", vary={"seed": [1, 2, 3]})
    first = stamps()
    sweep("--overwrite", **SEEDS)
    assert stamps().keys() == {1, 2}
    assert stamps()[1] != first[1]
    assert Path("out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("seeds", "flags", "threads"),
    [([1, 2], [], [1, 1]), ([1], [], [2]), ([1, 2], ["--jobs", 1], [2, 2])],
)
def test_runs_share_the_cores(seeds, flags, threads):
    path = write_sweep(vary={"seed": seeds}, set={"steps": 1})
    pbmpm("sweep", path, "-o", "out", *flags, env={"OMP_NUM_THREADS": "2"})
    assert [run_attribute(run, "threads") for run in range(len(seeds))] == threads


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_checkpoints_and_no_orphan(number):
    path = write_sweep(vary={"seed": [1, 2, 3]}, set=ENDLESS)
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    with started(path, "-o", "out", start_new_session=True, env=environment) as process:
        wait_until(lambda: run_attribute(0, "status") and run_attribute(1, "status"))
        assert len(processes_in("out")) == 2
        assert "another run is writing" in pbmpm("sweep", path, "-o", "out", status=2).stderr
        os.killpg(process.pid, number)
        status = process.wait(120)
    if number == signal.SIGKILL:
        wait_until(lambda: not processes_in("out"))
        pbmpm("sweep", path, "-o", "out", "--collect", status=1)
    else:
        assert status == 128 + number
    assert not processes_in("out")
    assert column(read_results(), "status", str) == ["interrupted", "interrupted", "pending"]
    assert Path("out/runs/1/checkpoint.h5").exists()
    assert not frame_paths("out/runs/1")


def test_a_killed_run_is_a_failure():
    with started(write_sweep(vary={"seed": [1]}, set=ENDLESS), "-o", "out") as process:
        wait_until(lambda: run_attribute(0, "status"))
        os.kill(*processes_in("out"), signal.SIGKILL)
        assert process.wait(120) == 1
    assert read_results()[0]["error"].startswith("killed by signal 9")


@pytest.mark.slow
def test_runs_that_would_not_fit_together_take_turns_with_every_core():
    """The timings of each are reckoned at 1.3 GB, which a short test never touches."""
    path = write_sweep(vary={"seed": [1, 2]}, set=ENDLESS | {"steps": 8_000_000})
    with started(
        *(path, "-o", "out"),
        env=os.environ | {"OMP_NUM_THREADS": "2"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9)),
    ) as process:
        wait_until(lambda: run_attribute(0, "status"))
        process.terminate()
        process.wait(120)
    assert run_attribute(0, "threads") == 2
    assert not Path("out/logs/1.txt").exists()


@pytest.mark.slow
def test_the_ready_convergence_study_finds_second_order():
    """Quadratic B-splines give an error in h^2, down to the 0.1% that compression leaves."""
    result = pbmpm("sweep", ROOT / "configs/sweeps/convergence.json", "-o", "out", "--jobs", 2)
    rows = read_results()
    errors = np.abs(np.array(column(rows, "speed")) - 1.7035 * 3 * 0.25**2 / (8 * 0.1))
    orders = column(rows[1:], "observed_order")
    assert orders == pytest.approx(np.log2(errors[:-1] / errors[1:]), abs=0.01)
    assert min(orders[:2]) > 1.75
    assert errors[-1] < 0.0015 * 0.4
    assert f"the observed order of speed is {orders[-1]:.2f}" in result.stderr


def test_without_an_exact_value_the_order_takes_three_like_runs_of_one_ratio():
    sweep(
        set={"duration": 0.01},
        vary={"solver.rate": [400, 800, 1600, 2400], DENSITY: [1000, 2000]},
        metrics={"load": {"probe": "floor", "reduce": "mean"}},
        convergence={"parameter": "solver.rate", "metric": "load"},
    )
    rows = read_results()
    changes = np.diff(np.reshape(column(rows, "load"), (4, 2)), axis=0)
    orders = column(rows, "observed_order", str)
    assert orders[:4] + orders[6:] == [""] * 6
    assert [*map(float, orders[4:6])] == pytest.approx(np.log2(abs(changes[0] / changes[1])))


HOST = """
import ctypes, locale, sys
locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
library, sweep = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
assert library.pbmpm_sweep_load(b"sweep.json", None, ctypes.byref(sweep)) == 0
assert library.pbmpm_sweep_collect(sweep, b"out", None) == 0
assert locale.localeconv()["decimal_point"] == ","
"""


@pytest.mark.slow
def test_a_host_program_with_decimal_commas_gets_the_same_table(tmp_path):
    library = Path(PBMPM).parents[1] / "libpbmpm.so"
    if not Path("/usr/share/i18n/locales/de_DE").exists() or not library.exists():
        pytest.skip("needs the locales package and the shared library")
    execute("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    sweep(vary={VISCOSITY: {"from": 0.5, "to": 1, "count": 3}}, metrics={"front": FRONT})
    expected = read_results()
    Path("out/results.csv").unlink()
    execute(sys.executable, "-c", HOST, library, env={"LOCPATH": str(tmp_path)})
    assert read_results() == expected


@pytest.mark.parametrize(
    "path", sorted((ROOT / "configs/sweeps").glob("*.json")), ids=lambda p: p.stem
)
def test_the_examples_are_sound(path):
    assert "warning" not in pbmpm("sweep", path, "--dry-run").stderr


# ---- Finished rows are never lost ----

MEASURED = SEEDS | {"metrics": {"reach": FRONT}}


@pytest.mark.parametrize("flag", ["--collect", "--resume"])
@pytest.mark.parametrize("deleted", [[], ["runs"], ["runs", "scenes", "logs"]])
def test_a_table_outlives_its_runs_a_copy_and_a_new_description(flag, deleted, monkeypatch):
    Path("project").mkdir()
    monkeypatch.chdir("project")
    shutil.copy(ROOT / "configs/validation/cube.obj", ".")
    mesh = {"shape": "mesh", "file": "cube.obj", "position": [0.4, 0.06, 0.06], "scale": 0.07}
    scene = TINY_SCENE | {"colliders": [mesh]}
    pbmpm("sweep", write_sweep(scene=scene, **MEASURED), "-o", "out")
    rows = read_results()
    execute("cp", "-r", ".", "../copy")
    monkeypatch.chdir("../copy")
    shutil.rmtree("../project")
    for name in deleted:
        shutil.rmtree(f"out/{name}")
    path = write_sweep(scene=scene | {"description": "new"}, **MEASURED)
    assert "runs to do" not in pbmpm("sweep", path, "-o", "out", flag).stderr
    assert read_results() == rows
    assert not Path("out/earlier_results").exists()


def test_rows_that_a_changed_sweep_drops_are_set_aside_and_come_back():
    sweep(**MEASURED)
    rows, table = read_results(), Path("out/results.csv").read_bytes()
    shutil.rmtree("out/runs")
    said = sweep("--resume", **MEASURED | {"vary": {"seed": [3, 2]}}).stderr
    assert "1 of 2 runs to do" in said
    assert "kept as out/earlier_results/1.csv" in said
    assert Path("out/earlier_results/1.csv").read_bytes() == table
    assert "runs to do" not in sweep("--resume", **MEASURED).stderr
    assert read_results() == rows


def test_collecting_for_another_scene_leaves_the_table_and_says_why():
    sweep(**MEASURED)
    before = snapshot("out")
    said = sweep("--collect", status=2, set={DENSITY: 900}, **MEASURED).stderr
    assert f"{DENSITY}: was 1000 and is now 900" in said
    assert snapshot("out") == before


def test_a_table_with_only_its_csv_left_is_not_blanked():
    sweep(**MEASURED)
    table = Path("out/results.csv").read_bytes()
    shutil.rmtree("out/runs")
    Path("out/results.h5").unlink()
    sweep("--collect", status=2, **MEASURED)
    sweep("--resume", **MEASURED)
    assert Path("out/earlier_results/1.csv").read_bytes() == table


def test_a_metric_goes_by_its_definition_where_its_run_is_gone():
    never = FRONT | {"reduce": "first_above", "threshold": 9}
    sweep(**SEEDS, metrics={"reach": FRONT, "never": never})
    reach = column(read_results(), "reach")
    shutil.rmtree("out/runs/1")
    metrics = {"renamed": FRONT, "reach": FRONT | {"reduce": "min"}, "never": never}
    for _ in range(2):
        assert "missing from 1 of the rows" in sweep("--collect", **SEEDS, metrics=metrics).stderr
        rows = read_results()
        assert column(rows, "renamed") == reach
        assert (rows[1]["status"], rows[1]["reach"]) == ("complete", "")
        assert column(rows, "error", str) == ["", 'its run is gone, so it lacks "reach"']
    assert "1 of 2 runs to do" in sweep("--resume", **SEEDS, metrics=metrics).stderr
    assert min(column(read_results(), "reach")) > 0
    shutil.rmtree("out/runs")
    sweep("--collect", **SEEDS)
    assert "renamed" not in read_results()[0]
    sweep("--collect", **MEASURED)
    assert column(read_results(), "reach") == reach


def test_the_table_has_each_runs_build_back_end_and_warnings():
    sunk = {"name": "crate", "center": [0.3, 0.0625, 0], "size": [0.125] * 3, "density": 500}
    sweep(cases=[{}, {"grid.max[0]": 0.51}, {"colliders": [sunk]}])
    rows = read_results()
    for name in "version", "git_revision", "backend":
        assert {row[name].removeprefix("'") for row in rows} == {run_attribute(0, name)}
    assert rows[0]["warnings"] == ""
    assert rows[1]["warnings"].startswith("grid.max: its x moves")
    assert 'free body "crate" starts inside' in rows[2]["warnings"]


@pytest.mark.parametrize("flag", ["--overwrite", "--resume"])
def test_a_run_of_ones_own_among_the_numbered_folders_is_never_taken_for_the_sweeps(flag):
    sweep(**SEEDS)
    for number in 2, 2024:
        pbmpm("run", write_scene(".", TINY_SCENE | {"seed": 77}, "own"), "-o", f"out/runs/{number}")
    own = snapshot("out/runs/2"), snapshot("out/runs/2024")
    sweep(flag, **SEEDS)
    refusal = sweep(flag, status=2, vary={"seed": [1, 2, 3]}).stderr
    assert "runs/2: holds a run that is not the sweep's" in refusal
    assert (snapshot("out/runs/2"), snapshot("out/runs/2024")) == own
