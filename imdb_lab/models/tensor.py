"""The annotation for a tensor of whichever back end Keras runs on."""

from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Shape: TypeAlias = tuple[int | None, ...]
