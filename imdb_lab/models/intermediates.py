"""A forward pass that keeps everything it computes."""

import warnings

import keras
import numpy as np
from keras import ops

from imdb_lab.data.tokenizer import PADDING
from imdb_lab.models.tensor import Tensor
from imdb_lab.models.transformer_block import TransformerBlock


def activations(classifier: keras.Model, ids: np.ndarray) -> dict[str, np.ndarray]:
    """Runs a model from `build_classifier` on ids (batch, length), without dropout.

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
    """
    ids = ops.convert_to_tensor(ids, "int32")
    pooling = classifier.get_layer("pooled")
    steps = {"embeddings": classifier.get_layer("embeddings")(ids)}
    if any(layer.name == "evidence_table" for layer in classifier.layers):
        evidence = classifier.get_layer("evidence_table")(ids)
        steps["evidence"] = classifier.get_layer("evidence_embedding")(evidence)
    if any(isinstance(layer, TransformerBlock) for layer in classifier.layers):
        x = steps["embeddings"] + steps.get("evidence", 0)
        with warnings.catch_warnings():  # a text without words is the start token alone
            warnings.filterwarnings("ignore", "You are using a softmax over axis")
            steps |= _through_blocks(classifier, x, ids)
    else:
        steps["pooled"] = keras.Model(classifier.input, pooling.output)(ids)
    outputs = {name: classifier.get_layer(name).output for name in ("logits", "probabilities")}
    steps |= keras.Model(pooling.output, outputs)(steps["pooled"])
    return {name: ops.convert_to_numpy(value) for name, value in steps.items()}


def _through_blocks(classifier: keras.Model, x: Tensor, ids: Tensor) -> dict[str, Tensor]:
    pooling = classifier.get_layer("pooled")
    takes_mask = len(keras.tree.flatten(pooling.input)) == 2
    padding_mask = ops.not_equal(ids, PADDING) if takes_mask else None
    steps: dict[str, Tensor] = {}
    for layer in classifier.layers:
        if isinstance(layer, TransformerBlock):
            inside = layer.activations(x, padding_mask)
            steps |= {f"{layer.name}.{name}": value for name, value in inside.items()}
            x = inside["output"]
        elif layer.name == "final_norm":
            x = layer(x)
    return steps | {"pooled": pooling(x, padding_mask=padding_mask)}
