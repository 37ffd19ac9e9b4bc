"""Texts to classify, from a plain file or a table."""

import re
from collections.abc import Callable
from pathlib import Path

from imdb_lab.data.tables import (
    JSON_SUFFIXES,
    TABLE_SUFFIXES,
    TEXT_NAMES,
    Column,
    NoHeaderError,
    read_rows,
    read_text,
    single_column,
)

ENCODING_FIX = "Save it as UTF-8, or name its encoding, such as --encoding cp1252."


def lines_of(text: str) -> list[str]:
    # Not splitlines(): some IMDB reviews hold characters that it takes for line ends.
    return [line.strip() for line in text.split("\n") if line.strip()]


def read_texts(
    path: Path, encoding: str, column: str | None, also: str | None, say: Callable[[str], None]
) -> list[str]:
    """`also` is a column name to try before the usual ones, unless `column` is given."""
    text, suffix = read_text(path, encoding, ENCODING_FIX), path.suffix.lower()
    if not column and suffix not in TABLE_SUFFIXES:
        return lines_of(text)
    names = [[column]] if column else [[also] if also else [], *TEXT_NAMES]
    try:
        rows = read_rows(path, text, [Column("text", names, "--column")], say)
    except NoHeaderError:
        if column or suffix in JSON_SUFFIXES or _has_columns(lines_of(text)):
            raise
        rows = single_column(path, text.split("\n"))  # saved without a name
        return [cells[0].strip() for _, cells in rows if "".join(cells).strip()]
    return [cells[0] for _, cells in rows]


def _has_columns(lines: list[str]) -> bool:
    """Whether the first line, or the one under a title, could be a header and the next a row."""
    names = r'[\w" ]{0,30}([,;\t|])(?! )[\w" ]{1,30}(\1(?! )[\w" ]{1,30})*'
    found = (re.fullmatch(names, line) for line in lines[:2])
    return any(header and header[1] in row for header, row in zip(found, lines[1:], strict=False))
