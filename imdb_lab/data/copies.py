"""Finding texts that repeat others. A model that is tested on what it has read scores too high."""

import re
import string
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

from imdb_lab.data.cache import CachedArrays

LINE_BREAK = re.compile(r"(?i)<br ?/?>")
LOWER_CASE = bytes(range(256)).lower()
IGNORED = (string.punctuation + string.whitespace).encode()


def copy_key(text: str) -> bytes:
    """The same for texts that differ only in case, spacing, punctuation and IMDB's line breaks."""
    plain = LINE_BREAK.sub("", text) if "<" in text else text
    if not plain.isascii():
        plain = _ignored_signs().sub("", unicodedata.normalize("NFKC", plain).casefold())
    return plain.encode().translate(LOWER_CASE, IGNORED) or text.encode()


@cache
def _ignored_signs() -> re.Pattern[str]:
    """Other scripts' punctuation and spaces, and signs that don't show."""
    kinds = ((sign, unicodedata.category(sign)) for sign in map(chr, range(128, 0x10000)))
    return re.compile(f"[{''.join(s for s, kind in kinds if kind[0] in 'PZ' or kind == 'Cf')}]")


def copy_numbers(texts: Sequence[str]) -> np.ndarray:
    """For each text, the row of the first with its key. An empty text is a copy of nothing."""
    # 64 bits take far less memory than the keys, and a million texts all but never share them.
    hashes = np.fromiter(map(hash, map(copy_key, texts)), "int64", len(texts))
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return np.where(hashes == hash(b""), np.arange(len(texts)), firsts[which])


def is_copy(
    texts: CachedArrays, part: str, corpus: CachedArrays, originals: Mapping[str, Iterable[int]]
) -> np.ndarray:
    """For each text of `part`, whether it has the tokens of one of the corpus's `originals`.

    Those are rows, by the name of their part.
    """
    known = set[bytes]()
    for name, rows in originals.items():
        tokens = corpus.tokens(name)
        known.update(tokens[row].tobytes() for row in rows)
    numbers = {word: number for number, word in enumerate(corpus.words())}
    as_in_corpus = np.array([numbers.get(word, -1) for word in texts.words()], dtype="int32")
    return np.array([as_in_corpus[text].tobytes() in known for text in texts.tokens(part)])
