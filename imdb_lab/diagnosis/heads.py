"""Reaching into a model's attention: the lab's, or `MultiHeadAttention` in a student's part.

Changing weights, and not code, leaves the model's traced graph as it is.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import entr


@dataclass(frozen=True)
class Attention:
    queries: list[Any]  # the kernel and bias; at 0 every score is 0, so attention is uniform
    output_kernel: Any  # (heads, head size, width); a head's part of it at 0 switches that off


def attention_layers(model: Any) -> list[Attention]:
    import keras

    from imdb_lab.models import SelfAttention
    from imdb_lab.networks.fast_route import layers_in

    found = []
    for layer in layers_in(model):
        if isinstance(layer, SelfAttention):
            found.append(Attention([layer.query_kernel, layer.query_bias], layer.output_kernel))
        elif isinstance(layer, keras.layers.MultiHeadAttention) and layer.built:
            found.append(Attention(layer.query_dense.weights, layer.output_dense.kernel))
    return found


def head_name(block: int, head: int, blocks: int) -> str:
    return f"block {block}, " * (blocks > 1) + f"head {head}"


@contextmanager
def zeroed(variables: list[Any], rows: int | slice = slice(None)) -> Iterator[None]:
    saved = [np.array(variable.numpy()) for variable in variables]
    for variable, value in zip(variables, saved, strict=True):
        changed = value.copy()
        changed[rows] = 0
        variable.assign(changed)
    try:
        yield
    finally:
        for variable, value in zip(variables, saved, strict=True):
            variable.assign(value)


def evenness(pattern: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """For each head, 1 if it spreads its weight evenly and near 0 if it picks one token.

    It is the number of tokens that a query in effect attends to (the exponential of the entropy),
    as a share of those that it may. Both inputs are one text's (heads, queries, keys).
    """
    attended, allowed = (np.exp(entr(weights).sum(axis=-1)) for weights in (pattern, uniform))
    return np.asarray((attended / allowed).mean(axis=-1))


def likeness(pattern: np.ndarray) -> float:
    """The share of their weight that two heads give to the same tokens, over all pairs of heads."""
    return float(np.mean([np.minimum(a, b).sum(-1).mean() for a, b in combinations(pattern, 2)]))


def is_uniform(pattern: np.ndarray) -> bool:
    """Whether each query gives equal weights that sum to 1, to the tokens that it may attend to."""
    largest = pattern.max(axis=-1, keepdims=True)
    is_level = np.all((pattern < 1e-6) | (pattern > 0.97 * largest))
    return bool(is_level and np.allclose(pattern.sum(axis=-1), 1, atol=0.02))
