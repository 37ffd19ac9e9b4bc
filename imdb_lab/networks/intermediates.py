"""A forward pass that keeps everything it computes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import keras
import numpy as np
from keras import ops

from imdb_lab.data.batches import lengths_of
from imdb_lab.models.recording import is_recording, record, recording
from imdb_lab.networks.own import own_parts

# Layers whose outputs are kept, and the names that they get.
OUTPUTS = {name: name for name in ("embeddings", "pooled", "logits", "probabilities")}
OUTPUTS["evidence_embedding"] = "evidence"


def activations(classifier: keras.Model, ids: np.ndarray) -> dict[str, np.ndarray]:
    """Runs a model from `build_classifier` once on ids (batch, length), without dropout.

    Returns:
        "embeddings": (batch, length, width)
        "evidence": (batch, length, width), added to the embeddings, with `model.evidence`
        "block_0.queries", ".keys", ".values": (batch, length, heads, head size)
        "block_0.scores", ".pattern": (batch, heads, query, key), before masking and after softmax
        "block_0.attention_output", ".after_attention", ".output": (batch, length, width)
        The same for "block_1" and on, then:
        "pooled": (batch, features)
        "logits": (batch, classes), or (batch, 1) with a sigmoid output
        "probabilities": (batch, classes)

        A student's part shows its output, what it `record`s, and the pattern of a stock
        `MultiHeadAttention`.
    """
    blocks = (layer.name for layer in classifier.layers if layer.name.startswith("block_"))
    names = OUTPUTS | {name: f"{name}.output" for name in blocks}
    outputs = {
        names[layer.name]: layer.output for layer in classifier.layers if layer.name in names
    }
    with recording() as inside, _stock_attention_recorded(), warnings.catch_warnings():
        # A text without words is the start token alone.
        warnings.filterwarnings("ignore", "You are using a softmax over axis")
        steps = keras.Model(classifier.input, outputs)(ops.convert_to_tensor(ids, "int32"))
    for name, values in inside.items():
        steps |= {f"block_{index}.{name}": value for index, value in enumerate(values)}
    steps = {name: np.array(ops.convert_to_numpy(value)) for name, value in steps.items()}
    if any(part.reads_ids and part.pads_in_front for part in own_parts(classifier)):
        for pattern in (value for name, value in steps.items() if name.endswith(".pattern")):
            for row, length in enumerate(lengths_of(ids)):  # back to where the tokens stand in ids
                pattern[row] = np.roll(pattern[row], length, axis=(-2, -1))
    return steps


@contextmanager
def _stock_attention_recorded() -> Iterator[None]:
    stock = keras.layers.MultiHeadAttention.call

    @wraps(stock)
    def call(*arguments: Any, return_attention_scores: bool = False, **options: Any) -> Any:
        if not is_recording():  # another thread's model
            return stock(*arguments, **options, return_attention_scores=return_attention_scores)
        output, pattern = stock(*arguments, **options, return_attention_scores=True)
        record(pattern=pattern)
        return (output, pattern) if return_attention_scores else output

    keras.layers.MultiHeadAttention.call = call
    try:
        yield
    finally:
        keras.layers.MultiHeadAttention.call = stock
