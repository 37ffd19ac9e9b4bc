"""Grouping rows of ids into batches, and trimming the padding that a whole batch shares."""

from collections.abc import Callable

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.text.vocabulary import PADDING
from imdb_lab.usercode.edits import NEURAL_RUNS, edits_in

# Reviews are sorted by length only within this many batches, so batches differ in every epoch.
POOL_BATCHES = 32
# A prediction batch holds about this many attention scores. More would only take memory.
PREDICTION_SCORES = 6_000_000
# Each batch shape costs memory for its kernels, so prediction widths are rounded up coarsely.
PREDICTION_MULTIPLE = 40
# In training, attention works on about this many scores at a time, which fit in the CPU's cache.
GROUP_SCORES = 320_000
MOST_GROUPS = 16  # each lengthens tracing


def lengths_of(ids: np.ndarray) -> np.ndarray:
    return np.asarray((ids != PADDING).sum(axis=1))


def shuffled_batches(
    lengths: np.ndarray, batch_size: int, seed: int, epoch: int, by_length: bool
) -> list[np.ndarray]:
    """The rows of each batch. Depending only on (seed, epoch) is what lets a run resume exactly."""
    random = np.random.RandomState([seed, epoch])
    order = random.permutation(len(lengths))
    if by_length:
        pools = chunks(order, POOL_BATCHES * batch_size)
        order = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
    batches = chunks(order, batch_size)
    return [batches[index] for index in random.permutation(len(batches))]


def chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def trimmed(ids: np.ndarray, multiple: int) -> np.ndarray:
    """Drops trailing columns of only padding. Rounding the width up keeps the shapes few."""
    longest = max(int(lengths_of(ids).max()), 1)
    return ids[:, : -(-longest // multiple) * multiple]


def reads_full_length(settings: Settings) -> bool:
    """Whether batches keep all their padding. Only the lab's layers are known to ignore it."""
    return settings.has_own_layers or bool(edits_in(*NEURAL_RUNS))


def may_trim(settings: Settings) -> bool:
    """Whether a text's result is the same with less padding."""
    return settings.model.mask_padding and not reads_full_length(settings)


def length_groups(settings: Settings) -> int:
    """In how many parts attention takes a batch, each without the padding it shares."""
    heads, size = settings.used_value("model.num_heads"), settings.train.batch_size
    if not heads or settings.train.batch_by_length or not may_trim(settings):
        return 1
    groups = size * heads * settings.maxlen**2 // GROUP_SCORES
    return int(np.clip(groups, 1, min(size, MOST_GROUPS)))


def predict_in_batches(
    predict: Callable[[np.ndarray], np.ndarray], ids: np.ndarray, settings: Settings
) -> np.ndarray:
    """`predict` on rows of similar length at a time, put back in order."""
    size = 256
    if heads := settings.used_value("model.num_heads"):
        # With a narrow window, a token's own vectors outweigh its scores.
        length = ids.shape[1]
        reach = min(max(settings.model.window or length, settings.model.embed_dim), length)
        size = int(np.clip(PREDICTION_SCORES // (heads * length * reach), 1, size))
    order, trim = np.argsort(lengths_of(ids), kind="stable"), may_trim(settings)
    outputs = [
        predict(trimmed(ids[rows], PREDICTION_MULTIPLE) if trim else ids[rows])
        for rows in chunks(order, size)
    ]
    return np.concatenate(outputs)[np.argsort(order)]
