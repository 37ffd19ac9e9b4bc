"""The hottest steps in raw TensorFlow, with gradients worked out by hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import tensorflow as tf
from keras import KerasTensor as Tensor

length_groups = ContextVar("length_groups", default=1)


@contextmanager
def skipping_padding(groups: int) -> Iterator[None]:
    """In here, self-attention takes a batch in `groups` parts, and what it gives at padding must
    not be read."""
    token = length_groups.set(groups)
    try:
        yield
    finally:
        length_groups.reset(token)


def attend(queries: Tensor, keys: Tensor, values: Tensor, key_bias: Tensor) -> Tensor:
    """softmax(queries keys^T + key_bias) values, for (batch, rows, size) inputs."""
    return tf.custom_gradient(lambda q, k, v: _attend(q, k, v, key_bias))(queries, keys, values)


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
    """`attend` on one group of neighbouring texts at a time, without the padding that they share.

    Any order of the texts gives the same result, and sorted by length is quickest. Each key's
    token has the same number of rows in `queries`. Padding's rows may come out as 0.
    """
    batch, length, count = tf.shape(keys)[0], tf.shape(keys)[1], length_groups.get()
    ends = tf.reduce_max(tf.where(key_bias == 0, tf.range(1, length + 1), 0), axis=1)
    group_of = tf.range(batch) * count // batch
    sizes = tf.math.unsorted_segment_sum(tf.ones_like(ends), group_of, count)
    longest = tf.maximum(tf.math.unsorted_segment_max(ends, group_of, count), 1)
    widths = tf.minimum((longest + 7) // 8 * 8, length)
    heights = tf.unstack(widths * (tf.shape(queries)[1] // length))
    widths = tf.unstack(widths)

    def split(whole: Tensor, kept: list[Tensor]) -> list[Tensor]:
        parts = tf.split(whole, sizes, num=count)
        return [part[:, :rows] for part, rows in zip(parts, kept, strict=True)]

    def joined(parts: Any, like: Tensor) -> Tensor:
        size = tf.shape(like)[1]
        padded = [tf.pad(part, [[0, 0], [0, size - tf.shape(part)[1]], [0, 0]]) for part in parts]
        return tf.ensure_shape(tf.concat(padded, 0), like.shape)

    @tf.custom_gradient
    def forward(*inputs: Tensor) -> Any:
        pieces = split(inputs[0], heights), *(split(x, widths) for x in (*inputs[1:], key_bias))
        outputs, backwards = _in_turn(_attend, *pieces)

        def backward(upstream: Tensor) -> Any:
            gradients = _in_turn(lambda of, part: of(part), backwards, split(upstream, heights))
            return tuple(map(joined, gradients, inputs))

        return joined(outputs, inputs[0]), backward

    return forward(queries, keys, values)


def _in_turn(function: Any, *arguments: Any) -> Any:
    """`zip(*map(...))`, finishing each call while its matrices are still in the cache."""
    results: list[Any] = [()]
    for group in zip(*arguments, strict=True):
        with tf.control_dependencies(list(filter(tf.is_tensor, results[-1]))):
            results.append(function(*group))
    return zip(*results[1:], strict=True)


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
