"""Turning running text into exercises: what a language model sees, and what it must predict."""

from typing import NamedTuple

import numpy as np

from imdb_lab.config.choices import OBJECTIVES
from imdb_lab.data.text.vocabulary import FIRST_WORD, MASK, SEPARATOR, START, UNKNOWN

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
    inputs, targets = EXERCISES[objective](passages, vocab_size, random)
    return Exercise({k: v.astype("int32") for k, v in inputs.items()}, targets.astype("int32"))


def as_source(ids: np.ndarray) -> np.ndarray:
    """An encoder's input: each row between two start tokens."""
    return np.pad(ids, [(0, 0), (1, 1)], constant_values=START)


def translation(source: np.ndarray, text: np.ndarray, vocab_size: int) -> Exercise:
    """The decoder reads the start token and `text`, and predicts `text` and the end."""
    ids = np.pad(text, [(0, 0), (1, 0)], constant_values=START)
    targets = np.pad(text, [(0, 0), (0, 1)], constant_values=vocab_size).ravel()
    return Exercise({"source": source, "ids": ids, "places": np.arange(ids.size)}, targets)


def masked(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Fill in hidden tokens, as BERT does.

    Of the chosen tokens, 80% are masked, 10% swapped and 10% left: the classifier will never see a
    mask token, so real ones must get useful vectors too.
    """
    ids = passages[:, :-1].flatten()
    places = np.sort(random.permutation(ids.size)[: max(round(MASKED_SHARE * ids.size), 1)])
    targets, fate = ids[places], random.random(len(places))
    swapped = random.randint(FIRST_WORD, vocab_size, len(places))
    ids[places] = np.select([fate < 0.8, fate < 0.9], [MASK, swapped], targets)
    return Exercise({"ids": ids.reshape(len(passages), -1), "places": places}, targets)


def causal(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Predict the next token, as GPT does."""
    following = passages[:, 1:].ravel()
    inputs = {"ids": passages[:, :-1], "places": np.arange(following.size)}
    return Exercise(inputs, np.where(following == START, vocab_size, following))


def denoise(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Rebuild a text of which some tokens are hidden, as BART does."""
    # Each batch is recut to a length of its own, so the decoder must learn where to end.
    length = random.randint(1, passages.shape[1] - 2)  # leaves room for the source's two ends
    stream = passages[:, :-1].ravel()
    text = stream[: len(stream) // (length + 2) * length].reshape(-1, length)
    return rebuilding(text, vocab_size, random)


def rebuilding(text: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    corrupted = np.where(random.random(text.shape) < DENOISE_SHARE, MASK, text)
    return translation(as_source(corrupted), text, vocab_size)


def elmo(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Predict the next token from the left and the previous one from the right, as ELMo does."""
    # The model gives each row's forward states, then its backward ones.
    ids = passages[:, :-1]
    count, length = ids.shape
    states = np.arange(count * 2 * length).reshape(count, 2 * length)
    places = np.delete(states, length, axis=1).ravel()  # nothing stands before the first token
    targets = np.hstack([passages[:, 1:], ids[:, :-1]]).ravel()
    return Exercise({"ids": ids, "places": places}, np.where(targets == START, vocab_size, targets))


def next_sentence(
    passages: np.ndarray, others: np.ndarray, vocab_size: int, random: np.random.RandomState
) -> Exercise:
    """BERT's two tasks at once: fill in hidden tokens, and tell whether segment B follows A.

    Rows are [CLS] A [SEP] B [SEP]. In half of them, B comes from `others`.
    """
    count, length = len(passages), passages.shape[1] - 1
    words = length - 3
    cut = words // 2
    is_next = (random.permutation(count) + random.randint(2)) % 2
    text = np.hstack([passages[:, :cut], np.where(is_next[:, None], passages, others)[:, cut:]])
    inputs, targets = make_exercise("masked", text[:, : words + 1], vocab_size, random)

    shown = np.where(inputs["ids"] == SEPARATOR, UNKNOWN, inputs["ids"])  # a swap may have drawn it
    ids = np.insert(shown, [0, cut, words], [START, SEPARATOR, SEPARATOR], axis=1)
    row, column = np.divmod(inputs["places"], words)
    places = row * length + column + 1 + (column >= cut)
    inputs = {"ids": ids, "places": places, "is_next": is_next}
    return Exercise({name: array.astype("int32") for name, array in inputs.items()}, targets)


EXERCISES = {"masked": masked, "causal": causal, "denoise": denoise, "elmo": elmo}
