"""The unlabelled reviews that self-training guesses, and the training set with them added."""

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedArrays, CachedCorpus, tokenized
from imdb_lab.data.copies import is_copy
from imdb_lab.data.dataset import Examples, review_ids
from imdb_lab.data.splits import Selection, fixed_order
from imdb_lab.data.text.layout import Layout
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.data.text.vocabulary import Vocabulary
from imdb_lab.errors import LabError

# Unlabelled reviews come movie by movie, so this many neighbours stand in for a group.
NEIGHBOURS = 250


def guessed_reviews(corpus: CachedCorpus, fingerprint: str, settings: Settings) -> Selection:
    """Up to `train.self_training` of them. None is a copy of a labelled review."""
    labelled = {part: range(len(corpus.labels(part))) for part in ("train", "test")}
    rows = np.flatnonzero(~is_copy(CachedArrays(fingerprint), "unlabelled", corpus, labelled))
    if not len(rows):
        raise LabError(
            "every unlabelled review repeats a labelled one. Remove train.self_training."
        )
    return Selection("unlabelled", rows[fixed_order(len(rows))[: settings.self_training]])


def load_unlabelled(
    corpus: CachedCorpus, fingerprint: str, settings: Settings, vocabulary: Vocabulary
) -> Examples:
    chosen = guessed_reviews(corpus, fingerprint, settings)
    tokens = tokenized(fingerprint, Tokenizer.of(settings, corpus.info))
    ids = Layout.of(settings).rows(review_ids(tokens, chosen, vocabulary))
    return Examples(ids, np.zeros(0, "int32"), chosen.rows // NEIGHBOURS)


def with_guessed(train: Examples, unlabelled: Examples, guesses: np.ndarray) -> Examples:
    """`guesses` is (reviews, classes), so a neutral review counts a little for each class."""
    certain = np.eye(guesses.shape[1], dtype=guesses.dtype)[train.labels]
    probabilities = np.concatenate([certain, guesses])
    return Examples(
        np.concatenate([train.ids, unlabelled.ids]),
        probabilities.argmax(axis=1).astype("int32"),
        np.concatenate([train.group_ids, train.group_ids.max() + 1 + unlabelled.group_ids]),
        probabilities,
    )
