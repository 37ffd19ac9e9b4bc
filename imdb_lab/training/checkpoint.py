"""Everything needed to carry on training exactly, as one file of plain arrays.

Keras's own formats leave out dropout's random state, so a run resumed from them drifts.
"""

import json
import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from imdb_lab.config.schema import TrainSettings
from imdb_lab.errors import LabError
from imdb_lab.files import read_arrays, write_arrays
from imdb_lab.store.records import Point

CHECKPOINT_FORMAT = 1
# A cloud drive uploads every checkpoint, and keeps the replaced ones against the user's quota.
SECONDS_BETWEEN = 60
LATELY = 0.3  # epochs; one validation may miss the lowest loss by luck


@dataclass
class Checkpoint:
    step: int = 0
    history: list[Point] = field(default_factory=list)
    total_seconds: float = 0
    variables: list[np.ndarray] = field(default_factory=list)  # the model's and the optimizer's
    best_weights: list[np.ndarray] = field(default_factory=list)
    # In self-training, what the first model left: its probabilities, and the time that they took.
    guesses: np.ndarray | None = None
    guessing_seconds: float = 0


class Pace:
    """A run saves its first checkpoint at once, and later ones only after enough new work."""

    def __init__(self) -> None:
        self._saved = -math.inf

    def is_due(self) -> bool:
        if is_due := time.monotonic() - self._saved >= SECONDS_BETWEEN:
            self._saved = time.monotonic()
        return is_due


def may_go_on(train: TrainSettings, history: list[Point]) -> bool:
    """Whether a longer run is likely to want the last checkpoint: this one was stopped short, or
    was still improving."""
    if (train.stop_epoch or train.epochs) < train.epochs:
        return True
    lowest = min(history, key=lambda point: point.val_loss)
    return train.is_open_ended and history[-1].epoch - lowest.epoch < LATELY


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    state = {
        "format": CHECKPOINT_FORMAT,
        "step": checkpoint.step,
        "history": [point.model_dump() for point in checkpoint.history],
        "total_seconds": checkpoint.total_seconds,
        "guessing_seconds": checkpoint.guessing_seconds,
    }
    arrays: dict[str, Any] = {f"variable_{i}": v for i, v in enumerate(checkpoint.variables)}
    arrays |= {f"best_{i}": value for i, value in enumerate(checkpoint.best_weights)}
    if checkpoint.guesses is not None:
        arrays["guesses"] = checkpoint.guesses
    write_arrays(path, {"state": json.dumps(state), **arrays})


def load_checkpoint(path: Path) -> Checkpoint | None:
    """None if missing or damaged: the run then starts over, and ends with the same numbers."""
    try:
        arrays = read_arrays(path)
        state = json.loads(str(arrays["state"]))
    except (FileNotFoundError, LabError, ValueError, KeyError):
        return None
    if state["format"] != CHECKPOINT_FORMAT:
        return None
    variables, best = (
        [array for name, array in arrays.items() if name.startswith(prefix)]
        for prefix in ("variable_", "best_")
    )
    history = [Point(**point) for point in state["history"]]
    guessing = arrays.get("guesses"), state.get("guessing_seconds", 0)
    return Checkpoint(state["step"], history, state["total_seconds"], variables, best, *guessing)
