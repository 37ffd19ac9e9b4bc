"""Handing pretrained weights to a classifier, as plain arrays named after their layers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from imdb_lab.files import read_arrays

WORD_VECTORS = "word_vectors"


def _named_weights(layers: Iterable[Any]) -> dict[str, Any]:
    named = {}
    for layer in layers:
        for index, weight in enumerate(layer.weights):
            is_table = layer.name == "embeddings" and weight is layer.tokens.embeddings
            named[WORD_VECTORS if is_table else f"{layer.name}.{index}"] = weight
    return named


def weights_by_layer(layers: Iterable[Any]) -> dict[str, np.ndarray]:
    return {name: np.array(weight.numpy()) for name, weight in _named_weights(layers).items()}


def start_from(path: Path, classifier: Any, freeze: bool) -> None:
    """Overwrites the weights that the file has. The others keep their random start."""
    weights = _named_weights(classifier.layers)
    for name, value in read_arrays(path).items():
        weights[name].assign(value)
        weights[name].trainable = not freeze
