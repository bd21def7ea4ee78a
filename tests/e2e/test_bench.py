"""pbmpm bench, at tiny sizes. No test here depends on how long anything takes."""

import copy
import json
import math
import re
import resource
import statistics
from pathlib import Path

import pytest

from conftest import PBMPM, ROOT, execute, pbmpm, read_table, run_scene, small_scene, write_scene

# One worker takes them all, so that the suites are run once.
pytestmark = pytest.mark.xdist_group("bench")

TINY = ("--tiny", "--threads", "1", "--repeats", "2")
SUITES = [
    "particles",
    "iterations",
    "resolution",
    "threads",
    "sparsity",
    "material",
    "bodies",
    "features",
    "unity",
]


def bench(*arguments, **options):
    return json.loads(pbmpm("bench", "--json", *TINY, *arguments, **options).stdout)


def by_name(result):
    return {case["name"]: case for case in result["cases"]}


def suite(result, name):
    return [case for case in result["cases"] if case["name"].startswith(f"{name}/")]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    measured = bench("--repeats", "3", cwd=folder)
    assert not list(folder.iterdir())
    return measured


def compare(before, after, *flags, **options):
    for name, content in (("before.json", before), ("after.json", after)):
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return pbmpm("bench", "--compare", "before.json", "after.json", *flags, **options)


def test_every_case_has_its_statistics(result):
    assert list(dict.fromkeys(name.split("/")[0] for name in by_name(result))) == SUITES
    assert result["machine"]["processor"]
    assert result["build"]["version"] in pbmpm("--version").stdout
    for case in result["cases"]:
        step = case["step_seconds"]
        assert len(step["repeats"]) == 3
        assert step["median"] == pytest.approx(statistics.median(step["repeats"]))
        assert step["spread"] == pytest.approx(max(step["repeats"]) - min(step["repeats"]))
        assert 0 < sum(case["stage_seconds"].values()) <= 1.001 * statistics.mean(step["repeats"])
        assert case["warm_up_steps"] > 0


def test_each_suite_varies_its_own_quantity(result):
    def column(name, key):
        return [case[key] for case in suite(result, name)]

    assert column("particles", "particles") == [edge**3 for edge in (2, 4, 8, 16, 20)]
    assert column("iterations", "iterations") == [1, 2, 4, 8]
    assert column("iterations", "substeps") == [1, 2, 4, 8]
    assert column("iterations", "rate") == [120] * 4
    assert all(10 < substeps < 40 for substeps in column("particles", "substeps"))
    assert [cells[0] for cells in column("resolution", "cells")] == [6, 8, 12, 24]
    volumes = [math.prod(cells) for cells in column("sparsity", "cells")]
    assert [volume // volumes[0] for volume in volumes] == [1, 10**3, 10**6, 1, 1]
    for name in ("iterations", "resolution", "sparsity", "material"):
        assert set(column(name, "particles")) == {8**3}
    assert column("bodies", "particles") == [10**3] * 4


def test_features_change_the_pool(result):
    cases = {case["name"].removeprefix("features/"): case for case in suite(result, "features")}
    assert cases["thin_x"]["cells"] == [2, 80, 30]
    assert cases["thin_y"]["cells"] == [80, 2, 30]
    for shape in "box", "mesh", "terrain", "terrain_fine":
        assert cases[shape]["particles"] < cases["plain"]["particles"] == 32 * 8 * 5 * 8
    assert cases["classic"]["substeps"] == 1 < cases["plain"]["substeps"]


def test_threads_double_up_to_the_number_given():
    result = bench("threads", "--threads", "3", env={"OMP_WAIT_POLICY": "passive"})
    assert {name: case["threads"] for name, case in by_name(result).items()} == {
        f"threads/{count}": count for count in (1, 2, 3)
    }


@pytest.mark.parametrize(("method", "stage"), [("pbmpm", "constraints"), ("flip", "drift")])
def test_a_scene_of_one_s_own_is_timed_by_its_method_s_stages(method, stage):
    path = write_scene(".", small_scene())
    words = ("bench", "--scene", path, "--set=steps=5", f"--set=solver.method={method}")
    (case,) = json.loads(pbmpm(*words, "--warm-up=2", "--json").stdout)["cases"]
    assert [case[key] for key in ("name", "particles", "warm_up_steps", "steps")] == [
        "scene",
        768,
        2,
        3,
    ]
    assert case["stage_seconds"][stage] > 0
    assert f" {stage}" in pbmpm(*words).stdout
    assert list(Path().iterdir()) == [path]


def test_steps_that_follow_the_flow_are_timed_to_the_end_of_the_scene():
    scene = small_scene(duration=0.3)
    timings = read_table(run_scene(".", scene), "timings")
    words = ("bench", "--scene", "run.json", "--json", "--repeats=2")
    (case,) = json.loads(pbmpm(*words, "--warm-up=2").stdout)["cases"]
    assert case["steps"] == len(timings["step"]) - 2
    assert case["rate"] == pytest.approx(1 / timings["step_length"][2:].mean())
    assert case["substeps"] == pytest.approx(timings["substeps"][2:].mean())
    late = pbmpm(*words, f"--warm-up={len(timings['step'])}", status=1)
    assert f"shorter than its {len(timings['step'])} steps" in late.stderr


def test_the_thesis_s_configurations(result):
    cases = suite(result, "unity")
    assert [
        (case["particles"], case["rate"], case["iterations"], case["thesis"]["update_milliseconds"])
        for case in cases
    ] == [
        (31250, 30, 1, 1.08),
        (31250, 60, 1, 1.98),
        (54000, 60, 1, 4.57),
        (85750, 30, 1, 5.71),
        (31250, 30, 2, 1.90),
        (31250, 30, 4, 4.33),
        (31250, 30, 8, 22.88),
    ]
    assert all(case["cells"] == [50, 51, 54] for case in cases)


@pytest.mark.slow
def test_the_table_gives_the_thesis_as_context():
    table = pbmpm("bench", "unity", *TINY).stdout
    assert table.count("unity/85750_30Hz_1") == 2
    for words in ("peak MB", "22.88 ms an update", "on other hardware", "no ratio", "were tiny"):
        assert words in table


@pytest.mark.slow  # AddressSanitizer holds on to freed memory
def test_peak_memory_is_each_case_s_own(result):
    cases = by_name(result)
    largest, later = cases["unity/85750_30Hz_1"], cases["unity/31250_30Hz_2"]
    positions_and_velocities = 24 * (largest["particles"] - later["particles"])
    assert largest["peak_bytes"] > later["peak_bytes"] + positions_and_velocities


@pytest.mark.slow  # AddressSanitizer cannot start under the limit
def test_a_case_that_will_not_fit_is_skipped():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    # The reference back end keeps the whole grid.
    cases = by_name(bench("sparsity", "--backend", "reference", preexec_fn=limit_memory))
    assert cases["sparsity/tank_x1e6"]["status"] == "skipped"
    assert "GB of memory" in cases["sparsity/tank_x1e6"]["reason"]
    assert cases["sparsity/512_drops"]["status"] == "measured"


def test_comparison_marks_what_is_within_the_spread(result):
    before = copy.deepcopy(result) | {"cases": copy.deepcopy(result["cases"][:7])}
    for case in before["cases"]:
        case["step_seconds"] |= {"median": 1, "spread": 0.1}
    after = copy.deepcopy(before)
    for case, (median, spread) in zip(
        after["cases"], [(0.5, 0), (1.2, 0.1), (1.05, 0), (1.2, 0.3)], strict=False
    ):
        case["step_seconds"] |= {"median": median, "spread": spread}
    after["cases"][4]["particles"] += 1
    after["cases"][5]["status"] = "skipped"
    del before["cases"][6]

    rows = json.loads(compare("\ufeff" + json.dumps(before), after, "--json").stdout)["cases"]
    expected = [
        (0.5, "faster"),
        (1.2, "slower"),
        (1.05, "within spread"),
        (1.2, "within spread"),
        (None, "different work"),
        (None, "only before"),
        (None, "only after"),
    ]
    assert [(row["ratio"], row["verdict"]) for row in rows] == expected
    lines = compare(before, after).stdout.splitlines()[-len(expected) :]
    assert all(line.endswith(verdict) for line, (_, verdict) in zip(lines, expected, strict=True))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda _: "", "is not a benchmark result"),
        (lambda _: {"cases": []}, "is not a benchmark result"),
        (lambda _: [1], "is not a benchmark result"),
        (lambda good: json.dumps(good)[:900], "is cut short"),
        (lambda good: good | {"format_version": 2}, "a later pbmpm"),
        (lambda good: good | {"cases": 3}, "damaged"),
        (lambda good: good | {"cases": [{"name": "a", "status": "measured"}]}, "cases[0]: lacks"),
        (lambda good: good | {"cases": good["cases"][:1] * 2}, "cases[1]: lacks"),
    ],
)
def test_a_foreign_or_damaged_result_is_refused(result, damage, message):
    outcome = compare(result, damage(result), status=2)
    assert "after.json: " in outcome.stderr
    assert message in outcome.stderr
    assert outcome.stdout == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("particles materials", 'did you mean "material"'),
        ("--repeats 1", "2 to 100 repeats"),
        ("--repeats 101", "2 to 100 repeats"),
        ("--backend abacus", 'no back end "abacus"'),
        ("--set steps=3", "need --scene"),
        ("--scene absent.json", "absent.json"),
        ("--scene scene.json unity", "leave out the suites"),
        ("--scene scene.json --set steps=3 --warm-up 3", "shorter than its 3 steps"),
        ("--compare a.json b.json --scene scene.json", "leave out --scene"),
        ("--compare a.json", "takes two files"),
        ("--compare a.json b.json --tiny", "leave out --tiny"),
        ("--compare a.json b.json", "a.json: cannot read the result: No such file"),
        ("--compare . .", "Is a directory"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(line, message):
    write_scene(".", small_scene())
    outcome = pbmpm("bench", *line.split(), status=2)
    assert message in outcome.stderr
    assert outcome.stdout == ""


@pytest.mark.slow
def test_the_report_fills_only_the_sections_named():
    page = (ROOT / "docs/performance.md").read_text("utf-8")
    Path("page.md").write_text(page, "utf-8")
    command = (ROOT / "bench/report.py", "--tiny", "--build", Path(PBMPM).parents[2])
    execute(*command, "suites", "--page", "page.md", env={"OMP_NUM_THREADS": "1"})
    before, after = (
        re.split("<!-- /?suites -->", t) for t in (page, Path("page.md").read_text("utf-8"))
    )
    assert before[::2] == after[::2]
    assert "| `particles/4M` | 8,000 |" in after[1]
    assert "name a copy of the page" in execute(*command, status=2).stderr
