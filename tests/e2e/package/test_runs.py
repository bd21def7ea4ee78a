"""pbmpm.run(), sweep() and open(), the declarations of the header, and the examples."""

import ctypes
import io
import json
import pickle
import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pbmpm
from conftest import PACKAGE_PATH, ROOT, execute, read_frame, run_scene, small_scene, write_scene
from conftest import pbmpm as command
from pbmpm import _library
from runs import frame_bytes, lively_scene, read_tables, threaded_scene

pytestmark = pytest.mark.slow  # Python cannot load a library that has sanitizers


@pytest.fixture(autouse=True)
def _children_find_the_package(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PACKAGE_PATH)


def test_the_declarations_match_the_header():
    checks = ["#include <pbmpm.h>"]
    for kind in vars(_library).values():
        if isinstance(kind, type) and issubclass(kind, ctypes.Structure):
            name = kind.__name__
            checks.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(kind)}, "");')
            for member, _ in kind._fields_:
                field = getattr(kind, member)
                checks.append(
                    f"_Static_assert(offsetof({name}, {member}) == {field.offset} && "
                    f'sizeof((({name} *)0)->{member}) == {field.size}, "");'
                )
    assert len(checks) > 50
    execute("cc", "-fsyntax-only", f"-I{ROOT}/src/include", "-xc", "-", input="\n".join(checks))
    header = (ROOT / "src/include/pbmpm.h").read_text()
    for name, (_, *types) in _library.FUNCTIONS.items():
        listed = re.search(rf"^PBMPM_API .*\bpbmpm_{name}\(([^)]*)\)", header, re.MULTILINE)[1]
        arguments = [] if listed == "void" else listed.split(",")
        is_pointer = [kind in (ctypes.c_void_p, ctypes.c_char_p) for kind in types]
        assert is_pointer == ["*" in text or "[" in text for text in arguments], name


def test_a_run_has_the_commands_bytes(tmp_path):
    seen = []
    theirs = run_scene(tmp_path, lively_scene(), "--set", "steps=30")
    run = pbmpm.run(lively_scene(), "ours", set={"steps": 30}, threads=2, progress=seen.append)
    assert frame_bytes("ours") == frame_bytes(theirs) != {}
    assert Path("ours/scene.json").read_bytes() == (theirs / "scene.json").read_bytes()
    assert (run.status, seen[-1].time, seen[-1].end) == ("complete", 0.05, 0.05)


def test_an_opened_run_gives_what_its_files_hold(tmp_path, monkeypatch):
    directory = run_scene(tmp_path, lively_scene())
    run, tables = pickle.loads(pickle.dumps(pbmpm.open("run"))), read_tables(directory)
    monkeypatch.chdir("/")
    np.testing.assert_equal(run.times, tables["diagnostics/time"])
    np.testing.assert_equal(run.probes["floor"], tables["probes/floor"])
    np.testing.assert_equal(run.diagnostics["mass"], tables["diagnostics/mass"])
    np.testing.assert_equal(run.colliders["bouée"]["position"], tables["colliders/bouée/position"])
    np.testing.assert_equal(run.emitters["tap"], tables["emitters/tap"])
    last = run.frame(-1)
    np.testing.assert_equal({**last, "time": last.time}, read_frame(directory))
    assert [frame.time for frame in run.frames()] == list(run.times)
    assert (run.probes.units["floor"], last.units["position"]) == ("N", "m")
    with pytest.raises(KeyError, match="did you mean 'floor'"):
        run.probes["flor"]
    with pytest.raises(IndexError, match="no frame 99"):
        run.frame(99)


def test_a_run_is_read_lazily_and_never_mistaken_for_another():
    run = pbmpm.run(small_scene(), "run")
    Path("run/frames/frame_000001.hdf").unlink()
    first = pbmpm.open("run").frame(0)
    with pytest.raises(pbmpm.InputError, match=r"frame_000001\.hdf: is missing"):
        run.frame(1)
    with pytest.raises(pbmpm.InputError, match="not empty"):
        pbmpm.run(small_scene(), "run")
    pbmpm.run(small_scene(seed=2), "run", overwrite=True)
    for stale in lambda: run.diagnostics["mass"], lambda: first["position"], first.picture:
        with pytest.raises(pbmpm.InputError, match="open it again"):
            stale()


def test_a_frame_is_the_picture_that_the_command_draws():
    frame = pbmpm.run(small_scene(), "run").frame(2)
    flags = "--frames 2:3 --size 320x200 --color pressure --view 30,20 --no-video"
    command("render", "run", "-o", "pictures", *flags.split())
    picture = frame.picture(size=np.array([320, 200]), color="pressure", view=(30, 20))
    assert picture == Path("pictures/frame_000002.png").read_bytes()
    assert Image.open(io.BytesIO(frame._repr_png_())).size == (800, 450)


def test_a_bad_scene_raises_the_commands_messages():
    path = write_scene(".", small_scene(duraton=1, gravity="down"))
    with pytest.raises(pbmpm.SceneError) as caught:
        pbmpm.run(path, "run")
    lines, printed = str(caught.value).splitlines(), command("check", path, status=2).stderr
    assert len(lines) == 2
    assert all(line in printed for line in lines)
    assert not Path("run").exists()
    with pytest.raises(pbmpm.SceneError, match=r'gravity\[2\]: must be a number, not .* "nan"'):
        pbmpm.Simulation(small_scene(gravity=[0, 0, np.nan]))


def heights():
    probes = [{"name": "depth", "type": "height", "position": [0.1, 0.1, 0]}]
    return {
        "scene": small_scene(probes=probes, duration=0.02),
        "vary": {"spawns[0].max[2]": np.array([0.25, 0.375])},
        "metrics": {"deepest": {"probe": "depth", "reduce": "max"}},
    }


def test_a_sweep_gives_its_table_and_its_runs():
    table = pbmpm.sweep(heights(), "heights")
    assert table["deepest"] == pytest.approx([0.25, 0.375], rel=0.05)
    assert list(table["status"]) == ["complete"] * 2
    assert (table.parameters, table.units["deepest"]) == (["spawns[0].max[2]"], "m")
    assert pbmpm.open("heights").run(1).probes["depth"].max() == table["deepest"][1]
    in_files = heights() | {"scene": write_scene(".", heights()["scene"])}
    path = write_scene(".", json.dumps(in_files, default=pbmpm.scene.plain), "sweep")
    np.testing.assert_equal(dict(pbmpm.sweep(path, "heights", resume=True)), dict(table))
    with pytest.raises(pbmpm.SceneError, match='did you mean "vary"'):
        pbmpm.sweep(heights() | {"varry": {}}, "other")


def test_a_sweeps_row_is_never_given_another_rows_run():
    table = pbmpm.sweep(heights(), "heights")
    pbmpm.sweep(heights() | {"vary": {"spawns[0].max[2]": [0.25]}}, "heights", resume=True)
    assert table.run(0).scene["spawns"][0]["max"][2] == 0.25
    with pytest.raises(pbmpm.InputError, match="open it again"):
        table.run(1)
    pbmpm.sweep(heights() | {"vary": {"spawns[0].max[2]": [0.375]}}, "heights", resume=True)
    with pytest.raises(pbmpm.InputError, match="open it again"):
        table.run(0)


@pytest.mark.full
def test_pandas_takes_the_tables():
    import pandas as pd

    table = pbmpm.sweep(heights(), "heights")
    rows = pd.DataFrame(table).set_index("spawns[0].max[2]")
    assert rows.loc[0.375, "deepest"] == table["deepest"][1]


def test_pandas_takes_a_runs_columns_and_gives_a_scenes_tables():
    import pandas as pd

    shaking = pd.DataFrame({"t": [0, 1], "x": [0, 2], "y": 0, "z": -9.81})
    gravity = {"constant": pd.Series([0, 0, 0]), "table": shaking}
    run = pbmpm.run(small_scene(gravity=gravity), "shaken")
    assert run.scene["gravity"]["table"] == [[0, 0, 0, -9.81], [1, 2, 0, -9.81]]
    rows = pd.DataFrame(run.diagnostics.columns())
    assert rows["time"].tolist() == run.times.tolist()
    assert rows["momentum_z"].tolist() == run.diagnostics["momentum"][:, 2].tolist()
    assert pd.DataFrame(run.frame(-1).columns())["position_x"].max() > 0.25


def interrupt(program):
    """Presses Ctrl-C once the program has shown its progress, and returns what it then prints."""
    preamble = "import pbmpm, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    write_scene(".", small_scene(duration=1000, output={"frame_rate": 1}))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", preamble + program], **pipes) as child:
        try:
            assert child.stderr.read(8).strip() == "pbmpm:"
            child.send_signal(signal.SIGINT)
            return child.communicate(timeout=60)[0]
        finally:
            child.kill()


def test_ctrl_c_leaves_a_simulation_that_can_go_on():
    program = """
sim = pbmpm.Simulation("scene.json")
try:
    sim.advance(1e6, progress=True)
except KeyboardInterrupt:
    stopped = sim.time
    sim.step()
    print(0 < stopped < sim.time)
"""
    assert interrupt(program) == "True\n"


@pytest.mark.parametrize(
    "call", ['run("scene.json"', 'sweep({"scene": "scene.json", "vary": {"seed": [1]}}']
)
def test_ctrl_c_stops_at_a_checkpoint(call):
    program = f"""
try:
    pbmpm.{call}, "out", progress=True)
except KeyboardInterrupt:
    out = pbmpm.open("out")
    print(out.status if isinstance(out, pbmpm.Run) else out["status"][0])
"""
    assert interrupt(program) in ("interrupted\n", "pending\n")  # a run may not have begun
    if call.startswith("run"):
        length = {"duration": pbmpm.open("out").timings["step_length"].sum() + 0.1}
        assert pbmpm.run("scene.json", "out", set=length, resume=True).status == "complete"


def test_a_notebook_shows_a_sweeps_progress_before_its_first_run_ends():
    program = """
import sys
sys.modules["ipykernel"] = sys
sweep = {"scene": "scene.json", "set": {"output.frames": False}, "vary": {"duration": [1e4]}}
try:
    pbmpm.sweep(sweep, "out")
except KeyboardInterrupt:
    print(pbmpm.open("out")["status"][0])
"""
    assert interrupt(program) in ("interrupted\n", "pending\n")


def test_a_forked_child_can_use_threads_after_its_parent_has():
    write_scene(".", threaded_scene())
    program = """
import multiprocessing, pbmpm
def work(_):
    sim = pbmpm.Simulation("scene.json", threads=2)
    sim.step()
    return sim.diagnostic("kinetic_energy")
first = work(0)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(work, [0]).get(60) == [first]
"""
    execute(sys.executable, "-c", program)


def test_the_package_holds_the_command():
    assert pbmpm.version() in execute(sys.executable, "-m", "pbmpm", "--version").stdout


@pytest.mark.full
def test_the_example_finds_the_angle_that_gave_a_run_out():
    example = runpy.run_path(ROOT / "docs/examples/fit_friction.py")
    assert example["fit"](example["run_out"](32)) == pytest.approx(32, abs=0.5)


def test_the_example_calms_the_sloshing():
    alone, steered = runpy.run_path(ROOT / "docs/examples/calm_sloshing.py")["compare"]()
    assert alone > 0.005
    assert steered < alone / 5


@pytest.mark.full
def test_the_manual_runs_as_written():
    manual, names = (ROOT / "docs/python.md").read_text(), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert 0 < names["table"]["peak"][0] < names["table"]["peak"][1]
    names["other"].advance(1)
    assert names["other"].pose("gate").position[2] == pytest.approx(3.25)
