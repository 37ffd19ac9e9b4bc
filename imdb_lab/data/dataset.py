"""A run's view of the corpus: its split, its vocabulary, and its padded ids."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.builtin.toy import ALPHABET
from imdb_lab.data.cache import CachedArrays, CachedCorpus, tokenized
from imdb_lab.data.splits import Selection, split
from imdb_lab.data.text.layout import Layout
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.data.text.vocabulary import FIRST_WORD, SEPARATOR_TOKEN, Vocabulary


@dataclass(frozen=True)
class Examples:
    ids: np.ndarray  # (reviews, maxlen)
    labels: np.ndarray
    groups: np.ndarray | None = None  # None: each review is a group of its own
    probabilities: np.ndarray | None = None  # (reviews, classes), if some labels are only guessed

    @property
    def group_ids(self) -> np.ndarray:
        return np.arange(len(self.ids)) if self.groups is None else self.groups

    def drawn_labels(self, rows: np.ndarray, seed: list[int]) -> np.ndarray:
        """A guessed label is drawn from its probabilities, so on average a loss sees those."""
        if self.probabilities is None:
            return np.asarray(self.labels[rows])
        draws = np.random.RandomState(seed).uniform(size=(len(rows), 1))
        passed = draws >= self.probabilities[rows, :-1].cumsum(axis=1)
        return np.asarray(passed.sum(axis=1), dtype="int32")


@dataclass(frozen=True)
class Dataset:
    vocabulary: Vocabulary
    train: Examples
    validation: Examples
    test: Examples


def load_dataset(
    corpus: CachedCorpus, settings: Settings, published: Vocabulary | None = None
) -> Dataset:
    """`published` is the vocabulary of `pretrain.model`; any other is counted from the corpus."""
    tokenizer, layout = Tokenizer.of(settings, corpus.info), Layout.of(settings)
    if published is None:
        shaping = Settings(data=settings.data, pretrain=settings.pretrain)
        return _load(corpus, shaping, tokenizer, layout)
    tokenizer = tokenizer.suited_to(published)

    def ids_of(chosen: Selection) -> list[np.ndarray]:
        return [published.ids(tokenizer(text)) for text in texts_of(corpus, chosen)]

    return Dataset(published, **_examples(corpus, settings, layout, ids_of))


@lru_cache(maxsize=1)  # a worker's next run usually reads the same data
def _load(
    corpus: CachedCorpus, settings: Settings, tokenizer: Tokenizer, layout: Layout
) -> Dataset:
    tokens = tokenized(corpus.fingerprint, tokenizer)
    counted = with_train_size(settings, None) if settings.counts_all_texts else settings
    vocabulary = build_vocabulary(tokens, split(corpus, counted)["train"], settings)
    ids_of = partial(review_ids, tokens, vocabulary=vocabulary)
    return Dataset(vocabulary, **_examples(corpus, settings, layout, ids_of))


def with_train_size(settings: Settings, size: int | None) -> Settings:
    return Settings.from_flat(settings.flat() | {"data.train_size": size})


def _examples(
    corpus: CachedCorpus,
    settings: Settings,
    layout: Layout,
    ids_of: Callable[[Selection], list[np.ndarray]],
) -> dict[str, Examples]:
    return {
        name: Examples(
            layout.rows(ids_of(chosen)),
            labels_of(corpus, chosen),
            corpus.groups(chosen.part)[chosen.rows],
        )
        for name, chosen in split(corpus, settings).items()
    }


def build_vocabulary(corpus: CachedArrays, train: Selection, settings: Settings) -> Vocabulary:
    """The commonest words of the training reviews alone; ties go alphabetically."""
    if settings.is_toy:
        return Vocabulary(list(ALPHABET), characters=True)
    tokens, words = corpus.tokens(train.part), corpus.words()
    counts = np.zeros(len(words), dtype=int)
    for row in train.rows:
        np.add.at(counts, tokens[row], 1)
    ranked = sorted((-n, word) for n, word in zip(counts.tolist(), words, strict=True) if n)
    in_order = [SEPARATOR_TOKEN] * settings.has_segments + [word for _, word in ranked]
    return Vocabulary(in_order[: settings.vocab_size - FIRST_WORD])


def review_ids(corpus: CachedArrays, chosen: Selection, vocabulary: Vocabulary) -> list[np.ndarray]:
    """Whole reviews as ids, uncut and without the start token."""
    id_of_token, tokens = vocabulary.ids(corpus.words()), corpus.tokens(chosen.part)
    return [id_of_token[tokens[row]] for row in chosen.rows]


def texts_of(corpus: CachedCorpus, chosen: Selection) -> list[str]:
    return corpus.texts(chosen.part, chosen.rows)


def labels_of(corpus: CachedCorpus, chosen: Selection) -> np.ndarray:
    return corpus.labels(chosen.part)[chosen.rows].astype("int32")
