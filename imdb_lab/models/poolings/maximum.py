"""The largest value of each feature."""

from typing import Any

from keras import ops

from imdb_lab.models.masking import padding_bias
from imdb_lab.models.tensor import Tensor


def pool(layer: Any, x: Tensor, real: Tensor) -> Tensor:
    largest = ops.max(x + padding_bias(real, layer.compute_dtype)[:, :, None], axis=1)
    return largest * ops.max(real, axis=1, keepdims=True)  # a text of only padding gives zeros
