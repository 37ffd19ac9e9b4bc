"""From one vector per token to one vector per text."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.models.masking import padding_bias

METHODS = ("average", "max", "flatten", "cls", "attention")


@keras.saving.register_keras_serializable(package="imdb_lab")
class Pooling(keras.layers.Layer):
    """Maps (batch, length, width) to (batch, width), leaving out the padding.

    Args:
        method: "average" or "max" of each feature; "cls", the first token's vector; "attention",
            an average weighted by a learned query; or "flatten", all vectors side by side, which
            gives (batch, maxlen * width).
        maxlen: The length that "flatten" pads to.
        divisor: What "flatten" divides by. The default is the number of real tokens.
    """

    def __init__(
        self, method: str = "average", maxlen: int = 0, divisor: float | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if method not in METHODS:
            raise ValueError(f"`method` must be one of {METHODS}. Received: method={method!r}")
        if method == "flatten" and not maxlen:
            raise ValueError(f"`maxlen` is required to flatten. Received: maxlen={maxlen}")
        self.method = method
        self.maxlen = maxlen
        self.divisor = divisor

    def call(
        self, x: Tensor, padding_mask: Tensor | None = None, mask: Tensor | None = None
    ) -> Tensor:
        """`padding_mask`, or else Keras's `mask`, is (batch, length) and true for real tokens."""
        padding_mask = mask if padding_mask is None else padding_mask
        real = ops.ones_like(x[:, :, 0]) if padding_mask is None else padding_mask
        real = ops.cast(real, self.compute_dtype)  # 1 for a token, 0 for padding
        count = ops.maximum(ops.sum(real, axis=1, keepdims=True), 1)  # (batch, 1)

        match self.method:
            case "average":
                return weighted_sum(x, real / count)
            case "max":
                largest = ops.max(x + padding_bias(real, self.compute_dtype)[:, :, None], axis=1)
                return largest * ops.max(real, axis=1, keepdims=True)  # only padding gives zeros
            case "cls":
                return x[:, 0]
            case "attention":
                scores = ops.sum(x * self.query, axis=-1) + padding_bias(real, self.compute_dtype)
                return weighted_sum(x, ops.softmax(scores) * real)
            case "flatten":
                # Each token gets the weight that it has in the average. At full size, Adam's first
                # steps would switch off all of the next layer's ReLUs for good.
                scaled = x * (real / (self.divisor or count))[:, :, None]
                padded = ops.pad(scaled, [[0, 0], [0, self.maxlen - ops.shape(x)[1]], [0, 0]])
                return ops.reshape(padded, (-1, self.maxlen * x.shape[-1]))

    def build(self, input_shape: tuple) -> None:
        if self.method == "attention":  # a zero query starts out as the average
            self.query = self.add_weight(input_shape[-1:], "zeros", name="query")

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        batch, _, width = input_shape
        return (batch, self.maxlen * width if self.method == "flatten" else width)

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


def weighted_sum(x: Tensor, weights: Tensor) -> Tensor:
    """Over the tokens of x (batch, length, width), with weights (batch, length)."""
    return ops.matmul(weights[:, None, :], x)[:, 0]
