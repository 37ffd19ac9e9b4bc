"""What a reader must know about a split of the user's own data to trust its scores."""

import numpy as np
from pydantic import BaseModel

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import labels_of
from imdb_lab.data.splits import Selection, split

UNBALANCED_RATIO = 1.25  # of the largest class to the smallest
NOTABLE_SHIFT = 0.02  # of a class's share
FEW_SPACES = 0.05  # of all characters; English has about 0.18
SAMPLED_TEXTS = 2000
PAIRS = {
    "training and validation": ("train", "validation"),
    "training and test": ("train", "test"),
    "validation and test": ("validation", "test"),
}


class Census(BaseModel):
    majority: float | None = None  # the commonest test class's share, if classes are unbalanced
    repeated: dict[str, int] = {}  # texts of a pair's second part that its first part has too
    shared_groups: int = 0  # test texts whose group stands in a separate training file too
    wordless: int = 0
    # The commonest class's share of all the data, if a subset has evened the classes out.
    majority_before_subset: float | None = None
    unspaced: bool = False  # hardly any spaces, as in Chinese, so a "word" is a whole phrase


def take_census(corpus: CachedCorpus, settings: Settings) -> Census:
    selections = split(corpus, settings)
    tokens = {part: corpus.tokens(part) for part in {s.part for s in selections.values()}}
    texts = {
        name: [tokens[chosen.part][row].tobytes() for row in chosen.rows]
        for name, chosen in selections.items()
    }
    if settings.validates_on_test:
        texts["validation"] = []
    repeated = {}
    for name, (first, second) in PAIRS.items():
        seen = set(texts[first]) - {b""}
        repeated[name] = sum(text in seen for text in texts[second])

    train, test = (
        np.bincount(labels_of(corpus, selections[name]), minlength=len(corpus.info.classes))
        for name in ("train", "test")
    )
    unbalanced = any(counts.max() > UNBALANCED_RATIO * counts.min() for counts in (train, test))
    test_groups = corpus.groups("test")[selections["test"].rows]
    return Census(
        majority=test.max() / test.sum() if unbalanced else None,
        repeated={name: count for name, count in repeated.items() if count},
        shared_groups=int(np.isin(test_groups, corpus.groups("train")).sum()),
        wordless=sum(part.count(b"") for part in texts.values()),
        majority_before_subset=_majority_before_subset(corpus, settings, train, test),
        unspaced=_is_unspaced(corpus, selections["train"]),
    )


def _is_unspaced(corpus: CachedCorpus, train: Selection) -> bool:
    sample = "".join(corpus.texts(train.part, train.rows[:: len(train.rows) // SAMPLED_TEXTS + 1]))
    return sum(map(str.isspace, sample)) < FEW_SPACES * len(sample)


def _majority_before_subset(
    corpus: CachedCorpus, settings: Settings, train: np.ndarray, test: np.ndarray
) -> float | None:
    """`train` and `test` count each class in the subsets."""
    if not (settings.data.train_size or settings.data.test_size):
        return None
    uncut = Settings.from_flat(settings.flat() | {"data.train_size": None, "data.test_size": None})
    whole = {
        name: np.bincount(labels_of(corpus, chosen), minlength=len(train))
        for name, chosen in split(corpus, uncut).items()
        if name != "validation" or not settings.validates_on_test
    }
    shifted = any(
        before.max() > UNBALANCED_RATIO * before.min()
        and np.abs(after / after.sum() - before / before.sum()).max() > NOTABLE_SHIFT
        for before, after in ((whole["train"], train), (whole["test"], test))
    )
    counts = np.sum([*whole.values()], axis=0)
    return counts.max() / counts.sum() if shifted else None
