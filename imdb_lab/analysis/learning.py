"""How each variant learned, read from its mean curves."""

import math
from dataclasses import dataclass

import numpy as np

from imdb_lab.analysis.phrases import listed
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.values import show
from imdb_lab.store.records import CHANCE_SHARE

OVERFIT_RISE = 1.05  # validation loss this far above its lowest, while training loss falls
MILESTONE_SHARE = 0.9  # of the way from guessing to the leading variant's best
NEVER_LEARNED, OVERFITS, IMPROVING, LEVEL = "never learned", "overfits", "still improving", "level"


@dataclass(frozen=True)
class Learning:
    """A variant is in just one state, so that no two remarks on it can disagree."""

    state: str
    milestone_epoch: float  # when validation accuracy first reached the milestone; NaN if never
    lowest_epoch: float  # of validation loss
    rise: float  # of validation loss, from its lowest to the end


def _chance(variant: VariantResult) -> float:
    """An accuracy below this is no better than guessing."""
    return variant.guess * (1 - CHANCE_SHARE) + CHANCE_SHARE


def why_stuck(variant: VariantResult) -> str:
    """The cause that was measured on a run that never learned, and the setting to try."""
    model, stalls = variant.settings.model, [run.stall for run in variant.done if run.stall]
    if model.pools_by == "cls" and not model.has_blocks:
        return "Without a transformer block, the CLS token sees none of the text. Add a block."
    if not stalls:
        return "Train for longer, or try another learning rate."
    stall, causes = max(stalls, key=lambda found: bool(found.cure)), []
    if rate := stall.cure.get("train.learning_rate"):
        too = "high" if rate < variant.settings.train.learning_rate else "low"
        causes.append(f"The learning rate is too {too}.")
    if stall.is_dead:
        causes.append(
            f"In a dense layer, {stall.dead_units} of the {stall.units} ReLU units died: they give "
            "0 for every text, and so they can't learn any more."
        )
    if "train.epochs" in stall.cure:
        causes.append(f"Training ended after only {stall.steps:,} steps.")

    def written(change: dict[str, int | float]) -> str:
        return " with ".join(f"{key}: {show(value)}" for key, value in change.items())

    if stall.cure:
        advice = f"Try {written(stall.cure)}. In a short trial, the model then began to learn."
    elif stall.tried:
        advice = (
            f"Short trials with {listed([*map(written, stall.tried)])} didn't learn either. Check "
            "that the model can see what tells the labels apart, or train for much longer."
        )
    else:
        advice = f"Try {'a lower' if stall.is_dead else 'more epochs, or another'} learning rate."
    return " ".join([*causes, advice])


def milestone(results: Results) -> float:
    """A validation accuracy, in whole percent, that tells quick learners from slow ones."""
    neural = [variant for variant in results.finished if not variant.settings.is_linear]
    best = max((variant.mean_curve("val_accuracy").max() for variant in neural), default=math.nan)
    guess = max((variant.guess for variant in neural), default=0)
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
    )


def never_learned(results: Results) -> list[str]:
    """Linear models included."""
    return [v.label for v in results.finished if _read(v, 1).state == NEVER_LEARNED]
