"""The transformer block: attention, then a feed-forward network, each added to its input."""

from typing import Any

import keras
from keras import KerasTensor as Tensor

from imdb_lab.kernels.layers import Dropout, LayerNormalization
from imdb_lab.models.attention import SelfAttention
from imdb_lab.models.recording import record

NORMS = ("post", "pre", "none")


@keras.saving.register_keras_serializable(package="imdb_lab")
class TransformerBlock(keras.layers.Layer):
    """Maps (batch, length, embed_dim) to the same shape.

    To change it, edit this file, or in a subclass override `attend` or `feed_forward`, or set
    `attention_class`.

    Args:
        embed_dim: The width of the input and the output.
        num_heads: The number of attention heads.
        ff_dim: The width of the feed-forward network's hidden layer. At 0 there is no network.
        rate: The dropout rate. At 0 there are no dropout layers.
        head_dim: The size of a head. None makes every head `embed_dim` wide.
        norm: Layer normalisation after each addition ("post"), before each step ("pre"), or "none".
        rotary: Whether attention uses rotary positions.
        cls_attends_to_self: Whether the first token may attend to itself.
        causal: Whether a token is kept from attending to later ones.
        window: If given, tokens attend only within their own window of this many.
        activation: The function inside the feed-forward network.
        residual: Whether each step's result is added to its input, or replaces it.
        epsilon: What layer normalisation adds to the variance, so as not to divide by 0.
    """

    attention_class = SelfAttention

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
        causal: bool = False,
        window: int | None = None,
        activation: Any = "relu",
        residual: bool = True,
        epsilon: float = 1e-6,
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
        self.causal = causal
        self.window = window
        self.activation = keras.activations.get(activation)
        self.residual = residual
        self.epsilon = epsilon
        self.supports_masking = True

        dtype = self.dtype_policy
        self.attention = self.attention_class(
            num_heads,
            head_dim or embed_dim,
            rotary=rotary,
            cls_attends_to_self=cls_attends_to_self,
            causal=causal,
            window=window,
            dtype=dtype,
            name="attention",
        )
        if ff_dim:
            self.expand = keras.layers.Dense(ff_dim, self.activation, dtype=dtype, name="expand")
            self.contract = keras.layers.Dense(embed_dim, dtype=dtype, name="contract")
        self.attention_norm = self._new_norm("attention_norm")
        self.feed_forward_norm = self._new_norm("feed_forward_norm") if ff_dim else None
        self.attention_dropout = self._new_dropout("attention_dropout")
        self.feed_forward_dropout = self._new_dropout("feed_forward_dropout") if ff_dim else None

    def call(
        self,
        x: Tensor,
        padding_mask: Tensor | None = None,
        training: bool = False,
        mask: Tensor | None = None,
    ) -> Tensor:
        """`padding_mask`, or else Keras's `mask`, is (batch, length) and true for real tokens."""
        padding_mask = mask if padding_mask is None else padding_mask

        def attend(x: Tensor) -> Tensor:
            return self.attend(x, padding_mask)

        # x + attention(x) moves information between tokens.
        x = self.residual_step(x, attend, self.attention_norm, self.attention_dropout, training)
        record(after_attention=x)
        if not self.ff_dim:
            return x

        # x + feed_forward(x) works on each token alone.
        return self.residual_step(
            x, self.feed_forward, self.feed_forward_norm, self.feed_forward_dropout, training
        )

    def attend(self, x: Tensor, padding_mask: Tensor | None) -> Tensor:
        return self.attention(x, padding_mask=padding_mask)

    def feed_forward(self, x: Tensor) -> Tensor:
        return self.contract(self.expand(x))  # embed_dim -> ff_dim -> activation -> embed_dim

    def residual_step(
        self, x: Tensor, step: Any, norm: Any, dropout: Any, training: bool
    ) -> Tensor:
        """x + dropout(step(x)), with the norm before the step or after the sum."""
        update = step(norm(x) if self.norm == "pre" else x)
        if dropout is not None:
            update = dropout(update, training=training)
        x = x + update if self.residual else update
        return norm(x) if self.norm == "post" else x

    def _new_norm(self, name: str) -> Any:
        if self.norm == "none":
            return None
        return LayerNormalization(epsilon=self.epsilon, dtype=self.dtype_policy, name=name)

    def _new_dropout(self, name: str) -> Any:
        return Dropout(self.rate, dtype=self.dtype_policy, name=name) if self.rate else None

    def build(self, input_shape: tuple) -> None:
        self.attention.build(input_shape)
        if self.ff_dim:
            self.expand.build(input_shape)
            self.contract.build((*input_shape[:-1], self.ff_dim))
        for norm in filter(None, (self.attention_norm, self.feed_forward_norm)):
            norm.build(input_shape)

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        names = (
            *("embed_dim", "num_heads", "ff_dim", "rate", "head_dim", "norm", "rotary"),
            *("cls_attends_to_self", "causal", "window", "residual", "epsilon"),
        )
        config = super().get_config() | {name: getattr(self, name) for name in names}
        return config | {"activation": keras.activations.serialize(self.activation)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        gone = ("cls_only", "cls_attention_only")  # in stored models, these only saved time
        return cls(**{name: value for name, value in config.items() if name not in gone})
