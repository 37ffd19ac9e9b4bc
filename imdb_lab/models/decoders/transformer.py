"""The original transformer: decoder blocks that attend to an encoder's output."""

from imdb_lab.config.offers import arguments_for
from imdb_lab.config.schema import Settings
from imdb_lab.models.decoder_block import DecoderBlock
from imdb_lab.models.kinds.transformer import encode
from imdb_lab.models.parts import Parts
from imdb_lab.models.tensor import Tensor
from imdb_lab.models.transformer_block import TransformerBlock


def decode(x: Tensor, source: Tensor, padding_mask: Tensor, parts: Parts) -> Tensor:
    memory = encode(source, padding_mask, parts)  # (batch, source length, embed_dim)
    lab = Settings.from_flat(parts.settings.flat() | {"model.block": "lab", "model.window": None})
    arguments = arguments_for(TransformerBlock, lab, "model.block")
    for index in range(parts.model.num_blocks):
        name, epsilon = f"decoder_block_{index}", parts.model.norm_epsilon
        block = DecoderBlock(**arguments, epsilon=epsilon, name=name)
        x = block(x, memory, padding_mask=padding_mask)
    return parts.final_norm(x, "decoder_norm")
