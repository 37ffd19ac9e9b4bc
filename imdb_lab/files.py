"""Writing files so that a crash never leaves half of one, and reading them back."""

import io
import itertools
import json
import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tokenize import TokenError
from typing import Any
from uuid import uuid4

from imdb_lab.errors import LabError
from imdb_lab.messages import log

PARTIAL_PREFIX = ".partial-"
DAMAGED_RUN = "damaged, or not this run's. Delete the run's folder and run the sweep again."
# What NumPy and zipfile raise, depending on which byte of an archive is wrong.
ARCHIVE_ERRORS = (
    *(ValueError, EOFError, TypeError, RuntimeError, SyntaxError, MemoryError, OSError),
    *(TokenError, zipfile.BadZipFile, zlib.error),
)
# Windows won't replace or delete an open file. A virus scanner lets go within these pauses.
PAUSES = (0.01, 0.04, 0.15, 0.3, 0.5, 1, 1)
OPEN_ELSEWHERE = (
    "{path}: not updated, because it is open in another program (Excel?) or is read-only. "
    "Close it and run the command again; nothing is lost."
)
_passed_over: ContextVar[set[Path] | None] = ContextVar("passed_over", default=None)


@contextmanager
def passing_over_open_files(warning: str | None = OPEN_ELSEWHERE) -> Iterator[None]:
    """Within this, a file that another program holds stays as it is. Each gets the `warning`."""
    token = _passed_over.set(paths := set[Path]())
    try:
        yield
    finally:
        _passed_over.reset(token)
    if warning:
        for path in sorted(paths):
            log.warning(warning.format(path=path))


def _once_free(path: Path, change: Callable[[], object]) -> None:
    for pause in (*PAUSES, 0):
        try:
            change()
            return
        except PermissionError:
            time.sleep(pause)
    if (paths := _passed_over.get()) is None:
        raise LabError(OPEN_ELSEWHERE.format(path=path))
    paths.add(path)


def remove(path: Path) -> None:
    _once_free(path, lambda: path.unlink(missing_ok=True))


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    _once_free(source, lambda: source.replace(target))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path with the same suffix, which replaces `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        _once_free(path, lambda: partial.replace(path))
    except OSError as error:
        if error.filename in (None, partial, str(partial)):
            error.filename = str(path)  # the scratch name means nothing to the user
        raise
    finally:
        remove(partial)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    import numpy as np  # not before it is needed: `--help` passes through this module

    with atomic(path) as partial:
        np.savez(partial, **arrays)


def read_arrays(path: Path) -> dict[str, Any]:
    """NumPy refuses pickled arrays, so nothing in the file can run."""
    import numpy as np

    with path.open("rb") as file:
        try:
            with np.load(file, allow_pickle=False) as arrays:
                return dict(arrays)
        except ARCHIVE_ERRORS:
            raise LabError(f"{path}: {DAMAGED_RUN}") from None


def copy(source: Path, target: Path) -> None:
    with atomic(target) as partial:
        shutil.copyfile(source, partial)


def decode(
    content: bytes, source: str | Path, encoding: str = "utf-8", fix: str = "Save it as UTF-8."
) -> str:
    """A file that a person wrote, as text with plain line ends and no byte-order mark."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except LookupError:
        raise LabError(f"{source}: there is no encoding '{encoding}'. {fix}") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise LabError(f"{source}:{line}: this is not {encoding.upper()} text. {fix}") from None


def numbered(path: Path) -> Iterator[Path]:
    """a.txt, a-2.txt, a-3.txt and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def write_json(path: Path, version: int, content: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": version, **content}, indent=1, ensure_ascii=False))


def read_json(path: Path, version: int) -> dict[str, Any] | None:
    """The content without its format number, or None if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
        newer = content.pop("format") > version
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    if newer:
        raise LabError(f"{path}: written by a newer imdb-lab. Upgrade imdb-lab to open it.")
    return dict(content)
