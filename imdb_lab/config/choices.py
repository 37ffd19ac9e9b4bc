"""The built-in model kinds, poolings, positional encodings and pretraining objectives.

To add one, write its file and give it a row here. `code` names that file, within the package.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imdb_lab.config.schema import ModelSettings


@dataclass(frozen=True)
class Kind:
    code: str  # a function from (ids, parts) to probabilities
    uses: tuple[str, ...]  # its settings among those that not every kind has
    weights_per_token: Callable[["ModelSettings"], int] = lambda model: 0  # for time and memory
    encoder: str = ""  # from embeddings to a vector per token, if a language model can use it
    pools_by: str = ""  # the pooling that it always uses, if that is no setting of its
    linear: bool = False  # it counts words, and is no Keras model
    decoder: str = ""  # from the embeddings of a text and of its source to a vector per token


def _block_weights(model: "ModelSettings") -> int:
    inner = 4 * model.num_heads * model.head_size + 2 * model.ff_dim
    return model.num_blocks * model.embed_dim * inner


GATES = {"rnn": 1, "lstm": 4, "gru": 3}


def _gate_weights(gates: int, model: "ModelSettings") -> int:
    per_layer = gates * model.units * (model.units + model.embed_dim)
    return per_layer * model.num_layers * (1 + model.bidirectional)


def _filter_weights(model: "ModelSettings") -> int:
    inputs = model.embed_dim + (model.num_layers - 1) * model.units
    return model.filter_width * inputs * model.units


def _recurrent(gates: int) -> Kind:
    file, uses = "models/kinds/recurrent.py", ("units", "bidirectional", "hidden_dim")
    weights, decoder = partial(_gate_weights, gates), "models/decoders/recurrent.py:decode"
    return Kind(f"{file}:classify", uses, weights, f"{file}:encode", decoder=decoder)


KINDS = {
    "transformer": Kind(
        "models/kinds/transformer.py:classify",
        ("blocks", "positional", "pooling", "hidden_dim"),
        _block_weights,
        encoder="models/kinds/transformer.py:encode",
        decoder="models/decoders/transformer.py:decode",
    ),
    "mlp": Kind("models/kinds/mlp.py:classify", ("pooling", "units")),
    **{name: _recurrent(gates) for name, gates in GATES.items()},
    "cnn": Kind(
        "models/kinds/cnn.py:classify",
        ("units", "filter_width", "hidden_dim"),
        _filter_weights,
        pools_by="max",
    ),
    "tfidf": Kind("training/linear.py", ("ngrams",), linear=True),
    "nbsvm": Kind("training/linear.py", ("ngrams",), linear=True),
}
OWN_KIND = Kind("", (), _block_weights)  # its cost is unknown, so a transformer's stands in


@dataclass(frozen=True)
class PoolingMethod:
    code: str  # a module with `pool`, and with `build` if it has weights
    first_token_only: bool = False
    side_by_side: bool = False  # the result has features for each of `maxlen` positions
    weightless: bool = False  # a frozen encoder's pooled vectors are small, and never change


POOLINGS = {
    "average": PoolingMethod("models/poolings/average.py", weightless=True),
    "max": PoolingMethod("models/poolings/maximum.py", weightless=True),
    "flatten": PoolingMethod("models/poolings/flatten.py", side_by_side=True),
    "cls": PoolingMethod("models/poolings/first_token.py", first_token_only=True, weightless=True),
    "attention": PoolingMethod("models/poolings/learned_query.py"),
}
OWN_POOLING = PoolingMethod("")
SHARED_POOLINGS = tuple(name for name, row in POOLINGS.items() if row.weightless)


@dataclass(frozen=True)
class Positions:
    code: str = ""  # a module with `vectors`, and with `build` if it has weights
    has_table: bool = False  # it has a vector for `maxlen` positions, and no more
    concatenated: bool = False  # it takes half of the width, where others are added to the words
    rotary: bool = False  # it acts inside attention


POSITIONS = {
    "learned": Positions("models/positions/learned.py", has_table=True),
    "sinusoidal": Positions("models/positions/sinusoidal.py"),
    "rotary": Positions("models/positions/rotary.py", rotary=True),
    "none": Positions(),
    "concatenated": Positions("models/positions/learned.py", has_table=True, concatenated=True),
}


@dataclass(frozen=True)
class Objective:
    code: str  # its trainer; with `passages`, a function that makes an exercise of them
    work: float  # for a token: in passes of the model with `passages`, else in units of work
    passages: bool = False  # it trains the whole encoder, and not just word vectors
    causal: bool = False  # the encoder must not look ahead
    decoder: bool = False  # a decoder writes the text from the encoder's output
    fills_in: bool = False  # any token of the text can be a target, just as it stands
    only_kind: str = ""  # the one `model.kind` that it is for
    # A module, if its network is not the classifier's encoder. It has `predicting`, for the
    # language model, and `with_context`, which adds to the classifier's embeddings.
    network: str = ""


OBJECTIVES = {
    "none": Objective("training/word_vectors.py:train_word_vectors", 1),  # reads `vectors`, if set
    "skipgram": Objective("training/word_vectors.py:train_word_vectors", 60_000),
    "cbow": Objective("training/word_vectors.py:train_word_vectors", 15_000),
    "masked": Objective("data/exercises/masked.py:exercise", 1, passages=True, fills_in=True),
    "causal": Objective("data/exercises/causal.py:exercise", 1.5, passages=True, causal=True),
    "denoise": Objective("data/exercises/denoise.py:exercise", 3, passages=True, decoder=True),
    "elmo": Objective(
        "data/exercises/elmo.py:exercise",
        3,
        passages=True,
        only_kind="lstm",
        network="models/elmo.py",
    ),
}
PUBLISHED = Objective("training/published_encoder.py:prepare", 1)  # stands in with `pretrain.model`


def kinds_using(name: str) -> tuple[str, ...]:
    return tuple(kind for kind, row in KINDS.items() if name in row.uses)
