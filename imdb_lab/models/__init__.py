"""Keras layers, and the models made of them.

Read kinds/transformer.py first, then embedding.py, transformer_block.py and attention.py.
"""

from imdb_lab.models.attention import CrossAttention, SelfAttention
from imdb_lab.models.classifier import build_classifier
from imdb_lab.models.decoder_block import DecoderBlock
from imdb_lab.models.elmo import ScalarMix, TwoWayLSTM
from imdb_lab.models.embedding import TokenAndPositionEmbedding
from imdb_lab.models.fast import adam  # noqa: F401 (so that a model saved with it loads)
from imdb_lab.models.intermediates import activations
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.recording import record
from imdb_lab.models.transformer_block import TransformerBlock

__all__ = [
    "CrossAttention",
    "DecoderBlock",
    "Pooling",
    "ScalarMix",
    "SelfAttention",
    "TokenAndPositionEmbedding",
    "TransformerBlock",
    "TwoWayLSTM",
    "activations",
    "build_classifier",
    "record",
]
