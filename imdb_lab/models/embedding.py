"""Token ids to vectors that also say where each token stands."""

import math
from typing import Any

import keras
from keras import ops

from imdb_lab.models.positions import sinusoids
from imdb_lab.models.tensor import Shape, Tensor

POSITIONALS = ("learned", "sinusoidal", "rotary", "none")

# Word vectors start uniform in ±0.05. Sinusoids of amplitude 1 would drown them, so they are
# shrunk to the same root mean square, which is also where learned positions start.
SINUSOID_SCALE = (0.05 / math.sqrt(3)) / math.sqrt(0.5)


@keras.saving.register_keras_serializable(package="imdb_lab")
class TokenAndPositionEmbedding(keras.layers.Layer):
    """Maps ids (batch, length) to word vector + position vector (batch, length, embed_dim).

    Args:
        maxlen: The longest input, when positions are learned.
        vocab_size: One more than the largest id.
        embed_dim: The width of each vector.
        positional: "learned", "sinusoidal", "rotary" or "none". The last two add nothing here:
            rotary positions act inside attention (`TransformerBlock(rotary=True)`).
    """

    def __init__(
        self,
        maxlen: int,
        vocab_size: int,
        embed_dim: int,
        positional: str = "learned",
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
        self.tokens = keras.layers.Embedding(
            vocab_size, embed_dim, dtype=self.dtype_policy, name="tokens"
        )

    def build(self, input_shape: Shape) -> None:
        self.tokens.build(input_shape)
        if self.positional == "learned":
            self.positions = self.add_weight(
                shape=(self.maxlen, self.embed_dim), initializer="uniform", name="positions"
            )

    def position_vectors(self, length: Tensor) -> Tensor | None:
        """What is added to the words, (length, embed_dim), or None if nothing is."""
        if self.positional == "learned":
            return self.positions[:length]
        if self.positional == "sinusoidal":
            return ops.cast(SINUSOID_SCALE * sinusoids(length, self.embed_dim), self.compute_dtype)
        return None

    def call(self, ids: Tensor) -> Tensor:
        words = self.tokens(ids)
        positions = self.position_vectors(ops.shape(ids)[1])
        return words if positions is None else words + positions

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.embed_dim)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "maxlen": self.maxlen,
            "vocab_size": self.vocab_size,
            "embed_dim": self.embed_dim,
            "positional": self.positional,
        }
