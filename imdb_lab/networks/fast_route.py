"""Sending attention through kernels/, wherever that is sure to equal the plain formula."""

from functools import partial
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.config.schema import Settings
from imdb_lab.kernels.attention import attention
from imdb_lab.models import attention as formula
from imdb_lab.models.masking import padding_bias
from imdb_lab.models.positions import rotate
from imdb_lab.models.transformer_block import TransformerBlock
from imdb_lab.usercode.edits import edits_in

# Tests hold the kernel to the formula as these files are shipped, and only so.
FORMULA_FILES = ("models/attention.py", "models/masking.py")
STEPS = ("project", "scores", "pattern", "forbid", "pair_bias")


def use_fast_route(model: keras.Layer, settings: Settings) -> None:
    """For each attention layer in `model`, unless the student has changed what it computes."""
    if edits_in(*FORMULA_FILES):
        return
    may_fold = not settings.published  # at their width, folding is slower
    for layer in layers_in(model):
        if type(layer) is formula.SelfAttention and _has_its_own_steps(layer):
            layer.fast_route = partial(fast_attention, may_fold=may_fold)


def ask_only_for_cls(block: TransformerBlock) -> None:
    """Only the first token's output stays right, which is all that `cls` pooling reads."""
    if route := block.attention.fast_route:

        def first_token(layer: Any, x: Tensor, memory: None, padding_mask: Tensor | None) -> Tensor:
            output = route(layer, x[:, :1], x, padding_mask)
            return ops.reshape(output, (-1, 1, x.shape[-1]))  # a traced graph forgets that 1

        block.attention.fast_route = first_token


def _has_its_own_steps(layer: Any) -> bool:
    """Not after `layer.pattern = ...` or `SelfAttention.pattern = ...`."""
    steps = (getattr(layer, name) for name in STEPS)
    return all(getattr(step, "__globals__", None) is vars(formula) for step in steps)


def layers_in(model: keras.Layer) -> list[keras.Layer]:
    """At any depth, in their order."""
    found, waiting = dict[int, keras.Layer](), [model]
    while waiting:
        if id(layer := waiting.pop()) in found:
            continue
        found[id(layer)] = layer
        held = (v for name, v in vars(layer).items() if not name.startswith("_"))
        inner = keras.tree.flatten([*getattr(layer, "layers", ()), *held])
        waiting += [item for item in reversed(inner) if isinstance(item, keras.Layer)]
    return list(found.values())


def fast_attention(
    layer: Any, x: Tensor, memory: Tensor | None, padding_mask: Tensor | None, may_fold: bool = True
) -> Tensor:
    """What `SelfAttention.call` returns."""
    attend = partial(attention, layer, rotate=rotate if layer.rotary else None, may_fold=may_fold)
    keys = x if memory is None else memory
    real = ops.ones_like(keys[:, :, 0]) if padding_mask is None else ops.cast(padding_mask, x.dtype)
    if memory is not None or not layer.window:
        return attend(x, keys, padding_bias(real, layer.compute_dtype))

    # Each window becomes a row of the batch, so the cost grows with length, not its square.
    # Rotary positions restart in each row, which changes nothing: only distances count.
    batch, length, width = ops.shape(x)[0], ops.shape(x)[1], x.shape[-1]
    missing = -length % layer.window
    rows = ops.reshape(ops.pad(x, [[0, 0], [0, missing], [0, 0]]), (-1, layer.window, width))
    real = ops.reshape(ops.pad(real, [[0, 0], [0, missing]]), (-1, layer.window))
    output = attend(rows, rows, padding_bias(real, layer.compute_dtype))
    return ops.reshape(output, (batch, -1, width))[:, :length]
