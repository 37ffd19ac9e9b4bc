"""The layers that a classifier and a language model share: token ids in, a vector per token out."""

from typing import Any

import keras

from imdb_lab.config.schema import RECURRENT, ModelSettings, Settings
from imdb_lab.models.embedding import TokenAndPositionEmbedding
from imdb_lab.models.fast.layers import LayerNormalization
from imdb_lab.models.tensor import Tensor
from imdb_lab.models.transformer_block import TransformerBlock

RECURRENT_LAYERS = {
    "rnn": keras.layers.SimpleRNN,
    "lstm": keras.layers.LSTM,
    "gru": keras.layers.GRU,
}


def build_embeddings(settings: Settings) -> TokenAndPositionEmbedding:
    return TokenAndPositionEmbedding(
        settings.maxlen,
        settings.vocab_size,
        settings.model.embed_dim,
        settings.used_value("model.positional") or "none",
        name="embeddings",
    )


def encode(
    x: Tensor, padding_mask: Tensor | None, model: ModelSettings, causal: bool = False
) -> Tensor:
    """From embeddings to (batch, length, width).

    A recurrent model that is not `causal` owes nobody its earlier states: it gives (batch, width).
    """
    if model.kind in RECURRENT:
        return _recurrent(x, padding_mask, model, causal)
    if model.kind != "transformer":
        return x
    for index in range(model.num_blocks):
        x = TransformerBlock(
            **block_arguments(model),
            cls_attends_to_self=model.cls_attends_to_self,
            cls_only=model.pooling == "cls" and index == model.num_blocks - 1,
            causal=causal,
            window=model.window,
            name=f"block_{index}",
        )(x, padding_mask=padding_mask)
    return final_norm(x, model, "final_norm")


def block_arguments(model: ModelSettings) -> dict[str, Any]:
    return {
        "embed_dim": model.embed_dim,
        "num_heads": model.num_heads,
        "ff_dim": model.ff_dim,
        "rate": model.dropout,
        "head_dim": model.head_size,
        "norm": model.norm,
        "rotary": model.positional == "rotary",
    }


def final_norm(x: Tensor, model: ModelSettings, name: str) -> Tensor:
    """Pre-norm blocks leave their sum unnormalised, so their stack ends with one more norm."""
    if model.norm == "pre" and model.num_blocks:
        return LayerNormalization(epsilon=1e-6, name=name)(x)
    return x


def _recurrent(
    x: Tensor, padding_mask: Tensor | None, model: ModelSettings, every_state: bool
) -> Tensor:
    for index in range(model.num_layers):
        last = index == model.num_layers - 1
        name = "pooled" if last else f"recurrent_{index}"
        layer = RECURRENT_LAYERS[model.kind](
            model.units, return_sequences=every_state or not last, name=name
        )
        copies = [layer]
        if model.bidirectional:
            layer = keras.layers.Bidirectional(layer, name=name)
            copies = [layer, layer.forward_layer, layer.backward_layer]
        for copy in copies:
            copy.supports_masking = True  # they do, but Keras would warn that they don't
        x = layer(x, mask=padding_mask)
    return x
