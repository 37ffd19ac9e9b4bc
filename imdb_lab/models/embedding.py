"""Token ids to vectors that also say where each token stands."""

import math
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.kernels.layers import LayerNormalization
from imdb_lab.models.positions import sinusoids

POSITIONALS = ("learned", "sinusoidal", "rotary", "none", "concatenated")
PADDING, SEPARATOR = 0, 4  # token ids
# Word vectors start uniform in ±0.05. Sinusoids of amplitude 1 would drown them, so they are
# shrunk to the same root mean square, which is also where learned positions start.
SINUSOID_SCALE = (0.05 / math.sqrt(3)) / math.sqrt(0.5)


@keras.saving.register_keras_serializable(package="imdb_lab")
class TokenAndPositionEmbedding(keras.layers.Layer):
    """Maps ids (batch, length) to word vector + position vector (batch, length, embed_dim).

    Args:
        maxlen: The longest input, when positions are learned.
        vocab_size: One more than the largest id.
        embed_dim: The width of the result.
        positional: "learned" or "sinusoidal" vectors are added to the words; "concatenated" ones
            are learned, and stand beside words of half the width. "none" adds nothing, and nor
            does "rotary", which acts inside attention (`TransformerBlock(rotary=True)`).
        mask_zero: Whether later layers get a Keras mask that marks id 0 as padding.
        segments: Whether to add, as BERT does, one learned vector up to the first separator (id 4)
            and another after it.
        norm_epsilon: If given, the sum is layer-normalised, as in BERT.
    """

    def __init__(
        self,
        maxlen: int,
        vocab_size: int,
        embed_dim: int,
        positional: str = "learned",
        mask_zero: bool = False,
        segments: bool = False,
        norm_epsilon: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if positional not in POSITIONALS:
            raise ValueError(
                f"`positional` must be one of {POSITIONALS}. Received: positional={positional!r}"
            )
        self.maxlen = maxlen
        self.vocab_size = vocab_size
        self.embed_dim = embed_dim
        self.positional = positional
        self.mask_zero = mask_zero
        self.segments = segments
        self.norm_epsilon = norm_epsilon
        self.position_dim = embed_dim // 2 if positional == "concatenated" else embed_dim
        word_dim = embed_dim - self.position_dim if positional == "concatenated" else embed_dim
        self.tokens = keras.layers.Embedding(
            vocab_size, word_dim, dtype=self.dtype_policy, name="tokens"
        )
        if norm_epsilon:
            self.norm = LayerNormalization(
                epsilon=norm_epsilon, dtype=self.dtype_policy, name="norm"
            )

    def call(self, ids: Tensor) -> Tensor:
        x = self.tokens(ids)  # (batch, length, width)
        positions = self.position_vectors(ops.shape(x)[1])  # (length, width)
        if self.positional == "concatenated":
            x = ops.concatenate([x, ops.ones_like(x[:, :, :1]) * positions], axis=-1)
        elif positions is not None:
            x += positions

        if self.segments:
            separators = ops.cast(ops.equal(ids, SEPARATOR), "int32")
            is_second = (ops.cumsum(separators, axis=1) > separators) & ops.not_equal(ids, PADDING)
            segment = ops.one_hot(ops.cast(is_second, "int32"), 2, dtype=x.dtype)
            x += ops.matmul(segment, self.segment_vectors)
        return self.norm(x) if self.norm_epsilon else x

    def position_vectors(self, length: Tensor) -> Tensor | None:
        """A vector for each position, or None if the words get none."""
        if self.positional in ("learned", "concatenated"):
            return self.positions[:length]
        if self.positional == "sinusoidal":
            return ops.cast(SINUSOID_SCALE * sinusoids(length, self.embed_dim), self.compute_dtype)
        return None

    def build(self, input_shape: tuple) -> None:
        self.tokens.build(input_shape)
        if self.positional in ("learned", "concatenated"):
            shape = (self.maxlen, self.position_dim)
            self.positions = self.add_weight(shape, "uniform", name="positions")
        if self.segments:
            self.segment_vectors = self.add_weight((2, self.embed_dim), "uniform", name="segments")
        if self.norm_epsilon:
            self.norm.build((*input_shape, self.embed_dim))

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape, self.embed_dim)

    def compute_mask(self, ids: Tensor, mask: Tensor | None = None) -> Tensor | None:
        return ops.not_equal(ids, PADDING) if self.mask_zero else None

    def get_config(self) -> dict[str, Any]:
        names = (
            "maxlen",
            "vocab_size",
            "embed_dim",
            "positional",
            "mask_zero",
            "segments",
            "norm_epsilon",
        )
        return super().get_config() | {name: getattr(self, name) for name in names}
