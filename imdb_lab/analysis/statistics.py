"""Intervals for scores, and the noise in a gap. CONTRIBUTING.md explains the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

ALPHA = 0.05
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
class Tuning:
    """How sure it is that a variant's best trial had its truly best setting."""

    lead: float = 0  # over the runner-up
    luck: float = 0  # half the width of the lead's 95% interval

    @classmethod
    def of(cls, trials: Sequence[float], seeds: Sequence[float]) -> Self:
        """Both are validation scores. A trial has as much luck in it as any one seed."""
        if len(trials) < 2 or len(seeds) < 2:
            return cls()
        *_, second, best = sorted(trials)
        t = stdtrit(len(seeds) - 1, 1 - ALPHA / 2)
        return cls(best - second, float(t * np.std(seeds, ddof=1) * math.sqrt(2)))

    def widen(self, reach: float) -> float:
        """Far enough that a gap beyond it would hold against the runner-up too."""
        return max(reach, math.hypot(reach, self.luck) - self.lead)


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
    tuning: Tuning = Tuning()  # of the side that is behind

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
