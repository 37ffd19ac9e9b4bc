"""Predict the next token from the left and the previous one from the right, as ELMo does."""

import numpy as np

from imdb_lab.data.pretraining.passages import Exercise
from imdb_lab.data.text.vocabulary import START


def exercise(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """The model gives each row's forward states, then its backward ones."""
    ids = passages[:, :-1]
    count, length = ids.shape
    states = np.arange(count * 2 * length).reshape(count, 2 * length)
    places = np.delete(states, length, axis=1).ravel()  # nothing stands before the first token
    targets = np.hstack([passages[:, 1:], ids[:, :-1]]).ravel()
    return Exercise({"ids": ids, "places": places}, np.where(targets == START, vocab_size, targets))
