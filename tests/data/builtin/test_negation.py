import re
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import Settings
from imdb_lab.data.builtin.negation import COMPLAINTS, PRAISE, SIZES, make_negation
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import texts_of
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.data.text.tokenizer import tokenize
from imdb_lab.data.text.vocabulary import FIRST_WORD

CONFIGS = Path(__file__).parents[3] / "configs"
QUESTIONS = ("dropout", "positional")


@pytest.fixture(scope="module")
def corpus():
    return make_negation()


@pytest.fixture(params=SIZES)
def part(corpus, request):
    return corpus.parts[request.param]


def bag(text):
    return tuple(sorted(tokenize(text)))


def verdicts(text):
    """The rule as a student is told it, applied to the tokens that a model sees."""
    counted = " ".join(tokenize(text)).split(" but ")[-1]
    opinions = re.findall(
        rf"\b(not )?(?:very |really )?({'|'.join(PRAISE + COMPLAINTS)})\b", counted
    )
    return {int((adjective in PRAISE) != bool(negation)) for negation, adjective in opinions}


def test_the_corpus_never_changes(corpus):
    assert corpus.info().fingerprint == "f0bbb033a8bf1f92"


def test_the_parts_have_their_sizes_and_are_balanced(corpus):
    assert corpus.classes == ("negative", "positive")
    for name, size in SIZES.items():
        assert len(corpus.parts[name].texts) == size
        assert np.bincount(corpus.parts[name].labels).tolist() == [size // 2] * 2


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("The plot was not good and the cast was weak.", 0),
        ("The plot was good and the cast was not weak.", 1),
        ("The plot was good, but the cast is not very strong.", 0),
        ("I had not read the book. The film was charming.", 1),
    ],
)
def test_the_reader_reads_as_a_person_would(text, label):
    assert verdicts(text) == {label}


def test_every_opinion_that_counts_agrees_with_the_label(part):
    for text, label in zip(part.texts, part.labels, strict=True):
        assert verdicts(text) == {label}, text


def test_most_reviews_have_a_twin_in_their_group_with_the_opposite_label(part):
    rows_by_bag = defaultdict(list)
    for row, text in enumerate(part.texts):
        rows_by_bag[bag(text)].append(row)
    twins = [rows for rows in rows_by_bag.values() if len(rows) > 1]
    assert 0.8 < 2 * len(twins) / len(part.texts) < 0.9
    for first, second in twins:
        assert part.labels[first] != part.labels[second]
        assert part.groups[first] == part.groups[second]


def test_no_model_that_ignores_order_can_reach_60_percent(part):
    votes = defaultdict(Counter)
    for text, label in zip(part.texts, part.labels, strict=True):
        votes[bag(text)][label] += 1
    assert sum(max(labels.values()) for labels in votes.values()) / len(part.texts) < 0.6


def test_parts_share_no_text_even_in_another_order(corpus):
    bags = [set(map(bag, part.texts)) for part in corpus.parts.values()]
    assert all(first.isdisjoint(second) for first, second in combinations(bags, 2))


def test_the_source_needs_no_download_and_its_split_shares_no_text(corpus):
    settings = Settings.from_flat({"data.source": "negation"})
    assert settings.has_validation_part
    cached = CachedCorpus(Sources(offline=True).open_for(settings))
    assert cached.info == corpus.info()
    texts = [set(texts_of(cached, chosen)) for chosen in split(cached, settings).values()]
    assert all(first.isdisjoint(second) for first, second in combinations(texts, 2))


def test_the_shipped_experiments_know_every_word(corpus):
    experiments = [load_experiment(CONFIGS / f"negation_{name}.yaml") for name in QUESTIONS]
    training, *others = (
        {word for text in part.texts for word in tokenize(text)} for part in corpus.parts.values()
    )
    assert all(words <= training for words in others)
    assert FIRST_WORD + len(training) <= min(e.variants[0].settings.vocab_size for e in experiments)
