"""The student's own writing. Each file is created once and only ever read after that."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from imdb_lab.errors import LabError
from imdb_lab.files import decode
from imdb_lab.report.document.blocks import Notes
from imdb_lab.report.notes.markup import parser, tidied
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
    lines = tidied(decode(path.read_bytes(), path)).split("\n")
    tokens = parser().parse("\n".join(lines))
    levels = {t.map[0]: len(t.markup) for t in tokens if t.map and t.markup.startswith("#")}
    has_text = any(line.strip() for row, line in enumerate(lines) if row not in levels)
    below = 0  # the level of what follows: 0 for the end, and more than any heading for text
    for row in reversed(range(len(lines))):
        is_prompt = f"\n{lines[row].strip()}\n" in PROMPTS or not has_text
        if row in levels and levels[row] >= below and is_prompt:
            lines[row] = ""
            del levels[row]
        elif lines[row].strip():
            below = levels.get(row, 7)
    shift = top_level - min(levels.values(), default=0)
    for row, level in levels.items():
        lines[row] = lines[row].replace("#" * level, "#" * min(level + shift, 6), 1)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n").rstrip()


def count_words(markdown: str) -> int:
    """Those of the running text. Headings don't count, since most are prompts."""
    tokens = parser().parse(markdown)
    kept = (token for before, token in pairwise(tokens) if before.type != "heading_open")
    pieces = (piece.content for token in kept for piece in token.children or [])
    words = (word for piece in pieces for word in UNSPACED_WORD.sub(" x ", piece).split())
    return sum(any(map(str.isalnum, word)) for word in words)


def linked_files(folder: Path, name: str = NOTES) -> list[Path]:
    """The pictures and other files in the folder that the notes name."""
    return Prose(Notes(read_discussion(folder, 1, name), folder, name)).files
