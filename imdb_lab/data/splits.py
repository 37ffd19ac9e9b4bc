"""Which reviews train, validate and test. The split is fixed: no run's seed changes it."""

from dataclasses import dataclass

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.builtin.offline import TEST_EVERY
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.corpus import CorpusInfo


class SplitError(ValueError):
    """The corpus is too small for the setting `key`."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class OversizedSubsetError(SplitError):
    """The subset `key` asks for more rows than there are."""


@dataclass(frozen=True)
class Selection:
    part: str  # of the corpus
    rows: np.ndarray


def split(corpus: CachedCorpus, settings: Settings) -> dict[str, Selection]:
    """The selections for "train", "validation" and "test"."""
    data = settings.data
    labels, test_labels = corpus.labels("train"), corpus.labels("test")
    shared_out = subsets_by_share(settings, corpus.info)
    test = Selection("test", _subset(test_labels, data.test_size, "data.test_size", shared_out))
    pool = np.arange(len(labels))
    if settings.has_validation_part:
        validation = Selection("validation", np.arange(len(corpus.labels("validation"))))
    elif data.validation == "test":
        validation = test
    else:
        share, folds = data.validation, None
        if corpus.info.source == "imdb-offline":
            folds = int(1 / share + 1e-9)
            # Fold 0 is a share of all 25,000, test part included, so the others must be smaller.
            share *= TEST_EVERY / (TEST_EVERY - 1)
        held_out = hold_out_groups(corpus.groups("train"), labels, share, data.fold, folds)
        validation, pool = Selection("train", pool[held_out]), pool[~held_out]
    pool = pool[_subset(labels[pool], data.train_size, "data.train_size", shared_out)]
    return {"train": Selection("train", pool), "validation": validation, "test": test}


def subsets_by_share(settings: Settings, data: CorpusInfo) -> list[str]:
    """The keys of the subsets whose classes must be unequal, since their part's are."""
    return [key for part in data.uneven if settings.flat().get(key := f"data.{part}_size")]


def hold_out_groups(
    groups: np.ndarray, labels: np.ndarray, share: float, fold: int = 0, folds: int | None = None
) -> np.ndarray:
    """A mask of whole groups: `share` of those in which each label prevails.

    Reviews of one movie share names and usually a verdict. Split at random, they would make
    validation read about a point too high. Given the number of `folds`, those after the first
    divide what it leaves.
    """
    names, group_of = np.unique(groups, return_inverse=True)
    votes = np.zeros((len(names), labels.max() + 1))
    np.add.at(votes, (group_of, labels), 1)
    order = fixed_order(len(names))
    prevailing = votes.argmax(axis=1)[order]
    chosen = []
    for label in np.unique(prevailing):
        candidates = order[prevailing == label]
        size = max(round(share * len(candidates)), 1)
        if folds and 0 < fold < folds:
            chosen.append(np.array_split(candidates[size:], folds - 1)[fold - 1])
        else:
            chosen.append(candidates[fold * size : (fold + 1) * size])
    held_out = np.isin(group_of, np.concatenate(chosen))
    if not all(map(len, chosen)):
        raise SplitError("data.fold", f"a class is too small for a fold {fold}. Use a lower one.")
    if len(np.unique(labels[~held_out])) < votes.shape[1]:
        raise SplitError(
            "data.validation",
            f"holding out {share:.0%} leaves a class with nothing to train on: there are only "
            f"{len(labels):,} rows in {len(names):,} groups to divide, and copies of a text are "
            "one group. Use more data.",
        )
    return held_out


def _subset(labels: np.ndarray, size: int | None, key: str, by_share: list[str]) -> np.ndarray:
    """Keeps the classes' shares, with a text of each. Smaller subsets lie within larger ones."""
    if size is None:
        return np.arange(len(labels))
    if size > len(labels):
        raise OversizedSubsetError(
            key, f"{key} is {size:,}, but there are only {len(labels):,}. Lower it, or use `all`."
        )
    if size < (classes := len(np.unique(labels))):
        raise SplitError(
            key,
            f"{key} is {size}, but this data has {classes} classes, and each needs a text. Raise "
            f"it to {classes} or more.",
        )
    order = fixed_order(len(labels))
    turn = np.empty(len(labels))
    for label in np.unique(labels):
        members = order[labels[order] == label]
        turn[members] = np.arange(len(members))
        if key in by_share:  # a class of twice the size comes up twice as often
            turn[members[1:]] = (turn[members[1:]] + 0.5) / len(members)
    return np.sort(np.lexsort((labels, turn))[:size])


def fixed_order(count: int) -> np.ndarray:
    # Unlike Generator, RandomState gives the same stream in every NumPy version.
    return np.random.RandomState(0).permutation(count)
