"""Texts whose labels aren't needed, from a plain file or a table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from imdb_lab.config.schema import DataSettings
from imdb_lab.data.columns import (
    LABEL_NAMES,
    TEXT_NAMES,
    Column,
    NoHeaderError,
    Request,
    Table,
    chosen_column,
)
from imdb_lab.data.delimited import (
    RAREST_FIRST,
    read_delimited,
    read_single_column,
    rows_of,
    shape,
    top_lines,
)
from imdb_lab.data.labels import label_key
from imdb_lab.data.tables import TABLE_SUFFIXES, load, read_table, text_reader
from imdb_lab.data.wording import Say, visibly
from imdb_lab.errors import LabError

ENCODING_FIX = (
    "Save it as UTF-8, or name its encoding, such as --encoding cp1252, or --encoding utf-16 for "
    'Excel\'s "Unicode text".'
)


def lines_of(text: str) -> list[str]:
    # Not splitlines(): some IMDB reviews hold characters that it takes for line ends.
    return [line.strip() for line in text.split("\n") if line.strip()]


def read_texts(
    path: Path,
    encoding: str | None,
    column: str | None,
    also: str | None,
    say: Say,
    data: DataSettings | None = None,
    classes: Sequence[str] = (),
) -> list[str]:
    """`also` is a column name to try before the usual ones, unless `column` is given.

    A run's `data` supplies what is None. Its `classes` help to tell labels from text.
    """
    data = data or DataSettings()
    with visibly(say) as say:
        if path.is_dir():
            raise LabError(f"{path}: this is a folder. Name one file in it.")
        if not encoding and (encoding := data.encoding) != DataSettings().encoding:
            say(f"{path}: read as {encoding}, like the run's data. --encoding names another.")
        suffix, content = load(path, encoding, ENCODING_FIX)
        data = data.model_copy(update={"text_column": also or data.text_column})
        table = texts_in(path, suffix, content, data, say, column, "--column", classes)
        texts, keys = table.cells["text"], set(map(label_key, classes))
        by_number = table.header and not table.header.line and len(table.header.names) > 1
        if by_number and texts and all(label_key(text) in keys for text in texts):
            raise LabError(f"{path}: that column holds labels. Give the texts' with --column.")
        return texts


def texts_in(
    path: Path,
    suffix: str,
    content: str | bytes,
    data: DataSettings,
    say: Say,
    column: str | None,
    option: str,
    classes: Sequence[str] = (),
) -> Table:
    """By a column's name if the file has names, else by its number, else a text to a line."""
    given = chosen_column("text", column or data.text_column, (), option)
    named = given.names if given.number is None else []
    by_name = Column("text", named if column and named else [*named, *TEXT_NAMES], option)
    label = Column("label", [[data.label_column or "label"], *LABEL_NAMES], "", optional=True)

    def read(*columns: Column, header: bool = True) -> Table:
        return read_table(Request(path, columns, say, header), suffix, content)

    if isinstance(content, str) and text_reader(suffix, content) is read_delimited:
        top = top_lines(content)
        has_names = _starts_with_names(top, by_name, classes)
        if given.number and (column or not data.header) and not has_names:
            if column or _has_columns(top, classes):
                return read(given, header=given.number > shape(top)[1] and data.header)
            return _lines_in(path, suffix, content)
        if not (column or has_names or _has_columns(top, classes)):
            with suppress(NoHeaderError):
                if suffix in TABLE_SUFFIXES:
                    return read(by_name, label)  # perhaps under a title
            return _lines_in(path, suffix, content)
    if given.number is None:
        return read(by_name, label)
    try:
        table = read(by_name, label)
    except NoHeaderError:
        return read(given, header=not given.number or (data.header and not column))
    return read(given) if column else table


def _lines_in(path: Path, suffix: str, text: str) -> Table:
    if suffix in TABLE_SUFFIXES:
        return read_single_column(path, text)
    lines = {n: line.strip() for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    return Table(path, {"text": [*lines.values()]}, [*lines])


def _starts_with_names(top: list[str], column: Column, classes: Sequence[str]) -> bool:
    rows = (cells for separator in RAREST_FIRST for cells in rows_of(top, separator)[:1])
    keys = set(map(label_key, classes))  # a class may be called "review"
    names = ([cell for cell in cells if label_key(cell) not in keys] for cells in rows)
    return any(replace(column, optional=True).find(row, "") is not None for row in names)


def _has_columns(top: list[str], classes: Sequence[str]) -> bool:
    """Whether these are a table's lines, and not sentences that happen to hold commas."""
    lines, keys = lines_of("\n".join(top)), set(map(label_key, classes))
    names = r'[\w" ]{0,30}([,;\t|])(?! )[\w" ]{1,30}(\1(?! )[\w" ]{1,30})*'
    found = (re.fullmatch(names, line) for line in lines[:2])
    if any(header and header[1] in row for header, row in zip(found, lines[1:], strict=False)):
        return True
    if sum("\t" in line for line in lines) * 2 > len(lines):
        return True
    for separator in RAREST_FIRST:
        rows = rows_of(top, separator)
        several = [cells for cells in rows if len(cells) > 1]
        if len(several) * 2 <= len(rows):
            continue
        for end in (0, -1):
            ends = [label_key(cells[end]) for cells in several]
            if sum(key in keys for key in ends) * 2 > len(ends):
                return True
        tight = sum(bool(re.search(rf"[{separator}](?! |\d\d\d\b|$)", line)) for line in lines)
        if len(rows) > 1 and len(set(map(len, rows))) == 1 and tight >= len(rows):
            return True
    return False
