from collections import Counter

import numpy as np
import pytest
from helpers import tiny_spec
from hypothesis import given
from hypothesis import strategies as st

from imdb_lab import LabError
from imdb_lab.data.batches import shuffled_batches, trimmed
from imdb_lab.data.builtin import toy
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import load_dataset, texts_of
from imdb_lab.data.splits import split
from imdb_lab.data.text.layout import Layout
from imdb_lab.data.text.tokenizer import tokenize
from imdb_lab.data.text.vocabulary import Vocabulary


def test_tokens_and_ids_follow_keras():
    assert tokenize("It's GOOD,really!<br />Café") == ["it's", "good", "really", "br", "café"]
    assert Vocabulary(["the", "and"]).ids(["and", "zebra", "the"]).tolist() == [5, 2, 4]


@pytest.mark.parametrize(
    ("layout", "long", "short"),
    [
        (Layout(4), [6, 7, 8, 9], [1, 4, 0, 0]),
        (Layout(4, "first"), [1, 4, 5, 6], [1, 4, 0, 0]),
        (Layout(4, "both"), [1, 4, 8, 9], [1, 4, 0, 0]),
        (Layout(4, pad_front=True), [6, 7, 8, 9], [0, 0, 1, 4]),
        (Layout(4, start_first=True), [1, 7, 8, 9], [1, 4, 0, 0]),
        (Layout(4, pad_front=True, start_first=True), [1, 7, 8, 9], [1, 0, 0, 4]),
    ],
)
def test_cutting_and_padding(layout, long, short):
    assert layout.rows([np.arange(4, 10), np.array([4])]).tolist() == [long, short]


def test_validation_shares_no_movie_with_training():
    spec = tiny_spec({"data.validation": 0.2})
    corpus = CachedCorpus(spec.data)
    train, validation, _ = split(corpus, spec.settings).values()
    movies = corpus.groups("train")
    assert (len(train.rows), len(validation.rows)) == (320, 80)
    assert not set(movies[train.rows]) & set(movies[validation.rows])


def test_subsets_are_balanced_and_nested():
    small, large = (tiny_spec({"data.train_size": size}) for size in (20, 100))
    corpus = CachedCorpus(small.data)
    rows = [split(corpus, spec.settings)["train"].rows for spec in (small, large)]
    assert np.bincount(corpus.labels("train")[rows[0]]).tolist() == [10, 10]
    assert set(rows[0]) < set(rows[1])


def test_the_vocabulary_ranks_the_training_part_alone():
    spec = tiny_spec({"data.train_size": 4, "data.vocab_size": 14})
    corpus = CachedCorpus(spec.data)
    texts = texts_of(corpus, split(corpus, spec.settings)["train"])
    counts = Counter(" ".join(texts).lower().replace("!", "").split())
    expected = sorted(counts, key=lambda word: (-counts[word], word))[:10]
    assert load_dataset(corpus, spec.settings).vocabulary.words == expected


@given(st.lists(st.integers(1, 50), min_size=1, max_size=300), st.integers(1, 9), st.booleans())
def test_an_epoch_uses_every_review_once(lengths, size, by_length):
    batches = shuffled_batches(np.array(lengths), size, 0, 0, by_length)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


def test_the_order_depends_on_seed_and_epoch_and_nothing_else():
    def order(seed, epoch):
        return tuple(np.concatenate(shuffled_batches(np.arange(500) % 7, 4, seed, epoch, True)))

    assert order(0, 0) == order(0, 0)
    assert len({order(0, 0), order(0, 1), order(1, 0)}) == 3


def test_trimming_drops_only_shared_padding():
    assert trimmed(np.array([[1, 4, 5, 0, 0, 0], [1, 0, 0, 0, 0, 0]]), 2).shape == (2, 4)


def test_toy_parts_are_labelled_by_the_rule_and_kept_apart():
    parts = toy.make_toy().parts
    for part in parts.values():
        assert part.labels.tolist() == [int({"a", "b"} <= set(text)) for text in part.texts]
        kinds = Counter(frozenset(text) - {"c"} for text in part.texts)
        assert len(kinds) == 4
        assert min(kinds.values()) >= len(part.texts) / 6
    assert max(map(len, parts["train"].texts)) == 10
    assert (min(map(len, parts["test"].texts)), max(map(len, parts["test"].texts))) == (11, 200)
    assert not set(parts["test"].texts) & set(parts["validation"].texts)


@given(st.text("abc", max_size=40))
def test_abbreviations_expand_back(text):
    assert toy.expand(toy.abbreviate(text)) == text


def test_repeats_expand_and_nonsense_is_explained():
    assert toy.expand("ac{100}") == "a" + "c" * 100
    for written, problem in [
        ("abd", "'d' at position 3"),
        ("{3}", "'{'"),
        ("c{9999999999999}", "longer"),
    ]:
        with pytest.raises(LabError, match=problem):
            toy.expand(written)
