"""The lab's layers. They need only Keras, and are meant to be read, in this order:

embedding.py          ids (batch, length) to a vector for each token
attention.py          each token gathers information from the others
transformer_block.py  attention, then a feed-forward network, each added to its input
pooling.py            one vector for the whole text
classifier.py         that vector to class probabilities

`networks/transformer.py` joins them as the settings say. To use them without the lab, copy the
files that you need, and import from `keras.layers` what they take from `imdb_lab.kernels.layers`.
"""

from imdb_lab.kernels import adam  # noqa: F401 (importing lets Keras load models saved with it)
from imdb_lab.models import elmo, evidence  # noqa: F401 (and with these)
from imdb_lab.models.attention import SelfAttention
from imdb_lab.models.embedding import TokenAndPositionEmbedding
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.recording import record
from imdb_lab.models.transformer_block import TransformerBlock

__all__ = ["Pooling", "SelfAttention", "TokenAndPositionEmbedding", "TransformerBlock", "record"]
