"""Finding the wanted columns of a table, whatever its file format."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from imdb_lab.data.own.labels import ONE_CLASS, label_key
from imdb_lab.errors import LabError
from imdb_lab.messages import log

MAX_TITLE_LINES = 50
TEXT_NAMES = (
    ("text", "review", "review text", "reviewtext", "review body"),
    ("sentence", "phrase", "comment", "content", "body", "message", "tweet", "document"),
)
LABEL_NAMES = (
    ("label", "sentiment", "labels"),
    ("class", "category", "target", "polarity"),
    ("rating", "stars", "score"),
)

Row = tuple[int, list[str]]  # the line that it starts on, and a cell for each column


class NoHeaderError(LabError):
    """No line names the wanted columns."""


@dataclass(frozen=True)
class Column:
    role: str  # such as "text"
    names: Sequence[Sequence[str]]  # a name of an earlier rank is taken over any of a later one
    option: str  # how the user names it
    number: int | None = None  # from 1; it counts where no name matches
    optional: bool = False

    def find(self, header: Sequence[str], where: str) -> int | None:
        for rank in self.names:
            found = [i for i, name in enumerate(header) if plain(name) in map(plain, rank)]
            if len(found) > 1 and not self.optional:
                both = " and ".join(f"'{header[index].strip()}'" for index in found[:2])
                raise LabError(
                    f"{where}: both {both} could be the {self.role} column. Name one with "
                    f"{self.option}, or rename the other."
                )
            if found:
                return found[0]
        return self.number - 1 if self.number and self.number <= len(header) else None


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


@dataclass(frozen=True)
class Request:
    """What is wanted of a file."""

    path: Path
    columns: Sequence[Column]
    header: bool = True
    checked: bool = True  # see `CorpusInfo`

    @property
    def needed(self) -> list[Column]:
        return [column for column in self.columns if not column.optional]

    def places(self, header: Header) -> dict[str, int]:
        """For each role, the index of its column."""
        where = f"{self.path}:{max(header.line, 1)}"
        found = {column.role: column.find(header.names, where) for column in self.columns}
        for column in self.needed:
            if found[column.role] is None:
                raise NoHeaderError(f"{where}: {self._lack(column, header.names)}")
        places = [found[column.role] for column in self.needed]
        if len(set(places[:2])) < len(places[:2]):
            options = " and ".join(column.option for column in self.needed[:2])
            raise LabError(
                f"{where}: {options} mean the same column. Change one of them, or set "
                "data.header: false if this line holds no column names."
            )
        return {role: place for role, place in found.items() if place is not None}

    def _lack(self, column: Column, names: list[str]) -> str:
        if column.number is not None:
            return (
                f"{column.option} is {column.number}, but the columns go from 1 to {len(names)}. "
                "Correct it."
            )
        if not self.header and not any(names):
            return f"this table has no column names, so set {column.option} to a number from 1."
        seen = ", ".join(f"'{name.strip()[:30]}'" for name in names[:12]) or "nothing"
        usual = " or ".join(f"'{name}'" for name in [n for rank in column.names for n in rank][:2])
        setting = "data.header: false and " * column.option.startswith("data.")
        return (
            f"can't find a {column.role} column, such as {usual}, among {seen}. Name it with "
            f"{column.option}. A table without column names needs {setting}the column's number, "
            "from 1."
        )


@dataclass
class Cells:
    """The wanted cells. Every one stays text, so a review may read NA or 10."""

    path: Path
    cells: dict[str, list[str]]  # by role
    lines: list[int] = field(default_factory=list)  # where each row starts
    unit: str = "line"  # "row" where the file has no line for each
    header: Header | None = None

    def where(self, row: int) -> str:
        return f"{self.path}{':' if self.unit == 'line' else ', row '}{self.lines[row]}"

    def fill(self, request: Request, role: str, values: list[Any]) -> None:
        """Sets a column from a format that has numbers, lists and the like."""
        if set(map(type, values)) == {str}:  # the usual case, which mostly needs no call
            self.cells[role] = [
                v.strip() if v.isascii() and "\r" not in v else cell_text(v) for v in values
            ]
            return
        for row, value in enumerate(values):
            if not isinstance(value, str) and isinstance(value, Collection):
                if role not in [column.role for column in request.needed]:
                    return
                raise LabError(
                    f"{self.where(row)}: a list or an object appears in place of one {role}. "
                    + (ONE_CLASS if role == "label" else "Give each row a single one.")
                )
        self.cells[role] = [*map(cell_text, values)]

    def label_keys(self) -> set[str]:
        return {label_key(label) for label in set(self.cells.get("label", []))} - {""}


def chosen_column(
    role: str, given: str | None, usual: Sequence[Sequence[str]], option: str
) -> Column:
    number = int(given) if given and re.fullmatch(r"\s*\d{1,9}\s*", given) else None
    return Column(role, [[given]] if given else usual, option, number)


def cell_text(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value).lower()
    text = (value.replace("\r\n", "\n") if "\r" in value else value).strip()
    # Half an emoji, as cut tweets have, becomes a question mark.
    return text if text.isascii() else text.encode(errors="replace").decode()


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.casefold()).strip()


def find_header(request: Request, candidates: Iterable[Header]) -> Header:
    """The first line that names every column, preferably among others, or else the nearest miss."""
    ranked = [((0, False, -MAX_TITLE_LINES - 1, 0), Header(1, ",", []))]
    for header in candidates:
        where = f"{request.path}:{header.line}"
        found = sum(column.find(header.names, where) is not None for column in request.needed)
        several = sum(bool(name.strip()) for name in header.names) > 1
        if found == len(request.needed) and several:
            return header
        ranked.append(((found, several, -header.line, len(header.names)), header))
    return max(ranked, key=lambda candidate: candidate[0])[1]


def gather(request: Request, header: Header, above: list[list[str]], rows: Iterable[Row]) -> Cells:
    """The rows below the header. Only blank ones are skipped."""
    places, names = request.places(header), [name.strip() for name in header.names]
    table = Cells(request.path, {role: [] for role in places}, header=header)
    first = places[request.needed[0].role]
    columns = [(table.cells[role], place) for role, place in places.items()]
    for line, cells in rows:
        if cells[first].strip() in ("", names[first]):
            if not any(stripped := [cell.strip() for cell in cells]):
                continue
            if stripped == names and len(names) > 1:
                raise LabError(f"{request.path}:{line}: the column names again. Delete this line.")
        table.lines.append(line)
        for column, place in columns:
            column.append(cells[place].strip())
    if "label" in places and request.header:
        _check_top(request, table, header, above, places["label"])
    if any(cell.strip() for cells in above for cell in cells):
        log.info(
            f"{request.path}:{header.line}: the column names are on this line, so what is above it "
            "is taken for a title."
        )
    return table


def _check_top(
    request: Request, table: Cells, header: Header, above: list[list[str]], place: int
) -> None:
    """Refuses to take a labelled row for a title, or for the column names."""
    labels = table.label_keys()
    keys = {
        line: label_key(cells[place])
        for line, cells in enumerate(above, 1)
        if place < len(cells) and cells[place].strip() and sum(map(bool, cells)) > 1
        if not cells[0].rstrip().endswith(":")  # such as "Version:,1"
    }
    counts = Counter(keys.values())
    if rows := [line for line, key in keys.items() if key in labels or counts[key] > 2]:
        raise LabError(
            f"{table.path}:{rows[0]}: a labelled row appears above the column names, which are on "
            f"line {header.line}. Move the names to the top, or delete what is above them."
        )
    by_number = any(column.number == place + 1 for column in request.columns)
    if by_number and label_key(header.names[place]) in labels:
        raise LabError(
            f"{table.path}:{header.line}: this is a labelled row, not the column names. Set "
            "data.header: false, or add a line of names."
        )
