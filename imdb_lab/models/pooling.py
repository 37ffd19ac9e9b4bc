"""From one vector per token to one vector per text."""

from typing import Any

import keras
from keras import ops

from imdb_lab.config import choices
from imdb_lab.models.tensor import Shape, Tensor
from imdb_lab.usercode.loading import load_built_in

POOLINGS = tuple(choices.POOLINGS)


@keras.saving.register_keras_serializable(package="imdb_lab")
class Pooling(keras.layers.Layer):
    """Maps (batch, length, width) to (batch, width), leaving out the padding.

    Args:
        method: "average" or "max" of each feature; "cls", the first token's vector; "attention",
            an average weighted by a learned query; or "flatten", all vectors side by side, which
            gives (batch, maxlen * width). Each has its file in poolings/.
        maxlen: The length that "flatten" pads to.
        divisor: What "flatten" divides by. The default is the number of real tokens.
    """

    def __init__(
        self, method: str = "average", maxlen: int = 0, divisor: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if method not in POOLINGS:
            raise ValueError(f"`method` must be one of {POOLINGS}. Received: method={method!r}")
        if choices.POOLINGS[method].side_by_side and not maxlen:
            raise ValueError(f"`maxlen` is required to {method}. Received: maxlen={maxlen}")
        self.method = method
        self.maxlen = maxlen
        self.divisor = divisor

    def call(
        self, x: Tensor, padding_mask: Tensor | None = None, mask: Tensor | None = None
    ) -> Tensor:
        """`padding_mask`, or else Keras's `mask`, is (batch, length) and true for real tokens."""
        padding_mask = mask if padding_mask is None else padding_mask
        real = ops.ones_like(x[:, :, 0]) if padding_mask is None else padding_mask
        return self._module().pool(self, x, ops.cast(real, self.compute_dtype))

    def _module(self) -> Any:
        return load_built_in(choices.POOLINGS[self.method].code)

    def build(self, input_shape: Shape) -> None:
        if hasattr(self._module(), "build"):
            self._module().build(self, input_shape[-1])

    def compute_output_shape(self, input_shape: Any) -> Shape:
        batch, _, width = input_shape
        return (batch, self.maxlen * width if choices.POOLINGS[self.method].side_by_side else width)

    def compute_mask(self, x: Tensor, mask: Tensor | None = None) -> None:
        """The padding is gone."""

    def get_config(self) -> dict[str, Any]:
        names = ("method", "maxlen", "divisor")
        return super().get_config() | {name: getattr(self, name) for name in names}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        # Reading an .h5 file, Keras swaps "average" for its own function of that name.
        method = getattr(config["method"], "__name__", config["method"])
        earlier = {"divisor": config["maxlen"] ** 0.5}  # for models saved without one
        return cls(**earlier | config | {"method": method})
