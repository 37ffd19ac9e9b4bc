"""A convolutional network: each filter reads a few words at a time, and keeps its best match."""

from keras import layers, ops

from imdb_lab.models.kinds.transformer import classifier_head
from imdb_lab.models.parts import Parts
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.tensor import Tensor


def classify(ids: Tensor, parts: Parts) -> Tensor:
    model, padding_mask = parts.model, parts.padding_mask(ids)
    x = parts.embed(ids)  # (batch, length, embed_dim)
    for index in range(model.num_layers):
        if padding_mask is not None:  # a filter at the text's end must see zeros beyond it
            x *= ops.expand_dims(ops.cast(padding_mask, x.dtype), -1)
        x = layers.Conv1D(
            model.units, model.filter_width, padding="same", activation="relu", name=f"conv_{index}"
        )(x)  # (batch, length, units)
    x = Pooling("max", name="pooled")(x, padding_mask=padding_mask)  # (batch, units)
    return classifier_head(x, [model.hidden_dim], parts)
