"""All the vectors side by side: (batch, maxlen * width)."""

from typing import Any

from keras import ops

from imdb_lab.models.tensor import Tensor


def pool(layer: Any, x: Tensor, real: Tensor) -> Tensor:
    # Each token gets the weight that it has in the average, so the one difference is that the
    # next layer has its own weights for each position. At full size, Adam's first steps would
    # move thousands of those at once, and switch off all of that layer's ReLUs for good.
    count = ops.maximum(ops.sum(real, axis=1, keepdims=True), 1)
    scaled = x * (real / (layer.divisor or count))[:, :, None]
    padded = ops.pad(scaled, [[0, 0], [0, layer.maxlen - ops.shape(x)[1]], [0, 0]])
    return ops.reshape(padded, (-1, layer.maxlen * x.shape[-1]))
