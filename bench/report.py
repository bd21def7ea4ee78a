#!/usr/bin/python3
"""Measures the tables of docs/performance.md again. Run it on an idle machine.

Each section replaces the text between its two markers in the page.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import speed
from costs import cost_of
from speed import ROOT, Bench, Figure, output

sys.path.append(str(ROOT / "tools"))

from report_page import Row, replace_section, table

PAGE = ROOT / "docs/performance.md"
BAD_INPUT = 2  # an exit status
TINY = ("--tiny", "--repeats=2")
SUITES = ("particles", "iterations", "sparsity", "material", "bodies", "unity")


@dataclass
class Report:
    build: Path
    peers_python: Path
    tiny: bool
    earlier: Path | None

    @property
    def bench(self) -> Bench:
        return Bench(self.build / "src/cli/pbmpm", len(os.sched_getaffinity(0)), rounds=3)

    @property
    def size(self) -> tuple[str, ...]:
        return TINY if self.tiny else ()

    def suites(self, *words: str) -> Any:
        return json.loads(output(self.bench.program, "bench", "--json", *words))

    def provenance(self, backend: str) -> str:
        """Each section has its own, since they are measured on different machines."""
        result = self.suites("iterations", *TINY, f"--backend={backend}")
        machine, build = result["machine"], result["build"]
        commit, dash, state = build["git_revision"].partition("-")
        return (
            f"*{machine['processor']}, {machine['processors']} processors, "
            f"{result['instruction_set']}; {build['compiler']}; "
            f"revision {commit[:7]}{dash}{state}.*"
        )


def figure_table(figures: Iterable[Figure]) -> str:
    return table(["Measure", "Result"], ([f.name, f"{f.value:.3g} {f.unit}"] for f in figures))


def case_row(case: dict[str, Any]) -> Row:
    start = [f"`{case['name']}`", f"{case['particles']:,}"]
    if case["status"] != "measured":
        return [*start, case["status"], "", "", ""]
    median, spread = case["step_seconds"]["median"], case["step_seconds"]["spread"]
    peak = f"{case['peak_bytes'] / 1e6:.0f}" if case["peak_bytes"] else ""
    each = 1e9 * median / case["particles"]
    return [*start, f"{1e3 * median:.2f}", f"{spread / median:.0%}", f"{each:.1f}", peak]


def peer_row(case: dict[str, Any]) -> Row:
    """Each program's fastest layout, from the JSON of bench/peers/compare.py."""
    cells = [str(case["iterations"])]
    for program in ("pbmpm", "taichi", "warp"):
        timed = [r for r in case["results"] if r["program"] == program and r["nanoseconds"]]
        best = min(timed, key=lambda result: result["nanoseconds"], default=None)
        cells.append(f"{best['nanoseconds']:.3g} ({best['version']})" if best else "not timed")
    return cells


def peer_table(report: Report, *flags: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "peers.json"
        script = ROOT / "bench/peers/compare.py"
        command = (report.peers_python, script, "--build", report.build, "--json", path, *flags)
        subprocess.run(list(map(str, command)), check=False)  # A missed target is still a result.
        if not path.exists():
            sys.exit(f"{script} gave no result")
        rows = [peer_row(case) for case in json.loads(path.read_text("utf-8"))]
    return table(["Iterations", "pbmpm", "Taichi", "Warp"], rows)


def processor_seconds(program: Path, scene: Path) -> float:
    """Of a whole run on one thread, with its frames."""
    flags = ("--quiet", "--threads=1", "--backend=cpu")
    with tempfile.TemporaryDirectory() as folder:
        return cost_of(program, "run", scene, "-o", folder, *flags).processor_seconds


def refuses(program: Path, scene: Path) -> bool:
    check = subprocess.run([program, "check", scene], capture_output=True, check=False)
    return check.returncode == BAD_INPUT


def example_row(report: Report, scene: Path) -> Row:
    now = processor_seconds(report.bench.program, scene)
    row = [f"[`{scene.stem}`](../configs/{scene.name})", f"{now:.1f}"]
    if not report.earlier or refuses(report.earlier, scene):
        return [*row, "", ""]
    before = processor_seconds(report.earlier, scene)
    return [*row, f"{before:.1f}", f"{before / now:.1f}"]


# ---- Sections ----


def examples(report: Report) -> str:
    files = sorted(set(ROOT.glob("configs/*.json")) - set(ROOT.glob("configs/*.schema.json")))
    rows = (example_row(report, scene) for scene in files)
    return table(["Example", "Seconds", "Earlier build", "Ratio"], rows)


def scenes(report: Report) -> str:
    return figure_table(figure for suite in speed.USUAL for figure in suite(report.bench))


def suites(report: Report) -> str:
    header = ["Case", "Particles", "ms a step", "Spread", "ns a particle", "Peak MB"]
    cases = report.suites("--backend=cpu", *SUITES, *report.size)["cases"]
    return table(header, map(case_row, cases))


def features(report: Report) -> str:
    rows: dict[str, list[str]] = {}
    for case in report.suites("--backend=cpu", "--threads=1", "features", *report.size)["cases"]:
        name = case["name"].removeprefix("features/").removesuffix("_fine")
        step = case["step_seconds"]["median"]
        figures = [f"{step * case['rate']:.2g}", f"{1e9 * step / case['particles']:.0f}"]
        rows.setdefault(name, []).extend(figures)
    header = ["Feature", "Seconds", "ns a particle", "Fine: seconds", "Fine: ns a particle"]
    return table(header, ([f"`{name}`", *row, "", ""][:5] for name, row in rows.items()))


def gpu(report: Report) -> str:
    return figure_table(speed.gpu(report.bench))


def peers(report: Report) -> str:
    return peer_table(report, "--peers", "taichi/coloured")


SECTIONS = {f.__name__: f for f in (examples, scenes, features, suites, gpu, peers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = f"any of {', '.join(SECTIONS)} (default: the first four)"
    parser.add_argument("sections", nargs="*", default=list(SECTIONS)[:4], help=names)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a release build")
    parser.add_argument("--earlier", type=Path, help="another pbmpm, to time on the examples too")
    parser.add_argument("--peers-python", type=Path, default=sys.executable, help="with the peers")
    parser.add_argument("--page", type=Path, default=PAGE, help="another copy of the page to fill")
    parser.add_argument("--tiny", action="store_true", help="shrink `suites`, to try the script")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    if options.tiny and options.page.resolve() == PAGE:
        parser.error("--tiny gives figures that mean nothing; name a copy of the page with --page")
    text = options.page.read_text("utf-8") if options.page.is_file() else ""
    for name in options.sections:
        if not 0 <= text.find(f"<!-- {name} -->") < text.find(f"<!-- /{name} -->"):
            parser.error(f"{options.page} needs the markers <!-- {name} --> and <!-- /{name} -->")

    report = Report(options.build.resolve(), options.peers_python, options.tiny, options.earlier)
    for name in options.sections:
        print(f"measuring {name}", flush=True)
        provenance = report.provenance("cuda" if name == "gpu" else "cpu")
        replace_section(options.page, name, f"{SECTIONS[name](report)}\n\n{provenance}")


if __name__ == "__main__":
    main()
