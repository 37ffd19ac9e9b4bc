"""Finding out by experiment why a run learned nothing, and which setting would help."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np

from imdb_lab.config.schema import FIELDS, Settings
from imdb_lab.store.records import Stall
from imdb_lab.training import schedule
from imdb_lab.training.steps import Inputs, Steps

RATE, HIDDEN = "train.learning_rate", "model.hidden_dim"
LEARNED_SHARE = 0.2  # of the way from guessing to 100%, on the last TEXTS_JUDGED training texts
TEXTS_JUDGED = 640

Batches = Callable[[int], tuple[Inputs, np.ndarray]]  # by step


def dead_units(model: keras.Model, batches: list[Inputs]) -> tuple[int, int]:
    """Of the dense ReLU layer that is worst off: the units that are 0 for every text, and all."""
    outputs = [
        layer.output
        for layer in model.layers
        if isinstance(layer, keras.layers.Dense) and layer.activation is keras.activations.relu
    ]
    if not outputs:
        return 0, 0
    probe, fired = keras.Model(model.input, outputs), [False] * len(outputs)
    for inputs in batches:
        found = probe(keras.tree.map_structure(keras.ops.convert_to_tensor, inputs))
        for index, output in enumerate(keras.tree.flatten(found)):
            active = keras.ops.convert_to_numpy(output > 0)
            fired[index] |= active.reshape(-1, active.shape[-1]).any(axis=0)
    worst = np.asarray(min(fired, key=np.mean))
    return int((~worst).sum()), len(worst)


def find_cure(
    stall: Stall,
    settings: Settings,
    steps_per_epoch: int,
    guess: float,
    start: Callable[[Settings], tuple[Steps, Batches]],
) -> Stall:
    """Trains briefly from the start with one change at a time, until one of them learns.

    `guess` is the accuracy of always answering the commonest class.
    """
    taken, tried = stall.steps, list[dict[str, Any]]()
    for change in _changes(stall, settings, taken) if schedule.TRIAL_STEPS else ():
        changed = Settings.from_flat(settings.flat() | change)
        needed = _steps_to_learn(*start(changed), changed.train.learning_rate, guess)
        if needed and (change or needed > taken / 2):
            # Learning has only begun by then, so the run should be a good deal longer.
            epochs = math.ceil(3 * needed / steps_per_epoch)
            longer = {"train.epochs": epochs} if needed > taken / 2 else {}
            return stall.model_copy(update={"tried": tried, "cure": change | longer})
        tried += [change] * bool(change)
    return stall.model_copy(update={"tried": tried})


def _changes(stall: Stall, settings: Settings, taken: int) -> Iterator[dict[str, Any]]:
    """The likeliest first. No change at all means just more steps."""
    rate, usual = settings.train.learning_rate, FIELDS[RATE].default
    if taken < schedule.TRIAL_STEPS and not stall.is_dead:
        yield {}
    is_unusual = not usual / 4 < rate < usual * 4 and settings.train.optimizer != "sgd"
    if is_unusual:
        yield {RATE: usual}
    if stall.is_dead and settings.used_value(HIDDEN):
        yield {HIDDEN: 0}
    factors = (100, 10, 0.1) if settings.train.optimizer == "sgd" else (10, 0.1)
    if not is_unusual and settings.used_value(RATE):
        yield from ({RATE: float(f"{rate * factor:.3g}")} for factor in factors)


def _steps_to_learn(steps: Steps, batch: Batches, rate: float, guess: float) -> int | None:
    right: list[float] = []
    for step in range(schedule.TRIAL_STEPS):
        inputs, labels = batch(step)
        loss, accuracy = steps.train(inputs, labels, rate)
        if not math.isfinite(loss):
            return None
        right = (right + [accuracy] * len(labels))[-TEXTS_JUDGED:]
        if len(right) == TEXTS_JUDGED and np.mean(right) > guess + LEARNED_SHARE * (1 - guess):
            return step + 1
    return None
