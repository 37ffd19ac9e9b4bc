"""Running a reference's source. Two versions of one file can be loaded side by side."""

import builtins
import hashlib
import linecache
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from types import ModuleType
from typing import Any

import numpy as np

from imdb_lab.errors import LabError
from imdb_lab.usercode.following import folder_of, inside, start_afresh
from imdb_lab.usercode.reference import Reference

OWN_MARK = "__imdb_lab_own__"  # among the globals of a student's module
DEFAULT_RNG = np.random.default_rng


def load(reference: str) -> Any:
    """What a student's `Reference` names. Each call starts afresh, so runs share no state."""
    if not isinstance(reference, Reference):
        raise LabError(f"{reference}: its source is not at hand. Open the run with `load_run`.")
    start_afresh(reference)
    modules = _Modules(reference)
    with inside(reference), own_randomness(0), redirect_stdout(sys.stderr):
        module = modules.get(reference.path.stem, reference.path.name)
    if not hasattr(module, reference.name):
        where = reference.place(reference.path.name)
        raise LabError(f"{where} has no class or function '{reference.name}'.")
    return getattr(module, reference.name)


@contextmanager
def own_randomness(seed: int) -> Iterator[None]:
    """What is drawn in here is the same each time, and seeding in here stays in here."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    np.random.default_rng = _seeded_rng
    try:
        yield
    finally:
        np.random.default_rng = DEFAULT_RNG
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _seeded_rng(seed: Any = None) -> np.random.Generator:
    return DEFAULT_RNG(np.random.randint(2**31) if seed is None else seed)


def _steady_hash(value: Any) -> int:
    """Python's own `hash` of a text is another in every process."""
    if isinstance(value, tuple):
        return hash(tuple(map(_steady_hash, value)))
    if isinstance(value, str | bytes):
        return int.from_bytes(hashlib.blake2b(ascii(value).encode(), digest_size=7).digest())
    return hash(value)


class _Modules:
    """The reference's files as modules that import each other, outside of `sys.modules`."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.loaded = reference, dict[str, ModuleType]()
        self.builtins = vars(builtins) | {"__import__": self._import, "hash": _steady_hash}
        self.builtins["open"] = lambda *arguments, **options: builtins.open(*arguments, **options)  # noqa: PTH123, SIM115
        self.folder = folder_of(reference)
        self.places = {file: reference.place(file) for file in reference.files}

    def get(self, name: str, file: str | None = None) -> ModuleType:
        if name in self.loaded:
            return self.loaded[name]
        parent, _, last = ("", "", name) if file else name.rpartition(".")
        package, file = self.get(parent) if parent else None, file or self._file_of(name)
        if not file and not self._has(name):
            raise ModuleNotFoundError(f"No module named {name!r}")
        # Libraries such as dataclasses look a class's module up, so the name must lead to one.
        module = self.loaded[name] = ModuleType(__name__)
        if package:
            setattr(package, last, module)
        if file:
            text, place = self.reference.files[file], self.places[file]
            linecache.cache[place] = (len(text), None, text.splitlines(keepends=True), place)
            vars(module).update(__builtins__=self.builtins, __file__=str(self.folder / file))
            vars(module)[OWN_MARK] = file
            exec(compile(text, place, "exec"), vars(module))
        return module

    def _file_of(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        files = (f"{stem}/__init__.py", f"{stem}.py")
        return next((file for file in files if file in self.reference.files), None)

    def _has(self, name: str) -> bool:
        inside = f"{name.replace('.', '/')}/"
        is_package = any(f.startswith(inside) and f.endswith(".py") for f in self.reference.files)
        return is_package or self._file_of(name) is not None

    def _import(
        self,
        name: str,
        scope: Any = None,
        _: Any = None,
        names: Sequence[str] | None = None,
        level: int = 0,
    ) -> Any:
        if level:
            name = ".".join(filter(None, [*scope[OWN_MARK].split("/")[:-level], name]))
        elif not self._has(name.split(".")[0]):
            return __import__(name, fromlist=names or ())
        module = self.get(name) if name else ModuleType(__name__)  # from . import helper
        for inner in names or ():
            if self._has(dotted := f"{name}.{inner}".lstrip(".")):
                setattr(module, inner, self.get(dotted))
        return module if names else self.get(name.split(".")[0])
