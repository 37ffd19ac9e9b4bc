"""A `file.py:Name` that carries its source, so a run trains the code that its id was made from."""

import ast
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Self

from imdb_lab.errors import LabError, did_you_mean
from imdb_lab.files import decode
from imdb_lab.usercode import syntax

PATTERN = r"^.+\.py:\w+$"
PACKAGE = "imdb_lab"
MAX_FILE_BYTES = 1_000_000
MAX_FILES = 50


class Reference(str):
    """The text "folder/file.py:Name", with `files`: that file and those that it needs, by name."""

    files: dict[str, str]
    is_early: bool  # of a run from before `OWN_PARTS_FITTED`, whose weights need it built as then

    def __new__(
        cls, written: str, files: dict[str, str] | None = None, is_early: bool = False
    ) -> Self:
        reference = super().__new__(cls, written)
        reference.files, reference.is_early = files or {}, is_early
        return reference

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.rpartition(":")[0])

    @property
    def name(self) -> str:
        return self.rpartition(":")[2]

    @property
    def short(self) -> str:
        return f"{self.path.name}:{self.name}"

    def place(self, file: str) -> str:
        """Where one of `files` lies, as a message shows it."""
        return shown(Path(self.path.parent, file))

    @cached_property
    def digests(self) -> dict[str, str]:
        """For each file that `name` depends on, a digest of the part that it depends on."""
        used = self._reachable(self.files.__contains__, self.files.__getitem__, self.name)
        return {file: syntax.digest(content) for file, content in used.items()}

    @cached_property
    def words(self) -> set[str]:
        """Every name in the code that `name` depends on."""
        used = self._reachable(self.files.__contains__, self.files.__getitem__, self.name)
        return set().union(*(syntax.words(c) for c in used.values() if not isinstance(c, str)))

    def _reachable(
        self, exists: Callable[[str], bool], read: Callable[[str], str], name: str | None
    ) -> dict[str, Any]:
        """Statements or text, by file."""
        found: dict[str, Any] = {}
        waiting = [self.path.name]
        while waiting:
            if (file := waiting.pop()) in found:
                continue
            found[file] = read(file)
            if file.endswith(".py"):
                found[file] = syntax.parse(found[file], self.place(file))
                if name and file == self.path.name:
                    whole, found[file] = found[file], syntax.needed_by(name, found[file])
                    if self._is_imported_back():
                        found[file] = whole
                waiting += filter(exists, _files_named(file, found[file]))
        return dict(sorted(found.items()))

    def _is_imported_back(self) -> bool:
        helpers = {f: t for f, t in self.files.items() if f.endswith(".py") and f != self.path.name}
        return any(
            self.path.name in _files_named(file, syntax.parse(text, file))
            for file, text in helpers.items()
        )


def read_reference(path: Path, name: str) -> Reference:
    """Reads the file, the modules beside it that it imports, and the text files that it names."""
    reference = Reference(f"{path.as_posix()}:{name}")

    def read(file: str) -> str:
        source, where = path.parent / file, reference.place(file)
        if source.stat().st_size > MAX_FILE_BYTES or len(reference.files) >= MAX_FILES:
            raise LabError(
                f"{where}: your code may have {MAX_FILES} files of {MAX_FILE_BYTES:,} bytes at "
                "most. Make a larger library a package, and install it."
            )
        return reference.files.setdefault(file, decode(source.read_bytes(), where))

    def exists(file: str) -> bool:
        with suppress(OSError, ValueError, LabError):  # most strings are no file's name
            is_file = (path.parent / file).is_file()
            return is_file and (file.endswith(".py") or read(file) is not None)
        return False

    statements = reference._reachable(exists, read, None)[path.name]
    _check_file(reference, statements)
    return reference


def _check_file(reference: Reference, statements: list[ast.stmt]) -> None:
    where = reference.place(reference.path.name)
    defined = set().union(*map(syntax.names_defined, statements))
    if not defined & {reference.name, "*"}:
        own = {s.name.lower(): s.name for s in statements if isinstance(s, syntax.DEFINITIONS)}
        near = did_you_mean(reference.name, own)
        hint = next((f" Did you mean '{own[n]}'?" for n in own if f"'{n}'" in near), "")
        listing = f" It has {', '.join(own.values())}." if own else ""
        raise LabError(f"{where} has no class or function '{reference.name}'.{hint or listing}")
    for statement in statements:
        call = getattr(statement, "value", None)
        is_fit = isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "fit"
        if is_fit and len(call.args) + len(call.keywords) > 2:  # type: ignore[union-attr]
            raise LabError(
                f"{where}:{statement.lineno}: this trains a model whenever the file is loaded. "
                'The lab does the training: remove it, or put it under if __name__ == "__main__":'
            )


def _files_named(file: str, statements: list[ast.stmt]) -> Iterator[str]:
    """Every file in or below the code's folder that an import or a string might mean."""
    for node in syntax.walk(statements):
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = file.split("/")[: -node.level] if node.level else []
            modules = [".".join(filter(None, [*package, node.module, a.name])) for a in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            name = posixpath.normpath(node.value[:300])
            yield from [name] if is_plain_name(name) and not name.endswith(".py") else []
        for parts in (m.split(".") for m in modules if m.split(".")[0] != PACKAGE):
            for stem in ("/".join(parts[:end]) for end in range(1, len(parts) + 1)):
                yield from (f"{stem}.py", f"{stem}/__init__.py")


def is_plain_name(file: str) -> bool:
    """Whether it stays inside a folder on every system, and is not hidden."""
    parts = file.split("/")
    return all(p and p[0] != "." and p.isprintable() and not set(p) & set("\\:") for p in parts)


def shown(path: Path) -> str:
    here = Path().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
