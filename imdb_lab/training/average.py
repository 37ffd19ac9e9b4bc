"""A running average of the weights, which is what validation and the test score.

Each step pushes the weights about, according to the reviews in its batch. Their average keeps
what the steps agree on, so it scores a little higher, and much the same for every seed. Training
itself goes on from the raw weights.
"""

from collections.abc import Sequence
from typing import Any

EVERY = 4  # steps between updates
# Early on, every step is progress and an average would only lag. So it starts at FIRST_STEP, and
# reaches back further and further until FULL_STEP.
FIRST_STEP, FULL_STEP = 200, 500
LONGEST_REACH = 100  # steps


def newest_share(step: int) -> float:
    """How much of the average the weights make up after `step` steps; 0 if it isn't updated."""
    if step < FIRST_STEP or step % EVERY:
        return 0
    grown = min((step - FIRST_STEP) / (FULL_STEP - FIRST_STEP), 1)
    return EVERY / max(grown * LONGEST_REACH, EVERY)


class WeightAverage:
    def __init__(self, weights: Sequence[Any]) -> None:
        import keras

        self.weights = weights
        self.values = [keras.Variable("zeros", w.shape, w.dtype, trainable=False) for w in weights]

    def blend(self, share: Any) -> None:
        for value, weight in zip(self.values, self.weights, strict=True):
            value.assign_add(share * (weight - value))
