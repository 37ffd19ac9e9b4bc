"""The mean of the tokens' vectors."""

from typing import Any

from keras import ops

from imdb_lab.models.tensor import Tensor


def pool(layer: Any, x: Tensor, real: Tensor) -> Tensor:
    weights = real / ops.maximum(ops.sum(real, axis=1, keepdims=True), 1)
    return ops.matmul(weights[:, None, :], x)[:, 0]
