"""Parsing YAML into values that remember where they were written."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from imdb_lab.errors import LabError
from imdb_lab.files import decode

MAX_FILE_BYTES = 100_000
MAX_VALUES = 20_000  # after expanding aliases
MAX_DEPTH = 20


@dataclass(frozen=True)
class Located:
    """A scalar, a list of Located or a dict of them, and its place, such as "heads.yaml:3"."""

    value: Any
    where: str
    folder: Path = Path()  # what a path in the value is relative to

    def fail(self, message: str) -> NoReturn:
        raise LabError(f"{self.where}: {message}")

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        return self.value

    def mapping(self, name: str, example: str) -> dict[str, "Located"]:
        if not isinstance(self.value, dict):
            self.fail(f"{name} must hold `key: value` lines, such as `{example}`.")
        return self.value


class Blank(str):
    """Nothing after the colon, which is more likely forgotten than meant as `null`."""


def from_python(value: Any, where: str) -> Located:
    if hasattr(value, "tolist"):  # NumPy's and pandas' arrays and numbers
        value = value.tolist()
    if isinstance(value, dict):
        return Located({str(k): from_python(v, where) for k, v in value.items()}, where)
    if isinstance(value, list | tuple | range):
        return Located([from_python(item, where) for item in value], where)
    return Located(str(value) if isinstance(value, Path) else value, where)


def read_file(path: Path) -> Located:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LabError(f"{path}: an experiment file may have {MAX_FILE_BYTES:,} bytes at most.")
        text = decode(path.read_bytes(), path)
    except OSError as error:
        raise LabError(
            f"{path}: can't read it ({error.strerror}). Give the path of an experiment file; "
            "`imdb-lab init` copies the shipped ones to configs/."
        ) from None
    return parse(text, str(path), folder=path.parent)


def parse(text: str, source: str, *, numbered: bool = True, folder: Path = Path()) -> Located:
    def place(line: int) -> str:
        return f"{source}:{line + 1}" if numbered else source

    text = text.replace("\u00a0", " ")  # what copying from a web page or a PDF leaves
    text = re.sub(r"(?m)^```\w* *$", "", text)  # and copying from a Markdown file
    for number, line in enumerate(text.split("\n")):
        if re.match(r" *\t\s*[^\s#]", line):
            raise LabError(f"{place(number)}: a tab indents this line. Use spaces.")

    yaml = YAML(typ="safe", pure=True)
    values = 0

    def convert(node: Any, where: str, depth: int) -> Located:
        nonlocal values
        values += 1
        if values > MAX_VALUES or depth > MAX_DEPTH:
            raise LabError(
                f"{where}: more than {MAX_VALUES:,} values or {MAX_DEPTH} levels once aliases are "
                "expanded. Write the values out."
            )
        if isinstance(node, ScalarNode):
            if node.value == "":
                return Located(Blank(), where)
            typed = str(node.tag).endswith((":int", ":float", ":bool", ":null"))
            value = yaml.constructor.construct_object(node) if typed else node.value
            return Located(value, where, folder)
        if not isinstance(node, MappingNode):
            items = [convert(item, place(item.start_mark.line), depth + 1) for item in node.value]
            return Located(items, where)
        own: dict[str, Located] = {}
        for key, item in node.value:
            here = place(key.start_mark.line)
            if not isinstance(key, ScalarNode):
                raise LabError(f"{here}: a key must be a plain name.")
            if key.value in own:
                raise LabError(
                    f"{here}: duplicate key '{key.value}', first set at {own[key.value].where}. "
                    "Keep one of them."
                )
            own[key.value] = convert(item, here, depth + 1)
        merged = own.pop("<<").mapping("<<", "<<: *anchor") if "<<" in own else {}
        return Located(merged | own, where)

    try:
        # Tabs that don't indent are mere white space, though the parser stumbles on some.
        root = yaml.compose(text.replace("\t", " "))
        return Located(Blank(), place(0)) if root is None else convert(root, place(0), 0)
    except (YAMLError, ValueError, KeyError, RecursionError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        if "block" in str(getattr(error, "context", "")):
            mark = error.problem_mark  # type: ignore[union-attr]
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        fix = "Check the indentation and brackets, and put quotes around text that holds a colon."
        if "escape" in problem:
            fix = "Write a path with /, or put it in single quotes."
        where = place(mark.line if mark else 0)
        raise LabError(f"{where}: not valid YAML ({problem}). {fix}") from None
