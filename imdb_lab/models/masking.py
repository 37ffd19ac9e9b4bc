"""Masks, as something to add to scores before a softmax."""

from keras import KerasTensor as Tensor
from keras import ops


def penalty(dtype: str) -> float:
    """So low that softmax gives it no weight, yet finite: a fully masked row must not be NaN."""
    return -3e4 if dtype == "float16" else -1e9


def padding_bias(padding_mask: Tensor, dtype: str) -> Tensor:
    """0 where `padding_mask` is true (a real token), the penalty elsewhere. Keeps the shape."""
    return (1 - ops.cast(padding_mask, dtype)) * penalty(dtype)


def cls_self_bias(num_queries: Tensor, num_keys: Tensor, dtype: str) -> Tensor:
    """(queries, keys), penalising only the first token's score for itself.

    The penalty is half of padding's, so CLS in an empty text falls back on itself and the amount
    of padding still changes nothing.
    """
    first_query = ops.cast(ops.equal(ops.arange(num_queries), 0), dtype)
    first_key = ops.cast(ops.equal(ops.arange(num_keys), 0), dtype)
    return first_query[:, None] * first_key * (penalty(dtype) / 2)


def look_ahead_bias(num_queries: Tensor, num_keys: Tensor, dtype: str) -> Tensor:
    """(queries, keys), penalising every key that stands after its query."""
    later = ops.arange(num_keys) > ops.arange(num_queries)[:, None]
    return ops.cast(later, dtype) * penalty(dtype)


def window_bias(length: Tensor, window: int, dtype: str) -> Tensor:
    """(length, length), penalising pairs that lie in different windows of `window` tokens."""
    window_of = ops.arange(length) // window
    return ops.cast(ops.not_equal(window_of[:, None], window_of), dtype) * penalty(dtype)
