"""Scenes, which the library reads and checks."""

import ctypes as c
import json
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._library import Handle, KeptLog, StrPath, encode, library, text
from .errors import InputError, SceneError

Document = Mapping[str, Any] | StrPath
Changes = Mapping[str, Any] | None


def plain(value: Any) -> Any:
    """In JSON's types. NaN and infinity become text, so that the library can say where they are."""
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def to_json(value: Any) -> str:
    return json.dumps(plain(value))


class Scene:
    """A checked scene, from a dict, a file or, with neither, the built-in dam break. Its meshes are
    prepared once, however many simulations use it.

    `set` changes keys by their paths, such as {"spawns[0].max[2]": 1.5}. The files that a dict
    names are relative to the working directory.
    """

    def __init__(self, source: Document | None = None, set: Changes = None) -> None:
        if not isinstance(set or {}, Mapping):
            raise InputError(f'set: must be a dict, such as {{"duration": 3}}, not {set!r}')
        overrides = [encode(f"{path}={to_json(value)}") for path, value in (set or {}).items()]
        changes = (text * len(overrides))(*overrides), len(overrides)
        arguments: tuple[object, ...]
        if isinstance(source, Mapping):
            function = library().pbmpm_scene_parse
            arguments = encode(to_json(source)), b"scene", b".", *changes
        else:
            function = library().pbmpm_scene_load
            arguments = None if source is None else encode(source), *changes, c.c_int64(-1)
        self._handle = KeptLog().create(
            function, *arguments, destroy=library().pbmpm_scene_destroy, refusal=SceneError
        )

    @property
    def resolved(self) -> dict[str, Any]:
        """With every default filled in, as `pbmpm check` prints it."""
        return dict(json.loads(library().pbmpm_scene_json(self._handle)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scene, (self.resolved,)


def scene_handle(scene: Scene | Document | None, changes: Changes) -> Handle:
    if not isinstance(scene, Scene):
        return Scene(scene, changes)._handle
    if changes:
        raise InputError("set: a Scene cannot be changed; give `set` to Scene() instead")
    return scene._handle
