"""Reading named columns from a CSV, TSV or JSON Lines file, as people really save them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imdb_lab.errors import LabError
from imdb_lab.files import decode

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *JSON_SUFFIXES)
SEPARATORS = ",;\t|"
MAX_BYTES = 1_000_000_000
MAX_TITLE_LINES = 50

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


class NoHeaderError(LabError):
    """No line names the wanted columns."""


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


def read_text(path: Path, encoding: str, fix: str) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise LabError(f"{path}: has over {MAX_BYTES:,} bytes, which is the limit. Use a sample.")
    return decode(path.read_bytes(), path, encoding, fix)


def read_rows(path: Path, text: str, columns: Sequence[Column]) -> list[Row]:
    """Every cell stays text, so a review may read NA or 10. Only blank rows are skipped."""
    read = _json_rows if path.suffix.lower() in JSON_SUFFIXES else _separated_rows
    return list(read(path, text, columns))


def _missing(where: str, header: Sequence[str], columns: Sequence[Column]) -> NoHeaderError:
    column = next(column for column in columns if column.find(header, where) is None)
    seen = ", ".join(f"'{name.strip()[:30]}'" for name in header[:12]) or "nothing"
    usual = " or ".join(f"'{name}'" for name in [n for rank in column.names for n in rank][:2])
    return NoHeaderError(
        f"{where}: can't find a {column.role} column, such as {usual}, among {seen}. Name it with "
        f"{column.option}; a table without column names needs a line of them on top."
    )


def _separated_rows(path: Path, text: str, columns: Sequence[Column]) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)
    lines = text.split("\n")  # not splitlines(): reviews hold characters that it would split on
    start, separator, header = _find_header(path, lines, columns)
    places = [column.find(header, "") or 0 for column in columns]
    for line, cells in _records(path, lines[start:], start, separator, len(header)):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise LabError(
                f"{path}:{line}: {len(cells)} cells, but the header has {len(header)}. Put double "
                f"quotes around a text that holds {separator!r}."
            )
        if any(cell.strip() for cell in cells):
            yield line, [cells[place].strip() if place < len(cells) else "" for place in places]


def _find_header(
    path: Path, lines: list[str], columns: Sequence[Column]
) -> tuple[int, str, list[str]]:
    """The header's line number, the separator and the names. What stands above it is a title."""
    candidates = []
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        splits = {
            s: next(csv.reader([line], delimiter=s, skipinitialspace=True), []) for s in SEPARATORS
        }
        for separator in sorted(splits, key=lambda separator: -len(splits[separator])):
            header = splits[separator]
            found = sum(column.find(header, f"{path}:{number}") is not None for column in columns)
            if found == len(columns):
                return number, separator, header
            candidates.append(
                (found, len(header) > 1, bool(line.strip()), -number, len(header), header)
            )
    *_, negative_number, _, header = max(candidates)
    raise _missing(f"{path}:{-negative_number}", header, columns)


def _records(
    path: Path, lines: list[str], above: int, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    def reader(source: Any) -> Any:
        return csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)

    if separator == "\t" and all(line.count("\t") == width - 1 for line in lines if line.strip()):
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
