"""Positions as rotations of attention's queries and keys."""

from typing import Any

from keras import ops

from imdb_lab.models.positions.sinusoidal import position_angles
from imdb_lab.models.tensor import Tensor


def vectors(layer: Any, length: Tensor) -> None:
    """Nothing is added to the words: attention calls `rotate`."""


def rotate(heads: Tensor) -> Tensor:
    """Turns features i and i + size / 2 of (batch, length, heads, size) by their position's angle.

    The dot product of a turned query and a turned key depends on how far apart they stand, but
    not on where.
    """
    angles = position_angles(ops.shape(heads)[1], heads.shape[-1])[:, None, :]
    cos, sin = ops.cast(ops.cos(angles), heads.dtype), ops.cast(ops.sin(angles), heads.dtype)
    first, second = ops.split(heads, 2, axis=-1)
    return ops.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)
