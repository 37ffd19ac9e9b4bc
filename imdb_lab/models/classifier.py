"""Assembling the layers into a classifier: token ids in, class probabilities out."""

import keras
from keras import ops

from imdb_lab.config.schema import ModelSettings, Settings
from imdb_lab.data.tokenizer import PADDING
from imdb_lab.models.embedding import TokenAndPositionEmbedding
from imdb_lab.models.fast.layers import Dropout, LayerNormalization
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.tensor import Tensor
from imdb_lab.models.transformer_block import TransformerBlock

RECURRENT_LAYERS = {
    "rnn": keras.layers.SimpleRNN,
    "lstm": keras.layers.LSTM,
    "gru": keras.layers.GRU,
}


def build_classifier(settings: Settings, num_classes: int = 2) -> keras.Model:
    """A model from ids (batch, length) to probabilities (batch, num_classes)."""
    model = settings.model
    ids = keras.Input(shape=(None,), dtype="int32", name="ids")
    padding_mask = ops.not_equal(ids, PADDING) if model.mask_padding else None

    x = TokenAndPositionEmbedding(
        settings.maxlen,
        settings.vocab_size,
        model.embed_dim,
        model.positional if model.kind == "transformer" else "none",
        name="embeddings",
    )(ids)
    if model.kind in RECURRENT_LAYERS:
        x = _recurrent(x, padding_mask, model)
    else:
        if model.kind == "transformer":
            x = _blocks(x, padding_mask, model)
        x = Pooling(model.pooling, settings.maxlen, name="pooled")(x, padding_mask=padding_mask)
    return keras.Model(ids, _head(x, model, num_classes), name=model.kind)


def logits_model(classifier: keras.Model) -> keras.Model:
    """The same layers up to the softmax, for a loss that doesn't take the log of a rounded 0."""
    return keras.Model(classifier.input, classifier.get_layer("probabilities").input)


def _blocks(x: Tensor, padding_mask: Tensor | None, model: ModelSettings) -> Tensor:
    for index in range(model.num_blocks):
        x = TransformerBlock(
            model.embed_dim,
            model.num_heads,
            model.ff_dim,
            model.dropout,
            head_dim=model.head_size,
            norm=model.norm,
            rotary=model.positional == "rotary",
            cls_attends_to_self=model.cls_attends_to_self,
            cls_only=model.pooling == "cls" and index == model.num_blocks - 1,
            name=f"block_{index}",
        )(x, padding_mask=padding_mask)
    if model.norm == "pre" and model.num_blocks:
        # Pre-norm blocks leave their sum unnormalised, so the stack ends with one more.
        x = LayerNormalization(epsilon=1e-6, name="final_norm")(x)
    return x


def _recurrent(x: Tensor, padding_mask: Tensor | None, model: ModelSettings) -> Tensor:
    for index in range(model.num_layers):
        last = index == model.num_layers - 1
        name = "pooled" if last else f"recurrent_{index}"
        layer = RECURRENT_LAYERS[model.kind](model.units, return_sequences=not last, name=name)
        copies = [layer]
        if model.bidirectional:
            layer = keras.layers.Bidirectional(layer, name=name)
            copies = [layer, layer.forward_layer, layer.backward_layer]
        for copy in copies:
            copy.supports_masking = True  # they do, but Keras would warn that they don't
        x = layer(x, mask=padding_mask)
    return x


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
