"""Better, worse, same and open: how often they are wrong, and what they go by."""

import numpy as np
import pandas as pd
import pytest
from helpers import stored_results, tiny_config
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, log_loss

from imdb_lab import run_sweep
from imdb_lab.analysis.answers import BETTER, OPEN, SAME, TOO_FEW_TEXTS, WORSE, Rule
from imdb_lab.analysis.effects import effects
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.metrics import METRICS
from imdb_lab.analysis.statistics import Gap, Side
from imdb_lab.store.housekeeping import unused_runs

MARGIN, REVIEW_ERROR = 0.01, 0.001
LUCK = {
    "normal": lambda random, size: random.normal(size=size),
    "skewed": lambda random, size: (4 - random.gamma(4, size=size)) / 2,
    "very skewed": lambda random, size: 1 - random.exponential(size=size),
}


def gap_of(scores, baseline, on_reviews=0.0):
    sides = tuple(Side(len(side), side.var(ddof=1)) for side in (scores, baseline))
    return Gap(scores.mean() - baseline.mean() + on_reviews, sides, REVIEW_ERROR**2)


def is_wrong(word, truth):
    return {BETTER: truth <= 0, WORSE: truth >= 0, SAME: abs(truth) >= MARGIN, OPEN: False}[word]


def settled(random, luck, spreads, truths, cap, steady=False):
    """The answers of one experiment, whose open comparisons get seeds as `--settle` gives them."""
    scores = np.array([0, *truths])[:, None] + LUCK[luck](random, (len(truths) + 1, cap)) * (
        np.array([spreads[0], *[spreads[1]] * len(truths)])[:, None] / 100
    )
    on_reviews = random.normal(0, REVIEW_ERROR, len(truths))
    rule, seeds = Rule(MARGIN, settling=True, steady=steady), [3] * len(scores)
    while True:
        words = [
            rule.word(gap_of(scores[n, : seeds[n]], scores[0, : seeds[0]], shift), len(truths))
            for n, shift in enumerate(on_reviews, 1)
        ]
        wanted = list(seeds)
        for n in (n for n, word in enumerate(words, 1) if word == OPEN):
            count = min(rule.next_look(min(seeds[0], seeds[n])), cap)
            wanted[0], wanted[n] = max(wanted[0], count), max(wanted[n], count)
        if wanted == seeds:
            return words
        seeds = wanted


# The nearer the rate lies to 5%, the more experiments it takes to tell them apart.
@pytest.mark.parametrize(
    ("luck", "count"), [("normal", 200), ("skewed", 400), ("very skewed", 1500)]
)
@pytest.mark.parametrize("spreads", [(0.3, 0.3), (0.1, 1), (1, 0.1)])
def test_settling_gives_a_wrong_answer_in_at_most_5_percent_of_experiments(luck, count, spreads):
    random = np.random.default_rng(0)
    for truths, cap in [([0], 12), ([MARGIN], 12), ([-MARGIN], 30), ([0, MARGIN, -MARGIN], 12)]:
        answers = [settled(random, luck, spreads, truths, cap) for _ in range(count)]
        wrong = [any(map(is_wrong, words, truths)) for words in answers]
        assert np.mean(wrong) <= 0.05, (truths, cap)


@pytest.mark.parametrize(
    ("luck", "spreads"),
    [
        *(("normal", spreads) for spreads in [(0.15, 0.15), (0.5, 0.5), (0.1, 1), (1, 1)]),
        *(("skewed", spreads) for spreads in [(0.45, 0.45), (0.1, 0.45)]),
        *(("very skewed", spreads) for spreads in [(0.15, 0.15), (0.1, 0.35), (0.35, 0.1)]),
    ],
)
def test_so_does_settling_of_steady_scores(luck, spreads):
    random = np.random.default_rng(0)
    for truths in [[0], [MARGIN], [-MARGIN], [0, MARGIN, -MARGIN], [-MARGIN] * 3]:
        answers = [settled(random, luck, spreads, truths, 12, steady=True) for _ in range(600)]
        assert np.mean([any(map(is_wrong, words, truths)) for words in answers]) <= 0.05, truths


def test_three_steady_seeds_that_agree_are_enough():
    gap = gap_of(np.array([0.8705, 0.8715, 0.8725]), np.array([0.8700, 0.8712, 0.8720]))
    assert Rule(MARGIN, settling=True, steady=True).word(gap, 3) == SAME
    assert Rule(MARGIN, settling=True).word(gap, 3) == OPEN


@pytest.mark.parametrize(("losses", "is_steady"), [((0.6, 0.4, 0.41), True), ((0.6, 0.4), False)])
def test_runs_that_were_still_learning_get_the_cautious_rule(tmp_path, losses, is_steady):
    config = tiny_config(name="a", sweep={"train.min_epoch_size": [20_000, 40_000]})
    assert stored_results(tmp_path, config, val_losses=losses).rule.steady == is_steady


def test_a_real_gap_under_the_margin_is_told_as_such():
    gap = Gap(0.004, (Side(6, 0.001**2),) * 2, 0.0005**2)
    (answer,) = Rule(MARGIN, settling=True, steady=True).answers([gap])
    assert answer.word == SAME and answer.is_real


def test_a_variant_with_a_diverged_seed_gets_no_answer(tmp_path):
    def accuracy(job):
        return 0.6 if job.spec.settings.model.num_heads == 2 else 0.9 if job.spec.seed else None

    config = tiny_config(name="a", seeds=5, sweep={"model.num_heads": [2, 4]})
    results = stored_results(tmp_path, config, accuracy)
    assert results.answers["num_heads=4"].word == OPEN
    assert "some seeds failed" in headline(results)[0]
    assert results.winner().label == "num_heads=2"


@pytest.mark.parametrize(("truth", "expected"), [(0, SAME), (0.02, BETTER), (-0.02, WORSE)])
def test_settling_does_find_the_truth(truth, expected):
    random = np.random.default_rng(0)
    words = [settled(random, "normal", (0.3, 0.3), [truth] * 3, 12) for _ in range(100)]
    assert np.mean(np.array(words) == expected) > 0.9


@given(
    st.lists(st.tuples(st.floats(-0.1, 0.1), st.floats(0, 0.03), st.integers(2, 20)), max_size=4),
    st.booleans(),
    st.booleans(),
)
def test_an_interval_never_contradicts_its_answer(drawn, settling, steady):
    gaps = [Gap(value, (Side(n, spread**2),) * 2, REVIEW_ERROR**2) for value, spread, n in drawn]
    for answer in Rule(MARGIN, settling, steady=steady).answers(gaps):
        inside = answer.low > -MARGIN and answer.high < MARGIN
        by_bar = BETTER if answer.low > 0 else WORSE if answer.high < 0 else OPEN
        assert answer.word == (SAME if inside else by_bar)


def test_an_open_answer_says_how_many_seeds_would_close_it():
    gap = Gap(0.001, (Side(3, 0.005**2),) * 2, REVIEW_ERROR**2)
    (answer,) = Rule().answers([gap])
    settling = Rule(settling=True)
    assert settling.word(gap.with_seeds(3 + answer.more_seeds), 1) == SAME
    assert settling.word(gap.with_seeds(2 + answer.more_seeds), 1) == OPEN
    (hopeless,) = Rule().answers([Gap(0.001, gap.sides, 0.01**2)])
    assert (hopeless.word, hopeless.more_seeds, hopeless.why_open) == (OPEN, None, TOO_FEW_TEXTS)


def test_a_huge_gap_is_answered_on_two_seeds_that_disagree():
    gap = gap_of(np.array([0.50, 0.54]), np.array([0.80, 0.84]))
    assert Rule().answers([gap] * 4)[0].word == WORSE


def test_each_metric_is_the_mean_that_scikit_learn_gives():
    random = np.random.default_rng(0)
    probabilities, labels = (
        random.dirichlet([1, 1, 1], 300),
        random.choice(3, 300, p=[0.7, 0.2, 0.1]),
    )
    f1 = f1_score(labels, probabilities.argmax(axis=1), average="macro")
    assert METRICS["f1"].per_review(probabilities, labels).mean() == pytest.approx(f1)
    loss = log_loss(labels, probabilities)
    assert METRICS["loss"].per_review(probabilities, labels).mean() == pytest.approx(loss)


def test_the_noise_of_f1_is_that_of_a_bootstrap():
    random = np.random.default_rng(0)
    labels = random.choice(3, 1000, p=[0.7, 0.2, 0.1])
    probabilities = np.eye(3)[np.where(random.random(1000) < 0.7, labels, random.choice(3, 1000))]
    draws = random.integers(1000, size=(400, 1000))
    scores = [METRICS["f1"].per_review(probabilities[n], labels[n]).mean() for n in draws]
    error = METRICS["f1"].per_review(probabilities, labels).std() / np.sqrt(1000)
    assert error == pytest.approx(np.std(scores), rel=0.12)


@pytest.mark.parametrize("metric", METRICS)
def test_better_means_better_by_every_metric(tmp_path, metric):
    config = tiny_config(name="a", metric=metric, seeds=5, sweep={"model.num_heads": [2, 4]})
    results = stored_results(tmp_path, config, lambda job: 0.2 * job.spec.settings.model.num_heads)
    answer = results.answers["num_heads=4"]
    assert answer.word == BETTER
    assert (answer.high < 0) if metric == "loss" else (answer.low > 0)


def test_the_margin_decides_what_counts_as_the_same(tmp_path):
    config = tiny_config(name="a", seeds=4, sweep={"model.num_heads": [2, 4]})
    assert stored_results(tmp_path, config).answers["num_heads=4"].word == OPEN
    wide = stored_results(tmp_path, config | {"margin": 10})
    assert wide.answers["num_heads=4"].word == SAME
    assert headline(wide)[0].startswith(
        "Test accuracy is 80.38% for num_heads=2 (the baseline) and 80.38% for num_heads=4. "
        "num_heads=4 is the same as the baseline"
    )


@pytest.mark.parametrize("together", [0, 0.3])
def test_a_grid_answers_for_each_setting_and_for_both(tmp_path, together):
    def accuracy(job):
        model = job.spec.settings.model
        return 0.45 + (model.num_heads == 4) * (0.15 + together * (model.ff_dim == 64))

    grid = {"model.num_heads": [2, 4], "model.ff_dim": [32, 64]}
    results = stored_results(tmp_path, tiny_config(name="a", seeds=6, sweep=grid), accuracy)
    heads, width, both = (effect.answer for effect in effects(results))
    found = [heads.difference, width.difference, both.difference]
    assert found == pytest.approx([0.15 + together / 2, together / 2, together], abs=1e-6)
    assert (heads.word, both.word == BETTER) == (BETTER, bool(together))
    assert any(s.startswith("But the effect of") for s in headline(results)) == bool(together)


def test_settling_adds_seeds_only_where_the_answer_is_open_and_resumes(tmp_path, inline):
    variants = {"usual": {}, "frozen": {"train.learning_rate": 1e-6}, "wide": {"model.ff_dim": 33}}
    config = tiny_config(name="a", seeds=3, variants=variants, max_seeds=4, margin=1.5)
    config["train"]["epochs"] = 4
    result = run_sweep(config, out=tmp_path, settle=True, progress=False)
    summary = result.summary.set_index("variant")
    assert summary.loc["frozen", "answer"] == WORSE
    counts = result.runs.groupby("variant")["seed"].count().to_dict()
    assert counts == {"usual": 4, "frozen": 3, "wide": 4}
    again = run_sweep(config, out=tmp_path, progress=False)
    pd.testing.assert_frame_equal(again.summary, result.summary)
    reworded = run_sweep(config | {"question": "Is it wider?"}, out=tmp_path, progress=False)
    pd.testing.assert_frame_equal(reworded.summary, result.summary)
    renamed = config | {"variants": {"plain": {}, "broad": variants["wide"]}}
    fewer = run_sweep(renamed, out=tmp_path, progress=False)
    assert fewer.runs.groupby("variant")["seed"].count().to_dict() == {"plain": 4, "broad": 4}
    assert len(inline.trained) == 11 and not unused_runs(tmp_path)
