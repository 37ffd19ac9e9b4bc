"""The training loop: step, validate, keep the best weights, checkpoint."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from imdb_lab.config.schema import TrainSettings
from imdb_lab.machine import Stopwatch
from imdb_lab.store.records import Point, validation_rank
from imdb_lab.store.runs import CHECKPOINT, RunFolder
from imdb_lab.training.checkpoint import (
    Checkpoint,
    Pace,
    load_checkpoint,
    may_go_on,
    save_checkpoint,
)
from imdb_lab.training.progress import Stage
from imdb_lab.training.schedule import rates, validation_steps
from imdb_lab.training.steps import Inputs, Steps, read_values, write_values

# Guessing costs 0.69 with two classes. A mean loss beyond this is a blow-up, though finite.
DIVERGED_LOSS = 1000
NEAR_BEST = 0.01  # validation scores this close differ by luck, so the loss decides between them


class Task(Protocol):
    """What is being learned."""

    steps_per_epoch: int
    seed: int
    section: str  # of the settings that steer it

    def batch(self, step: int) -> tuple[Inputs, np.ndarray]:
        """The inputs and labels of a step, the same every time it is asked for."""

    def validate(self) -> dict[str, float]:
        """The `val_` fields of a `Point`."""


def choose(history: list[Point], train: TrainSettings) -> Point:
    """The point whose weights are kept. It is the newest, or the one chosen before that."""
    if train.checkpoint == "last":
        return history[-1]
    near = NEAR_BEST if train.checkpoint == "steady" else 0
    chosen, best = history[0], -math.inf
    for point in history:
        best = max(best, validation_rank(point, train.best_by)[0])
        rivals = [p for p in (chosen, point) if validation_rank(p, train.best_by)[0] >= best - near]
        chosen = min(rivals or [chosen], key=lambda rival: rival.val_loss)
    return chosen


@dataclass(frozen=True)
class Fitted:
    history: list[Point]
    chosen: Point
    total_seconds: float


def fit(
    steps: Steps,
    task: Task,
    train: TrainSettings,
    folder: RunFolder,
    stage: Stage | None = None,
) -> Fitted:
    """Trains from the folder's checkpoint, if any, and leaves the chosen weights in the model."""
    state = load_checkpoint(folder.path / CHECKPOINT) or Checkpoint()
    if [value.shape for value in state.variables] == [tuple(v.shape) for v in steps.variables]:
        write_values(steps.variables, state.variables)
    else:  # there was none, or another version of Keras wrote it
        state = Checkpoint(guesses=state.guesses, guessing_seconds=state.guessing_seconds)
    stops = validation_steps(train, task.steps_per_epoch)
    rate = rates(train, task.steps_per_epoch, steps.settings)
    steps.warm_up(*task.batch(0))
    stage, pace = stage or Stage(folder), Pace()

    for stop in (stop for stop in stops if stop > state.step):
        if _out_of_patience(state.history, train):
            break
        steps.start_stretch(hash((task.seed, state.step)) % 2**31, *task.batch(state.step))
        watch, sums, seen = Stopwatch(), np.zeros(2), 0
        for step in range(state.step, stop):
            inputs, labels = task.batch(step)
            scores = steps.train(inputs, labels, rate(step))
            _check(task, scores[0], math.inf, step / task.steps_per_epoch)
            steps.update_average(step + 1)
            sums, seen = sums + np.multiply(scores, len(labels)), seen + len(labels)
            stage.reach(step / stops[-1])
        seconds = watch.seconds() + (
            state.history[-1].seconds if state.step else state.guessing_seconds
        )

        with steps.scored_weights(stop):
            point = Point(
                epoch=stop / task.steps_per_epoch,
                loss=sums[0] / seen,
                accuracy=sums[1] / seen,
                seconds=seconds,
                **task.validate(),
            )
            state.history.append(point)
            if choose(state.history, train) is point:
                state.best_weights = read_values(steps.model.weights)
        _check(task, point.loss, DIVERGED_LOSS, point.epoch)
        _check(task, point.val_loss, math.inf, point.epoch)
        if task.section == "train":  # pretraining's scores can't stand beside a classifier's
            stage.show(state.history)
        state.step = stop
        state.total_seconds += watch.seconds()
        if pace.is_due() or (stop == stops[-1] and may_go_on(train, state.history)):
            state.variables = read_values(steps.variables)
            save_checkpoint(folder.path / CHECKPOINT, state)

    write_values(steps.model.weights, state.best_weights)
    seconds = state.guessing_seconds + state.total_seconds
    return Fitted(state.history, choose(state.history, train), seconds)


def _out_of_patience(history: list[Point], train: TrainSettings) -> bool:
    if train.early_stopping is None or not history:
        return False
    best = max(history, key=lambda point: validation_rank(point, train.best_by)[0])
    return history[-1].epoch - best.epoch >= train.early_stopping - 1e-9


def _check(task: Task, loss: float, limit: float, epoch: float) -> None:
    if not loss < limit:
        raise FloatingPointError(
            f"diverged: the loss was {loss:.3g} at epoch {epoch:.2f}. "
            f"Lower {task.section}.learning_rate."
        )
