"""Texts whose labels aren't needed, from a plain file or a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from imdb_lab.config.schema import DataSettings
from imdb_lab.data.own.columns import (
    LABEL_NAMES,
    TEXT_NAMES,
    Cells,
    Column,
    NoHeaderError,
    Request,
    chosen_column,
)
from imdb_lab.data.own.delimited import read_delimited, read_single_column
from imdb_lab.data.own.formats import TABLE_SUFFIXES, load, read_table, text_reader
from imdb_lab.data.own.labels import label_key
from imdb_lab.data.own.sniffing import has_columns, has_header, starts_with_names
from imdb_lab.errors import LabError
from imdb_lab.messages import visible_errors

ENCODING_FIX = (
    "Save it as UTF-8, or name its encoding, such as --encoding cp1252, or --encoding utf-16 for "
    'Excel\'s "Unicode text".'
)


def lines_of(text: str) -> list[str]:
    # Not splitlines(): some IMDB reviews hold characters that it takes for line ends.
    return [line.strip() for line in text.split("\n") if line.strip()]


def read_to_classify(
    path: Path, data: DataSettings, classes: Sequence[str], column: str | None = None
) -> list[str]:
    """The texts, read as a sweep with `data` reads them, though the file may lack labels.

    `column`, a name or a number, overrides data.text_column. A model's `classes` help to tell
    labels from text.
    """
    with visible_errors():
        if path.is_dir():
            raise LabError(f"{path}: this is a folder. Name one file in it.")
        loaded = load(path, data.encoding, ENCODING_FIX)
        table = texts_in(path, loaded, data, "--column", column, classes)
        texts, keys = table.cells["text"], set(map(label_key, classes))
        by_number = table.header and not table.header.line and len(table.header.names) > 1
        if by_number and texts and all(label_key(text) in keys for text in texts):
            raise LabError(f"{path}: that column holds labels. Give the texts' with --column.")
        while texts and not texts[-1]:  # a row of totals
            texts.pop()
        return texts


def texts_in(
    path: Path,
    loaded: tuple[str, str | bytes],
    data: DataSettings,
    option: str,
    column: str | None = None,
    classes: Sequence[str] = (),
    checked: bool = True,
) -> Cells:
    """By the column's number or name, or a text to a line if the file has no columns."""
    suffix, content = loaded
    given = chosen_column("text", column or data.text_column, (), option)
    by_name = Column("text", [_names(data.text_column), *TEXT_NAMES], option)
    label_by_name = Column("label", [_names(data.label_column), *LABEL_NAMES], "", optional=True)
    label = replace(chosen_column("label", data.label_column, LABEL_NAMES, ""), optional=True)

    def read(text: Column, header: bool = True) -> Cells:
        # Labels give away a row that stands above the header, or in its place.
        labels = label if text.number and not column else label_by_name
        columns = [text, labels] if header or labels.number else [text]
        return read_table(Request(path, columns, header, checked), suffix, content)

    if column and given.number is None:
        return read(given)
    if isinstance(content, bytes) or text_reader(suffix, content) is not read_delimited:
        # In these formats the columns are plain to see, and only a sheet may lack their names.
        if given.number is None:
            return read(by_name)
        try:
            named = read(by_name)
        except NoHeaderError:
            return read(given, header=data.header and not column)
        return read(given) if column or data.header else named

    known = [replace(by_name, optional=True), label_by_name]
    is_table = suffix in TABLE_SUFFIXES or has_header(content, known)
    has_names = starts_with_names(content, known, classes)
    is_columnar = has_columns(content, classes, is_table, bool(given.number))
    if column:
        return read(given, header=has_names)
    if given.number and is_columnar and (data.header or not has_names):
        return read(given, data.header)
    if has_names or is_table or is_columnar:
        try:
            return read(by_name)
        except NoHeaderError:
            if is_columnar:
                raise
    if is_table:
        return read_single_column(path, content)
    lines = {n: line.strip() for n, line in enumerate(content.split("\n"), 1) if line.strip()}
    return Cells(path, {"text": [*lines.values()]}, [*lines])


def _names(setting: str | None) -> list[str]:
    return [setting] if setting and not setting.isdecimal() else []
