"""JSON and JSON Lines files.

Not `pandas.read_json`: its errors name no line, and it rewrites or refuses some numbers.
"""

import json
import re
from itertools import chain
from typing import Any

from imdb_lab.data.own.columns import Cells, Header, Request, plain
from imdb_lab.errors import LabError

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
BETWEEN = re.compile(r"[\s,]*")
EXAMPLE = 'Each row must be one, such as {"text": "Fun.", "label": "positive"}.'


def read_json_table(request: Request, text: str) -> Cells:
    table = Cells(request.path, {})
    table.lines, rows = _values(request, text)
    if len(rows) == 1 and (inner := _rows_inside(rows[0])):
        rows, table.lines, table.unit = inner, [*range(1, len(inner) + 1)], "row"
    if all(isinstance(row, list) for row in rows):
        rows = [{str(number): value for number, value in enumerate(row, 1)} for row in rows]
    for number, row in enumerate(rows):
        if not isinstance(row, dict):
            raise LabError(f"{table.where(number)}: not a whole JSON object. {EXAMPLE}")

    keys = dict.fromkeys(chain.from_iterable(rows))
    names = list({plain(key): key for key in keys}.values())
    for role, place in request.places(Header(table.lines[0] if rows else 1, "", names)).items():
        first, *others = (key for key in keys if plain(key) == plain(names[place]))
        values = [row.get(first) for row in rows]
        for key in others:
            values = [row.get(key, value) for row, value in zip(rows, values, strict=True)]
        table.fill(request, role, values)
    return table


def _values(request: Request, text: str) -> tuple[list[int], list[Any]]:
    """The file's values, or the objects of its one list, and the line that each starts on."""
    listed = re.match(r"\s*\[(?=\s*\{)", text)
    start, stop = (listed.end(), len(text.rstrip()) - 1) if listed else (0, len(text))
    lines, values, line, counted = list[int](), [], 1, 0
    while (start := BETWEEN.match(text, start).end()) < stop:  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, start = DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # With an object to a line, the decoder notices a cut one only on the next line.
            alone = len(lines) > 0 and line == lines[-1] + 1
            fault = line if alone else getattr(error, "lineno", line)
            raise LabError(f"{request.path}:{fault}: not a whole JSON object. {EXAMPLE}") from None
        lines.append(line)
        values.append(value)
    if listed and text[start:].strip() != "]":
        raise LabError(f"{request.path}:{line}: the list doesn't end with ]. Is the file cut off?")
    return lines, values


def _rows_inside(whole: Any) -> list[Any]:
    """The rows of a file that is one value: a list under some name, or a layout of pandas's."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else []
    lists = [v for v in whole.values() if v and isinstance(v, list) and isinstance(v[0], dict)]
    if len(lists) == 1 and "text" not in whole:
        return lists[0]
    if not all(isinstance(value, list | dict) for value in whole.values()):
        return []
    import pandas as pd

    try:
        if {"columns", "data"} <= whole.keys():
            frame = pd.DataFrame(whole["data"], columns=whole["columns"], dtype=object)
        elif all(key.isdecimal() for key in whole):
            return list(whole.values())
        else:
            frame = pd.DataFrame(whole, dtype=object)
        return list(frame.where(frame.notna(), None).rename(columns=str).to_dict("records"))
    except (ValueError, TypeError):
        return []
