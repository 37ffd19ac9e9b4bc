"""What the first lines of a text file tell about its columns."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from imdb_lab.data.own.columns import MAX_TITLE_LINES, Column
from imdb_lab.data.own.labels import label_key
from imdb_lab.data.own.unpacking import MAX_BYTES

SEPARATORS = ",;\t|"
RAREST_FIRST = "\t|;,"  # in prose
SHORT_NAMES = re.compile(r'[\w" ]{0,30}([,;\t|])(?! )[\w" ]{1,30}(\1(?! )[\w" ]{1,30})*')


def top_lines(text: str) -> list[str]:
    # Not splitlines(): reviews hold characters that it would split on.
    top = re.match(rf"(?:.*\n?){{{MAX_TITLE_LINES}}}", text)
    return top[0].removesuffix("\n").split("\n") if top else []


def rows_of(lines: list[str], separator: str) -> list[list[str]]:
    """A lenient look at a few lines, to learn their layout."""
    csv.field_size_limit(MAX_BYTES)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [cells for cells in rows if "".join(cells).strip()]


def cells_of(line: str, separator: str) -> list[str]:
    return next(iter(rows_of([line], separator)), [])


def shape(top: list[str], separators: str = RAREST_FIRST) -> tuple[str, int]:
    """The separator that most often gives the same number of cells, and that number."""
    readings = [("\t", [line.split("\t") for line in top if line.strip()])]  # quotes may be text
    readings += [(separator, rows_of(top, separator)) for separator in separators]
    shapes = [
        (count / len(rows), separator, width)
        for separator, rows in readings
        for width, count in sorted(Counter(map(len, rows)).items())
        if width > 1
    ]
    return max(shapes, key=lambda found: found[0], default=(0, ",", 1))[1:]


def space_parts_off(top: list[str], end: int) -> bool:
    """Whether the word at this `end` of each line is its label, and not a cell of a table."""
    lines, (separator, width) = [line for line in top if line.strip()], shape(top)
    rows = rows_of(top, separator)
    cells, words = {row[end] for row in rows}, {line.split()[end] for line in lines}
    if width == 1 or sum(len(row) > 1 for row in rows) * 2 < len(rows):
        return len(words) < len(cells)
    # Commas in most texts can pass for separators, but then hardly two "labels" are the same.
    return separator != "\t" and len(cells) > 0.9 * len(rows) and 1 < len(words) <= len(cells) / 2


def starts_with_names(text: str, columns: Sequence[Column], classes: Sequence[str]) -> bool:
    """Whether the first row names one of the `columns`, which must be optional."""
    top, keys = top_lines(text), set(map(label_key, classes))  # a class may be called "review"
    for separator in RAREST_FIRST:
        cells = next(iter(rows_of(top, separator)), [])
        names = [cell for cell in cells if label_key(cell) not in keys]
        if any(column.find(names, "") is not None for column in columns):
            return True
        if [*filter(None, cells)][:2] == ["0", "1"] and all(map(str.isdecimal, cells[1:])):
            return True  # as pandas names columns that had no names
    return False


def has_header(text: str, columns: Sequence[Column]) -> bool:
    """Whether a line near the top, perhaps under a title, names all of the optional `columns`."""
    top = top_lines(text)
    rows = [cells_of(line, separator) for line in top for separator in RAREST_FIRST]
    rows += [top[0].split()] * (len(top[0].split()) == 2)
    return any(all(column.find(row, "") is not None for column in columns) for row in rows)


def has_columns(text: str, classes: Sequence[str], named_as_table: bool, numbered: bool) -> bool:
    """Whether these are a table's lines, and not sentences that happen to hold commas."""
    top, keys = top_lines(text), set(map(label_key, classes))
    lines = [line.strip() for line in top if line.strip()]
    if sum("\t" in line for line in lines) * 2 > len(lines):
        return True
    for end in (0, -1) if numbered else ():
        if space_parts_off(top, end) and all(label_key(s.split()[end]) in keys for s in lines):
            return True
    headers = zip(map(SHORT_NAMES.fullmatch, lines[:2]), lines[1:], strict=False)
    if named_as_table and any(names and names[1] in row for names, row in headers):
        return True
    for separator in RAREST_FIRST:
        rows = rows_of(top, separator)
        for end in (0, -1):
            labelled = sum(len(cells) > 1 and label_key(cells[end]) in keys for cells in rows)
            if labelled * 2 > len(rows):
                return True
        # In prose a space follows, or the rest of a number such as 1,000.
        tight = sum(bool(re.search(rf"[{separator}](?! |\d\d\d\b|$)", line)) for line in lines)
        widths = set(map(len, rows))
        if tight >= len(rows) > 1 and len(widths) == 1 and widths != {1}:
            return True
    return False
