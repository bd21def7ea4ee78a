"""The project as others receive it: cloned or unpacked, built, and installed elsewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from conftest import ROOT, execute, frame_paths, small_scene, write_scene
from runs import frame_bytes

# One worker takes them all, so that the project is built once.
pytestmark = [pytest.mark.full, pytest.mark.slow, pytest.mark.xdist_group("install")]

QUICK_BUILD = ("-Doptimization=0", "-Dauto_features=disabled")
COMPILER_RUNTIME = {
    f"lib{name}" for name in ("c", "m", "dl", "rt", "pthread", "resolv", "gcc_s", "stdc++")
}


def configure(source, *options):
    execute("meson", "setup", source / "build", source, *QUICK_BUILD, "--libdir=lib", *options)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds "pbmpm.git", a repository of the working tree, and "unpacked", the source archive of a
    clone of it, which has been installed into "prefix". Whatever a clone would lack, its archive
    lacks too."""
    home = tmp_path_factory.mktemp("with space")
    origin = home / "origin"
    origin.mkdir()
    for path in ROOT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, origin)
        elif path.name in ("configs", "data", "docs", "src", "tests", "tools", "bench"):
            shutil.copytree(path, origin / path.name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]):
        execute(*git, *words, cwd=origin)
    execute("git", "clone", origin.as_uri(), home / "clone")
    execute("git", "clone", "--bare", origin.as_uri(), home / "pbmpm.git")
    configure(home / "clone")
    execute("meson", "dist", "-C", home / "clone/build", "--no-tests")
    (archive,) = (home / "clone/build/meson-dist").glob("*.tar.xz")
    (home / "unpacked").mkdir()
    execute("tar", "xf", archive, "--strip-components=1", "-C", home / "unpacked")
    for folder in origin, home / "clone":
        shutil.rmtree(folder)
    configure(home / "unpacked", f"--prefix={home / 'prefix'}")
    execute("meson", "install", "-C", home / "unpacked/build")
    return home


def assert_runs_an_example(prefix):
    example = prefix / "share/pbmpm/configs/dam_break.json"
    command = prefix / "bin/pbmpm"
    execute(command, "run", example, "--set", "grid.cell_size=0.25", "--steps", "2", "-o", "run")
    assert len(frame_paths("run")) >= 2


def test_installed_and_then_moved(home, tmp_path):
    assert_runs_an_example(shutil.copytree(home / "prefix", tmp_path / "moved", symlinks=True))
    assert "libpbmpm" not in execute("ldd", tmp_path / "moved/bin/pbmpm").stdout
    assert (home / "prefix/share/man/man1/pbmpm.1").is_file()
    assert len(list((home / "prefix/share/pbmpm").glob("pbmpm_*.py"))) == 2
    execute(
        tmp_path / "moved/bin/pbmpm", "check", tmp_path / "moved/share/pbmpm/configs/river.json"
    )
    assert list((home / "prefix/share/pbmpm/configs").glob("*schema*"))


def test_what_is_installed_does_without_its_source(home):
    (home / "unpacked").rename(home / "away")
    try:
        assert_runs_an_example(home / "prefix")
    finally:
        (home / "away").rename(home / "unpacked")


def test_the_library_exports_exactly_its_header(home):
    header = (home / "prefix/include/pbmpm.h").read_text()
    declared = set(re.findall(r"^PBMPM_API [^(]*?(\w+)\(", header, re.MULTILINE))
    symbols = execute("nm", "--dynamic", "--defined-only", home / "prefix/lib/libpbmpm.so").stdout
    assert "pbmpm_sim_step" in declared
    assert {line.split()[-1] for line in symbols.splitlines()} == declared


def test_the_documented_program_steps_a_simulation(home):
    manual = (ROOT / "docs/development.md").read_text()
    Path("example.c").write_text(re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1])
    library = home / "prefix/lib"
    paths = {"PKG_CONFIG_PATH": str(library / "pkgconfig"), "LD_LIBRARY_PATH": str(library)}
    flags = shlex.split(execute("pkg-config", "--cflags", "--libs", "pbmpm", env=paths).stdout)
    strict = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror")
    execute("cc", *strict, "example.c", *flags, "-o", "example")
    drop = small_scene(spawns=[{"min": [0.375, 0, 0.25], "max": [0.5, 0.25, 0.375]}])
    drop["grid"]["walls"] = {"y": "slip"}  # which it falls between
    report = execute("./example", write_scene(".", drop), env=paths).stdout
    time, velocity = map(float, re.search(r"after (\S+) s .* = (\S+) m/s", report).groups())
    assert velocity == pytest.approx(-9.81 * time, rel=1e-3)
    assert "absent.json" in execute("./example", "absent.json", env=paths, status=2).stderr


def test_tools_run_passes_its_arguments_from_any_directory(home):
    scene = write_scene(".", small_scene(), "my tank")
    execute(home / "unpacked/tools/run", scene, "--steps", "2", env={"PBMPM_BUILD": ""})
    assert len(frame_paths("out/my tank")) >= 2


# Runs a scene beside h5py and another OpenMP runtime, and lists the libraries that were loaded.
USES_THE_PACKAGE = """
import ctypes, h5py, pbmpm
other = ctypes.CDLL("libgomp.so.1")
with h5py.File("mine.h5", "w") as mine:
    run = pbmpm.run("scene.json", "run", threads=2)
    mine["position"] = run.frame(-1)["position"]
assert other.omp_get_max_threads() > 0
assert run.frame(0).picture().startswith(b"\\x89PNG")
assert pbmpm.sweep({"scene": "scene.json", "vary": {"seed": [1]}}, "sweep")["status"] == "complete"
print(open("/proc/self/maps").read())
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    execute(sys.executable, "-m", "venv", folder)
    return folder


def install_and_use(environment, *source):
    """Returns the paths of the libraries that Python loaded."""
    programs = environment / "bin"
    execute(programs / "pip", "uninstall", "--yes", "pbmpm")
    execute(programs / "pip", "install", "--no-compile", *source)
    write_scene(".", small_scene())
    maps = execute(programs / "python", "-c", USES_THE_PACKAGE).stdout
    execute(programs / "pbmpm", "run", "scene.json", "-o", "by command")
    assert frame_bytes("run") == frame_bytes("by command") != {}
    execute(programs / "pbmpm-plot", "run", "--show", "diagnostics/mass")
    assert Path("plot.png").is_file()
    return set(re.findall(r"/.*\.so.*", maps))


def test_a_wheel_from_the_source_archive_carries_its_libraries(home, environment):
    built = execute(home / "unpacked/tools/wheel", *QUICK_BUILD)
    wheel = built.stdout.strip()
    assert "no licence" not in built.stderr
    assert "-py3-none-manylinux" in wheel
    loaded = install_and_use(environment, wheel)
    (texts,) = environment.glob("lib/*/site-packages/pbmpm-*.dist-info/licenses")
    for name in "cjson", "hdf5", "tiff", "zip", "lzma", "freetype", "gomp", "expat":
        assert any(f"pbmpm.libs/lib{name}" in path for path in loaded)
        assert "copyright" in next(texts.glob(f"lib{name}*")).read_text().lower()
    assert (texts / "fonts-dejavu-core").is_file()
    assert (texts / "zlib1g").is_file()
    assert not [path for path in loaded if re.match(r"/(usr|lib).*lib(cjson|hdf5|tiff|zip)", path)]
    # Python itself may load Expat and zlib, so ask what the library alone needs.
    (library,) = environment.glob("lib/*/site-packages/pbmpm/libpbmpm.so")
    needed = re.findall(r"(\S+)\.so\S* => (.*)", execute("ldd", library).stdout)
    assert {name for name, path in needed if "pbmpm.libs" not in path} <= COMPILER_RUNTIME


def test_pip_installs_from_a_git_url(home, environment):
    url = f"git+{(home / 'pbmpm.git').as_uri()}"
    options = [f"--config-settings=setup-args={option}" for option in QUICK_BUILD]
    execute(environment / "bin/pip", "install", "--no-compile", "pip>=23.1")  # for several options
    loaded = install_and_use(environment, url, *options)
    assert any(path.endswith("site-packages/pbmpm/libpbmpm.so") for path in loaded)
