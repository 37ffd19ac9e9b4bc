"""A language model's output layer, which scores tokens with the embeddings' own vectors."""

from typing import Any

import keras
from keras import ops

from imdb_lab.models.masking import penalty
from imdb_lab.models.tensor import Shape, Tensor


@keras.saving.register_keras_serializable(package="imdb_lab")
class TokenLogits(keras.layers.Layer):
    """Maps (places, width) to logits over the vocabulary and one more class, the end of a text.

    A token's logit is its row of `word_vectors` (vocab_size, width) times the input, plus a bias.

    Scoring 20,000 tokens at every place would cost more than the rest of the model, so training
    passes `targets` (places,), a few `negatives` (samples,), and `log_expected` (samples,): the
    log of how often each is drawn on average. The result is then (places, 1 + samples), with the
    target first.

    Args:
        vocab_size: The number of word vectors.
    """

    def __init__(self, vocab_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size

    def build(self, input_shape: Shape) -> None:
        self.end_vector = self.add_weight((1, input_shape[-1]), "uniform", name="end_vector")
        self.bias = self.add_weight((self.vocab_size + 1,), "zeros", name="bias")

    def call(
        self,
        x: Tensor,
        word_vectors: Tensor,
        targets: Tensor | None = None,
        negatives: Tensor | None = None,
        log_expected: Tensor | None = None,
    ) -> Tensor:
        table = ops.concatenate([word_vectors, self.end_vector])
        if targets is None:
            return ops.matmul(x, ops.transpose(table)) + self.bias
        right = ops.sum(x * ops.take(table, targets, axis=0), -1) + ops.take(self.bias, targets)
        wrong = ops.matmul(x, ops.transpose(ops.take(table, negatives, axis=0)))
        # Each sample stands in for the tokens not drawn, so the loss estimates the full softmax's.
        wrong += ops.take(self.bias, negatives) - log_expected
        wrong = ops.where(ops.equal(targets[:, None], negatives), penalty("float32"), wrong)
        return ops.concatenate([right[:, None], wrong], axis=1)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "vocab_size": self.vocab_size}
