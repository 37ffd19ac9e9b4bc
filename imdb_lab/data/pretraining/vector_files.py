"""Reading word vectors from a GloVe or word2vec text file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from imdb_lab.data.cache import CachedArrays
from imdb_lab.errors import LabError
from imdb_lab.messages import log

EXPECTED = "Each line must hold a word and its numbers, as in GloVe's and word2vec's text files."
NOT_TEXT = re.compile(r"[\0\udc80-\udcff]")  # the latter stand for bytes that aren't UTF-8


def read_vectors(path: Path, wanted: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The `wanted` words that the file has, and their vectors. Other words' lines may be broken.

    The lab's words are lower-case, so the first of "The" and "the" counts: files put the commoner
    first.
    """
    missing, found, width, skipped = set(wanted), dict[str, np.ndarray](), 0, list[int]()
    for number, fields in _lines(path):
        if not width and re.fullmatch(r"\d+ \d+", " ".join(fields)):
            continue  # word2vec's header: the counts of words and of numbers
        if not width:
            if NOT_TEXT.search(" ".join(fields[1:]) or fields[0]):
                raise LabError(
                    f"{path}:{number}: this is not UTF-8 text. Unpack it, or convert a binary "
                    "word2vec file to text."
                )
            width = len(_numbers(fields[1:], f"{path}:{number}"))
        word = fields[0].lower()
        if word in missing and len(fields) <= width:
            raise LabError(
                f"{path}:{number}: {len(fields) - 1} numbers, where earlier lines have {width}. "
                f"{EXPECTED}"
            )
        if len(fields) <= width or NOT_TEXT.search(word):
            skipped.append(number)
        # A few of GloVe's "words" hold spaces, which makes their lines longer. None is wanted.
        elif word in missing and len(fields) == width + 1:
            found[word] = _numbers(fields[1:], f"{path}:{number}")
            missing.remove(word)
    if not found:
        raise LabError(f"{path}: has a vector for none of the data's words. {EXPECTED}")
    if skipped:
        log.info(
            f"{path}:{skipped[0]}: skipped, as its word isn't UTF-8 or numbers are missing. "
            f"Lines skipped: {len(skipped):,}."
        )
    return list(found), np.stack(list(found.values()))


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    # word2vec cuts long words, even in the middle of a letter.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            # Not split(): a few of GloVe's "words" are other kinds of space.
            if fields := [*filter(None, line.rstrip("\n").replace("\t", " ").split(" "))]:
                yield number, fields


def _numbers(fields: list[str], where: str) -> np.ndarray:
    try:
        vector = np.array(fields, dtype="float32")
    except ValueError:
        vector = np.empty(0)
    if not vector.size or not np.isfinite(vector).all():
        raise LabError(f"{where}: can't read this line's numbers. {EXPECTED}")
    return vector


def check_width(path: Path, fingerprint: str, embed_dim: int) -> None:
    if (width := CachedArrays(fingerprint).vectors().shape[1]) != embed_dim:
        raise LabError(
            f"{path}: its vectors have {width} numbers, but model.embed_dim is {embed_dim}. "
            f"Set model.embed_dim to {width}."
        )
