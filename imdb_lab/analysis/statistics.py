"""Intervals and tests for accuracies. docs/statistics.md explains the method.

Answers rest on `Gap`. `Difference`, `Verdict` and `judge` give only summary.csv's plain test of 0.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

ALPHA = 0.05
SMALLEST_P = 1e-12
Z = float(ndtri(1 - ALPHA / 2))


def mean_interval(values: Sequence[float]) -> tuple[float, float, float]:
    """The mean and the ends of its 95% t interval, which are NaN for a single value."""
    if len(values) < 2:
        return (values[0] if values else math.nan), math.nan, math.nan
    error = np.std(values, ddof=1) / math.sqrt(len(values))
    mean, half = float(np.mean(values)), float(stdtrit(len(values) - 1, 1 - ALPHA / 2) * error)
    return mean, mean - half, mean + half


def share_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `count` texts."""
    centre = share * count + Z**2 / 2
    reach = Z * math.sqrt(count * share * (1 - share) + Z**2 / 4)
    return max((centre - reach) / (count + Z**2), 0), min((centre + reach) / (count + Z**2), 1)


@dataclass(frozen=True)
class Difference:
    """A difference of mean accuracies, with its two sources of noise."""

    value: float
    seed_variance: float
    seed_freedom: float
    review_variance: float

    def reach(self, alpha: float = ALPHA) -> float:
        """Half the width of the interval.

        Each variance gets its own critical value (Banerjee's rule). Pooling their degrees of
        freedom would let thousands of reviews vouch for a spread estimated from three seeds.
        """
        t, z = stdtrit(self.seed_freedom, alpha / 2), ndtri(alpha / 2)
        return math.sqrt(t**2 * self.seed_variance + z**2 * self.review_variance)

    margin = reach  # released under this name; elsewhere a margin is the smallest gap that matters

    def p_value(self) -> float:
        """The level at which the interval just reaches zero."""
        from scipy.optimize import brentq  # slow to import

        def beyond_zero(level: float) -> float:
            return self.reach(level) - abs(self.value)

        if not beyond_zero(1) < 0:
            return 1.0
        if beyond_zero(SMALLEST_P) < 0:
            return SMALLEST_P
        return float(brentq(beyond_zero, SMALLEST_P, 1, xtol=SMALLEST_P**2))


@dataclass(frozen=True)
class Side:
    """The luck in one variant's mean score."""

    seeds: int
    variance: float  # of one seed's score; 0 for a deterministic model
    review_variance: float = 0  # what one seed's luck on single reviews adds to the reviews' noise

    @classmethod
    def of(cls, scores: np.ndarray) -> Self:
        if len(scores) == 1:
            return cls(1, 0)
        on_reviews = scores.var(axis=0, ddof=1).mean() / scores.shape[1]
        return cls(len(scores), float(scores.mean(axis=1).var(ddof=1)), float(on_reviews))


@dataclass(frozen=True)
class Gap:
    """A variant's mean score minus its baseline's, where higher is better."""

    value: float
    sides: tuple[Side, ...]  # those that have seeds
    review_variance: float

    @classmethod
    def of(cls, scores: np.ndarray, baseline: np.ndarray) -> Self:
        """Each input is (seeds, reviews). A single row is a deterministic model."""
        per_review = scores.mean(axis=0) - baseline.mean(axis=0)
        sides = tuple(Side.of(side) for side in (scores, baseline) if len(side) > 1)
        return cls(float(per_review.mean()), sides, float(per_review.var(ddof=1) / len(per_review)))

    @property
    def seeds(self) -> int:
        return min((side.seeds for side in self.sides), default=0)

    @property
    def seed_variance(self) -> float:
        return sum(side.variance / side.seeds for side in self.sides)

    @property
    def seed_freedom(self) -> float:
        """Welch's degrees of freedom, which are too bold when a side has only two seeds."""
        if self.seeds <= 2 or not self.seed_variance:
            return max(self.seeds - 1, 1)
        parts = ((side.variance / side.seeds) ** 2 / (side.seeds - 1) for side in self.sides)
        return self.seed_variance**2 / sum(parts)

    def difference(self) -> Difference:
        return Difference(self.value, self.seed_variance, self.seed_freedom, self.review_variance)

    def with_seeds(self, seeds: int) -> Self:
        """What the same gap and spreads would come to with at least this many on each side."""
        grown = tuple(replace(side, seeds=max(side.seeds, seeds)) for side in self.sides)
        averaged_out = sum(
            old.review_variance * (1 / old.seeds - 1 / new.seeds)
            for old, new in zip(self.sides, grown, strict=True)
        )
        return replace(
            self, sides=grown, review_variance=max(self.review_variance - averaged_out, 0)
        )


def difference(correct: np.ndarray, baseline_correct: np.ndarray) -> Difference:
    return Gap.of(correct, baseline_correct).difference()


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
        low, high = gap.value - gap.reach(), gap.value + gap.reach()
        could_hide = min(abs(gap.value) + gap.reach(ALPHA / len(differences)), 1)
        verdicts.append(Verdict(word, gap.value, max(low, -1), min(high, 1), p, could_hide))
    return verdicts
