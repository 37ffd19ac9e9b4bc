"""CSV and TSV files, as people really save them.

pandas cuts them into cells. The rest finds the header, and notices what pandas would pass over.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from imdb_lab.data.columns import Cells, Column, Header, Request, RowChunk, find_header, gather
from imdb_lab.data.labels import label_key
from imdb_lab.data.sniffing import cells_of, rows_of, shape, top_lines
from imdb_lab.errors import LabError

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # for a table of one column, whose commas are text
BLOCK_CELLS = 20_000
PIECE = 2**18  # characters
QUOTED = r'"(?:[^"]++|"")*+"'


def read_delimited(request: Request, text: str) -> Cells:
    text = re.sub(r"\Asep=.(?=\n)", "", text, count=1)  # a hint for Excel, and no row
    top = top_lines(text)
    separator, width = shape(top)
    if not request.header:
        header = Header(0, separator, [""] * width)
    else:
        likeliest_first = separator + SEPARATORS.replace(separator, "")
        header = find_header(request, _candidates(request, top, likeliest_first))
    above = [cells_of(line, header.separator) for line in top[: max(header.line - 1, 0)]]
    start = sum(len(line) + 1 for line in top[: header.line])
    spanning: dict[int, list[str]] = {}
    table = gather(request, header, above, _blocks(request, header, text, start, spanning))
    _mention_swallowed_rows(request, table, header, spanning)
    return table


def read_single_column(path: Path, text: str) -> Cells:
    """A table of one column without a name."""
    request = Request(path, [Column("text", [], "", 1)], lambda message: None, header=False)
    header = Header(0, NO_SEPARATOR, [""])
    return gather(request, header, [], _blocks(request, header, text, 0, {}))


def _candidates(request: Request, top: list[str], separators: str) -> Iterator[Header]:
    for number, line in enumerate(top, 1):
        for separator in separators:
            names, below = cells_of(line, separator), top[number:]
            # R numbers its rows, in quotes, in a first column that has no name.
            if len(names) > 1 and below and re.match(r'"\d+"', below[0]):
                first = cells_of(below[0].replace('\\"', '""'), separator)
                names = [""] * (len(first) == len(names) + 1 and bool(first[-1])) + names
            # One word, such as "content", is too little to tell a header from a review.
            known = [replace(column, optional=True).find(names, "") for column in request.columns]
            if len(request.needed) == 1 and len(set(known) - {None}) < 2 and len(names) > 1:
                next_row = (rows_of(below, separator) or [names])[0]
                if len(next_row) != len(names):
                    continue
            if names:
                yield Header(number, separator, names)


def _is_row_to_a_line(text: str, start: int, width: int) -> bool:
    """Many TSV files don't quote, and there a stray quote must not swallow rows."""
    full_line = rf"(?:[^\t\n]*+\t){{{width - 1}}}[^\t\n]*+"
    quoted_tab = r'"(?<![^\t\n]")(?:[^"\t\n]|"")*+\t(?:[^"\n]|"")*+"[\t\n]'
    lines = re.compile(rf"(?:(?:{full_line})?+[^\S\n]*+\n)*+")
    return bool(lines.fullmatch(text, start)) and not re.compile(quoted_tab).search(text, start)


class _Stream(io.TextIOBase):
    """Hands pandas the text piece by piece, where `io.StringIO` would copy all of it."""

    def __init__(self, names: str, text: str, start: int) -> None:
        pieces = (text[at : at + PIECE] for at in range(start, len(text), PIECE))
        self.pieces = chain([f"{names}\n"], pieces)

    def read(self, size: int | None = -1) -> str:
        # pandas would end a cell at a NUL. Decoding has left no carriage return, so that stands in.
        return next(self.pieces, "").replace("\0", "\r")


def _blocks(
    request: Request, header: Header, text: str, start: int, spanning: dict[int, list[str]]
) -> Iterator[RowChunk]:
    """The rows from `start` on. Fills `spanning` with the lines of any that could be several."""
    import pandas as pd

    width, line = len(header.names), header.line + 1
    separator = header.separator if width > 1 else NO_SEPARATOR
    text = text if text.endswith("\n") else text + "\n"
    by_line = separator == "\t" and _is_row_to_a_line(text, start, width)
    if not by_line:
        try:
            text, start = _well_quoted(request, header, text, start, separator)
        except LabError:
            if width > 1:
                raise
            texts = text[start:].split("\n")
            yield [*range(line, line + len(texts))], [texts]
            return
    has_nul = "\0" in text
    for frame in pd.read_csv(
        _Stream(separator.join(map(str, range(width))), text, start),
        sep=separator,
        lineterminator="\n",
        quoting=csv.QUOTE_NONE if by_line else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        skip_blank_lines=False,
        usecols=range(width),
        index_col=False,
        dtype=object,
        na_filter=False,
        chunksize=BLOCK_CELLS // width + 1,
    ):
        columns = [frame[name].tolist() for name in frame]
        if has_nul:
            columns = [[cell.replace("\r", "\0") for cell in cells] for cells in columns]
        heights = np.ones(len(frame), dtype=int)
        for cells in columns:
            if by_line:
                cells[:] = [_unquoted(cell) if cell[:1] == '"' else cell for cell in cells]
            elif "\n" in "".join(cells):
                heights += [cell.count("\n") for cell in cells]
        lines = (line + heights.cumsum() - heights).tolist()
        for row in np.flatnonzero(heights > 1):
            inner = separator.join(cells[row] for cells in columns).split("\n")
            if sum(piece.count(separator) >= width - 1 for piece in inner) > 1:
                spanning[lines[row]] = inner
        line += int(heights.sum())
        yield lines, columns


def _unquoted(cell: str) -> str:
    if re.fullmatch(rf'{QUOTED}|"[^"\s]+" +', cell):
        return cell.rstrip()[1:-1].replace('""', '"')
    if re.fullmatch(r'"(?:\\"|[^"])*"', cell):
        return cell[1:-1].replace('\\"', '"')
    return cell


def _well_quoted(
    request: Request, header: Header, text: str, start: int, separator: str
) -> tuple[str, int]:
    """Refuses what pandas would pass over: a quote left open, and a cell too many."""
    width = len(header.names)
    cell = rf' *+(?:{QUOTED} *+|(?!")[^{separator}\n]*+)'
    blank = rf'[{separator}](?:"")?+[^\S\n{separator}]*+'
    rows = re.compile(rf"(?:{cell}(?:[{separator}]{cell}){{0,{width - 1}}}+(?:{blank})*+\n)*+")
    if rows.fullmatch(text, start):
        return text, start
    unescaped = text[start:].replace('\\"', '""')  # as R writes a quote
    if rows.fullmatch(unescaped):
        return unescaped, 0
    # The fault is where the reading that gets further stops.
    readings = (text[start:], unescaped)
    end, spelled = max((good.end(), body) for body in readings if (good := rows.match(body)))
    line = header.line + 1 + spelled.count("\n", 0, end)
    if row := re.compile(rf"{cell}(?:[{separator}]{cell})*+\n").match(spelled, end):
        raise LabError(
            f"{request.path}:{line}: {len(cells_of(row[0], separator))} cells, but the table has "
            f"{width} columns. Put double quotes around a text that holds {separator!r}."
        )
    raise LabError(
        f"{request.path}:{line}: a quoted text in the row that starts here doesn't end at a "
        f'{separator!r}. Close it, and write a quote inside it as "".'
    )


def _mention_swallowed_rows(
    request: Request, table: Cells, header: Header, spanning: dict[int, list[str]]
) -> None:
    """Two stray quotes make one well-formed text of all the rows between them."""
    if not spanning or len(header.names) == 1:
        return
    labels, width = table.label_keys(), len(header.names)
    place = request.places(header).get("label", 0)

    def is_like_a_row(line: str) -> bool:
        cells = line.split(header.separator)
        if len(cells) < width or not labels:
            return len(cells) == width
        # Counted from both ends, since the text may hold separators too.
        ends = (cells[place], cells[place - width])
        return any(label_key(cell.strip(' "')) in labels for cell in ends)

    if merged := [n for n, lines in spanning.items() if sum(map(is_like_a_row, lines)) > 1]:
        request.say(
            f"{request.path}:{merged[0]}: this quoted text runs over {len(spanning[merged[0]]):,} "
            f"lines that look like rows ({len(merged):,} such texts). If they are rows, remove the "
            "stray quote."
        )
