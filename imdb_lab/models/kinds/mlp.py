"""A feed-forward network on the pooled word vectors."""

from imdb_lab.models.kinds.transformer import classifier_head
from imdb_lab.models.parts import Parts
from imdb_lab.models.tensor import Tensor


def classify(ids: Tensor, parts: Parts) -> Tensor:
    padding_mask = parts.padding_mask(ids)
    x = parts.embed(ids)  # (batch, length, embed_dim)
    x = parts.pooling()(x, padding_mask=padding_mask)  # (batch, embed_dim)
    return classifier_head(x, [parts.model.units] * parts.model.num_layers, parts)
