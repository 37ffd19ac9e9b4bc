"""Texts to classify, from a plain file or a table."""

import re
from pathlib import Path

from imdb_lab.data.own import TEXT_NAMES
from imdb_lab.data.tables import (
    JSON_SUFFIXES,
    TABLE_SUFFIXES,
    Column,
    NoHeaderError,
    read_rows,
    read_text,
)

ENCODING_FIX = "Save it as UTF-8, or name its encoding, such as --encoding cp1252."


def lines_of(text: str) -> list[str]:
    # Not splitlines(): some IMDB reviews hold characters that it takes for line ends.
    return [line.strip() for line in text.split("\n") if line.strip()]


def read_texts(path: Path, encoding: str, column: str | None, also: str | None) -> list[str]:
    """`also` is a column name to try before the usual ones, unless `column` is given."""
    text, suffix = read_text(path, encoding, ENCODING_FIX), path.suffix.lower()
    if not column and suffix not in TABLE_SUFFIXES:
        return lines_of(text)
    names = [[column]] if column else [[also] if also else [], *TEXT_NAMES]
    try:
        return [cells[0] for _, cells in read_rows(path, text, [Column("text", names, "--column")])]
    except NoHeaderError:
        if column or suffix in JSON_SUFFIXES or _has_columns(lines_of(text)):
            raise
        return lines_of(text)  # a spreadsheet's single column, saved without a name


def _has_columns(lines: list[str]) -> bool:
    """Whether the first line could be a header: short names, with no space after a separator."""
    return bool(lines) and bool(re.fullmatch(r'[\w" ]{0,30}([,;\t|](?! )[\w" ]{1,30})+', lines[0]))
