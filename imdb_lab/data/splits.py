"""Which reviews train, validate and test. The split is fixed: no run's seed changes it."""

from dataclasses import dataclass

import numpy as np

from imdb_lab.config.schema import DataSettings, Settings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.offline import TEST_EVERY


class SplitError(ValueError):
    """The corpus is too small for the setting `key`."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Selection:
    part: str  # of the corpus
    rows: np.ndarray


def split(corpus: CachedCorpus, settings: Settings) -> dict[str, Selection]:
    """The selections for "train", "validation" and "test"."""
    data = settings.data
    labels, test_labels = corpus.labels("train"), corpus.labels("test")
    test = Selection("test", _subset(test_labels, data.test_size, "data.test_size"))
    pool = np.arange(len(labels))
    if settings.validates_on_test:
        validation = test
    elif (rows := _own_validation_rows(corpus, settings)) is not None:
        validation = Selection("validation", rows)
    else:
        share = float(data.validation)
        if corpus.info.source == "imdb-offline":
            share *= TEST_EVERY / (TEST_EVERY - 1)  # a share of all 25,000, test part included
        held_out = hold_out_groups(corpus.groups("train"), labels, share, data.fold)
        validation, pool = Selection("train", pool[held_out]), pool[~held_out]
    train = Selection("train", pool[_subset(labels[pool], data.train_size, "data.train_size")])
    return {"train": train, "validation": validation, "test": test}


def _own_validation_rows(corpus: CachedCorpus, settings: Settings) -> np.ndarray | None:
    try:
        rows = np.arange(len(corpus.labels("validation")))
    except KeyError:
        return None
    # The settings can't tell that a folder brings a validation part.
    for name in () if settings.has_validation_part else ("validation", "fold"):
        if getattr(settings.data, name) != getattr(DataSettings(), name):
            raise SplitError(
                f"data.{name}",
                f"data.{name} has no effect, as {corpus.info.title} has its own validation set. "
                "Remove it, or name only the training part with data.source.",
            )
    return rows


def fold_overlaps(corpus: CachedCorpus, settings: Settings) -> bool:
    """Whether the lower folds used up a class, so that this one shares rows with them."""
    if not settings.used_value("data.fold"):
        return False
    folds = [
        split(corpus, Settings.from_flat(settings.flat() | {"data.fold": fold}))["validation"].rows
        for fold in range(settings.data.fold + 1)
    ]
    return bool(np.isin(folds[-1], np.concatenate(folds[:-1])).any())


def hold_out_groups(
    groups: np.ndarray, labels: np.ndarray, share: float, fold: int = 0
) -> np.ndarray:
    """A mask of whole groups: `share` of those in which each label prevails.

    Reviews of one movie share names and usually a verdict. Split at random, they would make
    validation read about a point too high.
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
        places = np.arange(len(candidates))[fold * size : (fold + 1) * size]
        if not len(places):  # the lower folds took them all, so borrow evenly from those
            places = (fold + np.arange(size) * len(candidates) // size) % len(candidates)
        chosen.append(candidates[places])
    held_out = np.isin(group_of, np.concatenate(chosen))
    if len(np.unique(labels[~held_out])) < votes.shape[1]:
        raise SplitError(
            "data.validation",
            f"holding out {share:.0%} leaves a class with nothing to train on: there are only "
            f"{len(labels):,} rows in {len(names):,} groups to divide. Use more data.",
        )
    return held_out


def _subset(labels: np.ndarray, size: int | None, key: str) -> np.ndarray:
    """Takes from each class in turn, so subsets are balanced and smaller ones lie within larger."""
    if size is None:
        return np.arange(len(labels))
    if size > len(labels):
        raise SplitError(
            key, f"{key} is {size:,}, but there are only {len(labels):,}. Lower it, or use `all`."
        )
    if size < (classes := len(np.unique(labels))):
        # Not under `key`, which would tell a quick run to go on with all the data.
        raise SplitError(
            "data.source",
            f"{key} is {size}, but this data has {classes} classes, and each needs a text. Raise "
            f"it to {classes} or more.",
        )
    order = fixed_order(len(labels))
    turn = np.empty(len(labels), dtype=int)
    for label in np.unique(labels):
        members = order[labels[order] == label]
        turn[members] = np.arange(len(members))
    return np.sort(np.lexsort((labels, turn))[:size])


def fixed_order(count: int) -> np.ndarray:
    # Unlike Generator, RandomState gives the same stream in every NumPy version.
    return np.random.RandomState(0).permutation(count)
