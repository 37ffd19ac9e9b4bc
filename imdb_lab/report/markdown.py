"""A document as Markdown."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from imdb_lab.report import blocks as parts


def escape(text: str) -> str:
    """Backslashes before whatever Markdown would act on. `num_heads` needs none."""
    text = re.sub(r"[\\`*\[\]<>|#&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d*)([-+.)])(?=\s|-|$)", r"\1\\\2", text)


def to_markdown(blocks: list[parts.Block], folder: Path) -> str:
    """Pictures are linked relative to `folder`, where the file will lie."""
    return "\n\n".join(_render(block, folder) for block in blocks) + "\n"


def _link(path: Path, folder: Path) -> str:
    if path.resolve().drive != folder.resolve().drive:
        return path.resolve().as_uri()
    return quote(Path(os.path.relpath(path, folder)).as_posix())


def _render(block: parts.Block, folder: Path) -> str:
    match block:
        case parts.Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case parts.Paragraph(text):
            return escape(text)
        case parts.Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case parts.Table(header, rows, align):
            lines = [[escape(cell) for cell in row] for row in (header, *rows)]
            lines.insert(1, ["---:" if side == "r" else "---" for side in align])
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case parts.Picture(path, caption):
            return f"![{escape(caption)}]({_link(path, folder)})\n\n*{escape(caption)}*"
        case parts.Code(text):
            return "\n".join(f"    {line}" for line in text.splitlines())
        case parts.Quote(text, source):
            return f"> {escape(text)}\n>\n> *{escape(source)}*"
        case parts.Notes(markdown, beside):
            # The student's own pictures are relative to notes.md.
            return re.sub(
                r"(!\[[^\]]*\]\()([^):\s]+)\)",
                lambda m: f"{m[1]}{_link(beside, folder)}/{m[2]})".replace("(./", "("),
                markdown,
            )
