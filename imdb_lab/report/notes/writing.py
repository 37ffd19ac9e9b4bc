"""The student's own writing. Each file is created once and only ever read after that."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from markdown_it.tree import SyntaxTreeNode

from imdb_lab.errors import LabError
from imdb_lab.files import decode
from imdb_lab.report.document.blocks import Notes
from imdb_lab.report.formats.markdown import unparse
from imdb_lab.report.notes.markup import parse
from imdb_lab.report.notes.prose import Prose

NOTES = "notes.md"
MAX_BYTES = 200_000
UNSPACED_WORD = re.compile("[\\u3040-\\u9fff]{1,2}")  # Chinese and Japanese
# For a report on several experiments. They lie in the results folder.
INTRODUCTION, CONCLUSION = "introduction.md", "conclusion.md"
FRAME_PROMPTS = {
    INTRODUCTION: "<!-- Write your introduction here: what did you set out to learn? -->\n",
    CONCLUSION: "<!-- Write your conclusion here: what do the experiments show together? -->\n",
}
HOW_TO_WRITE = """\
<!-- Write your discussion here, in Markdown. The report includes it, without these comments.
     A formula goes between dollar signs, ![](sketch.png) shows a picture from this folder, and
     [](curves.png) cites a figure by its number. imdb-lab never changes what you write. -->
"""
PROMPTS = f"""{HOW_TO_WRITE}
## What I expected

<!-- Before looking: which variant did you think would win, and why? -->

## What happened

<!-- Describe the curves. Which differences are larger than the noise? Where does overfitting
     start? What did each variant cost in time and parameters? -->

## Why

<!-- Explain the result from how the model works. What would you try next? -->
"""


def _create(path: Path, text: str) -> None:
    with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.write(text)


def create_notes(folder: Path, prompts: Sequence[str] = ()) -> None:
    """An instructor's prompts also replace the usual ones, if the file is untouched."""
    path, headings = folder / NOTES, (f"\n## {' '.join(prompt.split())}\n" for prompt in prompts)
    if prompts and path.is_file() and decode(path.read_bytes(), path) == PROMPTS:
        path.unlink()
    _create(path, HOW_TO_WRITE + "".join(headings) if prompts else PROMPTS)


def create_frame(folder: Path) -> None:
    for name, prompt in FRAME_PROMPTS.items():
        _create(folder / name, prompt)


def read_discussion(folder: Path, top_level: int, name: str = NOTES) -> str:
    """The notes without comments and unanswered prompts, their headings moved to `top_level`."""
    path = folder / name
    if not path.exists():
        return ""
    if path.stat().st_size > MAX_BYTES:
        raise LabError(
            f"{path}: notes may have {MAX_BYTES:,} bytes at most. If a picture was pasted in, save "
            "it as a file beside them."
        )
    parts = SyntaxTreeNode(parse(decode(path.read_bytes(), path))).children
    has_text = any(part.type != "heading" for part in parts)
    kept: list[SyntaxTreeNode] = []
    below = 0  # the level of what follows: 0 for the end, and more than any heading for text
    for part in reversed(parts):
        level = int(part.tag[1]) if part.type == "heading" else 7
        is_prompt = level < 7 and (f" {part[0].content}\n\n<!--" in PROMPTS or not has_text)
        if not (is_prompt and level >= below):
            kept, below = [part, *kept], level
    tokens = [token for part in kept for token in part.to_tokens()]
    headings = [token for token in tokens if token.type == "heading_open"]
    shift = top_level - min((int(token.tag[1]) for token in headings), default=0)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) + shift, 6)}"
    return unparse(tokens)


def running_text(markdown: str) -> str:
    """Without markup, and without the headings, since most are prompts."""
    tokens = parse(markdown)
    kept = (token for before, token in pairwise(tokens) if before.type != "heading_open")
    return "\n\n".join(
        "".join(piece.content or " " * piece.type.endswith("break") for piece in token.children)
        for token in kept
        if token.children
    )


def count_words(markdown: str) -> int:
    words = UNSPACED_WORD.sub(" x ", running_text(markdown)).split()
    return sum(any(map(str.isalnum, word)) for word in words)


def linked_files(folder: Path, name: str = NOTES) -> list[Path]:
    """The pictures and other files in the folder that the notes name."""
    return Prose(Notes(read_discussion(folder, 1, name), folder, name)).files
