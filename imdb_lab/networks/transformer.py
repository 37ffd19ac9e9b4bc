"""The lab's model, from token ids to class probabilities.

`parts` makes each layer from the settings: `TokenAndPositionEmbedding`, `TransformerBlock` and
`Pooling`, or a student's own in the place of any.
"""

from keras import KerasTensor as Tensor

from imdb_lab.networks.parts import Parts


def transformer(ids: Tensor, parts: Parts) -> Tensor:
    padding_mask = parts.padding_mask(ids)  # (batch, length), true for real tokens
    x = parts.embed(ids)  # (batch, length, embed_dim)
    x = encode(x, padding_mask, parts)  # (batch, length, embed_dim)
    x = parts.pooling()(x, padding_mask=padding_mask)  # (batch, embed_dim)
    return parts.classify(x, [parts.model.hidden_dim])  # (batch, classes)


def encode(x: Tensor, padding_mask: Tensor | None, parts: Parts) -> Tensor:
    for index in range(parts.model.num_blocks):
        x = parts.block(index)(x, padding_mask=padding_mask)
    return parts.final_norm(x)
