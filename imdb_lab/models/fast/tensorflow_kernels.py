"""The hottest steps in raw TensorFlow, with gradients worked out by hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

import tensorflow as tf

from imdb_lab.models.tensor import Tensor

# A batch's rows, from the shortest text up, are cut into groups at these shares. They suit IMDB.
GROUP_ENDS = (0, 0.19, 0.41, 0.7, 1)

skips_padding = ContextVar("skips_padding", default=False)


@contextmanager
def skipping_padding(is_allowed: bool) -> Iterator[None]:
    """In here, self-attention may give anything at padding, which the caller must not read."""
    token = skips_padding.set(is_allowed)
    try:
        yield
    finally:
        skips_padding.reset(token)


def attend(queries: Tensor, keys: Tensor, values: Tensor, key_bias: Tensor) -> Tensor:
    """softmax(queries keys^T + key_bias) values, for (batch, rows, size) inputs."""
    return tf.custom_gradient(lambda *inputs: _attend(*inputs, key_bias))(queries, keys, values)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, key_bias: Tensor) -> Any:
    """The output, and the function that gives its gradients.

    The (batch, rows, keys) matrices dwarf everything else, so each pass over them counts. Sums
    that would need a pass ride inside a matrix product instead, as one extra column.
    """

    def with_column(matrix: Tensor, column: Tensor | None = None) -> Tensor:
        return tf.concat([matrix, tf.ones_like(matrix[..., :1]) if column is None else column], -1)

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


def attend_by_length(queries: Tensor, keys: Tensor, values: Tensor, key_bias: Tensor) -> Tensor:
    """`attend` on groups of texts of similar length, each without the padding that it shares.

    Each key's token has the same number of rows in `queries`. Padding's rows may come out as 0.
    """
    batch, length, rows = tf.shape(keys)[0], tf.shape(keys)[1], tf.shape(queries)[1]
    ends = tf.reduce_max(tf.where(key_bias == 0, tf.range(1, length + 1), 0), axis=1)
    order = tf.argsort(ends, stable=True)
    cuts = [tf.cast(tf.round(share * tf.cast(batch, "float32")), "int32") for share in GROUP_ENDS]
    groups = [order[start:stop] for start, stop in pairwise(cuts)]
    longest = (tf.maximum(tf.reduce_max(tf.gather(ends, group)), 1) for group in groups)
    widths = [tf.minimum((most + 7) // 8 * 8, length) for most in longest]

    def split(whole: Tensor, per_token: Tensor = 1) -> list[Tensor]:
        pairs = zip(groups, widths, strict=True)
        return [tf.gather(whole, group)[:, : width * per_token] for group, width in pairs]

    def joined(parts: Any, like: Tensor) -> Tensor:
        size = tf.shape(like)[1]
        padded = [tf.pad(part, [[0, 0], [0, size - tf.shape(part)[1]], [0, 0]]) for part in parts]
        whole = tf.gather(tf.concat(padded, 0), tf.math.invert_permutation(order))
        return tf.ensure_shape(whole, like.shape)

    @tf.custom_gradient
    def forward(*inputs: Tensor) -> Any:
        pieces = split(inputs[0], rows // length), *map(split, (*inputs[1:], key_bias))
        outputs, backwards = zip(*map(_attend, *pieces), strict=True)

        def backward(upstream: Tensor) -> Any:
            pairs = zip(backwards, split(upstream, rows // length), strict=True)
            gradients = zip(*(of_group(part) for of_group, part in pairs), strict=True)
            return tuple(map(joined, gradients, inputs))

        return joined(outputs, inputs[0]), backward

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
