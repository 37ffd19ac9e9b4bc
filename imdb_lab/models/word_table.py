"""Finding the word vectors that pretraining trains and hands on."""

from typing import Any

from imdb_lab.config.schema import Settings
from imdb_lab.errors import LabError
from imdb_lab.models.own import OwnPart


def word_table(layer: Any, settings: Settings) -> Any:
    """The variable that holds an embedding's or a model's word vectors."""
    if not isinstance(layer, OwnPart):
        return layer.tokens.embeddings
    shape = (settings.vocab_size, settings.model.embed_dim)
    if tables := [weight for weight in layer.weights if tuple(weight.shape) == shape]:
        return tables[0]
    raise LabError(
        f"{layer.where} has nowhere to put pretrained word vectors. Give it a "
        "keras.layers.Embedding(vocab_size, embed_dim), or turn pretraining off."
    )
