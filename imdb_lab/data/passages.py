"""Turning running text into exercises: what a language model sees, and what it must predict."""

from typing import NamedTuple

import numpy as np

from imdb_lab.data.tokenizer import FIRST_WORD, MASK, START

MASKED_SHARE = 0.15
DENOISE_SHARE = 0.3  # higher, since the decoder copies the rest and learns little from it


class Exercise(NamedTuple):
    inputs: dict[str, np.ndarray]  # see `LanguageModel`
    targets: np.ndarray  # a class for each place; the class `vocab_size` ends a text


def join_reviews(reviews: list[np.ndarray], objective: str) -> np.ndarray:
    """One stream of ids, so that no step is spent on padding. A start token parts the reviews."""
    boundary = np.array([START] * (objective != "denoise"), dtype="int32")
    return np.concatenate(
        [piece for review in reviews for piece in (boundary, review)] + [boundary]
    )


def cut_passages(stream: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """(passages, length + 1): the extra token is what follows. A short stream wraps around."""
    return stream.take(starts[:, None] + np.arange(length + 1), mode="wrap")


def make_exercise(
    objective: str, passages: np.ndarray, vocab_size: int, random: np.random.RandomState
) -> Exercise:
    make = {"masked": _masked, "causal": _causal, "denoise": _denoise}[objective]
    inputs, targets = make(passages, vocab_size, random)
    return Exercise({k: v.astype("int32") for k, v in inputs.items()}, targets.astype("int32"))


def _masked(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Of the chosen tokens, 80% are masked, 10% swapped and 10% left, as in BERT: the classifier
    will never see a mask token, so real ones must get useful vectors too."""
    ids = passages[:, :-1].flatten()
    places = np.sort(random.permutation(ids.size)[: max(round(MASKED_SHARE * ids.size), 1)])
    targets, fate = ids[places], random.random(len(places))
    swapped = random.randint(FIRST_WORD, vocab_size, len(places))
    ids[places] = np.select([fate < 0.8, fate < 0.9], [MASK, swapped], targets)
    return Exercise({"ids": ids.reshape(len(passages), -1), "places": places}, targets)


def _causal(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    following = passages[:, 1:].ravel()
    inputs = {"ids": passages[:, :-1], "places": np.arange(following.size)}
    return Exercise(inputs, np.where(following == START, vocab_size, following))


def _denoise(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Each batch is recut to a length of its own, so the decoder must learn where to end."""
    length = random.randint(1, passages.shape[1] - 2)  # leaves room for the source's two ends
    stream = passages[:, :-1].ravel()
    text = stream[: len(stream) // (length + 2) * length].reshape(-1, length)
    corrupted = np.where(random.random(text.shape) < DENOISE_SHARE, MASK, text)
    return translation(as_source(corrupted), text, vocab_size)


def as_source(ids: np.ndarray) -> np.ndarray:
    """An encoder's input: each row between two start tokens."""
    return np.pad(ids, [(0, 0), (1, 1)], constant_values=START)


def translation(source: np.ndarray, text: np.ndarray, vocab_size: int) -> Exercise:
    """The decoder reads the start token and `text`, and predicts `text` and the end."""
    ids = np.pad(text, [(0, 0), (1, 0)], constant_values=START)
    targets = np.pad(text, [(0, 0), (0, 1)], constant_values=vocab_size).ravel()
    return Exercise({"source": source, "ids": ids, "places": np.arange(ids.size)}, targets)
