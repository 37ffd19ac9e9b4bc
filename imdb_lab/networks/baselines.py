"""The neural models that the transformer is compared with, from token ids to probabilities."""

from keras import KerasTensor as Tensor
from keras import layers, ops

from imdb_lab.config.schema import ModelSettings
from imdb_lab.models.pooling import Pooling
from imdb_lab.networks.parts import Parts

RECURRENT_LAYERS = {"rnn": layers.SimpleRNN, "lstm": layers.LSTM, "gru": layers.GRU}


def mlp(ids: Tensor, parts: Parts) -> Tensor:
    """A feed-forward network on the pooled word vectors."""
    padding_mask = parts.padding_mask(ids)
    x = parts.embed(ids)  # (batch, length, embed_dim)
    x = parts.pooling()(x, padding_mask=padding_mask)  # (batch, embed_dim)
    return parts.classify(x, [parts.model.units] * parts.model.num_layers)


def cnn(ids: Tensor, parts: Parts) -> Tensor:
    """A convolutional network: each filter reads a few words, and keeps its best match."""
    model, padding_mask = parts.model, parts.padding_mask(ids)
    x = parts.embed(ids)  # (batch, length, embed_dim)
    for index in range(model.num_layers):
        if padding_mask is not None:  # a filter at the text's end must see zeros beyond it
            x *= ops.expand_dims(ops.cast(padding_mask, x.dtype), -1)
        x = layers.Conv1D(
            model.units, model.filter_width, padding="same", activation="relu", name=f"conv_{index}"
        )(x)  # (batch, length, units)
    x = Pooling("max", name="pooled")(x, padding_mask=padding_mask)  # (batch, units)
    return parts.classify(x, [model.hidden_dim])


def recurrent(ids: Tensor, parts: Parts) -> Tensor:
    """Networks that read a token at a time and carry a state: rnn, lstm and gru."""
    padding_mask = parts.padding_mask(ids)
    x = parts.embed(ids)  # (batch, length, embed_dim)
    x = recurrent_states(x, padding_mask, parts.model, every=False)  # (batch, units)
    return parts.classify(x, [parts.model.hidden_dim])


def recurrent_states(
    x: Tensor, padding_mask: Tensor | None, model: ModelSettings, every: bool
) -> Tensor:
    """The state after `every` token, as a language model needs, or only after the last."""
    for index in range(model.num_layers):
        last = index == model.num_layers - 1
        name = "pooled" if last else f"recurrent_{index}"
        layer = RECURRENT_LAYERS[model.kind](
            model.units, return_sequences=every or not last, name=name
        )
        copies = [layer]
        if model.bidirectional:
            layer = layers.Bidirectional(layer, name=name)
            copies = [layer, layer.forward_layer, layer.backward_layer]
        for copy in copies:
            copy.supports_masking = True  # they do, but Keras would warn that they don't
        x = layer(x, mask=padding_mask)
    return x
