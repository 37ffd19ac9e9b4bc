"""Attention with its products reordered, to move as little memory as possible."""

import inspect
import math
from functools import partial
from typing import Any

from keras import ops

from imdb_lab.models.fast import ON_TENSORFLOW
from imdb_lab.models.masking import padding_bias
from imdb_lab.models.positions import rotate
from imdb_lab.models.recording import is_recording
from imdb_lab.models.tensor import Tensor
from imdb_lab.usercode.edits import edits_in

if ON_TENSORFLOW:
    from imdb_lab.models.fast import tensorflow_kernels


FORMULA = "imdb_lab.models.attention"
# Tests hold this route to the formula as these files are shipped, and only so.
PROVEN_WITH = (
    *("models/attention.py", "models/masking.py"),
    *("models/fast/attention.py", "models/fast/tensorflow_kernels.py"),
)
STEPS = ("project", "scores", "pattern", "forbid", "pair_bias")


def equals_the_formula(layer: Any) -> bool:
    """Not for a subclass, a replaced method or an edited file, nor while steps are recorded."""
    if is_recording() or edits_in(*PROVEN_WITH):
        return False
    steps = (getattr(layer, name) for name in STEPS)
    return type(layer).__module__ == FORMULA and all(
        inspect.ismethod(step) and getattr(step, "__globals__", {}).get("__name__") == FORMULA
        for step in steps
    )


def output(
    layer: Any, x: Tensor, memory: Tensor | None, padding_mask: Tensor | None, cls_only: bool
) -> Tensor:
    """What `SelfAttention.call` returns."""
    if layer.window and memory is None:
        result = attention_in_windows(layer, x, padding_mask)
        return result[:, :1] if cls_only else result
    if not cls_only:
        return attention(layer, x, x if memory is None else memory, padding_mask)
    result = attention(layer, x[:, :1], x if memory is None else memory, padding_mask)
    return ops.reshape(result, (-1, 1, x.shape[-1]))  # a traced graph forgets that 1


def attention(layer: Any, askers: Tensor, x: Tensor, padding_mask: Tensor | None) -> Tensor:
    """The output of the `SelfAttention` `layer` when the tokens `askers` attend to `x`."""
    dtype = layer.compute_dtype
    if padding_mask is None:
        key_bias = ops.zeros_like(x[:, :, 0])
    else:
        key_bias = padding_bias(padding_mask, dtype)
    pair_bias = layer.pair_bias(ops.shape(askers)[1], ops.shape(x)[1])

    # Folding makes every head cost as much as a full-width one, and rotation stands in its way.
    foldable = layer.may_fold and not layer.rotary and 2 * layer.head_dim >= x.shape[-1]
    attend = partial(_attend, is_padded_alike=askers is x and not layer.window)
    return (_folded if foldable else _head_by_head)(layer, askers, x, key_bias, pair_bias, attend)


self_attention = attention  # released under this name too


def attention_in_windows(layer: Any, x: Tensor, padding_mask: Tensor | None) -> Tensor:
    """Each window becomes a row of the batch, so the cost grows with length, not its square.

    Rotary positions restart in each row, which changes nothing: only distances count.
    """
    batch, length, width = ops.shape(x)[0], ops.shape(x)[1], x.shape[-1]
    real = ops.ones_like(x[:, :, 0]) if padding_mask is None else ops.cast(padding_mask, x.dtype)
    missing = -length % layer.window
    rows = ops.reshape(ops.pad(x, [[0, 0], [0, missing], [0, 0]]), (-1, layer.window, width))
    real = ops.reshape(ops.pad(real, [[0, 0], [0, missing]]), (-1, layer.window))
    return ops.reshape(attention(layer, rows, rows, real), (batch, -1, width))[:, :length]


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
    layer: Any, query_tokens: Tensor, x: Tensor, key_bias: Tensor, pair_bias: Tensor, attend: Any
) -> Tensor:
    """Heads become extra batch rows: (batch * heads, length, head size)."""
    batch, heads, size = ops.shape(x)[0], layer.num_heads, layer.head_dim

    def split(inputs: Tensor, kernel: Tensor, bias: Tensor, rotary: bool) -> Tensor:
        projected = ops.reshape(_project(inputs, kernel, bias), (batch, -1, heads, size))
        projected = rotate(projected) if rotary else projected
        return ops.reshape(ops.transpose(projected, (0, 2, 1, 3)), (batch * heads, -1, size))

    root = math.sqrt(size)
    gathered = attend(
        split(query_tokens, layer.query_kernel / root, layer.query_bias / root, layer.rotary),
        split(x, layer.key_kernel, layer.key_bias, layer.rotary),
        split(x, layer.value_kernel, layer.value_bias, rotary=False),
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
