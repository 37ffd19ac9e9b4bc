"""The lab's model, from token ids to class probabilities.

`parts` makes each layer from the settings: `TokenAndPositionEmbedding`, `TransformerBlock` and
`Pooling`, or a student's own in the place of any.
"""

from keras import layers, ops

from imdb_lab.models.parts import Parts
from imdb_lab.models.tensor import Tensor


def classify(ids: Tensor, parts: Parts) -> Tensor:
    padding_mask = parts.padding_mask(ids)  # (batch, length), true for real tokens
    x = parts.embed(ids)  # (batch, length, embed_dim)
    x = encode(x, padding_mask, parts)  # (batch, length, embed_dim)
    x = parts.pooling()(x, padding_mask=padding_mask)  # (batch, embed_dim)
    return classifier_head(x, [parts.model.hidden_dim], parts)  # (batch, classes)


def encode(x: Tensor, padding_mask: Tensor | None, parts: Parts) -> Tensor:
    for index in range(parts.model.num_blocks):
        x = parts.block(index)(x, padding_mask=padding_mask)
    return parts.final_norm(x)


def classifier_head(x: Tensor, widths: list[int], parts: Parts) -> Tensor:
    """The classifier: hidden layers of these widths, a logit for each class, then softmax."""
    x = parts.dropout(x, "pooled_dropout")
    for index, width in enumerate(width for width in widths if width):
        x = layers.Dense(width, activation="relu", name=f"hidden_{index}")(x)
        x = parts.dropout(x, f"hidden_dropout_{index}")

    # The last layers stay float32 under mixed precision.
    if parts.model.output == "sigmoid":
        logit = layers.Dense(1, dtype="float32", name="logits")(x)
        logits = ops.pad(logit, [[0, 0], [1, 0]])  # softmax(0, z) = (1 - sigmoid z, sigmoid z)
    else:
        logits = layers.Dense(parts.num_classes, dtype="float32", name="logits")(x)
    return layers.Softmax(dtype="float32", name="probabilities")(logits)
