"""Intervals and tests for accuracies. docs/statistics.md explains the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

ALPHA = 0.05


def mean_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """The mean and the ends of its 95% t interval, which are NaN for a single value."""
    if len(values) < 2:
        return (values[0] if values else math.nan), math.nan, math.nan
    error = np.std(values, ddof=1) / math.sqrt(len(values))
    mean, half = float(np.mean(values)), float(stdtrit(len(values) - 1, 1 - ALPHA / 2) * error)
    return mean, mean - half, mean + half


@dataclass(frozen=True)
class Difference:
    """A difference of mean accuracies, with its two sources of noise."""

    value: float
    seed_variance: float
    seed_freedom: float
    review_variance: float

    def margin(self, alpha: float = ALPHA) -> float:
        """Half the width of the interval.

        Each variance gets its own critical value (Banerjee's rule). Pooling their degrees of
        freedom would let thousands of reviews vouch for a spread estimated from three seeds.
        """
        t, z = stdtrit(self.seed_freedom, alpha / 2), ndtri(alpha / 2)
        return math.sqrt(t**2 * self.seed_variance + z**2 * self.review_variance)

    def p_value(self) -> float:
        """The level at which the interval just reaches zero, found by bisection on its log."""
        low, high = math.log(1e-12), 0.0
        for _ in range(40):
            middle = (low + high) / 2
            if self.margin(math.exp(middle)) < abs(self.value):
                high = middle
            else:
                low = middle
        return math.exp(high)


def difference(correct: np.ndarray, baseline_correct: np.ndarray) -> Difference:
    """Each input is (seeds, reviews), true where right. A single row is a deterministic model."""
    per_review = correct.mean(axis=0) - baseline_correct.mean(axis=0)
    seeded = [side.mean(axis=1) for side in (correct, baseline_correct) if len(side) > 1]
    variances = np.array([scores.var(ddof=1) / len(scores) for scores in seeded])
    freedoms = np.array([len(scores) - 1 for scores in seeded])
    freedom = float(min(freedoms, default=1))
    # Welch's approximation is too bold when a side has only two seeds.
    if variances.sum() > 0 and freedom > 1:
        freedom = float(variances.sum() ** 2 / (variances**2 / freedoms).sum())
    return Difference(
        value=float(per_review.mean()),
        seed_variance=float(variances.sum()),
        seed_freedom=freedom,
        review_variance=float(per_review.var(ddof=1) / len(per_review)),
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values raised so that the chance of any false verdict among them stays below the level."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted[np.argsort(order)]]


@dataclass(frozen=True)
class Verdict:
    word: str
    difference: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_holm: float = math.nan
    could_hide: float = math.nan  # the largest true gap that the data doesn't rule out


BETTER, WORSE, UNDETECTED = "better", "worse", "no detectable difference"


def judge(differences: Sequence[Difference]) -> list[Verdict]:
    """Verdicts for a family of comparisons."""
    verdicts = []
    for gap, p in zip(differences, holm([gap.p_value() for gap in differences]), strict=True):
        word = UNDETECTED if p >= ALPHA else BETTER if gap.value > 0 else WORSE
        low, high = gap.value - gap.margin(), gap.value + gap.margin()
        could_hide = min(abs(gap.value) + gap.margin(ALPHA / len(differences)), 1)
        verdicts.append(Verdict(word, gap.value, max(low, -1), min(high, 1), p, could_hide))
    return verdicts


def confusion(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(true class, predicted class) counts."""
    counts = np.zeros((probabilities.shape[1],) * 2, dtype=int)
    np.add.at(counts, (labels, probabilities.argmax(axis=1)), 1)
    return counts


def macro_f1(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The plain mean of F1 over the classes that occur or are predicted, however rare."""
    counts = confusion(probabilities, labels)
    mentions = counts.sum(axis=0) + counts.sum(axis=1)
    return float(np.mean(2 * counts.diagonal()[mentions > 0] / mentions[mentions > 0]))
