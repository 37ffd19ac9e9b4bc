"""What a reader must know about a split of the user's own data to trust its scores."""

import numpy as np
from pydantic import BaseModel

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import labels_of
from imdb_lab.data.splits import split

UNBALANCED_RATIO = 1.25  # of the largest class to the smallest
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


def take_census(corpus: CachedCorpus, settings: Settings) -> Census:
    selections = split(corpus, settings)
    tokens = {part: corpus.tokens(part) for part in ("train", "test")}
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
    )
