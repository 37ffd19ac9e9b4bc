"""Following the files that a student's code opens, and giving it the copies that its run kept.

A trial reads the files where they lie, and notes them. They then enter the run's id, and the run
itself may read nothing else.
"""

import builtins
import io
import os
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from imdb_lab.errors import LabError
from imdb_lab.usercode.reference import ReadFile, Reference, is_plain_name, look_at, shown

OPEN = builtins.open
# What lies in these belongs to Python, to a package or to the system.
INSTALLED: tuple[str | Path, ...] = (
    sysconfig.get_path("stdlib"),
    Path(__file__).parents[1],
    "/dev",
    "/proc",
    "/sys",
)
INSTALLED_NAMES = {"site-packages", "dist-packages", "nltk_data"}
SYSTEM = (sys.prefix, sys.base_prefix, "/etc", "/usr/share", "/usr/lib")

Opened = dict[str, dict[str, str]]  # by "file.py:Name": where each file lies, by its name


@dataclass
class _Run:
    is_trial: bool
    opened: Opened = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)


@dataclass
class _Place:
    reference: Reference
    folder: Path  # the working folder while its code runs
    caller: Path  # the working folder before that


_run: ContextVar[_Run | None] = ContextVar("run", default=None)
_place: ContextVar[_Place | None] = ContextVar("place", default=None)
_search_paths: dict[str, list[str]] = {}  # each reference has a `sys.path` of its own
_followed_modules: set[Path] = set()


@contextmanager
def following(is_trial: bool) -> Iterator[None]:
    token = _run.set(_Run(is_trial))
    try:
        yield
    finally:
        _run.reset(token)


def opened_files() -> Opened:
    """In a trial, every file so far. In a run, those that it wanted and its id doesn't name."""
    return run.opened if (run := _run.get()) else {}


def start_afresh(reference: Reference) -> None:
    """Forgets the modules that a student's code imported, so that importing them shows again."""
    _search_paths.pop(reference, None)
    for name, module in list(sys.modules.items()) if _followed_modules else ():
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and _whole(Path(file)) in _followed_modules:
            del sys.modules[name]
    _followed_modules.clear()
    for entry in [entry for entry in sys.path_importer_cache if not Path(entry).is_absolute()]:
        del sys.path_importer_cache[entry]


def folder_of(reference: Reference) -> Path:
    """Where its code finds its files: among their kept copies, once it has any."""
    if not reference.read and reference.home.is_dir():
        return reference.home
    return Path(_unpacked(tuple(reference.files.items()), tuple(reference.read.items())).name)


@cache
def _unpacked(
    modules: tuple[tuple[str, str], ...], read: tuple[tuple[str, ReadFile], ...]
) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    contents = {name: text.encode() for name, text in modules} | {n: f.content for n, f in read}
    for name, content in contents.items():
        (path := Path(folder.name, name)).parent.mkdir(parents=True, exist_ok=True)
        if content is not None:
            path.write_bytes(content)
        else:
            with suppress(OSError):  # Windows may allow no links; `_open` needs none
                path.symlink_to(dict(read)[name].path)
    return folder


@contextmanager
def inside(reference: Reference) -> Iterator[None]:
    """The student's code runs in here, in its own folder."""
    _install_hook()
    place, usual = _Place(reference, folder_of(reference), Path.cwd()), sys.path
    sys.path = _search_paths.setdefault(reference, [*usual, str(place.folder)])
    token, before = _place.set(place), (builtins.open, io.open)
    builtins.open = io.open = _open
    try:
        with chdir(place.folder):
            yield
    finally:
        _search_paths[reference], sys.path = sys.path, usual
        builtins.open, io.open = before
        _place.reset(token)


@contextmanager
def _unwatched() -> Iterator[None]:
    token = _place.set(None)
    try:
        yield
    finally:
        _place.reset(token)


def _open(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    """`open`, which pathlib, NumPy and pandas use too."""
    if (place := _place.get()) is None or not isinstance(file, str | os.PathLike):
        return OPEN(file, mode, *arguments, **options)
    if "r" not in mode:
        if (place.folder / file).parent.is_dir():  # `makedirs` acted beside the code
            (place.caller / file).parent.mkdir(parents=True, exist_ok=True)
        return OPEN(place.caller / file, mode, *arguments, **options)
    with _unwatched():
        return OPEN(_source(place, Path(file)), mode, *arguments, **options)


def _source(place: _Place, asked: Path) -> Path:
    """The file to read: the kept copy, or the one beside the code, or else the one by the user."""
    reference, folder = place.reference, place.folder
    if not _is_the_students(place, _whole(folder / asked)):
        return asked
    live = [_whole(start / asked) for start in (reference.home, place.caller)]
    leaves = asked.is_absolute() or ".." in asked.parts
    # A file from outside the folder is kept beside the code, under the end of its path.
    ends = ["/".join(asked.parts[start:]) for start in range(len(asked.parts))]
    ends = [end for end in ends if is_plain_name(end)] if leaves else [asked.as_posix()]
    for name, file in sorted(reference.read.items(), key=lambda item: -len(item[0])):
        is_gone = _run.get() is None or not any(path.exists() for path in live)
        if Path(file.path) in live or folder / name == asked or (name in ends and is_gone):
            return folder / name if file.content is not None else _unchanged(name, file)
    is_inside = _whole(folder / asked).is_relative_to(folder)
    beside = [folder / end for end in ends if not is_inside]
    path = next((p for p in (_whole(folder / asked), *live, *beside) if p.exists()), None)
    _note(place, path or _whole(folder / asked), None if leaves else asked.as_posix())
    return path or asked


def _unchanged(name: str, file: ReadFile) -> Path:
    if not Path(file.path).is_file() or look_at(Path(file.path)).digest != file.digest:
        raise LabError(
            f"{name} is too large to keep with a run, and has changed or moved since this one was "
            "planned. Run the sweep again."
        )
    return Path(file.path)


@cache
def _install_hook() -> None:
    """For what goes round `open`, as imports do. A hook can watch, but can't redirect."""

    def watch(event: str, arguments: tuple) -> None:
        if event != "open" or (place := _place.get()) is None or isinstance(arguments[0], int):
            return
        if sys._getframe(1).f_globals.get("__name__") == "tokenize":  # a traceback's source lines
            return
        path, flags = os.fsdecode(arguments[0]), arguments[2]
        with _unwatched():
            with suppress(ValueError):
                path = source_from_cache(path) if path.endswith(".pyc") else path
            if flags & os.O_CREAT:
                if run := _run.get():
                    run.written.add(_whole(Path(path)))
            elif _is_the_students(place, _whole(Path(path))):
                _note(place, _whole(Path(path)))

    sys.addaudithook(watch)


def _whole(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  (`resolve` would follow links)


def is_installed(path: Path) -> bool:
    return bool(INSTALLED_NAMES & {*path.parts}) or any(map(path.is_relative_to, INSTALLED))


def _is_the_students(place: _Place, path: Path) -> bool:
    if is_installed(path):
        return False
    if any(map(path.is_relative_to, (place.folder, place.reference.home))):
        return True
    # Hidden folders hold libraries' settings and downloads.
    is_hidden = any(part.startswith(".") for part in {*path.parts} - {*place.caller.parts})
    return not is_hidden and not any(map(path.is_relative_to, SYSTEM))


def _note(place: _Place, path: Path, name: str | None = None) -> None:
    reference, run = place.reference, _run.get()
    if path.suffix == ".py":
        _followed_modules.add(path)
    if run is None or path in run.written:
        return
    if is_copy := place.folder != reference.home and path.is_relative_to(place.folder):
        if path.exists():
            return
        path = reference.home / path.relative_to(place.folder)
    name = name or _name_of(path, reference.home)
    if not is_plain_name(name) or name == reference.path.name:
        return
    if not run.is_trial:
        if not path.is_file() or (
            not is_copy and look_at(path).digest == reference.digests.get(name)
        ):
            return
        if name in reference.digests:
            raise LabError(
                f"{shown(path)} changed while the sweep ran. Run the same command again."
            )
    if run.opened.setdefault(reference, {}).setdefault(name, str(path)) != str(path):
        raise LabError(
            f"{reference.short} reads two files called {name}, and a run keeps them side by side. "
            "Rename one, or move them into your code's folder."
        )
    if not run.is_trial:
        raise LabError(f"{reference.short} reads {name}, which is not yet part of this run.")


def _name_of(path: Path, home: Path) -> str:
    if not path.is_relative_to(home):
        home = path.parent
        while path.suffix == ".py" and (home / "__init__.py").exists():  # keep a package whole
            home = home.parent
    return path.relative_to(home).as_posix()
