"""How each variant learned, read from its mean curves."""

import math
from dataclasses import dataclass

import numpy as np

from imdb_lab.analysis.results import Results, VariantResult

OVERFIT_RISE = 1.05  # validation loss this far above its lowest, while training loss falls
CHANCE_SHARE = 0.06  # of the way from guessing to 100%
MILESTONE_SHARE = 0.9  # of the way from guessing to the leading variant's best
NEVER_LEARNED, OVERFITS, IMPROVING, LEVEL = "never learned", "overfits", "still improving", "level"


@dataclass(frozen=True)
class Learning:
    """A variant is in just one state, so that no two remarks on it can disagree."""

    state: str
    milestone_epoch: float  # when validation accuracy first reached the milestone; NaN if never
    lowest_epoch: float  # of validation loss
    rise: float  # of validation loss, from its lowest to the end
    accuracy_gap: float  # training minus validation accuracy, at the end


def _guess(variant: VariantResult) -> float:
    return variant.record.census.majority or 1 / len(variant.record.data.classes)


def _chance(variant: VariantResult) -> float:
    """An accuracy below this is no better than guessing."""
    return _guess(variant) * (1 - CHANCE_SHARE) + CHANCE_SHARE


def stuck_runs(variant: VariantResult) -> np.ndarray:
    """For each finished run, whether it never learned."""
    curves = np.hstack([variant.curve("accuracy"), variant.curve("val_accuracy")])
    return np.asarray(np.nanmax(curves, axis=1) < _chance(variant))


def milestone(results: Results) -> float:
    """A validation accuracy, in whole percent, that tells quick learners from slow ones."""
    neural = [variant for variant in results.finished if not variant.settings.is_linear]
    best = max((variant.mean_curve("val_accuracy").max() for variant in neural), default=math.nan)
    guess = max(map(_guess, neural), default=0)
    return float(np.floor(100 * (guess + MILESTONE_SHARE * (best - guess))) / 100)


def learning(results: Results) -> dict[str, Learning]:
    """By label, for the finished variants that have curves."""
    target = milestone(results)
    return {v.label: _read(v, target) for v in results.finished if not v.settings.is_linear}


def _read(variant: VariantResult, target: float) -> Learning:
    epochs, loss, val_loss, accuracy, val_accuracy = map(
        variant.mean_curve, ("epoch", "loss", "val_loss", "accuracy", "val_accuracy")
    )
    lowest, state = int(np.argmin(val_loss)), LEVEL
    if max(accuracy.max(), val_accuracy.max()) < _chance(variant):
        state = NEVER_LEARNED
    elif val_loss[-1] > OVERFIT_RISE * val_loss[lowest] and loss[-1] < loss[lowest]:
        state = OVERFITS
    elif lowest == len(val_loss) - 1 > 0:
        state = IMPROVING
    reached = epochs[val_accuracy >= target]
    return Learning(
        state,
        float(reached[0]) if len(reached) and state != NEVER_LEARNED else math.nan,
        float(epochs[lowest]),
        float(val_loss[-1] - val_loss[lowest]),
        float(accuracy[-1] - val_accuracy[-1]),
    )


def never_learned(results: Results) -> list[str]:
    """Linear models included."""
    return [v.label for v in results.finished if _read(v, 1).state == NEVER_LEARNED]
