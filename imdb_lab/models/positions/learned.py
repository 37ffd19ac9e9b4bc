"""A trained vector for each position."""

from typing import Any

from imdb_lab.models.tensor import Tensor


def build(layer: Any, width: int) -> None:
    shape = (layer.maxlen, width)
    layer.positions = layer.add_weight(shape=shape, initializer="uniform", name="positions")


def vectors(layer: Any, length: Tensor) -> Tensor:
    return layer.positions[:length]
