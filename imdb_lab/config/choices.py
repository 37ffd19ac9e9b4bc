"""The built-in model kinds, poolings, positional encodings and pretraining objectives.

This is what the lab must know of each without importing Keras. CONTRIBUTING.md says where its
code goes.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    uses: tuple[str, ...]  # its settings among those that not every kind has
    linear: bool = False  # it counts words, and is no Keras model


KINDS = {
    "transformer": Kind(("blocks", "positional", "pooling", "hidden_dim")),
    "mlp": Kind(("pooling", "units")),
    "rnn": Kind(("units", "bidirectional", "hidden_dim")),
    "lstm": Kind(("units", "bidirectional", "hidden_dim")),
    "gru": Kind(("units", "bidirectional", "hidden_dim")),
    "cnn": Kind(("units", "filter_width", "hidden_dim")),
    "tfidf": Kind(("ngrams",), linear=True),
    "nbsvm": Kind(("ngrams",), linear=True),
}
OWN_KIND = Kind(())

POOLINGS = ("average", "max", "flatten", "cls", "attention")
# These have no weights, so after a frozen encoder their small results are computed just once.
SHARED_POOLINGS = ("average", "max", "cls")
POSITIONS = ("learned", "sinusoidal", "rotary", "none", "concatenated")


@dataclass(frozen=True)
class Objective:
    work: float  # for a token: in passes of the model with `passages`, else in units of work
    passages: bool = False  # it trains the whole encoder, and not just word vectors
    causal: bool = False  # the encoder must not look ahead
    decoder: bool = False  # a decoder writes the text from the encoder's output
    two_way: bool = False  # it trains ELMo's LSTMs, whose states join the classifier's embeddings


OBJECTIVES = {
    "none": Objective(1),  # reads `vectors`, if set
    "skipgram": Objective(60_000),
    "cbow": Objective(15_000),
    "masked": Objective(1, passages=True),
    "causal": Objective(1.5, passages=True, causal=True),
    "denoise": Objective(3, passages=True, decoder=True),
    "elmo": Objective(3, passages=True, two_way=True),
}


def kinds_using(name: str) -> tuple[str, ...]:
    return tuple(kind for kind, row in KINDS.items() if name in row.uses)
