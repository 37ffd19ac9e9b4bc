"""Turning running text into exercises: what a language model sees, and what it must predict."""

from typing import NamedTuple

import numpy as np

from imdb_lab.config.choices import OBJECTIVES
from imdb_lab.data.text.vocabulary import START
from imdb_lab.usercode.loading import load_built_in

MASKED_SHARE = 0.15
DENOISE_SHARE = 0.3  # higher, since the decoder copies the rest and learns little from it


class Exercise(NamedTuple):
    inputs: dict[str, np.ndarray]  # see `LanguageModel`
    targets: np.ndarray  # a class for each place; the class `vocab_size` ends a text


def join_reviews(reviews: list[np.ndarray], objective: str) -> np.ndarray:
    """One stream of ids, so that no step is spent on padding. A start token parts the reviews."""
    boundary = np.array([] if OBJECTIVES[objective].decoder else [START], dtype="int32")
    return np.concatenate(
        [piece for review in reviews for piece in (boundary, review)] + [boundary]
    )


def cut_passages(stream: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """(passages, length + 1): the extra token is what follows. A short stream wraps around."""
    return stream.take(starts[:, None] + np.arange(length + 1), mode="wrap")


def make_exercise(
    objective: str, passages: np.ndarray, vocab_size: int, random: np.random.RandomState
) -> Exercise:
    inputs, targets = load_built_in(OBJECTIVES[objective].code)(passages, vocab_size, random)
    return Exercise({k: v.astype("int32") for k, v in inputs.items()}, targets.astype("int32"))


def as_source(ids: np.ndarray) -> np.ndarray:
    """An encoder's input: each row between two start tokens."""
    return np.pad(ids, [(0, 0), (1, 1)], constant_values=START)


def translation(source: np.ndarray, text: np.ndarray, vocab_size: int) -> Exercise:
    """The decoder reads the start token and `text`, and predicts `text` and the end."""
    ids = np.pad(text, [(0, 0), (1, 0)], constant_values=START)
    targets = np.pad(text, [(0, 0), (0, 1)], constant_values=vocab_size).ravel()
    return Exercise({"source": source, "ids": ids, "places": np.arange(ids.size)}, targets)
