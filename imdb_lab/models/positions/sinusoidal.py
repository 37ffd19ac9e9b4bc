"""Fixed waves of many lengths, as in the original transformer."""

import math
from typing import Any

import numpy as np
from keras import ops

from imdb_lab.models.tensor import Tensor

# Word vectors start uniform in ±0.05. Sinusoids of amplitude 1 would drown them, so they are
# shrunk to the same root mean square, which is also where learned positions start.
SINUSOID_SCALE = (0.05 / math.sqrt(3)) / math.sqrt(0.5)


def vectors(layer: Any, length: Tensor) -> Tensor:
    return ops.cast(SINUSOID_SCALE * sinusoids(length, layer.embed_dim), layer.compute_dtype)


def sinusoids(length: Tensor, width: int) -> Tensor:
    """(length, width), with sines in the even columns and cosines in the odd ones."""
    angles = position_angles(length, width)
    pairs = ops.stack([ops.sin(angles), ops.cos(angles)], axis=-1)
    return ops.reshape(pairs, (length, width + width % 2))[:, :width]


def position_angles(length: Tensor, width: int) -> Tensor:
    """(length, ceil(width / 2)) angles: each position times frequencies from 1 down to 1/10,000."""
    frequencies = (10_000.0 ** (-np.arange(0, width, 2) / width)).astype("float32")
    return ops.cast(ops.arange(length), "float32")[:, None] * frequencies
