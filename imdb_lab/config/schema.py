"""Every setting of a run: its type, default, meaning, and the models and data that use it.

A released default never changes, because run ids leave out the settings that are at their default.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from imdb_lab.config.spelling import as_meant

RECURRENT = ("rnn", "lstm", "gru")
LINEAR = ("tfidf", "nbsvm")
NEURAL = ("transformer", "mlp", *RECURRENT)
KINDS = (*NEURAL, *LINEAR)

BUILT_IN_SOURCES = ("imdb", "imdb-offline", "toy")
READING_KEYS = (
    *("data.source", "data.test_source", "data.test_share", "data.encoding"),
    *("data.text_column", "data.label_column", "data.group_column"),
    *("data.header", "data.validation_source"),
)
WORD_OBJECTIVES = ("skipgram", "cbow")
PASSAGE_OBJECTIVES = ("masked", "causal", "denoise")
SHORTEST_PASSAGE = 4

TOY_LONGEST = 200
TOY_VOCAB_SIZE = 7  # four special ids, then a, b and c

# In a file, a path is relative to that file. `config/paths.py` makes it absolute.
FilePath = Annotated[str, Field(min_length=1, json_schema_extra={"format": "path"})]


def setting(
    default: Any,
    description: str,
    kinds: tuple[str, ...] = NEURAL,
    *,
    needs: str = "",
    **limits: Any,
) -> Any:
    """A field used by the model `kinds`, and only under the condition `needs`, if one is named."""
    usage: dict[str, Any] = {"kinds": list(kinds), "needs": needs}
    return Field(default, description=description, json_schema_extra=usage, **limits)


def block_setting(default: Any, description: str, **limits: Any) -> Any:
    return setting(default, description, ("transformer",), needs="blocks", **limits)


def own_setting(default: Any, description: str) -> Any:
    return setting(default, description, KINDS, needs="own data")


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _read_as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        return as_meant(value, cls.model_fields[str(info.field_name)].annotation)


class DataSettings(Section):
    source: Literal["imdb", "imdb-offline", "toy"] | FilePath = setting(
        "imdb", "The data set, or your own table, file or folder of labelled texts.", KINDS
    )
    test_source: FilePath | None = own_setting(None, "A separate test set, in any such form.")
    validation_source: FilePath | None = own_setting(
        None, "A separate validation set, in any such form."
    )
    test_share: float = setting(
        0.2, "Share of your data set aside for testing.", KINDS, needs="one file", gt=0, le=0.9
    )
    header: bool = own_setting(True, "Whether your table's first row names its columns.")
    text_column: str | None = own_setting(None, "The texts' column: a name, or a number from 1.")
    label_column: str | None = own_setting(None, "The labels' column: a name, or a number from 1.")
    group_column: str | None = own_setting(
        None, "Rows with the same value here, such as a product, stay on one side of a split."
    )
    encoding: str = own_setting("utf-8", "How your files were saved, such as cp1252 or utf-16.")
    vocab_size: int = setting(
        20_000, "Token ids in all; rarer words become unknown.", needs="text", ge=5, le=2_000_000
    )
    maxlen: int = setting(200, "Tokens kept of each review.", needs="text", ge=2, le=10_000)
    keep: Literal["last", "first", "both"] = setting(
        "last", "Which end of a long review survives.", needs="text"
    )
    validation: Annotated[float, Field(gt=0, le=0.5)] | Literal["test"] = setting(
        0.1,
        "Share of the training movies held out. `test` validates on the test set: that is flagged "
        "everywhere, keeps the last checkpoint and names no winner.",
        KINDS,
        needs="divided",
    )
    fold: int = setting(
        0,
        "Which share is held out, from 0. Folds have no movie in common.",
        KINDS,
        needs="held out",
        ge=0,
        le=999,
    )
    train_size: Annotated[int, Field(ge=2)] | None = setting(
        None, "Train on a fixed, label-balanced subset of this size; `all` for no limit.", KINDS
    )
    test_size: Annotated[int, Field(ge=2)] | None = setting(
        None, "Test on a fixed, label-balanced subset of this size; `all` for no limit.", KINDS
    )


class ModelSettings(Section):
    kind: Literal["transformer", "mlp", "rnn", "lstm", "gru", "tfidf", "nbsvm"] = setting(
        "transformer", "The transformer or a baseline.", KINDS
    )
    embed_dim: int = setting(32, "Width of the word vectors.", ge=1, le=8192)
    num_blocks: int = setting(
        1, "Transformer blocks; 0 means no attention at all.", ("transformer",), ge=0, le=100
    )
    num_heads: int = block_setting(2, "Attention heads in each block.", ge=1, le=256)
    head_dim: Literal["full", "split"] | Annotated[int, Field(ge=1, le=8192)] = block_setting(
        "full", "Size of a head: `full` is `embed_dim`, `split` is `embed_dim / num_heads`."
    )
    ff_dim: int = block_setting(32, "Width of a block's feed-forward layer.", ge=1, le=65_536)
    norm: Literal["post", "pre", "none"] = block_setting(
        "post", "Layer normalisation after each residual addition, before each sublayer, or never."
    )
    window: Annotated[int, Field(ge=2, le=10_000)] | None = block_setting(
        None, "Attend only within runs of this many tokens, which makes long reviews cheap."
    )
    cls_attends_to_self: bool = block_setting(True, "Whether the first token attends to itself.")
    positional: Literal["learned", "sinusoidal", "rotary", "none"] = setting(
        "learned", "How the model learns of word order.", ("transformer",)
    )
    pooling: Literal["average", "max", "flatten", "cls", "attention"] = setting(
        "average", "How a vector per token becomes a vector per review.", ("transformer", "mlp")
    )
    evidence: int = setting(
        0,
        "Tell each token how the runs of up to this many words that end at it were labelled in "
        "training (naive Bayes's log-count ratios); 0 tells it nothing.",
        needs="text",
        ge=0,
        le=5,
    )
    dropout: float = setting(0.1, "Dropout rate; 0 removes every dropout layer.", ge=0, lt=1)
    mask_padding: bool = setting(
        True, "Ignore padding. `false` pads at the front and reads the padding like words."
    )
    hidden_dim: int = setting(
        20,
        "Width of the classifier's hidden layer; 0 removes it.",
        ("transformer", *RECURRENT),
        ge=0,
        le=65_536,
    )
    output: Literal["softmax", "sigmoid"] = setting(
        "softmax", "A logit for each class, or one logit for the second of two."
    )
    units: int = setting(
        32, "Width of each dense or recurrent layer.", ("mlp", *RECURRENT), ge=1, le=8192
    )
    num_layers: int = setting(1, "Dense or recurrent layers.", ("mlp", *RECURRENT), ge=1, le=100)
    bidirectional: bool = setting(False, "Read the review in both directions.", RECURRENT)
    ngrams: int = setting(2, "Longest run of words counted as one feature.", LINEAR, ge=1, le=3)
    regularization: float = setting(
        1.0, "Strength of the L2 penalty, relative to the model's usual one.", LINEAR, gt=0
    )

    @property
    def head_size(self) -> int:
        if self.head_dim == "full":
            return self.embed_dim
        return self.embed_dim // self.num_heads if self.head_dim == "split" else self.head_dim


class PretrainSettings(Section):
    objective: Literal["none", "skipgram", "cbow", "masked", "causal", "denoise"] = setting(
        "none", "What is learned from text without labels, before the classifier.", needs="text"
    )
    vectors: FilePath | None = setting(
        None, "A GloVe or word2vec text file that the word vectors start from.", needs="text"
    )
    freeze: bool = setting(False, "Keep the pretrained weights as they are.", needs="pretrained")
    epochs: int = setting(1, "Passes over the text.", needs="objective", ge=1, le=10_000)
    size: Annotated[int, Field(ge=2)] | None = setting(
        None, "Pretrain on this many reviews at most; `all` for no limit.", needs="objective"
    )
    seed: int = setting(
        0, "The pretraining's own seed: all `seeds` share it.", needs="objective", ge=0, lt=2**31
    )
    context: int = setting(
        10, "Words on each side that count as a word's context.", needs="words", ge=1, le=1000
    )
    length: Annotated[int, Field(ge=SHORTEST_PASSAGE, le=10_000)] | None = setting(
        None, "Tokens in a passage; `none` means `data.maxlen`.", needs="passages"
    )
    batch_size: int = setting(32, "Passages in a step.", needs="passages", ge=1, le=65_536)
    learning_rate: float = setting(
        0.005, "Adam's step size at its peak; it then falls to 0.", needs="passages", gt=0
    )


class TrainSettings(Section):
    epochs: int = setting(2, "Passes over the training reviews.", ge=1, le=10_000)
    batch_size: int = setting(32, "Reviews in a training step.", ge=1, le=65_536)
    learning_rate: float = setting(0.001, "The optimizer's step size at its peak.", gt=0)
    optimizer: Literal["adam", "sgd", "rmsprop"] = setting(
        "adam", "With `weight_decay`, `adam` is AdamW. `sgd` has momentum 0.9."
    )
    weight_decay: float = setting(0.0, "Decoupled decay of matrices and embeddings.", ge=0)
    schedule: Literal["constant", "linear", "cosine"] = setting(
        "constant", "How the learning rate falls to 0 by the last epoch."
    )
    warmup: float = setting(
        0.0, "Share of the steps over which the learning rate rises from 0.", ge=0, lt=1
    )
    early_stopping: Annotated[float, Field(gt=0)] | None = setting(
        None, "Stop after this many epochs without a better validation accuracy."
    )
    stop_epoch: Annotated[float, Field(gt=0)] | None = setting(
        None, "Stop at the first validation from this epoch on; the schedule still spans `epochs`."
    )
    validations_per_epoch: int = setting(
        4, "Validations, and checkpoints, in an epoch.", ge=1, le=1000
    )
    batch_by_length: bool = setting(
        True, "Batch reviews of similar length, which saves work on padding.", needs="masking"
    )
    precision: Literal["float32", "mixed_float16", "mixed_bfloat16"] = setting(
        "float32", "Mixed precision is for GPUs; on a CPU it is slower."
    )


class Settings(BaseModel):
    """Everything that defines a run except its seed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()
    pretrain: PretrainSettings = PretrainSettings()
    train: TrainSettings = TrainSettings()

    @classmethod
    def from_flat(cls, values: dict[str, Any]) -> Self:
        return cls.model_validate(nest(values))

    def flat(self) -> dict[str, Any]:
        """The value of every dotted key."""
        sections = self.model_dump()
        return {f"{s}.{name}": value for s in sections for name, value in sections[s].items()}

    def why_ignored(self, key: str) -> str | None:
        """The reason that `key` has no effect on this run, or None if it has one."""
        usage: Any = FIELDS[key].json_schema_extra
        if self.model.kind not in usage["kinds"]:
            return f"model.kind is {self.model.kind}"
        if usage["needs"] and not CONDITIONS[usage["needs"]][0](self):
            return CONDITIONS[usage["needs"]][1]
        return None

    def used(self) -> dict[str, Any]:
        """The settings that affect this run."""
        return {key: value for key, value in self.flat().items() if not self.why_ignored(key)}

    def used_value(self, key: str) -> Any:
        """The setting's value, or None if it has no effect on this run."""
        section, name = key.split(".")
        return None if self.why_ignored(key) else getattr(getattr(self, section), name)

    def changed(self) -> dict[str, Any]:
        """The settings that affect this run and are not at their default."""
        return {key: value for key, value in self.used().items() if value != FIELDS[key].default}

    @property
    def is_linear(self) -> bool:
        return self.model.kind in LINEAR

    @property
    def objective(self) -> str:
        """The pretraining objective that takes effect."""
        return "none" if self.is_linear or self.is_toy else self.pretrain.objective

    @property
    def is_pretrained(self) -> bool:
        return self.objective != "none" or bool(self.used_value("pretrain.vectors"))

    @property
    def passage_length(self) -> int:
        return min(self.pretrain.length or self.maxlen, self.maxlen)

    @property
    def is_toy(self) -> bool:
        return self.data.source == "toy"

    @property
    def has_own_data(self) -> bool:
        return self.data.source not in BUILT_IN_SOURCES

    @property
    def has_validation_part(self) -> bool:
        """Whether the data brings its validation set, so that none is split off."""
        return self.is_toy or bool(self.has_own_data and self.data.validation_source)

    @property
    def validates_on_test(self) -> bool:
        return self.used_value("data.validation") == "test"

    @property
    def maxlen(self) -> int:
        return TOY_LONGEST + 1 if self.is_toy else self.data.maxlen

    @property
    def vocab_size(self) -> int:
        return TOY_VOCAB_SIZE if self.is_toy else self.data.vocab_size


# For each `needs`: whether it holds, and what to say when it doesn't.
CONDITIONS: dict[str, tuple[Any, str]] = {
    "text": (lambda s: not s.is_toy, "data.source is toy"),
    "own data": (lambda s: s.has_own_data, "data.source is not a path"),
    "one file": (
        lambda s: s.has_own_data and not s.data.test_source,
        "data.source is not a path or data.test_source is set",
    ),
    "divided": (lambda s: not s.has_validation_part, "the data has its own validation set"),
    "held out": (
        lambda s: not s.has_validation_part and not s.validates_on_test,
        "data.validation is test or the data has its own validation set",
    ),
    "blocks": (lambda s: s.model.num_blocks > 0, "model.num_blocks is 0"),
    "masking": (lambda s: s.model.mask_padding, "model.mask_padding is false"),
    "pretrained": (lambda s: s.is_pretrained, "nothing is pretrained"),
    "objective": (lambda s: s.objective != "none", "pretrain.objective is none"),
    "words": (lambda s: s.objective in WORD_OBJECTIVES, "the objective is not skipgram or cbow"),
    "passages": (
        lambda s: s.objective in PASSAGE_OBJECTIVES,
        "the objective is not masked, causal or denoise",
    ),
}
SECTIONS: dict[str, Any] = {name: field.annotation for name, field in Settings.model_fields.items()}
FIELDS: dict[str, FieldInfo] = {
    f"{section}.{name}": field
    for section, model in SECTIONS.items()
    for name, field in model.model_fields.items()
}


def nest(values: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """{"model.norm": "pre"} as {"model": {"norm": "pre"}}."""
    sections: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        section, name = key.split(".")
        sections.setdefault(section, {})[name] = value
    return sections
