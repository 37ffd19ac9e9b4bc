"""From one vector per token to one vector per text."""

import math
from typing import Any

import keras
from keras import ops

from imdb_lab.models.masking import padding_bias
from imdb_lab.models.tensor import Shape, Tensor

POOLINGS = ("average", "max", "flatten", "cls", "attention")


@keras.saving.register_keras_serializable(package="imdb_lab")
class Pooling(keras.layers.Layer):
    """Maps (batch, length, width) to (batch, width), leaving out the padding.

    Args:
        method: "average" or "max" of each feature; "cls", the first token's vector; "attention",
            an average weighted by a learned query; or "flatten", all vectors side by side and
            divided by the root of `maxlen`, which gives (batch, maxlen * width).
        maxlen: The length that "flatten" pads to.
    """

    def __init__(self, method: str = "average", maxlen: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if method not in POOLINGS:
            raise ValueError(f"`method` must be one of {POOLINGS}. Received: method={method!r}")
        if method == "flatten" and not maxlen:
            raise ValueError(f"`maxlen` is required to flatten. Received: maxlen={maxlen}")
        self.method = method
        self.maxlen = maxlen

    def build(self, input_shape: Shape) -> None:
        if self.method == "attention":
            # A zero query starts out as average pooling.
            self.query = self.add_weight(shape=input_shape[-1:], initializer="zeros", name="query")

    def call(self, x: Tensor, padding_mask: Tensor | None = None) -> Tensor:
        if self.method == "cls":
            return x[:, 0]
        real = ops.ones_like(x[:, :, 0]) if padding_mask is None else padding_mask
        real = ops.cast(real, self.compute_dtype)  # (batch, length)
        bias = padding_bias(real, self.compute_dtype)

        if self.method == "flatten":
            missing = self.maxlen - ops.shape(x)[1]
            # Scaled to the length of one token's vector. At full size, Adam's first steps move
            # thousands of inputs' weights at once and switch off every ReLU that follows.
            scaled = x * (real[:, :, None] / math.sqrt(self.maxlen))
            padded = ops.pad(scaled, [[0, 0], [0, missing], [0, 0]])
            return ops.reshape(padded, (-1, self.maxlen * x.shape[-1]))
        if self.method == "max":
            # The last factor turns a text of only padding into zeros.
            return ops.max(x + bias[:, :, None], axis=1) * ops.max(real, axis=1, keepdims=True)
        if self.method == "attention":
            weights = ops.softmax(ops.sum(x * self.query, axis=-1) + bias) * real
        else:
            weights = real / ops.maximum(ops.sum(real, axis=1, keepdims=True), 1)
        return ops.matmul(weights[:, None, :], x)[:, 0]

    def compute_output_shape(self, input_shape: Any) -> Shape:
        batch, _, width = input_shape
        return (batch, self.maxlen * width if self.method == "flatten" else width)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "method": self.method, "maxlen": self.maxlen}
