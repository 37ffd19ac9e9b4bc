"""Attention pooling: an average that weighs tokens by how well they match a learned query."""

from typing import Any

from keras import ops

from imdb_lab.models.masking import padding_bias
from imdb_lab.models.tensor import Tensor


def build(layer: Any, width: int) -> None:
    # A zero query starts out as average pooling.
    layer.query = layer.add_weight(shape=(width,), initializer="zeros", name="query")


def pool(layer: Any, x: Tensor, real: Tensor) -> Tensor:
    scores = ops.sum(x * layer.query, axis=-1) + padding_bias(real, layer.compute_dtype)
    weights = ops.softmax(scores) * real
    return ops.matmul(weights[:, None, :], x)[:, 0]
