import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from imdb_lab.analysis.answers import BETTER, WORSE, Rule
from imdb_lab.analysis.statistics import Gap, mean_interval


@given(st.lists(st.integers(0, 1000), min_size=2, max_size=9, unique=True))
def test_the_mean_interval_is_scipys(values):
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values) == pytest.approx((np.mean(values), *expected))


def test_the_seed_part_alone_is_welchs_test():
    random = np.random.default_rng(0)
    a, b = random.random((4, 500)) < 0.85, random.random((3, 500)) < 0.8
    gap, welch = Gap.of(a, b), stats.ttest_ind(a.mean(1), b.mean(1), equal_var=False)
    seeds_only = Rule().reach(Gap(gap.value, gap.sides, review_variance=0), 1)
    assert gap.value + seeds_only == pytest.approx(welch.confidence_interval().high)
    assert Rule().reach(gap, 1) > seeds_only


def test_deterministic_models_get_the_paired_test_over_reviews():
    random = np.random.default_rng(0)
    a, b = (random.random((1, 20_000)) < 0.9 for _ in range(2))
    (answer,), paired = Rule().answers([Gap.of(a, b)]), stats.ttest_rel(a[0] * 1.0, b[0] * 1.0)
    assert (answer.low, answer.high) == pytest.approx(paired.confidence_interval(), rel=1e-3)


def simulate(random, variants, gap=0.0, reviews=1000):
    """One experiment. A variant is (seeds, the spread of accuracy over seeds); the first is the
    baseline. Reviews are drawn anew, each with a difficulty and its own fit to each variant."""
    difficulty, correct = random.random(reviews), []
    for index, (seeds, spread) in enumerate(variants):
        own = np.where(random.random(reviews) < 0.2, random.random(reviews), difficulty)
        noisy = random.random((seeds, reviews)) < 0.05 * (seeds > 1)
        skill = 0.8 + gap * (index > 0) + random.normal(0, spread, (seeds, 1))
        correct.append(np.where(noisy, random.random((seeds, reviews)), own) < skill)
    return [answer.word for answer in Rule().answers([Gap.of(c, correct[0]) for c in correct[1:]])]


@pytest.mark.parametrize(
    "variants",
    [
        [(3, 0.003)] * 4,
        [(3, 0.02)] * 4,
        [(2, 0.02)] * 2,
        [(3, 0.002), (3, 0.02)],
        [(5, 0.005), (2, 0.02)],
        [(1, 0), (3, 0.02)],
        [(1, 0), (2, 0.02)],
    ],
    ids=str,
)
def test_equally_good_variants_are_called_different_at_most_5_percent_of_the_time(variants):
    random = np.random.default_rng(0)
    alarms = [bool({BETTER, WORSE} & set(simulate(random, variants))) for _ in range(300)]
    assert np.mean(alarms) <= 0.05


def test_a_real_gap_is_found():
    random = np.random.default_rng(0)
    found = [simulate(random, [(3, 0.003)] * 2, 0.015, 25_000) == [BETTER] for _ in range(100)]
    assert np.mean(found) >= 0.9
