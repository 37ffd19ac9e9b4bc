"""A document as Markdown."""

import re
from pathlib import Path

from imdb_lab.report.document.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Notes,
    Paragraph,
    Picture,
    Quote,
    Table,
)
from imdb_lab.report.notes.links import moved, relative_link


def escape(text: str) -> str:
    """Backslashes before whatever Markdown would act on. `num_heads` needs none."""
    text = re.sub(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d*)([-+.)])(?=\s|-|$)", r"\1\\\2", text)


def to_markdown(blocks: list[Block], folder: Path) -> str:
    """Pictures are linked relative to `folder`, where the file will lie."""
    return "\n\n".join(_render(block, folder) for block in blocks) + "\n"


def _render(block: Block, folder: Path) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Paragraph(text):
            return escape(text)
        case Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case Table(header, rows, align):
            lines = [[escape(cell) for cell in row] for row in (header, *rows)]
            lines.insert(1, ["---:" if side == "r" else "---" for side in align])
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Picture(path, caption):
            return f"![{escape(caption)}]({relative_link(path, folder)})\n\n*{escape(caption)}*"
        case Code(text):
            return "\n".join(f"    {line}" for line in text.splitlines())
        case Quote(text, source):
            return f"> {escape(text)}\n>\n> *{escape(source)}*"
        case Notes(markdown, beside):
            return moved(markdown, beside, folder)
