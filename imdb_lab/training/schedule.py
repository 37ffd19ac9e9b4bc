"""When to validate, when to stop, and how large each step is."""

import math

from imdb_lab.config.schema import TrainSettings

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
