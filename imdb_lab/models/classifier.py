"""Assembling the layers into a classifier: token ids in, class probabilities out."""

import keras
from keras import ops

from imdb_lab.config.schema import RECURRENT, ModelSettings, Settings
from imdb_lab.data.tokenizer import PADDING
from imdb_lab.models.encoder import build_embeddings, encode
from imdb_lab.models.evidence import EvidenceEmbedding, EvidenceTable, table_size
from imdb_lab.models.fast.layers import Dropout
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.tensor import Tensor


def build_classifier(
    settings: Settings, num_classes: int = 2, *, evidence_as_input: bool = False
) -> keras.Model:
    """A model from ids (batch, length) to probabilities (batch, num_classes).

    With `model.evidence`, training hands in the evidence itself: `evidence_as_input` leaves the
    table out and makes the input a dict of "ids" and "evidence".
    """
    model = settings.model
    inputs = ids = keras.Input(shape=(None,), dtype="int32", name="ids")
    padding_mask = ops.not_equal(ids, PADDING) if model.mask_padding else None

    x = build_embeddings(settings)(ids)
    if longest := settings.used_value("model.evidence"):
        if evidence_as_input:
            evidence = keras.Input(shape=(None, longest, num_classes), name="evidence")
            inputs = {"ids": ids, "evidence": evidence}
        else:
            size = table_size(settings.vocab_size, num_classes)
            evidence = EvidenceTable(longest, size, num_classes, name="evidence_table")(ids)
        x += EvidenceEmbedding(model.embed_dim, name="evidence_embedding")(evidence)
    x = encode(x, padding_mask, model)
    if model.kind not in RECURRENT:
        x = Pooling(model.pooling, settings.maxlen, name="pooled")(x, padding_mask=padding_mask)
    return keras.Model(inputs, _head(x, model, num_classes), name=model.kind)


def logits_model(classifier: keras.Model) -> keras.Model:
    """The same layers up to the softmax, for a loss that doesn't take the log of a rounded 0."""
    return keras.Model(classifier.input, classifier.get_layer("probabilities").input)


def _head(x: Tensor, model: ModelSettings, num_classes: int) -> Tensor:
    def dropout(x: Tensor, name: str) -> Tensor:
        return Dropout(model.dropout, name=name)(x) if model.dropout else x

    x = dropout(x, "pooled_dropout")
    widths = [model.units] * model.num_layers if model.kind == "mlp" else [model.hidden_dim]
    for index, width in enumerate(filter(None, widths)):
        x = keras.layers.Dense(width, activation="relu", name=f"hidden_{index}")(x)
        x = dropout(x, f"hidden_dropout_{index}")

    # The last layers stay float32 under mixed precision.
    single = model.output == "sigmoid"
    logits = keras.layers.Dense(1 if single else num_classes, dtype="float32", name="logits")(x)
    if single:
        logits = ops.pad(logits, [[0, 0], [1, 0]])  # softmax(0, z) = (1 - sigmoid z, sigmoid z)
    return keras.layers.Softmax(dtype="float32", name="probabilities")(logits)
