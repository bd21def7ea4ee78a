"""pbmpm validate: its cases, their verdicts, and bad input."""

import json
import math
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from conftest import PBMPM, ROOT, execute, pbmpm, read_table

EXPERIMENTS = os.environ.get("PBMPM_EXPERIMENTS")
SCENES = ROOT / "configs/validation"
CASES = json.loads(pbmpm("validate", "--list", "--json").stdout)["cases"]
FRONT_FILE = Path("martin_moyce_n2_2_front.csv")
# These families take a second or two. The others are left to tools/test --full.
SHORT_FAMILIES = {
    *("free_fall", "conservation", "pool", "wall_loads", "lid", "ringing", "sloshing", "dam_front"),
    *("similar", "spinning_disc", "blob", "siphon", "slab", "cavitation", "film", "honey_film"),
    *("viscometer", "pipe", "coasting", "channel", "buoyancy", "mesh_box", "still", "slot"),
    *("impact", "terrain", "floating_box", "rising", "sinking", "cork", "layers", "light_layer"),
    *("overturn", "elastic_column", "slope", "spinning_block", "sand_pile", "yield", "footprint"),
    *("stretching", "sliding", "rolling", "stacking", "parting", "ceiling", "rebound", "glancing"),
    *("strength", "at_rest", "sand_layer"),
    *("curtain", "martin_moyce", "sph", "pbf", "flip"),
}
COARSE_DAM = ["grid.cell_size=0.125", "grid.max[1]=0.25", "spawns[0].max[1]=0.25"]


def flags(settings):
    return [f"--set={setting}" for setting in settings]


def validate(*arguments, status=0):
    """The checks of one case, by quantity."""
    (case,) = json.loads(pbmpm("validate", "--json", *arguments, status=status).stdout)["cases"]
    assert (case["verdict"] == "fail") == bool(status)
    return {check["quantity"]: check for check in case["checks"]}


def validate_front(text, status=0):
    FRONT_FILE.write_bytes(text.encode())
    return validate("martin_moyce", "--experiments=.", *flags(COARSE_DAM), status=status)


def write_csv(name, header, *columns):
    np.savetxt(name, np.column_stack(columns), delimiter=",", header=header, comments="")


def case_parameter(case):
    family, *rest = case["name"].split("/")
    short = family in SHORT_FAMILIES and rest[:1] != ["honey_film"]
    return pytest.param(case, id=case["name"], marks=() if short else pytest.mark.full)


@pytest.mark.slow
@pytest.mark.parametrize("case", [case_parameter(case) for case in CASES])
def test_case_holds(case):
    if case["needs_experiments"] and not EXPERIMENTS:
        pytest.skip("set PBMPM_EXPERIMENTS to a folder of published measurements")
    data = ["--experiments", ROOT / EXPERIMENTS] if case["needs_experiments"] else []
    checks = validate(case["name"], *data)
    verdicts = {check["verdict"] for check in checks.values()} - {"info"}
    assert "unexpected_pass" not in verdicts, "take it off src/validate/known_failures.c"
    if "known_failure" in verdicts:
        pytest.xfail("; ".join(check["cause"] for check in checks.values() if "cause" in check))
    assert verdicts == {"pass"}


@pytest.mark.parametrize(
    ("settings", "verdict", "status", "total"),
    [
        ([], "known_failure", 0, "1 known to fail"),
        (["solver.flip.blend=0"], "unexpected_pass", 0, "1 passed unexpectedly"),
        (['drains=[{"min":[0,0,0],"max":[1,1,1]}]'], "fail", 1, "1 failed"),  # nothing to measure
    ],
)
def test_a_listed_failure_is_shown_and_counted(settings, verdict, status, total):
    """The pool stirs, unless it is damped."""
    command = ("validate", "flip/still/slope/30", *flags(settings))
    report = json.loads(pbmpm(*command, "--json", status=status).stdout)
    (case,) = report["cases"]
    assert case["verdict"] == case["checks"][0]["verdict"] == verdict
    assert "sloping floor" in case["checks"][0]["cause"]
    assert {name: count for name, count in report["counts"].items() if count} == {verdict: 1}
    _, speed, *_, last = pbmpm(*command, status=status).stdout.splitlines()
    assert verdict in speed.lower()
    assert total in last


def test_a_known_failure_excuses_no_other_check_of_its_case():
    """The column has no room to fall."""
    checks = validate("cavitation/falls/wall", "--set=grid.min[2]=-8", status=1)
    assert checks["acceleration"]["verdict"] == "known_failure"
    assert checks["drop"]["verdict"] == "fail"


def test_a_repeat_is_its_case_under_other_settings():
    by_name = {case["name"]: case for case in CASES}
    original, repeat = by_name["slot/1h"], by_name["flip/slot/1h"]
    assert repeat["scene"] == original["scene"]
    assert repeat["set"] == [*original["set"], "solver.method=flip"]
    assert ["solver.method=flip" in run["set"] for run in repeat["further_runs"]] == [True] * 5


@pytest.mark.parametrize(
    ("duration", "verdict"), [(0.05, "fail"), (0.5, "pass")], ids=["too slow", "in range"]
)
def test_uneven_limits_are_shown_and_applied(duration, verdict):
    command = ("siphon/0h", f"--set=duration={duration}")
    check = validate(*command, status=verdict == "fail")["speed at the crest"]
    assert (check["rule"], check["lowest"], check["highest"]) == ("between", 0.4, 1.5)
    assert (check["measured"] >= 0.4) == (check["verdict"] == "pass")
    assert "0.4 to 1.5" in pbmpm("validate", *command, status=None).stdout


def test_a_check_against_our_own_figures_says_so():
    regressions = [case["name"] for case in CASES if case["regression"]]
    assert regressions == ["dam_front", "fixed/dam_front"]
    table = pbmpm("validate", "dam_front", *flags(COARSE_DAM), status=None).stdout
    assert table.count("(regression check)") == 5


@pytest.mark.parametrize(
    ("case", "settings", "quantity"),
    [
        ("free_fall/open", ["duration=0.7"], "drop"),
        ("conservation", ["gravity=[0,0,-1]", "duration=0.05"], "change in momentum"),
        ("conservation", ["grid.max[2]=0.25", "duration=0.1"], "change in angular momentum"),
        ("pool", ["materials.water.sound_speed=5", "duration=1"], "depth"),
        ("pool", ["duration=0.033"], "pressure slope"),
        ("wall_loads", ["spawns[0].hydrostatic=false", "duration=0.02"], "force on the floor"),
        ("buoyancy", ["spawns[0].max[2]=0.5", "duration=0.05"], "lift"),
        ("ringing/1x1200", ["grid.max[2]=1"], "sound speed"),
        ("film/thin", ["grid.walls.z_min=slip", "duration=0.1"], "mean speed"),
        ("dam_front", [*COARSE_DAM, "gravity=[0,0,-7]"], "front at 0.594 s"),
        ("settling/compliant", ["duration=0.3"], "settled depth"),
        (
            "low_rate/15",
            ["gravity.table=[[0,0,0,0],[1,0,0,-20]]", "gravity.constant=[0,0,-1]", "duration=1"],
            "energy gain",
        ),
        ("lid/12h", ["spawns[0].max[2]=0.5", "duration=0.5"], "force on the floor"),
        ("curtain/honey/13h", ["ambient_pressure=0"], "width over theory"),
        ("spinning_disc/0h", ["ambient_pressure=0"], "volume over the first"),
        ("blob/6h", ["gravity=[0,0,-1]"], "volume over the first"),
        ("slab/wall/10h", ["spawns[0].velocity=[0,0,1.5]", "duration=0.3"], "rebound"),
        ("cavitation/holds/wall", ["ambient_pressure=1e6", "spawns[0].max[2]=-1"], "drop"),
        ("honey_film/0h", ["colliders[0].friction=0"], "mean speed"),
        ("viscometer/12h", ["colliders[0].friction=0", "duration=0.02"], "torque"),
        ("pipe/walls", ["grid.walls.z=slip"], "pressure gradient"),
        ("coasting/smooth/8h", ["gravity=[0.01,0,-9.81]"], "drag over the log law's"),
        ("coasting/no_slip/8h", ["gravity=[0.1,0,-9.81]"], "most speed gained"),
        ("still/drum/0h", ["gravity=[1,0,-9.81]", "duration=1"], "rms speed"),
        ("vessel/0.4h", ["materials.water.viscosity=5", "duration=5"], "damping ratio"),
        ("slot/1h", ["materials.water.viscosity=50", "duration=0.35"], "coefficient at 4 cells"),
        ("impact", ["colliders[0].size[2]=0.01"], "scatter of the mean load"),
        ("terrain/12", ["output.frame_rate=4"], "velocity error, 90th percentile"),
        ("added_mass/10h", ["materials.water.viscosity=5", "duration=0.8"], "damping coefficient"),
        ("rising/10hx400", ["materials.water.viscosity=50"], "acceleration over theory"),
        ("sinking/4hx1200", ["materials.water.viscosity=100"], "fall over theory"),
        ("cork/4hx500", ["colliders[0].density=1100"], "highest centre over the depth"),
        ("dropped/4hx500", ["duration=0.1"], "height above its draught"),
        ("light_layer/4h", ["materials.light.sound_speed=30"], "greatest compression"),
        ("separation", ["duration=3"], "share left mixed"),
        ("fine_drop/48h", ["gravity=[0,0,-9.81]", "duration=0.02"], "kinetic over released energy"),
        ("elastic_column/no_slip", ["grid.max[2]=1", "grid.walls.z_max=no_slip"], "P-wave speed"),
        ("slope/0.2", ["grid.max[0]=0.4"], "acceleration"),
        ("spinning_block", ["materials.rubber.youngs_modulus=2e4", "steps=60"], "change in shape"),
        ("stretching/2/0h", ["duration=0.1"], "shortest length after that"),
        ("stretching/2/0h", ["spawns[19].body=torn", "duration=0.2"], "longest stretch"),
        ("sliding/0h", ["spawns[1].body=slab", "duration=0.2"], "distance over theory"),
        ("rolling/elastic/12h", ["colliders[0].friction=0"], "acceleration over theory"),
        ("rolling/rigid/12h", ["colliders[1].friction=0"], "acceleration over theory"),
        ("stacking/0.3h", ["spawns[0].body=a", "spawns[1].body=a"], "gap between the blocks"),
        ("parting/1h", ["spawns[0].body=a", "spawns[1].body=a"], "speed of the other"),
        ("ceiling/wall", ["grid.walls.z_max=no_slip"], "drop"),
        ("rebound/12h", ["solver.damping.rate=2"], "restitution"),
        ("glancing", ["gravity=[0,0,-0.001]"], "change in momentum"),
        ("glancing", ["duration=0.02"], "share of the ball's speed lost"),
        ("strength/plane/30", ["grid.max[0]=0.08"], "peak over theory"),
        ("earth_pressure/passive/16h", ["duration=0.04"], "thrust over theory"),
        ("at_rest/25h", ["spawns[0].k0=1"], "stress ratio over theory"),
        ("at_rest/25h", ["spawns[0].hydrostatic=false"], "highest rms speed"),
        ("footing", ["duration=0.04"], "bearing factor at 32 cells"),
        ("safety_factor/10h", ["grid.walls.z_min=slip"], "factor of safety"),
        (
            "sand_layer/default",
            ["materials.sand.dilation_angle=30", "materials.sand.dilation_limit=1"],
            "acceleration 2 degrees above",
        ),
        ("sand_pile", ["duration=0.1"], "particles over 0.05 cell/s"),
        ("yield", ["materials.clay.viscosity=1e4", "duration=0.1"], "stress while it flows"),
        ("similar/larger", ["materials.water.viscosity=50", "steps=60"], "largest particle offset"),
    ],
)
def test_a_spoiled_case_fails(case, settings, quantity):
    assert validate(case, *flags(settings), status=1)[quantity]["verdict"] == "fail"


@pytest.mark.parametrize("case", [case["name"] for case in CASES if not case["needs_experiments"]])
def test_measures_survive_a_scene_with_nothing_to_measure(case):
    bare = ["steps=1", "probes=[]"]
    if not case.startswith("rolling/rigid"):  # which has nothing else, and would be refused
        bare.append("colliders=[]")
    report = pbmpm("validate", case, "--json", *flags(bare), status=None)
    (result,) = json.loads(report.stdout)["cases"]
    assert report.returncode == (result["verdict"] == "fail")
    assert all(c["verdict"] in ("fail", "info") for c in result["checks"] if c["measured"] is None)


def test_the_table_gives_figures_and_verdicts():
    header, row, ceiling, _, total = pbmpm("validate", "free_fall").stdout.splitlines()
    assert header.split()[2:] == ["measured", "expected", "tolerance", "units", "verdict"]
    name, _, measured, expected, *rest = row.split()
    assert (name, rest) == ("free_fall/open", ["0.1%", "m", "pass"])
    assert [float(measured), float(expected)] == pytest.approx([9.81 * 0.5**2 / 2] * 2, rel=1e-3)
    assert ceiling.startswith("free_fall/ceiling")
    assert total == "Cases: 2 passed, 0 failed, 0 skipped, 0 known to fail, 0 passed unexpectedly"
    assert "FAIL" in pbmpm("validate", "free_fall", "--set=duration=0.7", status=1).stdout


def test_it_runs_alone_on_the_chosen_back_end_and_writes_nothing():
    copy = Path(shutil.copy(PBMPM, "pbmpm")).resolve()
    report = execute(copy, "validate", "free_fall/open", "--backend=reference", "--json").stdout
    assert json.loads(report)["cases"][0]["backend"] == "reference"
    assert list(Path().iterdir()) == [Path("pbmpm")]


@pytest.mark.slow
def test_every_scene_file_is_a_case_that_runs_as_listed():
    runs = [run for case in CASES for run in (case, *case["further_runs"])]
    files = sorted(path.name for path in SCENES.rglob("*.json"))
    assert files == sorted({run["scene"] for run in runs})
    for run in runs:
        pbmpm("check", next(SCENES.rglob(run["scene"])), *flags(run["set"]))


def test_the_manual_shows_every_case():
    page = (ROOT / "docs/validation.md").read_text(encoding="utf-8")
    assert [case["name"] for case in CASES if f"| `{case['name']}` |" not in page] == []


def test_without_data_it_says_what_it_skipped_and_where_to_get_it():
    result = pbmpm("validate", "kleefsman", "faltinsen", "martin_moyce")
    assert "0 passed, 0 failed, 3 skipped" in result.stdout
    assert result.stderr.count("doi:") == result.stderr.count(".csv has the columns") == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pool", "slosing"], 'no validation case "slosing" (did you mean "sloshing"?)'),
        ([""], 'no validation case ""'),
        (["--backend=abacus"], 'no back end "abacus"'),
        (["--threads=0"], "--threads"),
        (["--set=solver.iteratons=2"], "solver.iteratons: unknown key"),
        (["pool", "--experiments=absent"], "absent: No such file"),
        (["--experiments=."], f"{FRONT_FILE}: cannot read it"),
    ],
)
def test_bad_usage_is_refused_before_any_case_runs(arguments, message):
    result = pbmpm("validate", *arguments, status=2)
    assert message in result.stderr
    assert "particles for" not in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ": holds no rows"),
        (b"T,Z\n", ": holds no rows"),
        (b"# note\nT Z\n1 2\n", ':2: no column is named "T"'),
        (b"A title\nT;Y\n1;2\n", ':2: no column is named "Z"'),
        (b"T,Z,Z\n1,2,3\n", ':1: two columns are named "Z"'),
        (b"T,Z\n0,1\n#DIV/0!,2\n4,3\n", ':3: T is "#DIV/0!"'),
        (b"T;Z\r0;1\r#N/A;2\r4;3\r", ':3: T is "#N/A"'),
        (b"T;Z\n0;1\n4;1,234\n", ':3: the comma in "1,234" may mark'),
        (b"T;Z\n0,5;1\n4;1.234\n", ':2: the comma in "0,5" may mark'),
        (b"T,Z\n1,2\n\n2,high\n", ':4: Z is "high"'),
        (b"T,Z\n1,nan\n", ':2: Z is "nan"'),
        (b"T,Z\n1,\n", ':2: Z is ""'),
        (b"T,Z\n1,5,2,5\n", ":2: the header has 2 fields and this row has 4"),
        (b"T,Z\n0.5,1\n2,2\n", ": T runs from 0.5 to 2, and must cover 1 to 3"),
        pytest.param(b"T,Z\n" + b"," * 5000, ":2: the limit for a line", id="long line"),
        pytest.param(b"\n" * 1000001, ":1000001: the limit is 1000000 lines", id="long file"),
        ("T,Z\n1,2\n".encode("utf-16"), ":1: this is not UTF-8 text"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(content, message):
    FRONT_FILE.write_bytes(content)
    result = pbmpm("validate", "martin_moyce", "--experiments=.", status=2)
    assert f"{FRONT_FILE}{message}" in result.stderr


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeff# Mesuré\r\n"Z", "run", "T"\r\n2.6, a, 2\r\n\r\n1.2,b,5e-1\r\n"4",c,"3"',
        "sep=;\nThe front;\nt;z\n0,5;1,200\n;\n2;2,6\n3;4\n",
        "\tT\tZ\r\t0.5\t1.2\r\t\t\r\t2\t2.6\r\t3\t4\t\r",
        'ratio,t,T,Z\n#DIV/0!,9,0.5,1.2\n,,,\n#1,9,1,9\n# why!\n"a, ""b"", c",9,2,2.6\n1,9,3,4\n',
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_reads_as_a_clean_one(saved):
    assert validate_front(saved) == validate_front("T,Z\n0.5,1.2\n2,2.6\n3,4\n")


def test_a_delayed_front_is_recognised():
    pbmpm("run", SCENES / "dam_front.json", "-o", "run", *flags(COARSE_DAM))
    probes, clock = read_table("run", "probes"), np.linspace(0.9, 3.3, 9)
    front = np.interp([clock, clock - 0.6], probes["time"] * math.sqrt(2 * 9.81), probes["front"])
    write_csv(FRONT_FILE, "T,Z", clock, front[1])
    checks = validate_front(FRONT_FILE.read_text(), status=1)
    error = 100 * np.sqrt(np.mean((front[0] / front[1] - 1) ** 2))
    assert checks["rms error of the front"]["measured"] == pytest.approx(error)
    assert checks["best delay in T"]["measured"] == pytest.approx(0.6)
    assert checks["rms error with that delay"]["measured"] < 1e-6


def test_kleefsman_measures_find_known_offsets():
    coarse = flags(["grid.cell_size=0.14"])
    pbmpm("run", SCENES / "kleefsman.json", "-o", "run", *coarse)
    probes = read_table("run", "probes")
    time, heights = probes["time"], [probes[f"H{n}"] + 0.01 * n for n in (1, 2, 3, 4)]
    header = "t_s,H1_x0.496_m,H2_x0.992_m,H3_x1.488_m,H4_x2.638_m"
    write_csv("kleefsman_2005_heights.csv", header, time, *heights)
    spike = np.interp(time, [0.9, 1, 1.1], [0, 1000, 0])
    write_csv("kleefsman_2005_pressures.csv", "t_s,P1_Pa,P3_Pa", time, 2 * probes["P1"], spike)
    checks = validate("kleefsman", "--experiments=.", *coarse, status=1)
    errors = [checks[f"H{n} rms error"]["measured"] for n in (1, 2, 3, 4)]
    assert errors == pytest.approx([0.01, 0.02, 0.03, 0.04])
    assert checks["mean gauge error"]["measured"] == pytest.approx(0.025)
    for quantity in ("P1 peak of the 10 ms mean", "P1 mean, 1.5-2.5 s"):
        assert checks[quantity]["expected"] == pytest.approx(2 * checks[quantity]["measured"])
    assert checks["P3 peak of the 10 ms mean"]["expected"] == pytest.approx(975, abs=4)
