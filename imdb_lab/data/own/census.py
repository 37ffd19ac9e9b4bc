"""What a reader must know about a split of the user's own data to trust its scores."""

import numpy as np
from pydantic import BaseModel

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import labels_of
from imdb_lab.data.splits import split

UNBALANCED_RATIO = 1.25  # of the largest class to the smallest


class Census(BaseModel):
    majority: float | None = None  # the commonest test class's share, if classes are unbalanced
    wordless: int = 0
    unspaced: bool = False  # hardly any spaces, as in Chinese, so a "word" is a whole phrase
    # Faults that only the stored results of earlier releases have:
    repeated: dict[str, int] = {}  # texts that stand in both of two parts
    shared_groups: int = 0  # test texts whose group stands in training too
    majority_before_subset: float | None = None  # where a subset evened the classes out


def take_census(corpus: CachedCorpus, settings: Settings) -> Census:
    selections = split(corpus, settings)
    if settings.validates_on_test:
        del selections["validation"]
    train, test = (
        np.bincount(labels_of(corpus, selections[name]), minlength=len(corpus.info.classes))
        for name in ("train", "test")
    )
    unbalanced = any(counts.max() > UNBALANCED_RATIO * counts.min() for counts in (train, test))
    return Census(
        majority=test.max() / test.sum() if unbalanced else None,
        wordless=sum(int((corpus.lengths(s.part)[s.rows] == 0).sum()) for s in selections.values()),
        unspaced=corpus.info.auto_tokens != "words",
    )
