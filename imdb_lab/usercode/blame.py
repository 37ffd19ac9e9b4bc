"""Telling a student where in their own code something went wrong."""

import ast
import inspect
import linecache
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any

from imdb_lab.errors import LabError
from imdb_lab.usercode import edits, syntax
from imdb_lab.usercode.loading import OWN_MARK
from imdb_lab.usercode.reference import Reference, shown

debugging = ContextVar("debugging", default=False)  # `sweep --debug`: nothing is traced or hidden

LONGEST_REASON = 400
HINTS = {
    ModuleNotFoundError: "Install that package, or put its file beside yours.",
    FileNotFoundError: "A path starts from the folder that holds your code.",
}


def blame(error: BaseException) -> str | None:
    """The innermost line of the student's that the error passed, and what went wrong there."""
    if isinstance(error, LabError):  # it names its place already
        return None
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    for cause in causes:
        frames = reversed(list(traceback.walk_tb(cause.__traceback__)))
        if own := next(((frame, line) for frame, line in frames if _is_own(frame)), None):
            file, line = own[0].f_code.co_filename, own[1]
            parts = [f"{shown(Path(file))}:{line}: {reason(cause)}", HINTS.get(type(cause))]
            return f"{' '.join(filter(None, parts))}\n    {linecache.getline(file, line).strip()}"
    return None


@contextmanager
def blamed() -> Iterator[None]:
    """Turns an error in a student's code into a message, and sends its prints to stderr."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except Exception as error:
        if message := blame(error):
            raise LabError(message) from error
        raise


def own_line() -> str:
    """The innermost line of the student's that is running now, if any is."""
    own = ((f, line) for f, line in traceback.walk_stack(None) if OWN_MARK in f.f_globals)
    return next((f"{frame.f_code.co_filename}:{line}" for frame, line in own), "")


def _is_own(frame: FrameType) -> bool:
    edited = (edits.ROOT / file for file in edits.edited_files())
    return OWN_MARK in frame.f_globals or Path(frame.f_code.co_filename) in edited


def reason(error: BaseException) -> str:
    """The error's own words, without what Keras and TensorFlow wrap them in."""
    text = str(error).split("\x1b[1m")[-1].split("\x1b[0m")[0]
    text = re.sub(r"\{\{.*?\}\}|\[Op:\w+\].*", "", text, flags=re.DOTALL)
    text = " ".join(text.strip().split("\n\n")[0].split())
    text = text[:LONGEST_REASON] + "…" * (len(text) > LONGEST_REASON)
    return f"{type(error).__name__}: {text}".rstrip(".: ") + "."


def place_of(reference: Reference, function: Any = None) -> str:
    """The file and line of the student's `function`, or else of what the reference names."""
    function = inspect.unwrap(getattr(function, "__func__", function))
    if OWN_MARK in getattr(function, "__globals__", ()):
        return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
    where = reference.place(reference.path.name)
    statements: list[ast.stmt] = syntax.parse(reference.files[reference.path.name], where)
    lines = [s.lineno for s in statements if reference.name in syntax.names_defined(s)]
    return f"{where}:{max(lines, default=1)}"
