"""Attention with its products reordered, to move as little memory as possible."""

import math
from functools import partial
from typing import Any

from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.kernels import ON_TENSORFLOW

if ON_TENSORFLOW:
    from imdb_lab.kernels import tensorflow_kernels


def attention(
    layer: Any, x: Tensor, memory: Tensor, key_bias: Tensor, rotate: Any, may_fold: bool
) -> Tensor:
    """What the tokens `x` gather from `memory`, with the weights of the `SelfAttention` `layer`.

    `key_bias`, (batch, keys), is added to the scores. `rotate` turns queries and keys, or is None.
    """
    pair_bias = layer.pair_bias(ops.shape(x)[1], ops.shape(memory)[1])
    attend = partial(_attend, is_padded_alike=memory is x and not layer.window)
    # Folding makes every head cost as much as a full-width one, and rotation stands in its way.
    if may_fold and not rotate and 2 * layer.head_dim >= x.shape[-1]:
        return _folded(layer, x, memory, key_bias, pair_bias, attend)
    return _head_by_head(layer, x, memory, key_bias, pair_bias, attend, rotate)


def _folded(
    layer: Any, query_tokens: Tensor, x: Tensor, key_bias: Tensor, pair_bias: Tensor, attend: Any
) -> Tensor:
    """Multiplies W_q by W_k^T and W_v by W_o first, so all heads share x as keys and values.

    The key bias moves all of a query's scores alike, which softmax ignores. The value bias passes
    through whole, because attention weights sum to 1.
    """
    batch, width, heads = ops.shape(x)[0], x.shape[-1], layer.num_heads
    key_kernel = layer.key_kernel / math.sqrt(layer.head_dim)
    in_kernel = ops.einsum("whs,vhs->whv", layer.query_kernel, key_kernel)
    in_bias = ops.einsum("hs,vhs->hv", layer.query_bias, key_kernel)
    out_kernel = ops.einsum("vhs,hsw->hvw", layer.value_kernel, layer.output_kernel)
    out_bias = ops.einsum("hs,hsw->w", layer.value_bias, layer.output_kernel) + layer.output_bias
    out_bias += 0 * ops.sum(layer.key_bias)  # its gradient is 0, and Keras warns of a missing one

    # Heads become extra rows, (batch, query_tokens * heads, width), which needs no transpose.
    queries = ops.reshape(_project(query_tokens, in_kernel, in_bias), (batch, -1, width))
    if pair_bias is not None:
        pair_bias = ops.repeat(pair_bias, heads, axis=0)
    gathered = attend(queries, x, x, key_bias, pair_bias)
    return ops.reshape(_project(gathered, out_kernel, out_bias), (batch, -1, width))


def _head_by_head(
    layer: Any,
    query_tokens: Tensor,
    x: Tensor,
    key_bias: Tensor,
    pair_bias: Tensor,
    attend: Any,
    rotate: Any,
) -> Tensor:
    """Heads become extra batch rows: (batch * heads, length, head size)."""
    batch, heads, size = ops.shape(x)[0], layer.num_heads, layer.head_dim

    def split(inputs: Tensor, kernel: Tensor, bias: Tensor, turn: Any = None) -> Tensor:
        projected = ops.reshape(_project(inputs, kernel, bias), (batch, -1, heads, size))
        projected = turn(projected) if turn else projected
        return ops.reshape(ops.transpose(projected, (0, 2, 1, 3)), (batch * heads, -1, size))

    root = math.sqrt(size)
    gathered = attend(
        split(query_tokens, layer.query_kernel / root, layer.query_bias / root, rotate),
        split(x, layer.key_kernel, layer.key_bias, rotate),
        split(x, layer.value_kernel, layer.value_bias),
        ops.repeat(key_bias, heads, axis=0),
        pair_bias,
    )
    gathered = ops.transpose(ops.reshape(gathered, (batch, heads, -1, size)), (0, 2, 1, 3))
    output = _project(gathered, layer.output_kernel, layer.output_bias)
    return ops.reshape(output, (batch, -1, x.shape[-1]))


def _project(inputs: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """One plain matrix product for all tokens; returns (tokens, outputs)."""
    outputs = math.prod(bias.shape)
    kernel = ops.reshape(kernel, (-1, outputs))
    return ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), kernel) + ops.reshape(bias, [-1])


def _attend(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    key_bias: Tensor,
    pair_bias: Tensor | None,
    is_padded_alike: bool,
) -> Tensor:
    """softmax(queries keys^T + biases) values, for (batch, rows, size) inputs."""
    if ON_TENSORFLOW and pair_bias is None:
        if is_padded_alike and tensorflow_kernels.length_groups.get() > 1:
            return tensorflow_kernels.attend_by_length(queries, keys, values, key_bias)
        return tensorflow_kernels.attend(queries, keys, values, key_bias)
    scores = ops.matmul(queries, ops.swapaxes(keys, 1, 2)) + key_bias[:, None, :]
    return ops.matmul(ops.softmax(scores if pair_bias is None else scores + pair_bias), values)
