"""Positions as waves: sinusoids to add to the words, and rotations for attention."""

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops


def sinusoids(length: Tensor, width: int) -> Tensor:
    """(length, width), with sines in the even columns and cosines in the odd ones."""
    angles = position_angles(length, width)
    pairs = ops.stack([ops.sin(angles), ops.cos(angles)], axis=-1)
    return ops.reshape(pairs, (length, width + width % 2))[:, :width]


def rotate(heads: Tensor) -> Tensor:
    """Turns features i and i + size / 2 of (batch, length, heads, size) by their position's angle.

    The dot product of a turned query and a turned key depends on how far apart they stand, but
    not on where.
    """
    angles = position_angles(ops.shape(heads)[1], heads.shape[-1])[:, None, :]
    cos, sin = ops.cast(ops.cos(angles), heads.dtype), ops.cast(ops.sin(angles), heads.dtype)
    first, second = ops.split(heads, 2, axis=-1)
    return ops.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)


def position_angles(length: Tensor, width: int) -> Tensor:
    """(length, ceil(width / 2)) angles: each position times frequencies from 1 down to 1/10,000."""
    frequencies = (10_000.0 ** (-np.arange(0, width, 2) / width)).astype("float32")
    return ops.cast(ops.arange(length), "float32")[:, None] * frequencies
