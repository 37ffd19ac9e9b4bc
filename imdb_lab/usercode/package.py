"""Which of this package's files that decide a run's numbers differ from the shipped ones."""

import json
import lzma
from functools import cache
from pathlib import Path
from typing import Any

from imdb_lab.usercode import syntax
from imdb_lab.usercode.reference import shown

ROOT = Path(__file__).parents[1]
SHIPPED = Path(__file__).with_name("shipped.json")
ORIGINALS = Path(__file__).with_name("originals.xz")  # their text, to show a student's edits
TEXT_TO_IDS = ("data/text/tokenizer.py", "data/text/vocabulary.py", "data/text/layout.py")
DECIDING = (
    *("models/**/*.py", "training/**/*.py", "data/exercises/*.py", "data/pretraining/passages.py"),
    *("data/batches.py", "data/dataset.py", "data/pretraining/texts.py", "data/splits.py"),
    *("data/copies.py", "data/pretraining/unlabelled.py", *TEXT_TO_IDS),
)


@cache
def shipped() -> dict[str, Any]:
    return dict(json.loads(SHIPPED.read_bytes()))


def original_files() -> dict[str, str]:
    return dict(json.loads(lzma.decompress(ORIGINALS.read_bytes())))


def deciding_files() -> dict[str, str]:
    """Their text, by their path in the package."""
    paths = sorted({path for pattern in DECIDING for path in ROOT.glob(pattern)})
    return {
        path.relative_to(ROOT).as_posix(): path.read_text("utf-8-sig", errors="replace")
        for path in paths
        if path.stem.isidentifier() and ".ipynb_checkpoints" not in path.parts  # can be imported
    }


@cache
def digest_of(file: str, text: str) -> str:
    return syntax.digest(syntax.parse(text, shown(ROOT / file)))


@cache
def edited_files() -> dict[str, str]:
    """Read once, as the modules are. A process that plans again must clear the cache first."""
    return {
        file: text
        for file, text in deciding_files().items()
        if digest_of(file, text) != shipped()["files"].get(file)
    }
