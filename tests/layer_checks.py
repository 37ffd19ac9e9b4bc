"""Small inputs and checks that the tests of layers and of kernels share."""

import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose

X = np.random.default_rng(0).normal(size=(3, 5, 8)).astype("float32")
MASK = np.arange(5) < np.array([[5], [3], [2]])


def randomised(layer):
    """Zero biases would hide mistakes."""
    layer(X)
    random = np.random.default_rng(1)
    layer.set_weights([random.normal(0, 0.5, weight.shape) for weight in layer.weights])
    return layer


def assert_same_with_gradients(fast, plain, weights, inputs=X):
    x, results = tf.constant(inputs), []
    for function in (fast, plain):
        with tf.GradientTape() as tape:
            tape.watch(x)
            output = function(x)
            loss = tf.reduce_sum(tf.sin(output))
        sources = [x, *(weight.value for weight in weights)]
        results.append([output, *tape.gradient(loss, sources, unconnected_gradients="zero")])
    for ours, theirs in zip(*results, strict=True):
        assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


ATTENTIONS = [
    {"num_heads": 1, "head_dim": 8},
    {"num_heads": 3, "head_dim": 12},
    {"num_heads": 4, "head_dim": 2},
    {"num_heads": 2, "head_dim": 8, "rotary": True},
    {"num_heads": 2, "head_dim": 8, "cls_attends_to_self": False},
    {"num_heads": 2, "head_dim": 1, "cls_attends_to_self": False},
]
