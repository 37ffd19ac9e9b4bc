"""The built-in model kinds, poolings, positional encodings and pretraining objectives.

This is what the lab must know of each without importing Keras. docs/architecture.md says where its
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


@dataclass(frozen=True)
class PoolingMethod:
    first_token_only: bool = False
    side_by_side: bool = False  # the result has features for each of `maxlen` positions
    weightless: bool = False  # a frozen encoder's pooled vectors are small, and never change


POOLINGS = {
    "average": PoolingMethod(weightless=True),
    "max": PoolingMethod(weightless=True),
    "flatten": PoolingMethod(side_by_side=True),
    "cls": PoolingMethod(first_token_only=True, weightless=True),
    "attention": PoolingMethod(),
}
SHARED_POOLINGS = tuple(name for name, row in POOLINGS.items() if row.weightless)


@dataclass(frozen=True)
class Positions:
    has_table: bool = False  # it has a vector for `maxlen` positions, and no more
    concatenated: bool = False  # it takes half of the width, where others are added to the words
    rotary: bool = False  # it acts inside attention


POSITIONS = {
    "learned": Positions(has_table=True),
    "sinusoidal": Positions(),
    "rotary": Positions(rotary=True),
    "none": Positions(),
    "concatenated": Positions(has_table=True, concatenated=True),
}


@dataclass(frozen=True)
class Objective:
    work: float  # for a token: in passes of the model with `passages`, else in units of work
    passages: bool = False  # it trains the whole encoder, and not just word vectors
    causal: bool = False  # the encoder must not look ahead
    decoder: bool = False  # a decoder writes the text from the encoder's output
    fills_in: bool = False  # any token of the text can be a target, just as it stands
    two_way: bool = False  # it trains ELMo's LSTMs, whose states join the classifier's embeddings
    only_kind: str = ""  # the one `model.kind` that it is for


OBJECTIVES = {
    "none": Objective(1),  # reads `vectors`, if set
    "skipgram": Objective(60_000),
    "cbow": Objective(15_000),
    "masked": Objective(1, passages=True, fills_in=True),
    "causal": Objective(1.5, passages=True, causal=True),
    "denoise": Objective(3, passages=True, decoder=True),
    "elmo": Objective(3, passages=True, two_way=True, only_kind="lstm"),
}


def kinds_using(name: str) -> tuple[str, ...]:
    return tuple(kind for kind, row in KINDS.items() if name in row.uses)
