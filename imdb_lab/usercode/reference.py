"""A `file.py:Name` that carries its source, so a run trains the code that its id was made from."""

import ast
import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from imdb_lab.errors import LabError, did_you_mean
from imdb_lab.files import decode
from imdb_lab.usercode import syntax

PATTERN = r"^.+\.py:\w+$"
PACKAGE = "imdb_lab"
WRITTEN_CODE = "_code"  # the folder among the results for classes from notebooks and scripts
MAX_FILE_BYTES = 1_000_000
MAX_FILES = 50
MAX_KEPT_BYTES = 5_000_000

Statements = list[ast.stmt]


class ReadFile(NamedTuple):
    digest: str
    content: bytes | None  # None if it is too large to keep with every run
    path: str


def look_at(path: Path) -> ReadFile:
    """Line ends don't count in a text, nor do comments in a module."""
    if path.stat().st_size > MAX_KEPT_BYTES:
        return ReadFile(_large_digest(path, path.stat().st_mtime_ns), None, str(path))
    content = path.read_bytes()
    if path.suffix == ".py":
        digest = syntax.digest(syntax.parse(decode(content, shown(path)), shown(path)))
    elif (text := as_text(content)) is not None:
        digest = syntax.digest(text)
    else:
        digest = hashlib.sha256(content).hexdigest()[:32]
    return ReadFile(digest, content, str(path))


@cache
def _large_digest(path: Path, changed_at: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def as_text(content: bytes) -> str | None:
    with suppress(UnicodeError):
        return None if b"\0" in content else content.decode().replace("\r\n", "\n")
    return None


class Reference(str):
    """The text "folder/file.py:Name", with that file and all that it needs, by name."""

    files: dict[str, str]  # the modules
    read: dict[str, ReadFile]  # what else it was seen to open, further modules included
    home: Path  # where those lie
    is_early: bool  # of a run from before `OWN_PARTS_FITTED`, whose weights need it built as then

    def __new__(
        cls, written: str, files: dict[str, str] | None = None, is_early: bool = False
    ) -> Self:
        reference = super().__new__(cls, written)
        reference.files, reference.read, reference.is_early = files or {}, {}, is_early
        reference.home = Path(reference.path.parent)
        return reference

    def reading(self, read: dict[str, ReadFile]) -> "Reference":
        """The same code, with these files in place of any that it had."""
        files = {name: text for name, text in self.files.items() if name not in self.read}
        files |= {n: decode(f.content or b"", n) for n, f in read.items() if n.endswith(".py")}
        reference = Reference(self, files, self.is_early)
        reference.read, reference.home = dict(sorted(read.items())), self.home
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

    def location(self, file: str) -> Path:
        if file in self.read:
            return Path(self.read[file].path)
        return Path(self.path) if file == self.path.name else self.home / file

    def place(self, file: str) -> str:
        """Where one of its files lies, as a message shows it."""
        return shown(self.location(file))

    @cached_property
    def digests(self) -> dict[str, str]:
        """For each file that `name` depends on, a digest of the part that it depends on."""
        digests = {file: syntax.digest(statements) for file, statements in self._used().items()}
        return dict(sorted((digests | {n: file.digest for n, file in self.read.items()}).items()))

    @cached_property
    def words(self) -> set[str]:
        """Every name in the code that `name` depends on."""
        return set().union(*map(syntax.words, self._used().values()))

    def _used(self) -> dict[str, Statements]:
        def needed(whole: Statements) -> Statements:
            return whole if self._is_imported_back() else syntax.needed_by(self.name, whole)

        return self._imported(self.files.get, needed)

    def _imported(
        self, text_of: Callable[[str], str | None], choose: Callable[[Statements], Statements]
    ) -> dict[str, Statements]:
        """The statements chosen from its own file, and the modules that those import."""
        found: dict[str, Statements] = {}
        waiting = [self.path.name]
        while waiting:
            if (file := waiting.pop()) not in found and (text := text_of(file)) is not None:
                whole = syntax.parse(text, self.place(file))
                found[file] = choose(whole) if file == self.path.name else whole
                waiting += _modules_named(file, found[file])
        return found

    def _is_imported_back(self) -> bool:
        return any(
            self.path.name in _modules_named(file, syntax.parse(text, file))
            for file, text in self.files.items()
            if file != self.path.name and file.endswith(".py")
        )


def read_reference(path: Path, name: str) -> Reference:
    """Reads the file, and the modules beside it that it imports. Nothing is run."""
    reference = Reference(f"{path.as_posix()}:{name}")
    if path.parent.parent.name == WRITTEN_CODE:
        reference.home = Path().resolve()

    def text_of(file: str) -> str | None:
        source, where = reference.location(file), reference.place(file)
        if file != path.name and not source.is_file():
            return None
        if source.stat().st_size > MAX_FILE_BYTES or len(reference.files) >= MAX_FILES:
            raise LabError(
                f"{where}: your code may have {MAX_FILES} files of {MAX_FILE_BYTES:,} bytes at "
                "most. Make a larger library a package, and install it."
            )
        return reference.files.setdefault(file, decode(source.read_bytes(), where))

    def run(whole: Statements) -> Statements:
        _check_file(reference, whole)
        needed = syntax.needed_by(name, whole)
        return [s for s in whole if s in needed or not isinstance(s, ast.FunctionDef)]

    reference._imported(text_of, run)
    return reference


def is_as_trained(reference: Reference, trained: dict[str, str]) -> bool:
    """Whether its code, and the files beside it that the run read, have those digests."""
    paths = {name: reference.home / name for name in trained.keys() - reference.digests.keys()}
    beside = {n: look_at(path) for n, path in paths.items() if is_plain_name(n) and path.is_file()}
    return reference.reading(beside).digests.items() <= trained.items()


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


def _modules_named(file: str, statements: list[ast.stmt]) -> Iterator[str]:
    """Every file in or below the code's folder that an import might mean."""
    for node in syntax.walk(statements):
        modules = []
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = file.split("/")[: -node.level] if node.level else []
            modules = [".".join(filter(None, [*package, node.module, a.name])) for a in node.names]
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
