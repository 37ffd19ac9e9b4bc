"""Multi-head attention: softmax(Q Kᵀ / √d) V.

Letters for axes: b batch, q and k the positions of queries and keys, w width, h head, d head size.
"""

import math
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.models.masking import cls_self_bias, look_ahead_bias, padding_bias, window_bias
from imdb_lab.models.positions import rotate
from imdb_lab.models.recording import is_recording, record


@keras.saving.register_keras_serializable(package="imdb_lab")
class SelfAttention(keras.layers.Layer):
    """Lets every token of (batch, length, width) gather information from the others.

    To change it, edit this file, or override `project`, `scores` or `pattern` in a subclass. The
    weights have the order, shapes and initial spread of `keras.layers.MultiHeadAttention`'s.

    Args:
        num_heads: How many attention patterns are computed side by side.
        head_dim: The size of each head's queries, keys and values.
        rotary: Whether queries and keys are turned by their position.
        cls_attends_to_self: Whether the first token may attend to itself.
        causal: Whether a token is kept from attending to later ones.
        window: If given, the text is cut into windows of this many tokens, and a token attends
            only within its own.
    """

    # A quicker way to the same result. networks/fast_route.py sets it, but never for a subclass
    # or once this file is edited.
    fast_route: Any = None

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
        self.supports_masking = True

    def call(
        self,
        x: Tensor,
        padding_mask: Tensor | None = None,
        mask: Tensor | None = None,
        memory: Tensor | None = None,
    ) -> Tensor:
        """`padding_mask`, or else Keras's `mask`, is (batch, length) and true for real tokens.

        Keys and values come from `memory`, which in self-attention is `x` itself.
        """
        padding_mask = mask if padding_mask is None else padding_mask
        if self.fast_route and not is_recording():
            return self.fast_route(self, x, memory, padding_mask)

        queries, keys, values = self.project(x, x if memory is None else memory)
        scores = self.scores(queries, keys)  # Q Kᵀ / √d
        pattern = self.pattern(self.forbid(scores, padding_mask))  # softmax(Q Kᵀ / √d)
        gathered = ops.einsum("bhqk,bkhd->bqhd", pattern, values)  # softmax(Q Kᵀ / √d) V
        output = ops.einsum("bqhd,hdw->bqw", gathered, self.output_kernel) + self.output_bias

        record(queries=queries, keys=keys, values=values, scores=scores, pattern=pattern)
        record(attention_output=output)
        return output

    def project(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each (batch, length, heads, head size)."""
        queries = ops.einsum("bqw,whd->bqhd", x, self.query_kernel) + self.query_bias
        keys = ops.einsum("bkw,whd->bkhd", memory, self.key_kernel) + self.key_bias
        values = ops.einsum("bkw,whd->bkhd", memory, self.value_kernel) + self.value_bias
        if self.rotary:
            queries, keys = rotate(queries), rotate(keys)
        return queries, keys, values

    def scores(self, queries: Tensor, keys: Tensor) -> Tensor:
        """How well each query matches each key: (batch, heads, queries, keys)."""
        # Dividing by the root keeps the spread of the scores the same at any head size.
        return ops.einsum("bqhd,bkhd->bhqk", queries, keys) / math.sqrt(self.head_dim)

    def pattern(self, scores: Tensor) -> Tensor:
        """Where each query looks: its scores, made into weights that sum to 1."""
        return ops.softmax(scores, axis=-1)

    def forbid(self, scores: Tensor, padding_mask: Tensor | None) -> Tensor:
        """Makes the scores of padding, and of pairs that may not attend, hugely negative."""
        num_queries, num_keys = ops.shape(scores)[2:]
        if padding_mask is not None:
            scores += padding_bias(padding_mask, self.compute_dtype)[:, None, None, :]
        if (pair_bias := self.pair_bias(num_queries, num_keys)) is not None:
            scores += pair_bias
        if self.window:
            scores += window_bias(num_keys, self.window, self.compute_dtype)
        return scores

    def pair_bias(self, num_queries: Tensor, num_keys: Tensor) -> Tensor | None:
        """What is added to every head's scores, (queries, keys), to forbid some pairs."""
        biases = []
        if not self.cls_attends_to_self:
            biases.append(cls_self_bias(num_queries, num_keys, self.compute_dtype))
        if self.causal:
            biases.append(look_ahead_bias(num_queries, num_keys, self.compute_dtype))
        return sum(biases) if biases else None

    def build(self, input_shape: tuple) -> None:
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

    def get_config(self) -> dict[str, Any]:
        names = ("num_heads", "head_dim", "rotary", "cls_attends_to_self", "causal", "window")
        return super().get_config() | {name: getattr(self, name) for name in names}
