"""The decoder block of the original encoder-decoder transformer."""

from functools import partial
from typing import Any

import keras

from imdb_lab.models.attention import CrossAttention
from imdb_lab.models.tensor import Shape, Tensor
from imdb_lab.models.transformer_block import TransformerBlock, dropped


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
        self.cross_attention = CrossAttention(
            self.num_heads,
            self.attention.head_dim,
            self.rotary,
            dtype=self.dtype_policy,
            name="cross_attention",
        )
        self.cross_norm = self._new_norm("cross_norm")
        self.cross_dropout = self._new_dropout("cross_dropout")

    def build(self, input_shape: Shape) -> None:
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
        memory_mask: Tensor | None = None,
    ) -> Tensor:
        padding_mask = memory_mask if padding_mask is None else padding_mask
        cross_attention: Any = self.cross_attention
        steps: list[tuple[Any, Any, Any]] = [
            (self.attention, self.attention_norm, self.attention_dropout),
            (
                partial(cross_attention, memory=memory, padding_mask=padding_mask),
                self.cross_norm,
                self.cross_dropout,
            ),
        ]
        if self.ff_dim:
            steps.append((self.feed_forward, self.feed_forward_norm, self.feed_forward_dropout))
        for step, norm, dropout in steps:
            update = dropped(dropout, step(self.pre_norm(norm, x)), training)
            x = self.post_norm(norm, x + update if self.residual else update)
        return x
