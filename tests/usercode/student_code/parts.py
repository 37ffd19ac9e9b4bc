"""Parts as students write them: no get_config, no registration, and often no mask."""

import keras
import tensorflow as tf
from helper import doubled
from keras import layers, ops

from imdb_lab.models import SelfAttention, TransformerBlock


class StockBlock(layers.Layer):
    def __init__(self, embed_dim, num_heads, ff_dim, rate=0.1):
        super().__init__()
        self.mix = layers.MultiHeadAttention(num_heads=num_heads, key_dim=embed_dim)
        self.think = keras.Sequential([layers.Dense(ff_dim, "relu"), layers.Dense(embed_dim)])
        self.norms = [layers.LayerNormalization() for _ in range(2)]
        self.drop = layers.Dropout(rate)

    def call(self, inputs, training):
        mixed = self.norms[0](inputs + self.drop(self.mix(inputs, inputs), training=training))
        return self.norms[1](mixed + self.think(mixed))


class StockEmbedding(layers.Layer):
    def __init__(self, maxlen, vocab_size, embed_dim):
        super().__init__()
        self.words = layers.Embedding(input_dim=vocab_size, output_dim=embed_dim)
        self.places = layers.Embedding(input_dim=maxlen, output_dim=embed_dim)

    def call(self, x):
        return self.words(x) + self.places(tf.range(tf.shape(x)[-1]))


class Untidy(layers.Layer):
    """A regulariser, a weight that goes unused, batch normalisation, noise and a helper file."""

    def __init__(self, embed_dim, penalty=0.0):
        super().__init__()
        self.dense = layers.Dense(embed_dim, kernel_regularizer=keras.regularizers.L2(penalty))
        self.norm = layers.BatchNormalization()
        self.spare = self.add_weight(shape=(3,))

    def call(self, x, training=False):
        if training:
            x += tf.random.normal(tf.shape(x), stddev=0.01)
        return x + self.norm(doubled(self.dense(x)))


class Branching(layers.Layer):
    def call(self, x):
        if ops.mean(x) > 0:
            return ops.max(x, axis=1)
        return ops.mean(x, axis=1)


class SharpAttention(SelfAttention):
    def pattern(self, scores):
        return ops.softmax(50 * scores, axis=-1)


class SharpBlock(TransformerBlock):
    attention_class = SharpAttention


def functional(maxlen, vocab_size, embed_dim):
    """One sigmoid unit."""
    ids = keras.Input((maxlen,))
    x = layers.Flatten()(layers.Embedding(vocab_size, embed_dim)(ids))
    return keras.Model(ids, layers.Dense(1, "sigmoid")(x))


def gives_logits(vocab_size, num_classes):
    pooled = [layers.Embedding(vocab_size, 4), layers.GlobalAveragePooling1D()]
    return keras.Sequential([*pooled, layers.Dense(num_classes)])


def frozen(learning_rate):
    return keras.optimizers.SGD(learning_rate, clipvalue=1e-12)


def smoothed(y_true, y_pred, smoothing=0.0):
    return keras.losses.categorical_crossentropy(y_true, y_pred, label_smoothing=smoothing)


def without_praise(text):
    return " ".join(word for word in text.lower().split() if word != "great")


def homework_lstm(max_features):
    recurrent = [layers.Embedding(max_features, 4), layers.LSTM(4)]
    return keras.Sequential([*recurrent, layers.Dense(1, "sigmoid")])


def masked_lstm(vocab_size):
    recurrent = [layers.Embedding(vocab_size, 8, mask_zero=True), layers.LSTM(4)]
    return keras.Sequential([*recurrent, layers.Dense(1, "sigmoid")])


class Last(layers.Layer):
    def call(self, x):
        return x[:, -1]


class FirstAndMean(layers.Layer):
    def call(self, x):
        return x[:, 0] + ops.mean(x, axis=1)


class EachAlone(layers.Layer):
    def __init__(self, d_model, dff, dropout_rate=0.1, unused=0):
        super().__init__()
        steps = [layers.Dense(dff), layers.Dropout(dropout_rate), layers.Dense(d_model)]
        self.steps = keras.Sequential(steps)

    def call(self, x):
        return x + self.steps(x)


class FixedRate(EachAlone):
    def __init__(self, d_model):
        super().__init__(d_model, 4, 0.3)


class IgnoresMask(layers.Layer):
    def call(self, x, mask):
        return ops.mean(x, axis=1)


Stock = layers.MultiHeadAttention


def halving(epoch, lr):
    return lr / 2 if epoch else lr


def falling(learning_rate, total_steps):
    return keras.optimizers.schedules.PolynomialDecay(learning_rate, total_steps, 0.0)


class SizesInADict(layers.Layer):
    def __init__(self, embed_dim, num_heads, **kwargs):
        super().__init__(**kwargs)
        sizes = {"num_heads": num_heads, "key_dim": embed_dim}
        self.attention = layers.MultiHeadAttention(**sizes)

    def call(self, x):
        return x + self.attention(x, x)
