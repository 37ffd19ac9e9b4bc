"""Encoder-decoders, for the objective `denoise`: the original transformer, and a recurrent one."""

from functools import partial
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from imdb_lab.models.attention import SelfAttention
from imdb_lab.models.recording import record
from imdb_lab.models.transformer_block import TransformerBlock
from imdb_lab.networks.baselines import RECURRENT_LAYERS, recurrent_states
from imdb_lab.networks.parts import Parts
from imdb_lab.networks.transformer import encode

# Luong's and Bahdanau's ways of scoring how well a query matches a key.
SCORES = {"dot": layers.Attention, "additive": layers.AdditiveAttention}


def transformer_decoder(x: Tensor, source: Tensor, padding_mask: Tensor, parts: Parts) -> Tensor:
    memory = encode(source, padding_mask, parts)  # (batch, source length, embed_dim)
    arguments = parts.block_arguments() | {"window": None}
    for index in range(parts.model.num_blocks):
        block = DecoderBlock(**arguments, name=f"decoder_block_{index}")
        x = block(x, memory, padding_mask=padding_mask)
    return parts.final_norm(x, "decoder_norm")


@keras.saving.register_keras_serializable(package="imdb_lab")
class DecoderBlock(TransformerBlock):
    """Masked self-attention, cross-attention to an encoder's output, then feed-forward.

    It takes the arguments of `TransformerBlock`, and is always causal. Call it on
    (batch, length, embed_dim) with `memory`, (batch, memory length, embed_dim), and optionally
    `padding_mask`, which is true for the memory's real tokens. Its own input may be padded at the
    end without a mask, since no token looks ahead.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["causal"] = True
        super().__init__(*args, **kwargs)
        # The same formula, which is given keys and values from `memory`.
        self.cross_attention: keras.Layer = SelfAttention(
            self.num_heads,
            self.attention.head_dim,
            self.rotary,
            dtype=self.dtype_policy,
            name="cross_attention",
        )
        self.cross_norm = self._new_norm("cross_norm")
        self.cross_dropout = self._new_dropout("cross_dropout")

    def build(self, input_shape: tuple) -> None:
        super().build(input_shape)
        self.cross_attention.build(input_shape)
        if self.cross_norm is not None:
            self.cross_norm.build(input_shape)

    def call(  # type: ignore[override]
        self,
        x: Tensor,
        memory: Tensor,
        padding_mask: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        look_back = partial(self.cross_attention, memory=memory, padding_mask=padding_mask)
        x = self.residual_step(
            x, self.attention, self.attention_norm, self.attention_dropout, training
        )
        x = self.residual_step(x, look_back, self.cross_norm, self.cross_dropout, training)
        if not self.ff_dim:
            return x
        return self.residual_step(
            x, self.feed_forward, self.feed_forward_norm, self.feed_forward_dropout, training
        )


def recurrent_decoder(x: Tensor, source: Tensor, parts: Parts) -> Tensor:
    """Without attention, the whole source must fit in one vector. Sources are never padded."""
    model, attention = parts.model, parts.settings.pretrain.attention
    memory = recurrent_states(source, None, model, every=True)  # (batch, source length, units)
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


class LookBack(layers.Layer):
    """For each decoder state (batch, length, units), a weighted average of the encoder's states.

    Args:
        units: The width of the queries and keys.
        score: "dot" or "additive".
    """

    def __init__(self, units: int, score: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.query = layers.Dense(units, name="query")
        self.key = layers.Dense(units, use_bias=False, name="key")
        self.attend = SCORES[score](name="attend")

    def call(self, x: Tensor, memory: Tensor) -> Tensor:
        inputs = [self.query(x), memory, self.key(memory)]
        context, pattern = self.attend(inputs, return_attention_scores=True)
        record(pattern=pattern[:, None])  # as one head: (batch, 1, length, source length)
        return context

    def build(self, x_shape: tuple, memory_shape: tuple) -> None:
        self.query.build(x_shape)
        self.key.build(memory_shape)
        self.attend.build(
            [(*x_shape[:-1], self.units), memory_shape, (*memory_shape[:-1], self.units)]
        )
