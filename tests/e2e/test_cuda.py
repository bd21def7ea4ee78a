"""The cuda back end as a user meets it. All but the first two tests need a GPU."""

import functools
import json
import shutil

import numpy as np
import pytest

from conftest import ROOT, pbmpm, read_frame, read_table, run_scene, small_scene, write_scene
from runs import assert_same_run, attributes, busy_scene, lively_scene

CUDA = ["--backend", "cuda"]
EXAMPLES = [path for path in sorted(ROOT.glob("configs/*.json")) if "schema" not in path.name]
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@functools.cache
def why_there_is_no_gpu():
    check = pbmpm("check", ROOT / "configs" / "dam_break.json", *CUDA, status=None)
    return check.stderr.splitlines()[-1] if check.returncode else None


@pytest.fixture
def _gpu():
    if reason := why_there_is_no_gpu():
        pytest.skip(reason)


needs_gpu = pytest.mark.usefixtures("_gpu")


def large_scene(cell_size):
    return small_scene(grid={"min": [0, 0, 0], "max": [1, 0.25, 0.5], "cell_size": cell_size})


def test_without_a_gpu_it_is_refused_and_nothing_is_written(tmp_path):
    scene = write_scene(tmp_path, small_scene())
    refused = pbmpm("run", scene, "-o", tmp_path / "run", *CUDA, env=NO_GPU, status=2)
    assert "the cuda back end" in refused.stderr
    assert "use --backend cpu" in refused.stderr
    assert not (tmp_path / "run").exists()


def test_without_a_gpu_auto_is_cpu(tmp_path):
    scene = write_scene(tmp_path, large_scene(1 / 128))
    assert "cpu" in pbmpm("check", scene, env=NO_GPU).stderr


@needs_gpu
def test_auto_takes_the_gpu_for_a_large_scene_only(tmp_path):
    for name, scene in ("cpu", small_scene()), ("cuda", large_scene(1 / 128)):
        assert attributes(run_scene(tmp_path, scene, "--steps", 1, name=name))["backend"] == name


@needs_gpu
def test_a_scene_that_will_not_fit_is_refused(tmp_path):
    scene = write_scene(tmp_path, large_scene(1 / 2000))
    assert "of the GPU's memory" in pbmpm("run", scene, *CUDA, status=2).stderr


@needs_gpu
@pytest.mark.parametrize("scene_of", [busy_scene, lively_scene])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, scene_of):
    unbroken = run_scene(tmp_path, scene_of(50), *CUDA, name="unbroken")
    run = run_scene(tmp_path, scene_of(23), *CUDA)
    run_scene(tmp_path, scene_of(50), *CUDA, "--resume")
    assert_same_run(run, unbroken)


@needs_gpu
def test_checkpoints_move_to_the_gpu_and_back(tmp_path):
    run = run_scene(tmp_path, busy_scene(15), "--backend", "cpu")
    unbroken = shutil.copytree(run, tmp_path / "unbroken")
    run_scene(tmp_path, busy_scene(45), "--backend", "cpu", "--resume", name="unbroken")
    run_scene(tmp_path, busy_scene(30), *CUDA, "--resume")
    assert attributes(run)["backend"] == "cuda"
    run_scene(tmp_path, busy_scene(45), "--backend", "cpu", "--resume")
    assert abs(read_frame(run)["position"] - read_frame(unbroken)["position"]).max() < 1e-4


NESTED = {"shape": "sphere", "center": [0.3, 0.125, 0.1], "radius": 0.12}
for depth in range(7):
    part = {"shape": "sphere", "center": [0.25 + 0.02 * depth, 0.1, 0.2], "radius": 0.06}
    NESTED = {"shape": "subtraction" if depth % 2 else "union", "shapes": [NESTED, part]}


def assert_same_flow(scene, tmp_path, cell_size, steps):
    """An emitter's tie or a drain's edge may go either way, so this lets a few particles differ."""
    runs = [tmp_path / "cuda", tmp_path / "cpu"]
    for run in runs:
        pbmpm("run", scene, "-o", run, "--backend", run.name, "--steps", steps, "--threads", 1)
    frames = [read_frame(run) for run in runs]
    _, *rows = np.intersect1d(*(frame["id"] for frame in frames), return_indices=True)
    apart = abs(frames[0]["position"][rows[0]] - frames[1]["position"][rows[1]]).max(axis=1)
    assert np.quantile(apart, 0.99) < 0.01 * cell_size
    ours, theirs = (read_table(run, "diagnostics") for run in runs)
    for name in "mass", "kinetic_energy":
        assert ours[name][-1] == pytest.approx(theirs[name][-1], rel=0.005)


@needs_gpu
def test_the_deepest_union_agrees(tmp_path):
    spawn = {"min": [0, 0, 0], "max": [0.25, 0.25, 0.375], "velocity": [2, 0, 0], "jitter": 1}
    scene = write_scene(tmp_path, small_scene(colliders=[NESTED], spawns=[spawn]))
    assert_same_flow(scene, tmp_path, 0.0625, 16)  # rounding soon grows in a splash


@needs_gpu
@pytest.mark.parametrize("scene", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_agree(tmp_path, scene):
    resolved = json.loads(pbmpm("check", scene).stdout)
    steps = 30 if "rate" in resolved["solver"] else 8  # rounding soon grows in a splash
    assert_same_flow(scene, tmp_path, resolved["grid"]["cell_size"], steps)
