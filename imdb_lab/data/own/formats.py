"""Reading the wanted columns from a file of any format."""

import re
from collections.abc import Callable
from pathlib import Path

from imdb_lab.data.own.binary_tables import read_excel, read_parquet
from imdb_lab.data.own.columns import Cells, Request
from imdb_lab.data.own.delimited import TAB_SUFFIXES, read_delimited
from imdb_lab.data.own.fasttext import read_fasttext
from imdb_lab.data.own.json_tables import read_json_table
from imdb_lab.data.own.unpacking import unpack
from imdb_lab.files import decode

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", *TAB_SUFFIXES, *JSON_SUFFIXES)
BINARY_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), read_excel),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}
FENCED = re.compile(r"(?s)```\w*(\n.*\n)```\s*")  # as copied from a chat or a web page
# What the start of a text file gives away, where its suffix doesn't.
READERS_BY_START = {
    r'\s*(\[\s*)?\{\s*"': read_json_table,
    r"\s*__label__[^\s,]*(,?\s|,__label__)|\s*.* __label__\S+ *(\n|$)": read_fasttext,
}


def load(path: Path, encoding: str, fix: str) -> tuple[str, str | bytes]:
    """The suffix of what the file holds, and that as text unless its format is binary."""
    suffix, content = unpack(path)
    if suffix in BINARY_READERS:
        return suffix, content
    if suffix not in (*TABLE_SUFFIXES, ".txt"):
        fix += " If it is no text file at all, save it as CSV."
    text = decode(content, path, encoding, fix)
    fenced = FENCED.fullmatch(text)
    return suffix, fenced[1] if fenced else text


def text_reader(suffix: str, text: str) -> Callable[[Request, str], Cells]:
    if suffix in JSON_SUFFIXES:
        return read_json_table
    found = (reader for start, reader in READERS_BY_START.items() if re.match(start, text[: 10**5]))
    return next(found, read_delimited)


def read_table(request: Request, suffix: str, content: str | bytes) -> Cells:
    if isinstance(content, bytes):
        return BINARY_READERS[suffix](request, content)
    return text_reader(suffix, content)(request, content)
