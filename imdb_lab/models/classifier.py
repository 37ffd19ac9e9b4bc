"""From one vector per text to class probabilities."""

from collections.abc import Sequence

from keras import KerasTensor as Tensor
from keras import layers, ops

from imdb_lab.kernels.layers import Dropout


def classifier_head(
    x: Tensor, widths: Sequence[int], num_classes: int, rate: float = 0.1, output: str = "softmax"
) -> Tensor:
    """Adds new layers from (batch, width) to (batch, num_classes), for a functional Keras model.

    Args:
        widths: The width of each hidden layer. A 0 is skipped.
        num_classes: The number of labels.
        rate: The dropout rate. At 0 there are no dropout layers.
        output: "softmax" has a logit for each class; "sigmoid" has one, for the second of two.
    """
    if rate:
        x = Dropout(rate, name="pooled_dropout")(x)
    for index, width in enumerate(width for width in widths if width):
        x = layers.Dense(width, activation="relu", name=f"hidden_{index}")(x)
        if rate:
            x = Dropout(rate, name=f"hidden_dropout_{index}")(x)

    # The last layers stay float32 under mixed precision.
    if output == "sigmoid":
        logit = layers.Dense(1, dtype="float32", name="logits")(x)
        logits = ops.pad(logit, [[0, 0], [1, 0]])  # softmax(0, z) = (1 - sigmoid z, sigmoid z)
    else:
        logits = layers.Dense(num_classes, dtype="float32", name="logits")(x)
    return layers.Softmax(dtype="float32", name="probabilities")(logits)
