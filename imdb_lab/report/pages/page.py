"""A written HTML page, which a notebook shows inline."""

import html
from dataclasses import dataclass, field
from pathlib import Path

from imdb_lab.report.document.blocks import Block

FRAME = (
    '<iframe sandbox="allow-scripts allow-downloads" srcdoc="{}" '
    'style="width: 100%; height: 850px; border: 0"></iframe>'
)


@dataclass(frozen=True)
class Page:
    path: Path
    blocks: list[Block] = field(default_factory=list, repr=False)  # for a terminal, if it has any

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        return FRAME.format(html.escape(self.path.read_text(encoding="utf-8")))
