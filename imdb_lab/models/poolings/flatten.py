"""All the vectors side by side: (batch, maxlen * width)."""

import math
from typing import Any

from keras import ops

from imdb_lab.models.tensor import Tensor


def pool(layer: Any, x: Tensor, real: Tensor) -> Tensor:
    # Scaled to the length of one token's vector. At full size, Adam's first steps move
    # thousands of inputs' weights at once and switch off every ReLU that follows.
    scaled = x * (real[:, :, None] / math.sqrt(layer.maxlen))
    padded = ops.pad(scaled, [[0, 0], [0, layer.maxlen - ops.shape(x)[1]], [0, 0]])
    return ops.reshape(padded, (-1, layer.maxlen * x.shape[-1]))
