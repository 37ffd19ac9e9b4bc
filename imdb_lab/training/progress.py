"""Telling the sweep how far a run has come."""

import time
from itertools import pairwise

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.store.records import Point
from imdb_lab.store.runs import RunFolder

PROGRESS_SECONDS = 0.5
SCORED_PER_TRAINED = 3  # reviews that are scored in the time of training on one


class Stage:
    """The stretch of a run between the shares `start` and `end` of its whole time."""

    def __init__(self, folder: RunFolder, start: float = 0, end: float = 1) -> None:
        self.folder, self.start, self.end = folder, start, end
        self._reported = 0.0

    def reach(self, fraction: float) -> None:
        if time.perf_counter() - self._reported >= PROGRESS_SECONDS:
            self._reported = time.perf_counter()
            self.folder.write_progress(self.start + fraction * (self.end - self.start))

    def show(self, history: list[Point]) -> None:
        self.folder.write_curve([point.model_dump() for point in history])


def reviews_read(settings: Settings, sizes: dict[str, int]) -> dict[str, tuple[float, float]]:
    """For each stage of a classifier's run, in order: in training steps, and in scoring."""
    train, guessed = settings.train, settings.self_training

    def fitting(epochs: float, reviews: int) -> tuple[float, float]:
        validated = train.validations_per_epoch * sizes["validation"]
        return epochs * max(reviews, train.min_epoch_size), epochs * validated

    return {
        "first model": fitting(train.epochs if guessed else 0, sizes["train"]),
        "guessing": (0, guessed),
        "training": fitting(train.stop_epoch or train.epochs, sizes["train"] + guessed),
        "testing": (0, sizes["test"]),
    }


def stages_of(folder: RunFolder, settings: Settings, sizes: dict[str, int]) -> dict[str, Stage]:
    read = reviews_read(settings, sizes)
    ends = np.cumsum(
        [0, *(trained + scored / SCORED_PER_TRAINED for trained, scored in read.values())]
    )
    shares = pairwise((ends / ends[-1]).tolist())
    return {name: Stage(folder, *span) for name, span in zip(read, shares, strict=True)}
