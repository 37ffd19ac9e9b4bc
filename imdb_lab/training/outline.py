"""The layers of a model that has trained, for reports to draw without Keras."""

from itertools import pairwise
from typing import Any

import keras

from imdb_lab.networks.own import OwnPart
from imdb_lab.store.records import Layer

UNSHOWN = ("InputLayer", "Identity", "Dropout")


def outline(model: keras.Model, maxlen: int) -> list[Layer]:
    found = []
    for layer in model.layers:
        inner = layer.inner if isinstance(layer, OwnPart) else layer
        if isinstance(inner, keras.Model) and _is_chain(inner):
            found += [own.model_copy(update={"name": "own"}) for own in outline(inner, maxlen)]
        elif (kind := type(inner).__name__) not in UNSHOWN:
            kind = layer.reference.name if inner is not layer else kind
            found.append(Layer(name=layer.name, kind=kind, shape=_shape(layer, maxlen)))
    return found


def _output(layer: keras.Layer) -> Any:
    return getattr(layer, "output", None)  # it has none if it was only ever called on numbers


def _shape(layer: keras.Layer, maxlen: int) -> list[int]:
    return [size or maxlen for size in getattr(_output(layer), "shape", ())[1:]]


def _is_chain(model: keras.Model) -> bool:
    """A model that branches, or whose `call` may, is shown as one box."""
    return isinstance(model, keras.Sequential) or (
        _output(model) is not None
        and all(_output(a) is getattr(b, "input", 0) for a, b in pairwise(model.layers))
        and _output(model) is _output(model.layers[-1])
    )
