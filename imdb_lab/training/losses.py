"""A student's loss, as a function of labels and logits."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.config.offers import arguments_for, is_called_directly, load_callable
from imdb_lab.config.schema import Settings
from imdb_lab.errors import LabError
from imdb_lab.usercode.arguments import required
from imdb_lab.usercode.blame import blame, debugging, place_of, reason
from imdb_lab.usercode.following import inside


def own_loss(settings: Settings, num_classes: int) -> Callable[[Tensor, Tensor], Tensor]:
    """As in Keras, it gets the labels and the probabilities.

    It gets logits if it names its second argument so or has `from_logits`, and one-hot labels if
    it can't take class numbers.
    """
    target, reference = load_callable(settings, "train.loss"), settings.value("train.loss")
    arguments = arguments_for(target, settings, "train.loss", num_classes=num_classes)
    is_direct = is_called_directly(target, settings, "train.loss")
    with inside(reference):
        loss: Any = partial(target, **arguments) if is_direct else target(**arguments)
    expected = (
        f"{place_of(reference)}: {reference.name} must be a function of (y_true, y_pred) that "
        "returns a number, or one for each text, or it must make a keras.losses.Loss."
    )
    if not callable(loss):
        raise LabError(expected)
    wants_logits = getattr(loss, "from_logits", False) or "logit" in "".join(required(loss)[1:2])

    def mean_loss(labels: Tensor, logits: Tensor, one_hot: bool) -> Tensor:
        labels = ops.cast(ops.reshape(labels, (-1,)), "int32")
        truth = ops.one_hot(labels, num_classes) if one_hot else labels
        guess = logits if wants_logits else keras.activations.softmax(logits)
        with inside(reference):
            return ops.mean(loss(truth, guess))

    # More texts than classes, so that class numbers can't pass for one-hot rows.
    labels = ops.convert_to_tensor(np.arange(num_classes + 1) % num_classes)
    logits = ops.convert_to_tensor(np.eye(num_classes + 1, num_classes, dtype="float32"))
    errors = []
    for one_hot in (False, True):
        try:
            mean_loss(labels, logits, one_hot)
            return partial(mean_loss, one_hot=one_hot)
        except Exception as error:
            errors.append(error)
    if blame(errors[0]) or debugging.get():
        raise errors[0]
    raise LabError(f"{expected} {reason(errors[0])}")
