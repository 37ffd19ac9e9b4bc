"""Handing pretrained weights to a classifier, as plain arrays named after their layers."""

from collections.abc import Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.files import read_arrays

WORD_VECTORS = "word_vectors"


def named_weights(layers: Iterable[Any], settings: Settings | None = None) -> dict[str, Any]:
    """`settings` tells which weight of a student's layer holds the word vectors."""
    from imdb_lab.networks.own import word_table  # word2vec needs no Keras

    named = {}
    for layer in layers:
        embeds = layer.name in ("embeddings", "own")
        table = word_table(layer, settings or Settings()) if embeds else None
        for index, weight in enumerate(layer.weights):
            named[WORD_VECTORS if weight is table else f"{layer.name}.{index}"] = weight
    return named


def weights_by_layer(
    layers: Iterable[Any], settings: Settings | None = None
) -> dict[str, np.ndarray]:
    return {name: np.array(w.numpy()) for name, w in named_weights(layers, settings).items()}


def start_from(path: Path, classifier: Any, freeze: bool, settings: Settings | None = None) -> None:
    """Overwrites the weights that the file has. The others keep their random start."""
    weights = named_weights(classifier.layers, settings)
    for name, value in read_arrays(path).items():
        weights[name].assign(value)
        weights[name].trainable = weights[name].trainable and not freeze


def load_published(arrays: Any, classifier: Any, freeze: bool) -> None:
    """`arrays` are named "layer/attribute". Blocks that the classifier lacks are passed over."""
    layers = {layer.name: layer for layer in classifier.layers}
    for name in arrays:
        layer, _, attribute = name.partition("/")
        if layer in layers:
            weight = attrgetter(attribute)(layers[layer])
            # Reshaping parts the heads, and slicing drops the positions past `maxlen`.
            weight.assign(np.reshape(arrays[name], (-1, *weight.shape[1:]))[: weight.shape[0]])
            weight.trainable = not freeze
