"""CSV and TSV files, as people really save them. Python's `csv` cuts them into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from imdb_lab.data.own.columns import Cells, Column, Header, Request, Row, find_header, gather
from imdb_lab.data.own.labels import label_key
from imdb_lab.data.own.sniffing import (
    RAREST_FIRST,
    SEPARATORS,
    cells_of,
    rows_of,
    shape,
    space_parts_off,
    top_lines,
)
from imdb_lab.data.own.unpacking import MAX_BYTES, unpacked_name
from imdb_lab.errors import LabError

TAB_SUFFIXES = (".tsv", ".tab")
NO_SEPARATOR = "\x1f"  # for a table of one column, whose commas are text
QUOTED_TAB = re.compile(r'"(?<![^\t\n]")(?:[^"\t\n]|"")*+\t(?:[^"\n]|"")*+"(?![^\t\n])')


class _MisfitError(LabError):
    """One way of reading the quotes fails at this line."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")
        self.line = line


def read_delimited(request: Request, text: str) -> Cells:
    text = re.sub(r"\Asep=.(?=\n)", "", text, count=1)  # a hint for Excel, and no row
    top = top_lines(text)
    by_tabs = unpacked_name(request.path).suffix.lower() in TAB_SUFFIXES and "\t" in "".join(top)
    separator, width = shape(top, "\t" if by_tabs else RAREST_FIRST)
    if request.header:
        likeliest_first = separator + SEPARATORS.replace(separator, "")
        header = find_header(request, _candidates(request, top, likeliest_first))
    else:
        header = Header(0, separator, [""] * width)
    if spaced := _label_and_space(request, header, top, text):
        return spaced
    above = [cells_of(line, header.separator) for line in top[: max(header.line - 1, 0)]]
    return _read(request, header, above, text)


def read_single_column(path: Path, text: str) -> Cells:
    """A table of one column without a name."""
    request = Request(path, [Column("text", [], "", 1)], header=False)
    return _read(request, Header(0, NO_SEPARATOR, [""]), [], text)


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


def _label_and_space(request: Request, header: Header, top: list[str], text: str) -> Cells | None:
    """Lines in which only a space parts the label, the first or the last word, from the text."""
    names = top[0].split() if request.header else ["", ""]
    if len(names) != 2 or (request.header and set(top[0]) & set(SEPARATORS)):
        return None
    places = {c.role: replace(c, optional=True).find(names, "") for c in request.columns}
    fitting = [(1, 0), (0, 1)] + [(1, None)] * (not request.header)
    if (places.get("text"), places.get("label")) not in fitting:
        return None
    label_first, above = places["text"] == 1, int(request.header)
    if not (request.header or space_parts_off(top, 0 if label_first else -1)):
        return None
    cut = str.split if label_first else str.rsplit
    rows = ((n, [*cut(line, None, 1), "", ""][:2]) for n, line in _numbered(text, above))
    return gather(request, Header(above, " ", names), [], rows)


def _read(request: Request, header: Header, above: list[list[str]], text: str) -> Cells:
    """With the first way of writing quotes that fits the whole file."""
    width, misfits = len(header.names), list[_MisfitError]()
    header = header if width > 1 else header._replace(separator=NO_SEPARATOR)
    # Many TSV files don't quote, and there a stray quote must not swallow rows.
    may_be_unquoted = header.separator == "\t" and not QUOTED_TAB.search(text)

    def unquoted(fewest: int) -> Cells | None:
        try:
            rows = _unquoted_rows(request, header, text, fewest)
            return gather(request, header, above, rows) if may_be_unquoted else None
        except _MisfitError:
            return None

    if table := unquoted(fewest=width):
        return table
    for spelled in _spellings(text, header.separator):
        spanning: dict[int, list[str]] = {}
        try:
            table = gather(request, header, above, _rows(request, header, spelled, spanning))
        except _MisfitError as misfit:
            misfits.append(misfit)
            continue
        if not (swallowed := _swallowed(request, table, header, spanning)):
            return table
        misfits = [swallowed]
        break
    if width == 1:
        rows = ((number, [line]) for number, line in _numbered(text, header.line))
        return gather(request, header, above, rows)
    if table := unquoted(fewest=2):
        return table
    raise max(misfits, key=lambda misfit: misfit.line)  # of the reading that got furthest


def _spellings(text: str, separator: str) -> Iterator[str]:
    """As it is, without spaces after a closing quote, and both with R's \\" for a quote."""
    padded = re.compile(rf'("(?<!"")(?:"")*+|"(?<![^{separator}\n]")") +(?![^{separator}\n])')
    for quote in ('""', '\\"')[: 1 + ('\\"' in text)]:
        yield (spelled := text.replace(quote, '""') if quote != '""' else text)
        if padded.search(spelled):
            yield padded.sub(r"\1", spelled)


def _numbered(text: str, skipped: int) -> Iterator[tuple[int, str]]:
    """The lines after the first `skipped`, piece by piece, so that the text isn't copied whole."""

    def pieces() -> Iterator[io.StringIO]:
        start = 0
        while start < len(text):
            end = text.find("\n", start + 2**16) + 1 or len(text)
            yield io.StringIO(text[start:end])
            start = end

    return islice(enumerate(chain.from_iterable(pieces()), 1), skipped, None)


def _rows(
    request: Request, header: Header, text: str, spanning: dict[int, list[str]]
) -> Iterator[Row]:
    """Fills `spanning` with the lines of each row that has several."""
    separator, width, line = header.separator, len(header.names), header.line + 1
    csv.field_size_limit(MAX_BYTES)
    lines = map(itemgetter(1), _numbered(text, header.line))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if (last := header.line + reader.line_num) > line:
                spanning[line] = separator.join(cells).split("\n")
            yield line, cells if len(cells) == width else _fitted(request, header, line, cells)
            line = last + 1
    except csv.Error:
        raise _MisfitError(
            request.path,
            line,
            f"a quoted text in the row that starts here doesn't end at a {separator!r}. Close it, "
            'and write a quote inside it as "".',
        ) from None


def _unquoted_rows(request: Request, header: Header, text: str, fewest: int) -> Iterator[Row]:
    """A row to a line, each with `fewest` cells or more."""
    width = len(header.names)
    for number, line in _numbered(text, header.line):
        cells = line.split("\t")
        if len(cells) < fewest and line.strip():
            raise _MisfitError(request.path, number, "too few cells.")
        if '"' in line:
            cells = [*map(_without_quotes, cells)]
        yield number, cells if len(cells) == width else _fitted(request, header, number, cells)


def _without_quotes(cell: str) -> str:
    """If they surround the whole cell."""
    cell = cell.lstrip(" ").removesuffix("\n")
    if cell[:1] != '"':
        return cell
    whole = cell.rstrip(" ") if len(cell.split()) == 1 else cell  # `"Wow" ` was padded
    if len(whole) > 1 and whole[-1] == '"':
        for quote in ('""', '\\"'):
            if '"' not in whole[1:-1].replace(quote, ""):
                return whole[1:-1].replace(quote, '"')
    return cell


def _fitted(request: Request, header: Header, line: int, cells: list[str]) -> list[str]:
    width = len(header.names)
    if "".join(cells[width:]).strip():
        raise _MisfitError(
            request.path,
            line,
            f"{len(cells)} cells, but the table has {width} columns. Put double quotes around a "
            f"text that holds {header.separator!r}.",
        )
    return (cells + [""] * width)[:width]


def _swallowed(
    request: Request, table: Cells, header: Header, spanning: dict[int, list[str]]
) -> _MisfitError | None:
    """Two stray quotes make one well-formed text of all the rows between them."""
    labels, width = table.label_keys() if spanning else set(), len(header.names)
    place = request.places(header).get("label", 0)

    def keys_at(at: int, rows: Iterable[Sequence[str]]) -> Counter[str]:
        return Counter(label_key(row[at].strip(' "')) for row in rows if -len(row) <= at < len(row))

    def count_rows(lines: list[str]) -> int:
        rows = [cells for line in lines if len(cells := line.split(header.separator)) > 1]
        if not labels:
            return len(rows) * (header.separator == "\t")
        # A whole class may have been swallowed, so what many full rows share is a label too.
        full = {tuple(row) for row in rows if len(row) >= width or header.separator == "\t"}
        # Counted from both ends, since the text may hold separators, and last cells may be missing.
        counts = []
        for at in (place, place - width):
            known = labels | {key for key, n in keys_at(at, full).items() if n > 3}
            counts.append(sum(n for key, n in keys_at(at, rows).items() if key in known))
        return max(counts)

    for line, lines in spanning.items() if request.checked and width > 1 else ():
        if count_rows(lines) > max(1, sum(map(bool, lines)) * 0.7):
            return _MisfitError(
                request.path,
                line,
                f"a quote opens here and closes on line {line + len(lines) - 1}, but the lines "
                'between look like rows. Remove the stray quotes, or write each as "" inside a '
                "quoted text. If this really is one text, put it on one line.",
            )
    return None
