"""Parts of your own. own_parts.yaml compares them with the lab's; docs/own-parts.md explains.

Arguments named like a setting (embed_dim, dropout, maxlen, ...) get its value, and the others
come from `model.options`.
"""

import keras
from keras import layers, ops


class GatedBlock(layers.Layer):
    """In place of attention, each token looks at its neighbours, through a gate."""

    def __init__(self, embed_dim, dropout, width=3):
        super().__init__()
        self.values = layers.Conv1D(embed_dim, width, padding="same")
        self.gate = layers.Conv1D(embed_dim, width, padding="same", activation="sigmoid")
        self.dropout = layers.Dropout(dropout)
        self.norm = layers.LayerNormalization()

    def call(self, x, padding_mask):  # x: (batch, maxlen, embed_dim)
        x = ops.where(padding_mask[:, :, None], x, 0)
        return self.norm(x + self.dropout(self.values(x) * self.gate(x)))


class MeanAndMax(layers.Layer):
    """Two poolings side by side: (batch, 2 * embed_dim)."""

    def call(self, x, padding_mask):
        real = ops.cast(padding_mask, x.dtype)[:, :, None]  # 1 for a token, 0 for padding
        mean = ops.sum(x * real, axis=1) / ops.sum(real, axis=1)
        largest = ops.max(ops.where(real > 0, x, -1e4), axis=1)
        return ops.concatenate([mean, largest], axis=1)


def build_cnn(vocab_size, embed_dim, num_classes, dropout):
    """A whole model, from token ids to probabilities."""
    return keras.Sequential(
        [
            layers.Embedding(vocab_size, embed_dim),
            layers.Conv1D(64, 5, padding="same", activation="relu"),
            layers.GlobalMaxPooling1D(),
            layers.Dropout(dropout),
            layers.Dense(num_classes, activation="softmax"),
        ]
    )
