"""Draws the probes, diagnostics, moving parts and stage timings of one or several pbmpm runs,
or the metrics of a sweep against its parameters."""

import argparse
import difflib
import io
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from . import plot_sweep, results
from .errors import InputError
from .plot_common import COLUMNS, MAX_PANELS, plain, unique
from .results import component_names

EXAMPLES = """examples:
  pbmpm-plot out/tank
  pbmpm-plot out/coarse out/fine -o compare.pdf
  pbmpm-plot out/tank --show probes --show diagnostics/kinetic_energy
  pbmpm-plot out/heights --show peak_force --by 'spawns[0].max[2]'
"""
FORMATS = (".png", ".svg", ".pdf")
# These share the times of the diagnostics. Each has a word for its titles.
PARTS = {"colliders": "collider", "emitters": "emitter", "drains": "drain", "open_walls": "wall"}
GROUPS = ("probes", "diagnostics", *PARTS, "timings")
ABSCISSAS = ("probes/time", "diagnostics/time", "diagnostics/step")
# A step's parts in their order; any others that a run records follow them.
STAGES = ("sort", "constraints", "p2g", "grid_update", "g2p", "integrate")
NOT_STAGES = ("step", "step_length", "substeps", "pressure_iterations")
MAX_TIMING_POINTS = 500
PANEL_INCHES = (4.4, 2.7)
STYLE = {
    "agg.path.chunksize": 10000,  # or a noisy series of a million samples overflows the renderer
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "lines.linewidth": 1.2,
    "svg.fonttype": "none",  # text stays searchable and editable
}
STYLES: list[Any] = ["default", STYLE]  # a user's matplotlibrc could send the names through TeX

Array = NDArray[np.float64]
Panel = Callable[[Axes], None]


@dataclass
class Series:
    values: Array
    units: str


@dataclass
class Run:
    label: str
    index: int
    series: dict[str, Series]  # by path in run.h5

    def line(self, x: Array, y: Array) -> Line2D:
        dashes = ("-", "--", ":", "-.")[self.index // 10 % 4]
        marker = "o" if len(x) == 1 else ""
        return Line2D(x, y, color=f"C{self.index % 10}", linestyle=dashes, marker=marker)


def read_run(path: Path, index: int) -> Run:
    run = results.Run(path.parent if path.name == results.INDEX else path)
    tables = {group: getattr(run, group) for group in GROUPS if group != "colliders"}
    tables |= {f"colliders/{name}": table for name, table in run.colliders.items()}
    series = {
        f"{group}/{name}": Series(values.astype(float), table.units[name])
        for group, table in tables.items()
        for name, values in table.items()
    }
    status = "" if run.status == "complete" else f" ({run.status})"
    return Run(f"{run.directory}{status}", index, series)


def select(runs: Sequence[Run], wanted: Sequence[str]) -> list[str]:
    """The paths to draw. Timings are drawn together, so they go by the one name."""
    held = unique(
        "timings" if group == "timings" else path
        for group in GROUPS
        for run in runs
        for path, series in run.series.items()
        if path.startswith(f"{group}/") and path not in ABSCISSAS and len(series.values)
    )
    if not held:
        raise InputError("nothing has been recorded yet; try again once the run has gone further")
    chosen: list[str] = []
    for name in wanted:
        matches = [path for path in held if f"{path}/".startswith(f"{name}/")]
        if not matches:
            near = difflib.get_close_matches(name, held + list(GROUPS), n=1, cutoff=0.4)
            hint = f' (did you mean "{near[0]}"?)' if near and near != [name] else ""
            raise InputError(f"--show {name}: not recorded{hint}; choose from {', '.join(held)}")
        chosen += matches
    return unique(chosen) or held


def add_line(axes: Axes, line: Line2D) -> None:
    axes.add_line(line)
    axes.autoscale_view()
    axes.grid(visible=True, alpha=0.3)


def draw_history(runs: Sequence[Run], path: str, component: int | None, axes: Axes) -> None:
    group, _, name = path.partition("/")
    for run in runs:
        values = run.series[path].values
        time = run.series["probes/time" if group == "probes" else "diagnostics/time"].values
        add_line(axes, run.line(time, values if component is None else values[:, component]))
    kind = PARTS.get(group, "probe")
    title = name.replace("_", " ") if group == "diagnostics" else f"{kind} {name.replace('/', ' ')}"
    units, letters = runs[0].series[path].units, component_names(runs[0].series[path].values)
    axes.set_title(plain(title) + ("" if component is None else f", {letters[component]}"))
    axes.set(xlabel="time (s)", ylabel="" if units == "1" else plain(units))


def draw_step_times(runs: Sequence[Run], axes: Axes) -> None:
    for run in runs:
        seconds = run.series["timings/step"].values
        starts = np.arange(0, len(seconds), math.ceil(len(seconds) / MAX_TIMING_POINTS))
        counts = np.diff(starts, append=len(seconds))
        means = np.add.reduceat(seconds, starts) / counts
        add_line(axes, run.line(starts + (counts + 1) / 2, 1000 * means))
    axes.set(title="wall time of a step", xlabel="step", ylabel="ms", ylim=(0, None))


def draw_stages(runs: Sequence[Run], axes: Axes) -> None:
    recorded = [path for run in runs for path in run.series if path.startswith("timings/")]
    others = unique(path.removeprefix("timings/") for path in recorded)
    stages = [
        name for name in unique([*STAGES, *others]) if name in others and name not in NOT_STAGES
    ]
    height = 0.8 / len(runs)
    for place, run in enumerate(runs):
        timings = [run.series.get(f"timings/{stage}") for stage in stages]
        means = [1000 * timing.values.mean() if timing else 0 for timing in timings]
        rows = np.arange(len(stages)) - 0.4 + (place + 0.5) * height
        axes.barh(rows, means, height, color=f"C{run.index % 10}")
    axes.set_yticks(range(len(stages)), [plain(stage) for stage in stages])
    axes.invert_yaxis()
    axes.set(title="mean wall time by stage", xlabel="ms a step")


def panels(runs: Sequence[Run], path: str) -> list[Panel]:
    key = "timings/step" if path == "timings" else path
    holders = [run for run in runs if key in run.series and len(run.series[key].values)]
    if path == "timings":
        return [partial(draw_stages, holders), partial(draw_step_times, holders)]
    # Two scenes may give one name to probes of different kinds, which cannot share an axis.
    kinds: dict[tuple[str, tuple[str, ...]], list[Run]] = {}
    for run in holders:
        series = run.series[path]
        kinds.setdefault((series.units, component_names(series.values)), []).append(run)
    return [
        partial(draw_history, alike, path, component)
        for (_, letters), alike in kinds.items()
        for component in (range(len(letters)) if letters else [None])
    ]


def add_legend(figure: Figure, runs: Sequence[Run], columns: int) -> None:
    handles: list[Artist] = [run.line(np.empty(0), np.empty(0)) for run in runs]
    legend = figure.legend(handles, ["-"] * len(runs), loc="upper center", ncol=columns)
    legend.set_frame_on(False)
    # Set afterwards, since legend() drops a label that starts with an underscore.
    for text, run in zip(legend.get_texts(), runs, strict=True):
        text.set_text(plain(run.label if len(run.label) <= 45 else f"…{run.label[-44:]}"))


def compose(runs: Sequence[Run], wanted: Sequence[str]) -> Figure:
    chosen = [panel for path in select(runs, wanted) for panel in panels(runs, path)]
    if len(chosen) > MAX_PANELS:
        raise InputError(f"{len(chosen)} panels are over the limit of {MAX_PANELS}; use --show")
    columns = min(COLUMNS, len(chosen))
    rows = math.ceil(len(chosen) / columns)
    legend_inches = 0.15 + 0.19 * math.ceil(len(runs) / columns)
    height = rows * PANEL_INCHES[1] + legend_inches
    figure = Figure(figsize=(columns * PANEL_INCHES[0], height))
    for number, panel in enumerate(chosen, start=1):
        panel(figure.add_subplot(rows, columns, number))
    add_legend(figure, runs, columns)
    figure.tight_layout(rect=(0, 0, 1, 1 - legend_inches / height))
    return figure


def draw(paths: Sequence[Path], wanted: Sequence[str], parameters: Sequence[str]) -> Figure:
    sweeps = [path for path in paths if (path / results.SWEEP_TABLE).is_file()]
    if sweeps and len(paths) > 1:
        raise InputError(f"{sweeps[0]}: a sweep is drawn alone; name no other directory")
    if sweeps:
        return plot_sweep.compose(plot_sweep.read_sweep(sweeps[0]), wanted, parameters)
    runs = [read_run(path, index) for index, path in enumerate(paths)]
    if parameters:
        raise InputError("--by is for a directory that `pbmpm sweep` wrote; leave it out")
    return compose(runs, wanted)


def figure_of(paths: Sequence[Path], wanted: Sequence[str], parameters: Sequence[str]) -> Figure:
    with matplotlib.style.context(STYLES):
        return draw(paths, wanted, parameters)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="pbmpm-plot",
        description=__doc__,
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "runs", metavar="DIR", type=Path, nargs="+", help="run directories, or one sweep's"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        default=Path("plot.png"),
        help="a .png, .svg or .pdf file (default: plot.png)",
    )
    parser.add_argument(
        "--show",
        metavar="NAME",
        action="append",
        default=[],
        help=f"{', '.join(GROUPS)}, or a path in one, such as probes/NAME; may be repeated "
        "(default: everything). For a sweep, a column of its table (default: its metrics)",
    )
    parser.add_argument(
        "--by",
        metavar="PATH",
        action="append",
        default=[],
        help="a parameter of the sweep to draw against; may be given twice (default: all of them)",
    )
    arguments = parser.parse_intermixed_args()
    if arguments.output.suffix.lower() not in FORMATS:
        parser.error(f"{arguments.output}: the name must end in one of {', '.join(FORMATS)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    picture = io.BytesIO()
    try:
        with matplotlib.style.context(STYLES):
            figure = draw(arguments.runs, arguments.show, arguments.by)
            figure.savefig(picture, format=arguments.output.suffix[1:].lower(), dpi=130)
        arguments.output.write_bytes(picture.getvalue())
    except InputError as error:
        print(f"pbmpm-plot: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(
            f"pbmpm-plot: {error.filename or arguments.output}: {error.strerror}", file=sys.stderr
        )
        return 1
    print(f"Wrote {arguments.output}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
