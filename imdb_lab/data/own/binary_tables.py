"""Excel and Parquet files, through pandas."""

import io
import warnings
import zipfile
from itertools import islice
from typing import Any

from imdb_lab.data.own.columns import (
    MAX_TITLE_LINES,
    Cells,
    Header,
    NoHeaderError,
    Request,
    cell_text,
    find_header,
    gather,
)
from imdb_lab.data.own.unpacking import check_size, opening
from imdb_lab.messages import log, some


def read_excel(request: Request, content: bytes) -> Cells:
    """The first sheet that has the columns."""
    import pandas as pd

    with opening(request.path, "an Excel file"), warnings.catch_warnings(action="ignore"):
        if zipfile.is_zipfile(file := io.BytesIO(content)):
            check_size(request.path, sum(m.file_size for m in zipfile.ZipFile(file).infolist()))
        book = pd.read_excel(file, sheet_name=None, header=None, dtype=object, na_filter=False)
    sheets = {name: frame for name, frame in book.items() if not frame.empty} or book
    refusals = []
    for name, frame in sheets.items():
        try:
            table = _read_sheet(request, frame)
        except NoHeaderError as refusal:
            refusals.append(refusal)
            continue
        if others := [other for other in sheets if other != name]:
            log.info(f"{request.path}: the sheet '{name}' is read, and not {some(others)}.")
        return table
    raise refusals[0]


def _read_sheet(request: Request, frame: Any) -> Cells:
    from openpyxl.utils.escape import unescape

    # Excel keeps a carriage return as _x000D_.
    columns = [[cell_text(unescape(cell_text(v))) for v in _values(frame[name])] for name in frame]
    top = [[*cells] for cells in zip(*(cells[:MAX_TITLE_LINES] for cells in columns), strict=True)]
    header = Header(0, "", [""] * len(columns))
    if request.header:
        header = find_header(request, (Header(n, "", row) for n, row in enumerate(top, 1)))
    below = islice(enumerate(map(list, zip(*columns, strict=True)), 1), header.line, None)
    return gather(request, header, top[: max(header.line - 1, 0)], below)


def read_parquet(request: Request, content: bytes) -> Cells:
    import pandas as pd
    from pyarrow.parquet import read_schema

    with opening(request.path, "a Parquet file"):
        names = read_schema(io.BytesIO(content)).names
        places = request.places(Header(1, "", names))
        wanted = list({names[place] for place in places.values()})
        frame = pd.read_parquet(
            io.BytesIO(content),
            columns=wanted,
            dtype_backend="pyarrow",  # or a column of long ids with a gap would be rounded
        )
        check_size(request.path, frame.memory_usage(deep=True).sum())
        if not set(wanted) <= set(frame):  # it was saved as the index, or under a number
            frame = frame.reset_index().rename(columns=str)
        table = Cells(request.path, {}, [*range(1, len(frame) + 1)], "row")
        for role, place in places.items():
            cells = _values(frame[names[place]])
            table.fill(request, role, [c.decode() if isinstance(c, bytes) else c for c in cells])
    return table


def _values(column: Any) -> list[Any]:
    return list(column.astype(object).where(column.notna(), None))
