"""Reading named columns from a CSV, TSV or JSON Lines file, as people really save them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from imdb_lab.errors import LabError
from imdb_lab.files import decode

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *JSON_SUFFIXES)
SEPARATORS = ",;\t|"
MAX_BYTES = 1_000_000_000
MAX_TITLE_LINES = 50
NO_SEPARATOR = "\x1f"  # for a table of one column, whose commas are text
TEXT_NAMES = (
    ("text", "review", "review text", "reviewtext", "review body"),
    ("sentence", "phrase", "comment", "content", "body", "message", "tweet", "document"),
)

Row = tuple[int, list[str]]  # the line that it starts on, and a cell for each wanted column


@dataclass(frozen=True)
class Column:
    role: str  # such as "text"
    names: Sequence[Sequence[str]]  # a name of an earlier rank is taken over any of a later one
    option: str  # how the user names it

    def find(self, header: Sequence[str], where: str) -> int | None:
        for rank in self.names:
            found = [i for i, name in enumerate(header) if _plain(name) in map(_plain, rank)]
            if len(found) > 1:
                both = " and ".join(f"'{header[index].strip()}'" for index in found[:2])
                raise LabError(
                    f"{where}: both {both} could be the {self.role} column. Name one with "
                    f"{self.option}, or rename the other."
                )
            if found:
                return found[0]
        return None


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


class NoHeaderError(LabError):
    """No line names the wanted columns."""


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


def read_text(path: Path, encoding: str, fix: str) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise LabError(f"{path}: has over {MAX_BYTES:,} bytes, which is the limit. Use a sample.")
    return decode(path.read_bytes(), path, encoding, fix)


def read_rows(
    path: Path, text: str, columns: Sequence[Column], say: Callable[[str], None]
) -> list[Row]:
    """Every cell stays text, so a review may read NA or 10. Only blank rows are skipped."""
    if path.suffix.lower() in JSON_SUFFIXES:
        return list(_json_rows(path, text, columns))
    csv.field_size_limit(MAX_BYTES)
    lines = text.split("\n")  # not splitlines(): reviews hold characters that it would split on
    header = _find_header(path, lines, columns)
    if "".join(lines[: header.line - 1]).strip(SEPARATORS + " "):
        say(f"{path}:{header.line}: the column names; what stands above is taken for a title.")
    return list(_separated_rows(path, lines, header, columns))


def single_column(path: Path, lines: list[str], above: int = 0) -> list[Row]:
    """A text to a line, except where a spreadsheet has put one of several lines in quotes."""
    try:
        return list(_records(path, lines, above, NO_SEPARATOR, 1))
    except LabError:
        return [(number, [line]) for number, line in enumerate(lines, above + 1)]


def _missing(where: str, header: Sequence[str], columns: Sequence[Column]) -> NoHeaderError:
    column = next(column for column in columns if column.find(header, where) is None)
    seen = ", ".join(f"'{name.strip()[:30]}'" for name in header[:12]) or "nothing"
    usual = " or ".join(f"'{name}'" for name in [n for rank in column.names for n in rank][:2])
    return NoHeaderError(
        f"{where}: can't find a {column.role} column, such as {usual}, among {seen}. Name it with "
        f"{column.option}; a table without column names needs a line of them on top."
    )


def _separated_rows(
    path: Path, lines: list[str], header: Header, columns: Sequence[Column]
) -> Iterator[Row]:
    start, separator, names = header
    places = [column.find(names, "") or 0 for column in columns]
    if len(names) == 1:
        records: Iterable[Row] = single_column(path, lines[start:], start)
    else:
        records = _records(path, lines[start:], start, separator, len(names))
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise LabError(
                f"{path}:{line}: {len(cells)} cells, but the header has {len(names)}. Put double "
                f"quotes around a text that holds {separator!r}."
            )
        if cells == names and len(names) > 1:
            raise LabError(f"{path}:{line}: the column names again. Delete this line.")
        if any(cell.strip() for cell in cells):
            yield line, [cells[place].strip() if place < len(cells) else "" for place in places]


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _find_header(path: Path, lines: list[str], columns: Sequence[Column]) -> Header:
    """The first line that names every column, preferably among others. Above it is a title."""
    top = [(number, line) for number, line in enumerate(lines[:MAX_TITLE_LINES], 1) if line.strip()]
    candidates = []
    for index, (number, line) in enumerate(top or [(1, "")]):
        for separator in SEPARATORS:
            names = _cells(line, separator)
            # One word, such as "content", is too little to tell a header from a review.
            if (
                len(columns) == 1
                and len(names) > 1
                and not _heads(names, top[index + 1 :], separator)
            ):
                continue
            found = sum(column.find(names, f"{path}:{number}") is not None for column in columns)
            several = sum(bool(name.strip()) for name in names) > 1
            header = Header(number, separator, names)
            if found == len(columns) and several:
                return header
            candidates.append(((found, several, -number, len(names)), header))
    (found, *_), header = max(candidates, key=lambda candidate: candidate[0])
    if found < len(columns):
        raise _missing(f"{path}:{header.line}", header.names, columns)
    return header


def _heads(names: list[str], below: list[tuple[int, str]], separator: str) -> bool:
    """Whether the next row has as many cells."""
    rows = csv.reader((line for _, line in below), delimiter=separator, skipinitialspace=True)
    return len(next(rows, names)) == len(names)


def _records(
    path: Path, lines: list[str], above: int, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    def reader(source: Any) -> Any:
        return csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)

    if separator == "\t" and all(_has_cells(line, width) for line in lines if line.strip()):
        # A row to a line. Many such files don't quote, and a stray quote must not swallow rows.
        for number, line in enumerate(lines, above + 1):
            try:
                yield number, next(reader([line]), [])
            except csv.Error:
                yield number, line.split("\t")
        return
    quoted_cell = rf'(?m)((?:^|(?<=[{separator}])) *"(?:[^"]+|"")*+") *'
    tidied = re.sub(quoted_cell, r"\1", "\n".join(lines))  # csv refuses spaces after the quote
    table, number = reader(io.StringIO(tidied)), above + 1
    try:
        for cells in table:
            yield number, cells
            number = above + table.line_num + 1
    except csv.Error:
        raise LabError(
            f"{path}:{number}: a quoted text in the row that starts here doesn't end at a "
            f'{separator!r}. Close it, and write a quote inside it as "".'
        ) from None


def _has_cells(line: str, width: int) -> bool:
    return line.rstrip().count("\t") < width <= line.count("\t") + 1  # more may trail, empty


def _json_rows(path: Path, text: str, columns: Sequence[Column]) -> Iterator[Row]:
    objects = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            objects.append((number, _json_object(line, f"{path}:{number}")))
    header = list({_plain(key): key for _, found in objects for key in found}.values())
    places = [column.find(header, str(path)) for column in columns]
    if None in places:
        raise _missing(f"{path}:{objects[0][0] if objects else 1}", header, columns)
    for number, found in objects:
        by_name = {_plain(key): value for key, value in found.items()}
        values = [by_name.get(_plain(header[place or 0])) for place in places]
        if any(isinstance(value, list | dict) for value in values):
            raise LabError(f"{path}:{number}: a list or an object stands where one value should.")
        yield number, ["" if value is None else _json_text(value) for value in values]


def _json_object(line: str, where: str) -> dict[str, Any]:
    try:
        found = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise LabError(
            f"{where}: not a whole JSON object. JSON Lines has one on each line, such as "
            '{"text": "Fun.", "label": "positive"}.'
        )
    return found


def _json_text(value: str | bool) -> str:
    text = str(value).lower() if isinstance(value, bool) else value.replace("\r\n", "\n").strip()
    return text.encode(errors="replace").decode()  # half an emoji, as cut tweets have, becomes ?
