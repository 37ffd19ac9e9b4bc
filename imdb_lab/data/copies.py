"""Finding the texts that repeat one of the corpus's reviews."""

from collections.abc import Iterable, Mapping

import numpy as np

from imdb_lab.data.cache import CachedArrays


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
