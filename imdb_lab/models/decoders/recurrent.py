"""A recurrent encoder-decoder. Without attention, the whole source must fit in one vector."""

from dataclasses import replace
from typing import Any

import keras
from keras import layers, ops

from imdb_lab.models.kinds.recurrent import RECURRENT_LAYERS, encode
from imdb_lab.models.parts import Parts
from imdb_lab.models.recording import record
from imdb_lab.models.tensor import Shape, Tensor

# Luong's and Bahdanau's ways of scoring how well a query matches a key.
SCORES = {"dot": layers.Attention, "additive": layers.AdditiveAttention}


def decode(x: Tensor, source: Tensor, padding_mask: Tensor, parts: Parts) -> Tensor:
    """Sources are never padded, so the mask is not needed."""
    model, attention = parts.model, parts.settings.pretrain.attention
    memory = encode(source, None, replace(parts, every_state=True))  # (batch, source length, units)
    summary = memory[:, -1]  # the bottleneck
    if model.bidirectional:  # the backward half ends at the first token
        summary = ops.concatenate([summary[:, : model.units], memory[:, 0, model.units :]], axis=-1)

    for index in range(model.num_layers):
        name = f"decoder_{index}"
        layer = RECURRENT_LAYERS[model.kind](model.units, return_sequences=True, name=name)
        start = [
            layers.Dense(size, "tanh", name=f"{name}_start_{n}")(summary)
            for n, size in enumerate(layer.state_size)
        ]
        x = layer(x, initial_state=start)  # (batch, length, units)
    if attention in SCORES:
        context = LookBack(model.units, attention, name="decoder_attention")(x, memory)
        x = ops.concatenate([x, context], axis=-1)
    return x


@keras.saving.register_keras_serializable(package="imdb_lab")
class LookBack(layers.Layer):
    """For each decoder state (batch, length, units), a weighted average of the encoder's states.

    Args:
        units: The width of the queries and keys.
        score: "dot" or "additive".
    """

    def __init__(self, units: int, score: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.score = units, score
        self.query = layers.Dense(units, name="query")
        self.key = layers.Dense(units, use_bias=False, name="key")
        self.attend = SCORES[score](name="attend")

    def call(self, x: Tensor, memory: Tensor) -> Tensor:
        inputs = [self.query(x), memory, self.key(memory)]
        context, pattern = self.attend(inputs, return_attention_scores=True)
        record(pattern=pattern[:, None])  # as one head: (batch, 1, length, source length)
        return context

    def build(self, x_shape: Shape, memory_shape: Shape) -> None:
        self.query.build(x_shape)
        self.key.build(memory_shape)
        self.attend.build(
            [(*x_shape[:-1], self.units), memory_shape, (*memory_shape[:-1], self.units)]
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "score": self.score}
