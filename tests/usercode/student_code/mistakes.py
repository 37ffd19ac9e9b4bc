"""Each mistake's line ends in a comment that names its class."""

import keras
import numpy as np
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
