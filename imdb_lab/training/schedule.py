"""When to validate, when to stop, and how large each step is."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from imdb_lab.config.offers import MOMENTS, arguments_for, load_callable, refuse_callback
from imdb_lab.config.schema import Settings, TrainSettings, is_own
from imdb_lab.errors import LabError
from imdb_lab.usercode.arguments import accepts
from imdb_lab.usercode.blame import place_of
from imdb_lab.usercode.following import inside

TRIAL_STEPS = 300  # the longest that one trial on a stalled run may train


def validation_steps(train: TrainSettings, steps_per_epoch: int) -> list[int]:
    """The step counts after which the run validates; the last is where it ends."""
    per_epoch = min(train.validations_per_epoch, steps_per_epoch)
    count = math.ceil((train.stop_epoch or train.epochs) * per_epoch - 1e-6)
    return [point * steps_per_epoch // per_epoch for point in range(1, max(count, 1) + 1)]


def learning_rate(train: TrainSettings, step: int, steps_per_epoch: int) -> float:
    """The horizon is always `epochs`, so a run that stops early is a prefix of the full one."""
    total = train.epochs * steps_per_epoch
    warmup = round(train.warmup * total)
    if step < warmup:
        return train.learning_rate * (step + 1) / warmup
    elapsed = (step - warmup) / (total - warmup)
    factors = {
        "constant": 1,
        "linear": 1 - elapsed,
        "cosine": (1 + math.cos(math.pi * elapsed)) / 2,
    }
    return train.learning_rate * factors[train.schedule]


def rates(train: TrainSettings, steps_per_epoch: int, settings: Settings) -> Callable[[int], float]:
    """The learning rate at each step. A student's schedule may take options from `settings`."""
    if not is_own(train.schedule):
        return partial(learning_rate, train, steps_per_epoch=steps_per_epoch)
    with inside(reference := settings.value("train.schedule")):
        own = _own_schedule(settings, steps_per_epoch)
    warmup = max(round(train.warmup * train.epochs * steps_per_epoch), 1)

    def rate(step: int) -> float:
        with inside(reference):
            value = own(step)
        if np.ndim(value) or not hasattr(value, "__float__") or not 0 <= float(value) < math.inf:
            raise LabError(
                f"{place_of(reference)}: {reference.name} must give a learning rate of 0 or more, "
                f"but at step {step} it gave {value}."
            )
        return float(value) * min((step + 1) / warmup, 1)

    return rate


def _own_schedule(settings: Settings, steps_per_epoch: int) -> Callable[[int], float]:
    """A function of `step` or `epoch`, or else something that makes a Keras schedule."""
    target, reference = load_callable(settings, "train.schedule"), settings.value("train.schedule")
    total = settings.train.epochs * steps_per_epoch
    arguments = arguments_for(
        target, settings, "train.schedule", total_steps=total, steps_per_epoch=steps_per_epoch
    )
    moments = [name for name in MOMENTS if not isinstance(target, type) and accepts(target, name)]
    if not moments:
        refuse_callback(made := target(**arguments), reference)
        if not callable(made):
            raise LabError(
                f"{place_of(reference)}: {reference.name} must take `step` or `epoch` and return "
                "the learning rate, or it must make a Keras LearningRateSchedule."
            )
        return lambda step: made(np.float32(step))

    @cache
    def in_epoch(epoch: int) -> float:
        """As in Keras's LearningRateScheduler, `lr` is the rate of the epoch before."""
        latest = {"lr": in_epoch(epoch - 1)} if epoch and "lr" in arguments else {}
        return target(epoch=epoch, **arguments | latest)

    def at(step: int) -> float:
        now = {"step": step, "epoch": step // steps_per_epoch}
        return target(**{name: now[name] for name in moments}, **arguments)

    return at if "step" in moments else lambda step: in_epoch(step // steps_per_epoch)
