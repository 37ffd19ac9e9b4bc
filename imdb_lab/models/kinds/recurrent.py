"""Networks that read a token at a time and carry a state: rnn, lstm and gru."""

from keras import layers

from imdb_lab.models.kinds.transformer import classifier_head
from imdb_lab.models.parts import Parts
from imdb_lab.models.tensor import Tensor

RECURRENT_LAYERS = {"rnn": layers.SimpleRNN, "lstm": layers.LSTM, "gru": layers.GRU}


def classify(ids: Tensor, parts: Parts) -> Tensor:
    padding_mask = parts.padding_mask(ids)
    x = parts.embed(ids)  # (batch, length, embed_dim)
    x = encode(x, padding_mask, parts)  # (batch, units)
    return classifier_head(x, [parts.model.hidden_dim], parts)


def encode(x: Tensor, padding_mask: Tensor | None, parts: Parts) -> Tensor:
    """The state after the last token; for a language model, the state after every token."""
    model, every_state = parts.model, parts.causal or parts.every_state
    for index in range(model.num_layers):
        last = index == model.num_layers - 1
        name = "pooled" if last else f"recurrent_{index}"
        layer = RECURRENT_LAYERS[model.kind](
            model.units, return_sequences=every_state or not last, name=name
        )
        copies = [layer]
        if model.bidirectional:
            layer = layers.Bidirectional(layer, name=name)
            copies = [layer, layer.forward_layer, layer.backward_layer]
        for copy in copies:
            copy.supports_masking = True  # they do, but Keras would warn that they don't
        x = layer(x, mask=padding_mask)
    return x
