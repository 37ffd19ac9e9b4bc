"""Rebuild a text of which some tokens are hidden, as BART does."""

import numpy as np

from imdb_lab.data.pretraining.passages import DENOISE_SHARE, Exercise, as_source, translation
from imdb_lab.data.text.vocabulary import MASK


def exercise(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Each batch is recut to a length of its own, so the decoder must learn where to end."""
    length = random.randint(1, passages.shape[1] - 2)  # leaves room for the source's two ends
    stream = passages[:, :-1].ravel()
    text = stream[: len(stream) // (length + 2) * length].reshape(-1, length)
    return rebuilding(text, vocab_size, random)


def rebuilding(text: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    corrupted = np.where(random.random(text.shape) < DENOISE_SHARE, MASK, text)
    return translation(as_source(corrupted), text, vocab_size)
