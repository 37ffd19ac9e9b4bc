"""The transformer block: attention, then a feed-forward network, each added to its input."""

from collections.abc import Callable
from typing import Any

import keras

from imdb_lab.models.attention import SelfAttention
from imdb_lab.models.fast.layers import Dropout, LayerNormalization
from imdb_lab.models.tensor import Shape, Tensor

NORMS = ("post", "pre", "none")


@keras.saving.register_keras_serializable(package="imdb_lab")
class TransformerBlock(keras.layers.Layer):
    """Maps (batch, length, embed_dim) to the same shape.

    Call it with `padding_mask`, (batch, length) and true for real tokens, to ignore padding. The
    mask is an argument because Keras's implicit masks get lost in residual additions.

    Args:
        embed_dim: The width of the input and the output.
        num_heads: The number of attention heads.
        ff_dim: The width of the feed-forward network's hidden layer.
        rate: The dropout rate. At 0 there are no dropout layers.
        head_dim: The size of a head. None makes every head `embed_dim` wide.
        norm: Layer normalisation after each addition ("post"), before each sublayer ("pre"), or
            "none".
        rotary: Whether attention uses rotary positions.
        cls_attends_to_self: Whether the first token may attend to itself.
        cls_only: Whether to compute only the first token's output, (batch, 1, embed_dim). That
            is all a last block owes to CLS pooling.
        causal: Whether a token is kept from attending to later ones.
        window: If given, tokens attend only within their own run of this many.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        ff_dim: int,
        rate: float = 0.1,
        head_dim: int | None = None,
        norm: str = "post",
        rotary: bool = False,
        cls_attends_to_self: bool = True,
        cls_only: bool = False,
        causal: bool = False,
        window: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if norm not in NORMS:
            raise ValueError(f"`norm` must be one of {NORMS}. Received: norm={norm!r}")
        self.embed_dim = embed_dim
        self.num_heads = num_heads
        self.ff_dim = ff_dim
        self.rate = rate
        self.head_dim = head_dim
        self.norm = norm
        self.rotary = rotary
        self.cls_attends_to_self = cls_attends_to_self
        self.cls_only = cls_only
        self.causal = causal
        self.window = window

        dtype = self.dtype_policy
        self.attention = SelfAttention(
            num_heads,
            head_dim or embed_dim,
            rotary,
            cls_attends_to_self,
            causal,
            window,
            dtype=dtype,
            name="attention",
        )
        self.expand = keras.layers.Dense(ff_dim, activation="relu", dtype=dtype, name="expand")
        self.contract = keras.layers.Dense(embed_dim, dtype=dtype, name="contract")
        self.attention_norm = self._new_norm("attention_norm")
        self.feed_forward_norm = self._new_norm("feed_forward_norm")
        self.attention_dropout = self._new_dropout("attention_dropout")
        self.feed_forward_dropout = self._new_dropout("feed_forward_dropout")

    def _new_norm(self, name: str) -> Any:
        if self.norm == "none":
            return None
        return LayerNormalization(epsilon=1e-6, dtype=self.dtype_policy, name=name)

    def _new_dropout(self, name: str) -> Any:
        return Dropout(self.rate, dtype=self.dtype_policy, name=name) if self.rate else None

    def build(self, input_shape: Shape) -> None:
        self.attention.build(input_shape)
        self.expand.build(input_shape)
        self.contract.build((*input_shape[:-1], self.ff_dim))
        if self.norm != "none":
            self.attention_norm.build(input_shape)
            self.feed_forward_norm.build(input_shape)

    def call(self, x: Tensor, padding_mask: Tensor | None = None, training: bool = False) -> Tensor:
        def attend(x: Tensor) -> Tensor:
            return self.attention(x, padding_mask=padding_mask, cls_only=self.cls_only)

        x = self._add(attend, x, self.attention_norm, self.attention_dropout, training)
        return self._add(
            self._feed_forward, x, self.feed_forward_norm, self.feed_forward_dropout, training
        )

    def _feed_forward(self, x: Tensor) -> Tensor:
        return self.contract(self.expand(x))

    def _add(
        self,
        sublayer: Callable[[Tensor], Tensor],
        x: Tensor,
        norm: Any,
        dropout: Any,
        training: bool,
    ) -> Tensor:
        """The residual step x + sublayer(x), with its dropout and normalisation."""
        update = sublayer(norm(x) if self.norm == "pre" else x)
        if dropout is not None:
            update = dropout(update, training=training)
        x = (x[:, :1] if update.shape[1] == 1 else x) + update
        return norm(x) if self.norm == "post" else x

    def activations(self, x: Tensor, padding_mask: Tensor | None = None) -> dict[str, Tensor]:
        """Every step of the block for every token, by the plain formula and without dropout."""
        steps: dict[str, Tensor] = {}

        def attend(x: Tensor) -> Tensor:
            steps.update(self.attention.activations(x, padding_mask))
            return steps["attention_output"]

        steps["after_attention"] = x = self._add(attend, x, self.attention_norm, None, False)
        steps["output"] = self._add(self._feed_forward, x, self.feed_forward_norm, None, False)
        return steps

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], 1 if self.cls_only else input_shape[1], self.embed_dim)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "embed_dim": self.embed_dim,
            "num_heads": self.num_heads,
            "ff_dim": self.ff_dim,
            "rate": self.rate,
            "head_dim": self.head_dim,
            "norm": self.norm,
            "rotary": self.rotary,
            "cls_attends_to_self": self.cls_attends_to_self,
            "cls_only": self.cls_only,
            "causal": self.causal,
            "window": self.window,
        }
