"""Embeddings for n-grams (n words in a row), made from how each was labelled in training.

Most bigrams and trigrams are too rare to learn a vector of their own. Their counts still say
something, and the transformer learns how far to trust that in each context.
"""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.models.embedding import PADDING

HASH_MULTIPLIER = 1_597_334_677  # odd and large, so that products wrap around 32 bits and scatter
MAX_ENTRIES = 16_000_000  # for the labelled reviews; the unlabelled ones bring as many again


def table_size(vocab_size: int, num_classes: int, with_unlabelled: bool = False) -> int:
    """On IMDB, about twice as many rows as there are different n-grams of up to three words."""
    rows = min(200 * vocab_size, MAX_ENTRIES // num_classes)
    return rows * (2 if with_unlabelled else 1) + 1


@keras.saving.register_keras_serializable(package="imdb_lab")
class EvidenceTable(keras.layers.Layer):
    """Maps ids (batch, length) to (batch, length, longest, num_classes).

    For each n-gram of 1 to `longest` tokens that ends at a position, it looks up a log-count ratio
    for every class but the first, then how common the n-gram is. `training/evidence.py` fills the
    table; gradients never change it.

    Args:
        longest: The most tokens in an n-gram.
        size: The table's rows. N-grams are hashed, so a few share one.
        num_classes: The number of labels.
    """

    def __init__(self, longest: int, size: int, num_classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.longest = longest
        self.size = size
        self.num_classes = num_classes

    def build(self, input_shape: tuple) -> None:
        shape = (self.size, self.num_classes)
        self.table = self.add_weight(
            shape, "zeros", "float16", trainable=False, autocast=False, name="table"
        )

    def rows(self, ids: Tensor) -> Tensor:
        """The table's row for each n-gram, (batch, length, longest). Padding gets row 0."""
        hashes = [ids]
        for _ in range(1, self.longest):
            before = ops.pad(hashes[-1][:, :-1], [[0, 0], [1, 0]])
            hashes.append((before + 1) * HASH_MULTIPLIER + ids)
        rows = 1 + ops.stack(hashes, axis=-1) % (self.size - 1)
        return rows * ops.cast(ops.not_equal(ids, PADDING), "int32")[:, :, None]

    def call(self, ids: Tensor) -> Tensor:
        return ops.cast(ops.take(self.table, self.rows(ids), axis=0), "float32")

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape, self.longest, self.num_classes)


@keras.saving.register_keras_serializable(package="imdb_lab")
class EvidenceEmbedding(keras.layers.Layer):
    """Maps the output of `EvidenceTable` to (batch, length, embed_dim).

    Args:
        embed_dim: The width of the word vectors that the result is added to.
    """

    def __init__(self, embed_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.embed_dim = embed_dim

    def build(self, input_shape: tuple) -> None:
        longest, num_classes = input_shape[2:]
        shape = (longest * (2 * num_classes - 1), self.embed_dim)
        self.kernel = self.add_weight(shape, "glorot_uniform", name="kernel")

    def call(self, evidence: Tensor) -> Tensor:
        # Ratio times commonness lets the model tell a sure ratio from a chance one.
        ratios, commonness = evidence[..., :-1], evidence[..., -1:]
        features = ops.concatenate([evidence, ratios * commonness], axis=-1)
        vectors = ops.matmul(ops.reshape(features, (-1, self.kernel.shape[0])), self.kernel)
        return ops.reshape(vectors, (ops.shape(evidence)[0], -1, self.embed_dim))

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape[:2], self.embed_dim)
