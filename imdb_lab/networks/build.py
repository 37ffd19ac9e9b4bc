"""Building the Keras model that the settings describe: token ids in, class probabilities out."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from imdb_lab.config.schema import Settings
from imdb_lab.data.batches import reads_full_length
from imdb_lab.networks.baselines import cnn, mlp, recurrent
from imdb_lab.networks.fast_route import ask_only_for_cls, use_fast_route
from imdb_lab.networks.own import own_model, own_parts
from imdb_lab.networks.parts import Parts
from imdb_lab.networks.transformer import transformer

NETWORKS = {
    "transformer": transformer,
    "mlp": mlp,
    "cnn": cnn,
    "rnn": recurrent,
    "lstm": recurrent,
    "gru": recurrent,
}


def build_classifier(
    settings: Settings, num_classes: int = 2, *, evidence_as_input: bool = False
) -> keras.Model:
    """A model from ids (batch, length) to probabilities (batch, num_classes).

    With `model.evidence`, training hands in the evidence itself: `evidence_as_input` leaves the
    table out and makes the input a dict of "ids" and "evidence".
    """
    ids = keras.Input(shape=(None,), dtype="int32", name="ids")
    if "model.kind" in settings.own_code():
        model = keras.Model(ids, own_model(ids, settings, num_classes), name="own")
    else:
        parts = Parts(settings, num_classes, evidence_as_input=evidence_as_input)
        probabilities = NETWORKS[settings.model.kind](ids, parts)
        inputs = {"ids": ids, **parts.more_inputs} if parts.more_inputs else ids
        model = keras.Model(inputs, probabilities, name=settings.model.kind)
        if settings.used_value("model.pooling") == "flatten":
            _start_as_the_average(model, settings.maxlen)
    use_fast_route(model, settings)
    pools_cls = settings.model.pools_by == "cls" and settings.model.has_blocks
    if pools_cls and not reads_full_length(settings):
        ask_only_for_cls(model.get_layer(f"block_{settings.model.num_blocks - 1}"))
    return model


def _start_as_the_average(model: keras.Model, maxlen: int) -> None:
    """Gives the layer after `flatten` the same first weights at every position.

    Drawn for thousands of inputs, they would be so small that Adam's first steps outweigh them,
    and switch off every ReLU.
    """
    after = model.layers[model.layers.index(model.get_layer("pooled")) :]
    kernel = next(layer.kernel for layer in after if isinstance(layer, keras.layers.Dense))
    at_one_position = keras.initializers.GlorotUniform()(
        (kernel.shape[0] // maxlen, kernel.shape[1])
    )
    kernel.assign(ops.tile(at_one_position, (maxlen, 1)))


def logits_model(classifier: keras.Model) -> keras.Model:
    """The same layers up to the softmax, for a loss that doesn't take the log of a rounded 0."""
    return keras.Model(classifier.input, classifier.get_layer("probabilities").input)


def predictor(model: keras.Model) -> Callable[[Any], np.ndarray]:
    """`predict_on_batch`; with a student's part, a plain call, which any Python can take."""
    if not own_parts(model):
        return model.predict_on_batch
    return lambda inputs: ops.convert_to_numpy(
        model(keras.tree.map_structure(ops.convert_to_tensor, inputs), training=False)
    )
