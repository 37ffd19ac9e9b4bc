"""The vector of the start token, CLS, which gathers the text through attention."""

from typing import Any

from imdb_lab.models.tensor import Tensor


def pool(layer: Any, x: Tensor, real: Tensor) -> Tensor:
    return x[:, 0]
