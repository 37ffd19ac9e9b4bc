"""A run's view of the corpus: its split, its vocabulary, and its padded ids."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedArrays, CachedCorpus, tokenized
from imdb_lab.data.splits import Selection, split
from imdb_lab.data.tokenizer import FIRST_WORD, Layout, Tokenizer, Vocabulary
from imdb_lab.data.toy import ALPHABET


@dataclass(frozen=True)
class Examples:
    ids: np.ndarray  # (reviews, maxlen)
    labels: np.ndarray
    groups: np.ndarray | None = None  # None: each review is a group of its own


@dataclass(frozen=True)
class Dataset:
    vocabulary: Vocabulary
    train: Examples
    validation: Examples
    test: Examples


def load_dataset(corpus: CachedCorpus, settings: Settings) -> Dataset:
    tokenizer = Tokenizer.of(settings, corpus.info)
    return _load(corpus, Settings(data=settings.data), tokenizer, Layout.of(settings))


@lru_cache(maxsize=1)  # a worker's next run usually reads the same data
def _load(
    corpus: CachedCorpus, settings: Settings, tokenizer: Tokenizer, layout: Layout
) -> Dataset:
    selections, tokens = split(corpus, settings), tokenized(corpus.fingerprint, tokenizer)
    vocabulary = build_vocabulary(tokens, selections["train"], settings)
    examples = {
        name: Examples(
            layout.rows(review_ids(tokens, chosen, vocabulary)),
            labels_of(corpus, chosen),
            corpus.groups(chosen.part)[chosen.rows],
        )
        for name, chosen in selections.items()
    }
    return Dataset(vocabulary, **examples)


def build_vocabulary(corpus: CachedArrays, train: Selection, settings: Settings) -> Vocabulary:
    """The commonest words of the training reviews alone; ties go alphabetically."""
    if settings.is_toy:
        return Vocabulary(list(ALPHABET), characters=True)
    tokens, words = corpus.tokens(train.part), corpus.words()
    counts = np.zeros(len(words), dtype=int)
    for row in train.rows:
        np.add.at(counts, tokens[row], 1)
    ranked = sorted((-n, word) for n, word in zip(counts.tolist(), words, strict=True) if n)
    return Vocabulary([word for _, word in ranked[: settings.vocab_size - FIRST_WORD]])


def review_ids(corpus: CachedArrays, chosen: Selection, vocabulary: Vocabulary) -> list[np.ndarray]:
    """Whole reviews as ids, uncut and without the start token."""
    id_of_token, tokens = vocabulary.ids(corpus.words()), corpus.tokens(chosen.part)
    return [id_of_token[tokens[row]] for row in chosen.rows]


def texts_of(corpus: CachedCorpus, chosen: Selection) -> list[str]:
    return corpus.texts(chosen.part, chosen.rows)


def labels_of(corpus: CachedCorpus, chosen: Selection) -> np.ndarray:
    return corpus.labels(chosen.part)[chosen.rows].astype("int32")
