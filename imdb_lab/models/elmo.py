"""ELMo: two LSTM language models, one for each direction, and a learned mix of their layers."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops


@keras.saving.register_keras_serializable(package="imdb_lab")
class TwoWayLSTM(layers.Layer):
    """Maps ids (batch, length) to a list of the word vectors and each layer's states.

    Each is (batch, length, 2 * embed_dim): forward, then backward. Unlike stacked `Bidirectional`
    layers, the directions never meet, or each would see the word that it has to predict.

    Args:
        vocab_size: One more than the largest id.
        embed_dim: The width of the word vectors, to which each layer's states are projected.
        units: The width of an LSTM.
        num_layers: LSTMs in each direction.
    """

    def __init__(
        self, vocab_size: int, embed_dim: int, units: int, num_layers: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.embed_dim = embed_dim
        self.units, self.num_layers = units, num_layers
        self.tokens = layers.Embedding(vocab_size, embed_dim, name="tokens")
        names = [f"{way}_{index}" for way in ("forward", "backward") for index in range(num_layers)]
        # Read backwards, a text has its padding in front, which a GPU's cuDNN routine refuses.
        self.lstms = [
            layers.LSTM(
                units,
                return_sequences=True,
                use_cudnn="auto" if name.startswith("forward") else False,
                name=name,
            )
            for name in names
        ]
        self.projections = [layers.Dense(embed_dim, name=f"{name}_projection") for name in names]
        for lstm in self.lstms:
            lstm.supports_masking = True  # they do, but Keras would warn that they don't

    def call(self, ids: Tensor, padding_mask: Tensor | None = None) -> list[Tensor]:
        words = self.tokens(ids)
        flipped_mask = None if padding_mask is None else ops.flip(padding_mask, 1)
        forward = self._read(words, padding_mask, first=0)
        backward = self._read(ops.flip(words, 1), flipped_mask, first=self.num_layers)
        pairs = zip(forward, backward, strict=True)
        return [ops.concatenate([ahead, ops.flip(back, 1)], axis=-1) for ahead, back in pairs]

    def _read(self, words: Tensor, mask: Tensor | None, first: int) -> list[Tensor]:
        states = [words]
        for index in range(first, first + self.num_layers):
            states.append(self.projections[index](self.lstms[index](states[-1], mask=mask)))
        return states

    def build(self, input_shape: tuple) -> None:
        self.tokens.build(input_shape)
        for lstm, projection in zip(self.lstms, self.projections, strict=True):
            lstm.build((*input_shape, self.embed_dim))
            projection.build((*input_shape, self.units))

    def compute_output_shape(self, input_shape: tuple) -> list[tuple]:
        return [(*input_shape, 2 * self.embed_dim)] * (self.num_layers + 1)


@keras.saving.register_keras_serializable(package="imdb_lab")
class ScalarMix(layers.Layer):
    """scale * Σ softmax(logits)[k] * states[k], for a list of states of one shape.

    Each state is first given mean 0 and variance 1, so that the weights can be compared.
    """

    def call(self, states: list[Tensor]) -> Tensor:
        weights = ops.unstack(self.scale * ops.softmax(self.logits))
        normed = (ops.layer_normalization(state, axis=-1, epsilon=1e-6) for state in states)
        return sum(weight * state for weight, state in zip(weights, normed, strict=True))

    def build(self, input_shape: list[tuple]) -> None:
        self.logits = self.add_weight((len(input_shape),), "zeros", name="logit_bias")
        self.scale = self.add_weight((), "ones", name="gamma")  # these names escape weight decay

    def compute_output_shape(self, input_shape: list[tuple]) -> tuple:
        return input_shape[0]

    def learned(self) -> tuple[list[float], float]:
        """Each layer's share, and the scale."""
        return ops.convert_to_numpy(ops.softmax(self.logits)).tolist(), float(self.scale.numpy())
