"""Multi-head attention, written as the textbook formula."""

import math
from typing import Any

import keras
from keras import ops

from imdb_lab.models.fast import attention as fast
from imdb_lab.models.masking import cls_self_bias, look_ahead_bias, padding_bias, window_bias
from imdb_lab.models.positions import rotate
from imdb_lab.models.tensor import Shape, Tensor


@keras.saving.register_keras_serializable(package="imdb_lab")
class SelfAttention(keras.layers.Layer):
    """Lets every token of (batch, length, width) gather information from the others.

    Read `activations` for the formula. `call` computes the same function in a faster order. The
    weights have the order, shapes and initial spread of `keras.layers.MultiHeadAttention`'s.

    Args:
        num_heads: How many attention patterns are computed side by side.
        head_dim: The size of each head's queries, keys and values.
        rotary: Whether queries and keys are turned by their position.
        cls_attends_to_self: Whether the first token may attend to itself.
        causal: Whether a token is kept from attending to later ones.
        window: If given, tokens attend only within their own run of this many.
    """

    def __init__(
        self,
        num_heads: int,
        head_dim: int,
        rotary: bool = False,
        cls_attends_to_self: bool = True,
        causal: bool = False,
        window: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if rotary and head_dim % 2:
            raise ValueError(
                f"`head_dim` must be even with rotary positions. Received: head_dim={head_dim}"
            )
        if window and not cls_attends_to_self:
            raise ValueError(
                f"`cls_attends_to_self` must be true with a window. Received: window={window}"
            )
        self.num_heads = num_heads
        self.head_dim = head_dim
        self.rotary = rotary
        self.cls_attends_to_self = cls_attends_to_self
        self.causal = causal
        self.window = window

    def build(self, input_shape: Shape) -> None:
        width, heads = input_shape[-1], (self.num_heads, self.head_dim)
        self.query_kernel, self.query_bias = self._add_projection("query", (width,), heads)
        self.key_kernel, self.key_bias = self._add_projection("key", (width,), heads)
        self.value_kernel, self.value_bias = self._add_projection("value", (width,), heads)
        self.output_kernel, self.output_bias = self._add_projection("output", heads, (width,))

    def _add_projection(self, name: str, inputs: Any, outputs: Any) -> tuple[Tensor, Tensor]:
        limit = math.sqrt(6 / (math.prod(inputs) + math.prod(outputs)))  # Glorot
        spread = keras.initializers.RandomUniform(-limit, limit)
        return (
            self.add_weight(shape=inputs + outputs, initializer=spread, name=f"{name}_kernel"),
            self.add_weight(shape=outputs, initializer="zeros", name=f"{name}_bias"),
        )

    def pair_bias(self, num_queries: Tensor, num_keys: Tensor) -> Tensor | None:
        """What is added to every head's scores, (queries, keys), to forbid some pairs."""
        rules = [cls_self_bias] * (not self.cls_attends_to_self) + [look_ahead_bias] * self.causal
        biases = [rule(num_queries, num_keys, self.compute_dtype) for rule in rules]
        return sum(biases) if biases else None

    def activations(
        self, x: Tensor, padding_mask: Tensor | None = None, memory: Tensor | None = None
    ) -> dict[str, Tensor]:
        """Every step of attention. b: batch, q and k: positions, w: width, h: head, s: head size.

        `padding_mask` is (batch, length), true for real tokens. Keys and values come from
        `memory`, which in self-attention is `x` itself.
        """
        memory = x if memory is None else memory
        queries = ops.einsum("bqw,whs->bqhs", x, self.query_kernel) + self.query_bias
        keys = ops.einsum("bkw,whs->bkhs", memory, self.key_kernel) + self.key_bias
        values = ops.einsum("bkw,whs->bkhs", memory, self.value_kernel) + self.value_bias
        if self.rotary:
            queries, keys = rotate(queries), rotate(keys)

        # Dividing by the root keeps the spread of the scores the same at any head size.
        scores = ops.einsum("bqhs,bkhs->bhqk", queries, keys) / math.sqrt(self.head_dim)
        masked = scores
        if padding_mask is not None:
            masked = masked + padding_bias(padding_mask, self.compute_dtype)[:, None, None, :]
        if (pair_bias := self.pair_bias(ops.shape(x)[1], ops.shape(memory)[1])) is not None:
            masked = masked + pair_bias
        if self.window:
            masked = masked + window_bias(ops.shape(x)[1], self.window, self.compute_dtype)
        pattern = ops.softmax(masked, axis=-1)

        gathered = ops.einsum("bhqk,bkhs->bqhs", pattern, values)
        output = ops.einsum("bqhs,hsw->bqw", gathered, self.output_kernel) + self.output_bias
        return {
            "queries": queries,
            "keys": keys,
            "values": values,
            "scores": scores,
            "pattern": pattern,
            "attention_output": output,
        }

    def call(self, x: Tensor, padding_mask: Tensor | None = None, cls_only: bool = False) -> Tensor:
        if self.window:
            output = fast.attention_in_windows(self, x, padding_mask)
            return output[:, :1] if cls_only else output
        return fast.attention(self, x[:, :1] if cls_only else x, x, padding_mask)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "num_heads": self.num_heads,
            "head_dim": self.head_dim,
            "rotary": self.rotary,
            "cls_attends_to_self": self.cls_attends_to_self,
            "causal": self.causal,
            "window": self.window,
        }


@keras.saving.register_keras_serializable(package="imdb_lab")
class CrossAttention(SelfAttention):
    """The same formula, with queries from `x` and keys and values from `memory`.

    `padding_mask` belongs to `memory`, (batch, memory length, width).
    """

    def call(  # type: ignore[override]
        self, x: Tensor, memory: Tensor, padding_mask: Tensor | None = None
    ) -> Tensor:
        return fast.attention(self, x, memory, padding_mask)
