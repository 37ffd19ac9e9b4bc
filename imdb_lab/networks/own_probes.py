"""Small experiments on a student's part: change one thing in its input, and watch its output."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from keras import ops

from imdb_lab.config.schema import Settings
from imdb_lab.data.text.vocabulary import FIRST_WORD, PADDING, START

TRIAL_BATCH = 3  # a text without padding, one that is half padding, and a very short one


def trial_ids(settings: Settings, count: int = TRIAL_BATCH) -> np.ndarray:
    """Made-up texts of different lengths: (count, maxlen)."""
    shape = (count, settings.maxlen)
    ids = np.random.RandomState(0).randint(FIRST_WORD, settings.vocab_size, shape)
    ids[:, 0], ids[0, -1] = START, settings.vocab_size - 1
    lengths = np.linspace(settings.maxlen, 2, count).round()
    return np.where(np.arange(settings.maxlen) < lengths[:, None], ids, PADDING).astype("int32")


def trial_input(part: Any) -> tuple[np.ndarray, np.ndarray]:
    """A made-up batch for this part, and which of its tokens are real."""
    ids = trial_ids(part.settings)
    vectors = noise((*ids.shape, part.settings.model.embed_dim), seed=0)
    return ids if part.reads_ids else vectors, ids != PADDING


def noise(shape: tuple[int, ...], seed: int = 1) -> np.ndarray:
    return np.random.RandomState(seed).normal(size=shape).astype("float32")


def output_of(part: Any, x: np.ndarray, real: np.ndarray, as_graph: bool = True) -> np.ndarray:
    """As when scoring. Without a graph, a recurrent layer takes a second or more."""
    output = (part.score if as_graph else part)(*part.tensors(x, real))
    return np.asarray(ops.convert_to_numpy(ops.cast(output, "float32")))


def agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Up to rounding, which is coarse where the values came from 16 bits."""
    is_coarse = not (np.ascontiguousarray(first).view("uint32") & 0xFFF).any()
    limit = (0.05 if is_coarse else 1e-4) * np.abs(first).max()
    return first.shape == second.shape and bool(np.abs(first - second).max() <= limit)


def differ(first: np.ndarray, second: np.ndarray) -> bool:
    """For two results of the very same steps, which round alike."""
    return bool(first.size and np.abs(first - second).max() > 1e-5 * np.abs(first).max())


@contextmanager
def restoring(variables: list[Any]) -> Iterator[None]:
    original = [np.array(variable.numpy()) for variable in variables]
    try:
        yield
    finally:
        for variable, value in zip(variables, original, strict=True):
            variable.assign(value)


@contextmanager
def as_if_trained(part: Any) -> Iterator[None]:
    """With weights that are the same for every seed, and leave no gate shut as a start may."""
    random = np.random.RandomState(0)
    with restoring(part.variables):
        for weight in part.trainable_weights:
            shape = tuple(weight.shape)
            spread = math.prod(shape[:-1]) ** -0.5
            weight.assign(
                random.normal(0, spread, shape) if len(shape) > 1 else random.uniform(0.3, 1, shape)
            )
        yield


def effect(part: Any, changed: np.ndarray, watched: np.ndarray, mask: np.ndarray) -> float:
    """How far the `watched` tokens' outputs, or a pooling's, move when the `changed` tokens do."""
    x, _ = trial_input(part)
    before, after = (
        output_of(part, each, mask) for each in (x, x + 3 * noise(x.shape) * changed[:, :, None])
    )
    if before.ndim == 3:
        before, after = before[watched], after[watched]
    return float(np.abs(after - before).mean()) if differ(before, after) else 0.0


def reads_padding(part: Any) -> bool:
    """Whether the vectors that stand for padding bear on the result."""
    x, real = trial_input(part)
    if not part.reads_ids:
        return bool(effect(part, ~real, real, real))
    vocab_size = part.settings.vocab_size
    tables = [w for w in part.weights if len(w.shape) == 2 and w.shape[0] >= vocab_size]
    # With few words, a dense layer's kernel has enough rows too.
    tables = [w for w in tables if w.shape[0] == min(other.shape[0] for other in tables)]
    before = output_of(part, x, real)
    with restoring(tables):
        for table in tables:
            values = np.array(table.numpy())
            values[PADDING] += noise(values.shape[1:])
            table.assign(values)
        return differ(before, output_of(part, x, real))


def favours_the_end(part: Any) -> bool:
    """Whether a pooling all but forgets the start of a text, as a recurrent layer does."""
    _, real = trial_input(part)
    everything = np.ones_like(real)
    start = everything & (np.arange(real.shape[1]) < real.shape[1] / 4)
    first, last = (effect(part, end, everything, everything) for end in (start, start[:, ::-1]))
    return first < 0.1 * last


def gives_probabilities(model: Any) -> bool:
    """Whether its outputs lie between 0 and 1, whatever its weights are."""
    random = np.random.RandomState(0)
    with restoring(model.trainable_weights):
        for spread in (0.3, 0.3, 1, 1, 3, 3):
            for weight in model.trainable_weights:
                weight.assign(random.normal(0, spread, weight.shape))
            output = output_of(model, *trial_input(model))
            if ((output < 0) | (output > 1.01)).any():
                return False
    return True
