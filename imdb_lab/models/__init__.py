"""Keras layers, and the function that assembles them into a classifier."""

from imdb_lab.models.attention import CrossAttention, SelfAttention
from imdb_lab.models.classifier import build_classifier
from imdb_lab.models.decoder_block import DecoderBlock
from imdb_lab.models.embedding import TokenAndPositionEmbedding
from imdb_lab.models.intermediates import activations
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.transformer_block import TransformerBlock

__all__ = [
    "CrossAttention",
    "DecoderBlock",
    "Pooling",
    "SelfAttention",
    "TokenAndPositionEmbedding",
    "TransformerBlock",
    "activations",
    "build_classifier",
]
