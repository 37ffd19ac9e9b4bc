"""The loop that students write: stock layers, `fit`, default settings. The rival in benchmarks."""

import json
import sys

import keras
import numpy as np
from keras import layers


def build(heads, maxlen, vocab_size=20_000, width=32):
    ids = keras.Input((maxlen,), dtype="int32")
    x = AddPositions()(layers.Embedding(vocab_size, width)(ids))
    x = StockBlock(width, heads)(x)
    x = layers.Dropout(0.1)(layers.GlobalAveragePooling1D()(x))
    x = layers.Dropout(0.1)(layers.Dense(20, activation="relu")(x))
    return keras.Model(ids, layers.Dense(2, activation="softmax")(x))


class StockBlock(layers.Layer):
    def __init__(self, embed_dim, num_heads):
        super().__init__()
        self.attention = layers.MultiHeadAttention(num_heads, key_dim=embed_dim)
        self.expand, self.contract = layers.Dense(32, activation="relu"), layers.Dense(embed_dim)
        self.norms = [layers.LayerNormalization(epsilon=1e-6) for _ in range(2)]
        self.dropouts = [layers.Dropout(0.1) for _ in range(2)]

    def call(self, x):
        x = self.norms[0](x + self.dropouts[0](self.attention(x, x)))
        return self.norms[1](x + self.dropouts[1](self.contract(self.expand(x))))


class AddPositions(layers.Layer):
    def build(self, shape):
        self.positions = self.add_weight(shape=shape[1:], initializer="uniform")

    def call(self, x):
        return x + self.positions


def main(arrays_path, work):
    data, accuracies = dict(np.load(arrays_path)), []
    for seed in work["seeds"]:
        for heads in work["heads"]:
            keras.utils.set_random_seed(seed)
            model = build(heads, data["train_ids"].shape[1])
            model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
            # `fit` shuffles in the same way for every seed, so each gets its own order first.
            order = np.random.permutation(len(data["train_ids"]))
            model.fit(
                data["train_ids"][order],
                data["train_labels"][order],
                batch_size=32,
                epochs=work["epochs"],
                validation_data=(data["validation_ids"], data["validation_labels"]),
                verbose=0,
            )
            accuracies.append(model.evaluate(data["test_ids"], data["test_labels"], verbose=0)[1])
    print(json.dumps(accuracies))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
