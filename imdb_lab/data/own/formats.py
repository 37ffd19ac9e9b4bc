"""Reading the wanted columns from a file of any format."""

import re
from collections.abc import Callable
from pathlib import Path

from imdb_lab.data.own.binary_tables import read_excel, read_parquet
from imdb_lab.data.own.columns import Cells, Request
from imdb_lab.data.own.delimited import TAB_SUFFIXES, read_delimited
from imdb_lab.data.own.json_tables import read_json_table
from imdb_lab.data.own.labels import ONE_CLASS
from imdb_lab.data.own.unpacking import unpack
from imdb_lab.errors import LabError
from imdb_lab.files import decode

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", *TAB_SUFFIXES, *JSON_SUFFIXES)
BINARY_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), read_excel),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
}
FENCED = re.compile(r"(?s)```\w*(\n.*\n)```\s*")  # as copied from a chat or a web page
FASTTEXT_LABEL = re.compile(r"(?<![^\s,])__label__((?:(?!__label__)\S)*)")


def read_fasttext(request: Request, text: str) -> Cells:
    """Lines such as `__label__positive Great fun.`"""
    roles = [column.role for column in request.needed]
    if "group" in roles:
        raise LabError(
            f"{request.path}: fastText's lines have no columns. Remove data.group_column."
        )
    table = Cells(request.path, {"text": [], "label": []})
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        labels = FASTTEXT_LABEL.findall(line) or [""]
        if len(set(labels)) > 1 and "label" in roles:
            raise LabError(f"{request.path}:{number}: {len(labels)} labels. {ONE_CLASS}")
        table.lines.append(number)
        table.cells["text"].append(FASTTEXT_LABEL.sub("", line).strip())
        table.cells["label"].append(labels[0].rstrip(","))
    return table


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
