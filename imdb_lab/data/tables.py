"""Reading the wanted columns from a file of any format."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from imdb_lab.data.binary_tables import read_excel, read_parquet
from imdb_lab.data.columns import (
    MAX_TITLE_LINES,
    TEXT_NAMES,
    Cells,
    Column,
    Header,
    NoHeaderError,
    Request,
)
from imdb_lab.data.delimited import NO_SEPARATOR, SEPARATORS, read_delimited, read_single_column
from imdb_lab.data.fasttext import read_fasttext
from imdb_lab.data.json_tables import read_json_table
from imdb_lab.data.unpacking import MAX_BYTES, read_text, unpack
from imdb_lab.data.wording import Say
from imdb_lab.files import decode

# Some are defined in other modules, and stay importable from here.
__all__ = [
    "MAX_BYTES",
    "MAX_TITLE_LINES",
    "NO_SEPARATOR",
    "SEPARATORS",
    "TEXT_NAMES",
    "Column",
    "Header",
    "NoHeaderError",
    "load",
    "read_rows",
    "read_table",
    "read_text",
    "single_column",
    "text_reader",
]

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", *JSON_SUFFIXES)
BINARY_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), read_excel),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}
# What the start of a text file gives away, where its suffix doesn't.
READERS_BY_START = {
    r'\s*(\[\s*)?\{\s*"': read_json_table,
    r"\s*__label__[^\s,]*,?\s|\s*.* __label__\S+ *(\n|$)": read_fasttext,
}

Row = tuple[int, list[str]]  # the line that it starts on, and a cell for each wanted column


def load(path: Path, encoding: str, fix: str) -> tuple[str, str | bytes]:
    """The suffix of what the file holds, and that as text unless its format is binary."""
    suffix, content = unpack(path)
    if suffix in BINARY_READERS:
        return suffix, content
    if suffix not in (*TABLE_SUFFIXES, ".txt"):
        fix += " If it is no text file at all, save it as CSV."
    return suffix, decode(content, path, encoding, fix)


def text_reader(suffix: str, text: str) -> Callable[[Request, str], Cells]:
    if suffix in JSON_SUFFIXES:
        return read_json_table
    found = (reader for start, reader in READERS_BY_START.items() if re.match(start, text[: 10**5]))
    return next(found, read_delimited)


def read_table(request: Request, suffix: str, content: str | bytes) -> Cells:
    if isinstance(content, bytes):
        return BINARY_READERS[suffix](request, content)
    return text_reader(suffix, content)(request, content)


def read_rows(path: Path, text: str, columns: Sequence[Column], say: Say) -> list[Row]:
    table = read_table(Request(path, columns, say), path.suffix.lower(), text)
    return [(line, [table.cells[c.role][n] for c in columns]) for n, line in enumerate(table.lines)]


def single_column(path: Path, lines: list[str], above: int = 0) -> list[Row]:
    """A text to a line, except where a spreadsheet has put one of several lines in quotes."""
    table = read_single_column(path, "\n".join(lines))
    return [(n + above, [cell]) for n, cell in zip(table.lines, table.cells["text"], strict=True)]
