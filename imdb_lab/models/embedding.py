"""Token ids to vectors that also say where each token stands."""

from typing import Any

import keras
from keras import ops

from imdb_lab.config.choices import POSITIONS
from imdb_lab.data.text.vocabulary import PADDING, SEPARATOR
from imdb_lab.models.fast.layers import LayerNormalization
from imdb_lab.models.positions.sinusoidal import SINUSOID_SCALE as SINUSOID_SCALE  # released here
from imdb_lab.models.tensor import Shape, Tensor
from imdb_lab.usercode.loading import load_built_in

POSITIONALS = tuple(POSITIONS)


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
        if positional not in POSITIONS:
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
        self.concatenated = POSITIONS[positional].concatenated
        self.position_dim = embed_dim // 2 if self.concatenated else embed_dim
        word_dim = embed_dim - self.position_dim if self.concatenated else embed_dim
        self.tokens = keras.layers.Embedding(
            vocab_size, word_dim, dtype=self.dtype_policy, name="tokens"
        )
        if norm_epsilon:
            self.norm = LayerNormalization(
                epsilon=norm_epsilon, dtype=self.dtype_policy, name="norm"
            )

    def call(self, ids: Tensor) -> Tensor:
        x = self._with_positions(self.tokens(ids))  # (batch, length, width)
        if self.segments:
            separators = ops.cast(ops.equal(ids, SEPARATOR), "int32")
            is_second = (ops.cumsum(separators, axis=1) > separators) & ops.not_equal(ids, PADDING)
            segment = ops.one_hot(ops.cast(is_second, "int32"), 2, dtype=x.dtype)
            x += ops.matmul(segment, self.segment_vectors)
        return self.norm(x) if self.norm_epsilon else x

    def _with_positions(self, words: Tensor) -> Tensor:
        positions = self.position_vectors(ops.shape(words)[1])  # (length, width)
        if positions is None:
            return words
        if self.concatenated:
            for_each_text = ops.ones_like(words[:, :, :1]) * positions
            return ops.concatenate([words, for_each_text], axis=-1)
        return words + positions

    def position_vectors(self, length: Tensor) -> Tensor | None:
        """A vector for each position, or None if the words get none."""
        return self._encoding().vectors(self, length) if self._encoding() else None

    def _encoding(self) -> Any:
        """Its module in positions/."""
        code = POSITIONS[self.positional].code
        return load_built_in(code) if code else None

    def build(self, input_shape: Shape) -> None:
        self.tokens.build(input_shape)
        if hasattr(self._encoding(), "build"):
            self._encoding().build(self, self.position_dim)
        if self.segments:
            self.segment_vectors = self.add_weight((2, self.embed_dim), "uniform", name="segments")
        if self.norm_epsilon:
            self.norm.build((*input_shape, self.embed_dim))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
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
