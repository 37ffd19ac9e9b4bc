"""The hottest steps in raw TensorFlow, with gradients worked out by hand."""

from typing import Any

import tensorflow as tf

from imdb_lab.models.tensor import Tensor


def attend(queries: Tensor, keys: Tensor, values: Tensor, key_bias: Tensor) -> Tensor:
    """softmax(queries keys^T + key_bias) values.

    The (batch, rows, keys) matrices dwarf everything else, so each pass over them counts. Sums
    that would need a pass ride inside a matrix product instead, as one extra column.
    """

    def with_column(matrix: Tensor, column: Tensor | None = None) -> Tensor:
        return tf.concat([matrix, tf.ones_like(matrix[..., :1]) if column is None else column], -1)

    @tf.custom_gradient
    def forward(queries: Tensor, keys: Tensor, values: Tensor) -> Any:
        biased_keys = with_column(keys, key_bias[..., None])
        pattern = tf.nn.softmax(tf.matmul(with_column(queries), biased_keys, transpose_b=True))
        output = tf.matmul(pattern, values)

        def backward(upstream: Tensor) -> Any:
            # Softmax's gradient subtracts sum_k(pattern * d_pattern), which is upstream . output.
            shifted = with_column(upstream, -tf.reduce_sum(upstream * output, -1, keepdims=True))
            d_scores = tf.matmul(shifted, with_column(values), transpose_b=True) * pattern
            return (
                tf.matmul(d_scores, keys),
                tf.matmul(d_scores, queries, transpose_a=True),
                tf.matmul(pattern, upstream, transpose_a=True),
            )

        return output, backward

    return forward(queries, keys, values)


def layer_norm(x: Tensor, gamma: Tensor, beta: Tensor, epsilon: float) -> Tensor:
    """Layer normalisation of the last axis. Centring by matrix product beats broadcasting."""
    width = x.shape[-1]

    @tf.custom_gradient
    def forward(rows: Tensor, gamma: Tensor, beta: Tensor) -> Any:
        centring = tf.eye(width) - 1 / width
        centred = tf.matmul(rows, centring)
        scale = tf.math.rsqrt(tf.reduce_mean(centred * centred, -1, keepdims=True) + epsilon)
        normed = centred * scale

        def backward(upstream: Tensor) -> Any:
            along = upstream * normed
            d_rows = tf.matmul(upstream, centring * gamma[:, None])
            d_rows -= normed * tf.matmul(along, gamma[:, None] / width)
            return d_rows * scale, tf.reduce_sum(along, 0), tf.reduce_sum(upstream, 0)

        return normed * gamma + beta, backward

    rows = tf.reshape(x, (-1, width))
    output = forward(rows, tf.convert_to_tensor(gamma), tf.convert_to_tensor(beta))
    return tf.ensure_shape(tf.reshape(output, tf.shape(x)), x.shape)


def dropout(x: Tensor, rate: float, seed: Tensor) -> Tensor:
    """Dropout from 16 random bits an element, half the usual: the rate is met to 1/65,536."""
    dropped = min(round(rate * 2**16), 2**16 - 1)
    words = tf.random.stateless_uniform(((tf.size(x) + 3) // 4,), seed, None, None, tf.uint64)
    bits = tf.reshape(tf.reshape(tf.bitcast(words, tf.int16), [-1])[: tf.size(x)], tf.shape(x))
    keep = tf.ensure_shape(tf.cast(bits >= dropped - 2**15, x.dtype), x.shape)
    return x * (keep * (2**16 / (2**16 - dropped)))
