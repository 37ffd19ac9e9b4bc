"""A student's edits to this package. They enter the ids of runs, so that they take effect.

After a change that keeps every number, run `python -m imdb_lab.usercode.edits` to ship it.
"""

import ast
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from imdb_lab.usercode import syntax
from imdb_lab.usercode.reference import shown

ROOT = Path(__file__).parents[1]
SHIPPED = Path(__file__).with_name("shipped.json")

# The files that decide a run's numbers, by how their paths start.
SCHEMA = "config/schema.py"
ALL_RUNS = (SCHEMA, "config/choices.py", "data/", "training/")
NEURAL_RUNS = ("kernels/", "models/", "networks/")


def package_files(*starts: str) -> dict[str, str]:
    """The text of each Python file whose path in the package has one of these starts."""
    files = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.rglob("*.py"))
    return {
        file: (ROOT / file).read_text("utf-8-sig", errors="replace")
        for file in files
        if file.startswith(starts)
        if Path(file).stem.isidentifier()  # an editor's backup copy can't be imported
    }


@cache
def _shipped() -> dict[str, dict[str, str]]:
    return dict(json.loads(SHIPPED.read_bytes()))


@cache
def digest_of(file: str, text: str) -> str:
    return syntax.digest(syntax.parse(text, shown(ROOT / file)))


@cache
def edited_files() -> dict[str, str]:
    """Read once, as the modules are. A process that plans again must clear the cache first."""
    return {
        file: text
        for file, text in package_files(*ALL_RUNS, *NEURAL_RUNS).items()
        if digest_of(file, text) != _shipped()["files"].get(file)
    }


def edits_in(*starts: str) -> dict[str, str]:
    return {file: text for file, text in edited_files().items() if file.startswith(starts)}


def changed_parts(file: str, text: str) -> str:
    """The functions and statements that the shipped file lacks, or else the whole text."""
    shipped, lines = _shipped()["parts"].get(file, "").split(), text.split("\n")
    changed = [
        "\n".join([f"# line {part.lineno}", *lines[part.lineno - 1 : part.end_lineno]])
        for part in _parts(syntax.parse(text, file))
        if _mark(part) not in shipped
    ]
    return "\n\n".join(changed) + "\n" if shipped and changed else text


def _parts(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A class is too long to show, so each of its methods and fields is a part."""
    for statement in statements:
        yield from _parts(statement.body) if isinstance(statement, ast.ClassDef) else [statement]


def _mark(part: ast.stmt) -> str:
    return syntax.digest([part])[:5]


def current_state() -> str:
    state: dict[str, dict[str, str]] = {"files": {}, "parts": {}}
    for file, text in package_files(*ALL_RUNS, *NEURAL_RUNS).items():
        state["files"][file] = digest_of(file, text)
        state["parts"][file] = " ".join(sorted({*map(_mark, _parts(syntax.parse(text, file)))}))
    return json.dumps(state, indent=1) + "\n"


if __name__ == "__main__":
    SHIPPED.write_text(current_state(), encoding="utf-8")
