"""notes.md: the student's own discussion. It is created once and only ever read after that."""

import re
from contextlib import suppress
from pathlib import Path

from markdown_it import MarkdownIt

from imdb_lab.files import decode

NOTES = "notes.md"
PROMPTS = """\
<!-- Write your discussion here, in Markdown. The report includes it, without these comments.
     imdb-lab never changes this file. -->

## What I expected

<!-- Before looking: which variant did you think would win, and why? -->

## What happened

<!-- Describe the curves. Which differences are larger than the noise? Where does overfitting
     start? What did each variant cost in time and parameters? -->

## Why

<!-- Explain the result from how the model works. What would you try next? -->
"""


def parser() -> MarkdownIt:
    """Raw HTML stays text."""
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def create_notes(folder: Path) -> None:
    with suppress(FileExistsError), (folder / NOTES).open("x", encoding="utf-8") as file:
        file.write(PROMPTS)


def read_discussion(folder: Path, top_level: int) -> str:
    """The notes without comments and unanswered prompts, their headings moved to `top_level`."""
    path = folder / NOTES
    text = decode(path.read_bytes(), path) if path.exists() else ""
    # Code is matched first, so that a comment inside it stays.
    text = re.sub(r"(```.*?```|`[^`\n]*`)|<!--.*?-->", lambda m: m[1] or "", text, flags=re.DOTALL)
    for prompt in re.findall(r"^## .*", PROMPTS, re.MULTILINE):
        text = re.sub(rf"^{prompt}\s*(?=^## |\Z)", "", text, flags=re.MULTILINE)

    lines = text.split("\n")
    headings = [t for t in parser().parse(text) if t.type == "heading_open" and "#" in t.markup]
    shift = top_level - min((len(heading.markup) for heading in headings), default=0)
    for heading in headings:
        row, marks = (heading.map or [0])[0], "#" * min(len(heading.markup) + shift, 6)
        lines[row] = lines[row].replace(heading.markup, marks, 1)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n").rstrip()


def local_picture(folder: Path, source: str) -> Path | None:
    """The picture that the notes name, if it is a file in the experiment's folder."""
    path = (folder / parser().normalizeLinkText(source)).resolve()
    usable = path.suffix.lower() in (".png", ".jpg", ".jpeg", ".gif", ".svg")
    return path if usable and path.is_file() and path.is_relative_to(folder.resolve()) else None


def named_pictures(folder: Path) -> list[Path]:
    inline = (
        t for block in parser().parse(read_discussion(folder, 1)) for t in block.children or []
    )
    paths = (local_picture(folder, str(t.attrs["src"])) for t in inline if t.type == "image")
    return [path for path in paths if path]
