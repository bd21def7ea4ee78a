"""Whole runs, sweeps and plots, as the commands of those names make them."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _library as api
from ._job import run_job
from ._library import KeptLog, StrPath, choice, count, encode, library, packaged
from ._progress import Meter, Progress, ProgressChoice
from .errors import InputError, SceneError
from .results import Run, Sweep
from .scene import Changes, Document, Scene, scene_handle, to_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def version() -> str:
    """The library's."""
    return str(library().pbmpm_version().contents.version.decode())


def check_mode(*, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise InputError("resume and overwrite do not go together; give one")


def run(
    scene: Scene | Document | None,
    directory: StrPath,
    *,
    set: Changes = None,
    backend: str = "auto",
    threads: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: ProgressChoice = None,
) -> Run:
    """Runs a scene, from a dict or a file, to its end, and opens the directory that it wrote.

    Ctrl-C stops it at a checkpoint, from which `resume` goes on.
    """
    check_mode(resume=resume, overwrite=overwrite)
    meter, latest = Meter(progress), None

    def note(_: object, state: Any) -> None:
        nonlocal latest
        latest = Progress(state[0].time, state[0].duration, state[0].particles)

    def show() -> None:
        if latest:
            meter.update(latest)

    options = api.RunOptions(
        directory=encode(directory),
        backend=encode(backend),
        threads=count("threads", threads),
        resume=resume,
        overwrite=overwrite,
        command_line=encode(shlex.join(sys.orig_argv)),
        progress=api.ProgressFunction(note),
    )
    run_job(library().pbmpm_run, scene_handle(scene, set), options=options, meter=meter, tick=show)
    return Run(directory)


def sweep(
    sweep: Document,
    directory: StrPath,
    *,
    backend: str = "auto",
    engine: str = "local",
    jobs: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Sweep:
    """Takes the runs of a sweep, from a dict or a file, and returns its table.

    Its "scene" is a dict or a path too. If some runs fail it raises RunError, and open() gives the
    table.
    """
    check_mode(resume=resume, overwrite=overwrite)
    options = api.SweepOptions(
        directory=encode(directory),
        program=encode(packaged("pbmpm")),
        engine=choice("engine", engine, api.ENGINES),
        jobs=count("jobs", jobs),
        resume=resume,
        overwrite=overwrite,
    )
    if isinstance(sweep, Mapping):
        function, source = library().pbmpm_sweep_parse, encode(to_json(sweep))
    else:
        function, source = library().pbmpm_sweep_load_for, encode(sweep)
    loaded = KeptLog().create(
        function,
        source,
        encode(backend),
        options.engine,
        destroy=library().pbmpm_sweep_destroy,
        refusal=SceneError,
    )
    run_job(library().pbmpm_sweep_run, loaded, options=options, meter=Meter(progress))
    return Sweep(directory)


def plot(
    *sources: Run | Sweep | StrPath, show: str | Sequence[str] = (), by: str | Sequence[str] = ()
) -> "Figure":
    """Draws what some runs recorded, or one sweep's results against its parameters.

    `show` names what to draw, such as "probes" or "diagnostics/mass", and `by` the parameters.
    """
    from .plot_runs import figure_of  # Matplotlib is slow to import

    if not sources:
        raise InputError("name at least one run, or a sweep")
    paths = [s.directory if isinstance(s, Run | Sweep) else Path(s) for s in sources]
    return figure_of(paths, *([names] if isinstance(names, str) else names for names in (show, by)))
