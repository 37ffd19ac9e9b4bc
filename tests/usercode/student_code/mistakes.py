"""Each mistake's line ends in a comment that names its class."""

import random

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops


class WrongWidth(layers.Layer):
    def call(self, x):  # WrongWidth
        return x[:, :, :3]


class NoReturn(layers.Layer):
    def call(self, x):  # NoReturn
        ops.relu(x)


class Misspelt(layers.Layer):
    def call(self, x):
        return self.dens(x)  # Misspelt


class BadProduct(layers.Layer):
    def call(self, x):
        return ops.matmul(x, x)  # BadProduct


class NoSuper(layers.Layer):
    def __init__(self):  # NoSuper
        pass

    def call(self, x):
        return x


class NeedsSize(layers.Layer):
    def __init__(self, size):  # NeedsSize
        super().__init__()


class LayerInCall(layers.Layer):
    def call(self, x):
        return layers.Dense(x.shape[-1])(x)  # LayerInCall


class AcrossTheBatch(layers.Layer):
    def call(self, x):  # AcrossTheBatch
        return x - ops.mean(x, axis=0)


class Unsaved(layers.Layer):
    def __init__(self, embed_dim):
        super().__init__()
        self.scale = np.random.rand(embed_dim).astype("float32")

    def call(self, x):  # Unsaved
        return x * self.scale


class MissingFile(layers.Layer):
    def __init__(self):
        super().__init__()
        np.loadtxt("no such file.txt")  # MissingFile


def five_classes(vocab_size):  # five_classes
    pooled = [layers.Embedding(vocab_size, 4), layers.GlobalMaxPooling1D()]
    return keras.Sequential([*pooled, layers.Dense(5)])


def gives_a_list(text):  # gives_a_list
    return text.split()


def gives_a_name(learning_rate):  # gives_a_name
    return "adam"


class MaskMarksPadding(layers.Layer):
    def call(self, x, mask):  # MaskMarksPadding
        scores = x @ ops.swapaxes(x, 1, 2) - 1e9 * ops.cast(mask, x.dtype)[:, None, :]
        return x + ops.softmax(scores) @ x


class PoolsPadding(layers.Layer):
    def call(self, x, mask):  # PoolsPadding
        return ops.max(ops.where(mask[:, :, None], -1e4, x), axis=1)


class MaskTimesNumber(layers.Layer):
    def call(self, x, mask=None):
        return ops.softmax(tf.matmul(x, x, transpose_b=True) + mask * -1e9) @ x  # MaskTimesNumber


class RawVariable(layers.Layer):
    def __init__(self):
        super().__init__()
        self.gate = tf.Variable(0.0)  # RawVariable

    def call(self, x):
        return x + self.gate * x


class DropsItsResult(layers.Layer):
    def __init__(self, embed_dim):
        super().__init__()
        self.dense = layers.Dense(embed_dim)

    def call(self, x):  # DropsItsResult
        self.dense(x)
        return x


class ThroughNumPy(layers.Layer):
    def call(self, x):  # ThroughNumPy
        return ops.convert_to_tensor(np.tanh(x))


class AlwaysDrops(layers.Layer):
    def call(self, x):  # AlwaysDrops
        return tf.nn.dropout(x, 0.5)


def compiled(vocab_size):  # compiled
    pooled = [layers.Embedding(vocab_size, 4), layers.GlobalMaxPooling1D()]
    model = keras.Sequential([*pooled, layers.Dense(2)])
    model.compile("rmsprop", "sparse_categorical_crossentropy")
    return model


class Stopper(keras.callbacks.Callback):  # Stopper
    pass


def upside_down(y_true, y_pred):  # upside_down
    return -keras.losses.sparse_categorical_crossentropy(y_true, y_pred)


def falls_below_zero(step, learning_rate):  # falls_below_zero
    return learning_rate - step


def unseeded(text):  # unseeded
    return f"{text} {random.SystemRandom().random()}"
