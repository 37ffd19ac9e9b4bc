"""Predict the next token, as GPT does."""

import numpy as np

from imdb_lab.data.pretraining.passages import Exercise
from imdb_lab.data.text.vocabulary import START


def exercise(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    following = passages[:, 1:].ravel()
    inputs = {"ids": passages[:, :-1], "places": np.arange(following.size)}
    return Exercise(inputs, np.where(following == START, vocab_size, following))
