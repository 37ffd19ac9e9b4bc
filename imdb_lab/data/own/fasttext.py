"""fastText's lines: `__label__positive Great fun.`"""

import re

from imdb_lab.data.own.columns import Cells, Request
from imdb_lab.data.own.labels import ONE_CLASS
from imdb_lab.errors import LabError

LABEL = re.compile(r"(?<![^\s,])__label__((?:(?!__label__)\S)*)")


def read_fasttext(request: Request, text: str) -> Cells:
    roles = [column.role for column in request.needed]
    if "group" in roles:
        raise LabError(
            f"{request.path}: fastText's lines have no columns. Remove data.group_column."
        )
    table = Cells(request.path, {"text": [], "label": []})
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        labels = LABEL.findall(line) or [""]
        if len(set(labels)) > 1 and "label" in roles:
            raise LabError(f"{request.path}:{number}: {len(labels)} labels. {ONE_CLASS}")
        table.lines.append(number)
        table.cells["text"].append(LABEL.sub("", line).strip())
        table.cells["label"].append(labels[0].rstrip(","))
    return table
