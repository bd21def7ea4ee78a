"""What runs and sweeps have written. Arrays are read when asked for, and no file stays open."""

import ctypes as c
import difflib
import json
import operator
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as api
from ._job import run_job
from ._library import StrPath, choice, count, doubles, encode, library
from ._progress import Meter
from .errors import InputError

INDEX, SWEEP_TABLE = "run.h5", "results.h5"
NEWEST_FORMAT_VERSION = 2

Array = NDArray[Any]


@contextmanager
def reading(path: Path, advice: str = "") -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except InputError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        cause = "is missing" if isinstance(error, FileNotFoundError) else "may not be read"
        raise InputError(f"{path}: {cause}") from error
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged, or not written by pbmpm ({error}){advice}") from error


def decoded(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def text_attribute(node: h5py.HLObject, name: str) -> str:
    return decoded(node.attrs[name])


def component_names(values: Array) -> tuple[str, ...]:
    """Of rows that hold a vector, a quaternion, a stress or a matrix. A number has none."""
    width = values.shape[1] if values.ndim > 1 else 0
    if width == 9:
        return tuple(row + column for row in "xyz" for column in "xyz")
    return ("xx", "yy", "zz", "xy", "yz", "xz") if width == 6 else tuple("wxyz"[4 - width :])


class Arrays(Mapping[str, Array]):
    """Arrays by name, with the `units` of each."""

    units: dict[str, str]

    def _read(self, name: str) -> Array:
        raise NotImplementedError

    def __getitem__(self, name: str) -> Array:
        if name not in self.units:
            near = difflib.get_close_matches(str(name), self.units, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"there are {list(self.units)}"
            raise KeyError(f"{name!r} was not recorded; {hint}")
        return self._read(name)

    def columns(self) -> dict[str, Array]:
        """Reads them all for pandas.DataFrame(), with a column such as "momentum_x" for each
        component."""
        columns = {}
        for name, values in self.items():
            parts = {f"{name}_{c}": values[:, n] for n, c in enumerate(component_names(values))}
            columns.update(parts or {name: values})
        return columns

    def __contains__(self, name: object) -> bool:
        return name in self.units

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)


class Table(Arrays):
    """A group of run.h5, with the rows that it had when the run was opened."""

    def __init__(self, run: "Run", file: h5py.File, path: str) -> None:
        datasets = dict(file.get(path, {}).items())
        self._run, self._path = run, path
        self._rows = {name: len(data) for name, data in datasets.items()}
        self.units = {name: text_attribute(data, "units") for name, data in datasets.items()}

    def _read(self, name: str) -> Array:
        with self._run._index() as file:
            return np.asarray(file[self._path][name][: self._rows[name]])

    def __repr__(self) -> str:
        return f"<pbmpm.Table of {', '.join(self) or 'nothing'}>"


class Frame(Arrays):
    """The particles at one time: "position", "id" and the scene's output.fields, in order of id.

    A notebook shows it as a picture.
    """

    def __init__(self, run: "Run", number: int, path: Path) -> None:
        self._run, self._path, self.number = run, path, number
        with reading(path) as file:
            self.time = float(file["VTKHDF/FieldData/time"][0])
            names = ["position", *file["VTKHDF/PointData"]]
            self.units = {name: text_attribute(self._data(file, name), "units") for name in names}

    @staticmethod
    def _data(file: h5py.File, name: str) -> h5py.Dataset:
        return file["VTKHDF/Points" if name == "position" else f"VTKHDF/PointData/{name}"]

    def _read(self, name: str) -> Array:
        with self._run._index(), reading(self._path) as file:
            return np.asarray(self._data(file, name)[()])

    def picture(
        self,
        *,
        size: tuple[int, int] | None = None,
        view: ArrayLike | None = None,
        center: ArrayLike | None = None,
        zoom: float | None = None,
        color: str | None = None,
        range: ArrayLike | None = None,
        colliders: str = "auto",
        surface: bool = False,
    ) -> bytes:
        """A PNG file's bytes. The options are the flags of `pbmpm render`."""
        width, height = (None, None) if size is None else size
        with self._run._index():
            pass  # it is still this frame's run
        with tempfile.TemporaryDirectory() as folder:
            options = api.RenderOptions(
                source=encode(self._run._folder),
                directory=encode(folder),
                frames=api.FrameRange(self.number, self.number + 1),
                width=count("size", width),
                height=count("size", height),
                view=doubles("view", view, 2),
                center=doubles("center", center, 3),
                zoom=c.c_double(zoom or 0),
                color=encode(color) if color else None,
                range=doubles("range", range, 2),
                colliders=choice("colliders", colliders, api.COLLIDER_STYLES),
                surface=surface,
                no_video=True,
            )
            run_job(library().pbmpm_render, options=options, meter=Meter(False))
            return next(Path(folder).glob("frame_*.png")).read_bytes()

    def _repr_png_(self) -> bytes:
        return self.picture(size=(800, 450))

    def __repr__(self) -> str:
        return f"<pbmpm.Frame {self.number} at {self.time:g} s, of {', '.join(self)}>"


class Run:
    """A run's directory, as it was when opened. It need not have finished.

    `probes`, `diagnostics`, `timings`, `emitters`, `drains` and `open_walls` are tables, and
    `colliders` has one for each that moves. The rows of `probes` go with its own "time", those of
    `timings` with the steps, and the rest with `times`.
    """

    def __init__(self, directory: StrPath) -> None:
        self.directory = Path(directory)
        self._folder = self.directory.absolute()
        if not self.directory.is_dir():
            raise InputError(f"{directory}: no such directory; name one that `pbmpm run` wrote")
        if not (self.directory / INDEX).is_file():
            raise InputError(
                f"{directory}: holds no {INDEX}; name a directory that `pbmpm run` wrote"
            )
        with reading(self.directory / INDEX) as file:
            if file.attrs["format_version"] > NEWEST_FORMAT_VERSION:
                raise InputError(f"{self.directory / INDEX}: written by a later pbmpm; upgrade")
            self.status = text_attribute(file, "status")
            self.warnings = decoded(file.attrs.get("warnings", "")).splitlines()
            self._scene = decoded(file["scene"][()])
            self.times: Array = file["diagnostics/time"][()]
            self._frame_count = len(file.get("frames", ()))
            self.probes = Table(self, file, "probes")
            self.diagnostics = Table(self, file, "diagnostics")
            self.timings = Table(self, file, "timings")
            self.emitters = Table(self, file, "emitters")
            self.drains = Table(self, file, "drains")
            self.open_walls = Table(self, file, "open_walls")
            self.colliders = {
                name: Table(self, file, f"colliders/{name}") for name in file.get("colliders", ())
            }

    @contextmanager
    def _index(self) -> Iterator[h5py.File]:
        with reading(self._folder / INDEX) as file:
            if decoded(file["scene"][()]) != self._scene:
                raise InputError(
                    f"{self.directory}: has been overwritten or extended since it was opened; "
                    "open it again"
                )
            yield file

    @property
    def scene(self) -> dict[str, Any]:
        """With every default filled in."""
        return dict(json.loads(self._scene))

    def frame(self, number: int) -> Frame:
        """The frame at times[number]."""
        number = operator.index(number)
        if not -self._frame_count <= number < self._frame_count:
            why = "" if self._frame_count else "; is output.frames false?"
            raise IndexError(f"{self.directory}: no frame {number} among {self._frame_count}{why}")
        number %= self._frame_count
        with self._index() as file:
            link = file["frames"].get(f"{number:06d}", getlink=True)
        return Frame(self, number, self._folder / link.filename)

    def frames(self) -> Iterator[Frame]:
        return map(self.frame, range(self._frame_count))

    def __repr__(self) -> str:
        return f"<pbmpm.Run in {self.directory}: {self.status}, {self._frame_count} frames>"


class Sweep(dict[str, Array]):
    """A sweep's table, as columns that pandas.DataFrame() takes, with the `units` of each."""

    def __init__(self, directory: StrPath) -> None:
        self.directory = Path(directory)
        self._folder = self.directory.absolute()
        advice = "; `pbmpm sweep --collect` writes it again"
        with reading(self.directory / SWEEP_TABLE, advice) as file:
            names = text_attribute(file, "columns").rstrip("\n").split("\n")
            self.units = {name: text_attribute(file[name], "units") for name in names}
            self.parameters = names[1 : names.index("status")]
            self.metrics = names[names.index("error") + 1 : names.index("time")]
            for name in names:
                data = file[name]
                self[name] = (data if data.dtype.kind in "fiu" else data.asstr("utf-8"))[()]

    def run(self, row: int) -> Run:
        number = int(self["run"][row])
        if "scene_digest" in self:  # the tables of 0.1.0 have none
            with reading(self._folder / SWEEP_TABLE) as file:
                digests = file["scene_digest"].asstr()[number : number + 1].tolist()
            if digests != [self["scene_digest"][row]]:
                raise InputError(
                    f"{self.directory}: run {number} has changed since it was opened; open it again"
                )
        return Run(self._folder / "runs" / str(number))

    def __repr__(self) -> str:
        return f"<pbmpm.Sweep in {self.directory}: {len(self['run'])} runs, of {', '.join(self)}>"


def open(directory: StrPath) -> Any:
    """The Run or the Sweep in a directory."""
    path = Path(directory)
    if path.name in (INDEX, SWEEP_TABLE):
        path = path.parent
    return Sweep(path) if (path / SWEEP_TABLE).is_file() else Run(path)
