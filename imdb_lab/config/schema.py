"""Every setting of a run: its type, default, meaning, and the models and data that use it.

Run ids leave out the settings that are at their first default. So when a default changes, the one
that was released goes into `FIRST_DEFAULTS`.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from imdb_lab.config import choices
from imdb_lab.config.choices import kinds_using
from imdb_lab.config.spelling import as_meant
from imdb_lab.usercode.reference import PATTERN, Reference

KINDS = tuple(choices.KINDS)
LINEAR = tuple(kind for kind, row in choices.KINDS.items() if row.linear)
NEURAL = tuple(kind for kind in KINDS if kind not in LINEAR)
RECURRENT = kinds_using("bidirectional")

BUILT_IN_SOURCES = ("imdb", "imdb-offline", "toy", "negation")
READING_KEYS = (
    *("data.source", "data.test_source", "data.test_share", "data.encoding"),
    *("data.text_column", "data.label_column", "data.group_column"),
    *("data.header", "data.validation_source"),
)
SUBSET_KEYS = ("data.train_size", "data.test_size")
PASSAGE_OBJECTIVES = tuple(name for name, row in choices.OBJECTIVES.items() if row.passages)
WORD_OBJECTIVES = tuple(n for n in choices.OBJECTIVES if n not in ("none", *PASSAGE_OBJECTIVES))
SHORTEST_PASSAGE = 4
SHORTEST_PAIR = 5  # [CLS] word [SEP] word [SEP]

# The settings that can name a student's own code, and where its further arguments are.
ENCODER_PARTS = ("model.block", "model.attention", "model.embedding")
MODEL_PARTS = ("model.kind", *ENCODER_PARTS, "model.pooling")
CODE_KEYS = (*MODEL_PARTS, "train.optimizer", "train.loss", "train.schedule", "data.preprocess")
FOR_ATTENTION = ("model.num_heads", "model.head_dim", "model.window", "model.cls_attends_to_self")
OPTIONS = "model.options."
NOT_FOR_LAYERS = (
    *("model.evidence", "model.output", "model.ngrams", "model.regularization"),
    "model.norm_epsilon",
)

FIRST_DEFAULTS = {
    "train.average": False,
    "train.checkpoint": "best",
    "train.batch_by_length": False,  # but true for the lab's masked layers; see `RunSpec`
    "pretrain.seed": 0,
}

TOY_LONGEST = 200
TOY_VOCAB_SIZE = 7  # four special ids, then a, b and c

# In a file, a path is relative to that file. `config/paths.py` makes it absolute.
FilePath = Annotated[str, Field(min_length=1, json_schema_extra={"format": "path"})]
ModelName = Annotated[str, Field(min_length=1, json_schema_extra={"format": "model"})]
OwnCode = Annotated[str, Field(pattern=PATTERN, json_schema_extra={"format": "code"})]

if TYPE_CHECKING:
    KindName = str
    PoolingName = str
    PositionsName = str
    ObjectiveName = str
else:
    KindName, PoolingName, PositionsName, ObjectiveName = (
        Literal[*table]
        for table in (choices.KINDS, choices.POOLINGS, choices.POSITIONS, choices.OBJECTIVES)
    )


def setting(
    default: Any,
    description: str,
    kinds: tuple[str, ...] = NEURAL,
    *,
    needs: str = "",
    part: str = "",
    **limits: Any,
) -> Any:
    """A field used by the model `kinds`, and only under the condition `needs`, if one is named.

    `part` is the key that can replace the only layer or optimizer that reads it.
    """
    usage: dict[str, Any] = {"kinds": list(kinds), "needs": needs, "part": part}
    return Field(default, description=description, json_schema_extra=usage, **limits)


def block_setting(default: Any, description: str, **limits: Any) -> Any:
    return setting(
        default, description, kinds_using("blocks"), needs="blocks", part="model.block", **limits
    )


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

    @field_validator("*", mode="wrap")
    @classmethod
    def _keep_source(cls, value: Any, validate: Any) -> Any:
        return value if isinstance(value, Reference) else validate(value)


class DataSettings(Section):
    source: Literal["imdb", "imdb-offline", "toy", "negation"] | FilePath = setting(
        "imdb", "The built-in data set to use, or your own file or folder of labelled texts.", KINDS
    )
    test_source: FilePath | None = own_setting(
        None, "A file or folder of yours to use as the test set."
    )
    validation_source: FilePath | None = own_setting(
        None, "A file or folder of yours to use as the validation set."
    )
    test_share: float = setting(
        0.2,
        "The share of your data that is set aside for testing.",
        KINDS,
        needs="one file",
        gt=0,
        le=0.9,
    )
    header: bool = own_setting(True, "Whether your table's first row names its columns.")
    text_column: str | None = own_setting(
        None, "The column that holds the texts. Give its name, or its number counted from 1."
    )
    label_column: str | None = own_setting(
        None, "The column that holds the labels. Give its name, or its number counted from 1."
    )
    group_column: str | None = own_setting(
        None,
        "Rows with the same value in this column, such as a product, stay together when the data "
        "is split.",
    )
    encoding: str = own_setting("utf-8", "How your files were saved, such as cp1252 or utf-16.")
    preprocess: OwnCode | None = setting(
        None,
        "Your own function that changes each text before it is cut into tokens.",
        KINDS,
        needs="text",
    )
    tokens: Literal["auto", "words", "characters"] = setting(
        "auto",
        "What a text is cut into. `auto` uses characters for languages that are written without "
        "spaces, and words otherwise.",
        KINDS,
        needs="text",
    )
    punctuation: bool = setting(
        False, "Keep punctuation marks as tokens, as the linear models do.", needs="word tokens"
    )
    vocab_size: int = setting(
        20_000,
        "How many different tokens the model knows. Rarer words count as unknown.",
        needs="text",
        ge=5,
        le=2_000_000,
    )
    maxlen: int = setting(
        200, "How many tokens of each review the model reads.", needs="text", ge=2, le=10_000
    )
    keep: Literal["last", "first", "both"] = setting(
        "last", "Which end of a longer review is read.", needs="text"
    )
    validation: Annotated[float, Field(gt=0, le=0.5)] | Literal["test"] = setting(
        0.1,
        "The share of the training data that is set aside for validation. With `test`, the test "
        "set is used instead, so the last weights are scored and no variant is called the best.",
        KINDS,
        needs="divided",
    )
    fold: int = setting(
        0,
        "Which part of the training data is set aside for validation, counted from 0. No movie is "
        "in two folds.",
        KINDS,
        needs="held out",
        ge=0,
        le=999,
    )
    train_size: Annotated[int, Field(ge=2)] | None = setting(
        None,
        "Train on only this many texts, or on `all`. Each class keeps its share.",
        KINDS,
    )
    test_size: Annotated[int, Field(ge=2)] | None = setting(
        None,
        "Test on only this many texts, or on `all`. Each class keeps its share.",
        KINDS,
    )


class ModelSettings(Section):
    kind: KindName | OwnCode = setting(
        "transformer", "The kind of model, or your own function that builds one.", KINDS
    )
    embedding: Literal["lab"] | OwnCode = setting(
        "lab", "The layer that turns token ids into vectors."
    )
    embed_dim: int = setting(
        32, "The width: how many numbers each token's vector has.", ge=1, le=8192
    )
    num_blocks: int = setting(
        1,
        "The number of transformer blocks. With 0, there is no attention at all.",
        kinds_using("blocks"),
        ge=0,
        le=100,
    )
    block: Literal["lab"] | OwnCode = setting(
        "lab", "The layer that is used for each block.", kinds_using("blocks"), needs="blocks"
    )
    attention: Literal["lab"] | OwnCode = block_setting(
        "lab", "The attention layer inside the lab's block."
    )
    num_heads: int = block_setting(2, "The number of attention heads in each block.", ge=1, le=256)
    head_dim: Literal["full", "split"] | Annotated[int, Field(ge=1, le=8192)] = block_setting(
        "full",
        "The width of each head. `full` gives every head all of `embed_dim`, and `split` divides "
        "it among the heads.",
    )
    ff_dim: int = block_setting(
        32, "The width of a block's feed-forward layer. 0 removes that layer.", ge=0, le=65_536
    )
    activation: Literal[
        "relu", "gelu", "silu", "elu", "leaky_relu", "tanh", "sigmoid", "linear"
    ] = setting(
        "relu",
        "The function inside a block's feed-forward layer. `linear` means no function.",
        kinds_using("blocks"),
        needs="feed-forward",
        part="model.block",
    )
    residual: bool = block_setting(True, "Whether a block adds each step's result to its input.")
    norm: Literal["post", "pre", "none"] = block_setting(
        "post",
        "Where a block normalises. `post` does it after adding each step's result, `pre` before "
        "each step, and `none` never.",
    )
    norm_epsilon: float = setting(
        1e-6,
        "A tiny number that normalisation adds to the variance, so that it never divides by 0.",
        kinds_using("blocks"),
        needs="normalised",
        part="model.block",
        gt=0,
        le=1,
    )
    window: Annotated[int, Field(ge=2, le=10_000)] | None = block_setting(
        None,
        "Cut the review into windows of this many tokens, and attend only within each. This makes "
        "long reviews quicker.",
    )
    cls_attends_to_self: bool = block_setting(True, "Whether the first token attends to itself.")
    positional: PositionsName = setting(
        "learned",
        "How the model is told about word order. `concatenated` gives half of each vector to a "
        "learned position, in place of adding one.",
        kinds_using("positional"),
        part="model.embedding",
    )
    pooling: PoolingName | OwnCode = setting(
        "average",
        "How the tokens' vectors are joined into one vector for the review.",
        kinds_using("pooling"),
    )
    evidence: int = setting(
        0,
        "Tell each token how often the phrases that end with it appeared in each class in "
        "training. This is the longest such phrase, in words, and 0 turns it off.",
        needs="text",
        ge=0,
        le=5,
    )
    dropout: float = setting(
        0.1,
        "The share of numbers that dropout sets to 0 in training. 0 removes every dropout layer.",
        needs="dropout",
        ge=0,
        lt=1,
    )
    classifier_dropout: Literal["same"] | Annotated[float, Field(ge=0, lt=1)] = setting(
        "same", "The dropout rate after pooling. `same` uses the value of `dropout`."
    )
    mask_padding: bool = setting(
        True,
        "Whether the model ignores padding. With `false`, the padding goes in front and is read "
        "like words.",
    )
    hidden_dim: int = setting(
        20,
        "The width of the classifier's hidden layer. 0 removes that layer.",
        kinds_using("hidden_dim"),
        ge=0,
        le=65_536,
    )
    output: Literal["softmax", "sigmoid"] = setting(
        "softmax",
        "`softmax` gives each class a logit. `sigmoid` gives a single logit, and needs exactly "
        "two classes.",
    )
    units: int = setting(
        32,
        "The width of each dense, recurrent or convolutional layer.",
        kinds_using("units"),
        ge=1,
        le=8192,
    )
    num_layers: int = setting(
        1,
        "The number of dense, recurrent or convolutional layers.",
        kinds_using("units"),
        ge=1,
        le=100,
    )
    filter_width: int = setting(
        5,
        "How many neighbouring tokens a convolution reads at a time.",
        kinds_using("filter_width"),
        ge=1,
        le=100,
    )
    bidirectional: bool = setting(False, "Read the review in both directions.", RECURRENT)
    ngrams: int = setting(2, "The longest phrase that is counted, in words.", LINEAR, ge=1, le=3)
    regularization: float = setting(
        1.0,
        "How strongly large weights are penalised (the L2 penalty). 1 is the model's usual "
        "strength.",
        LINEAR,
        gt=0,
    )
    options: tuple[tuple[str, Any], ...] = ()  # written as a mapping; pairs can be hashed

    @field_validator("options", mode="before")
    @classmethod
    def _as_pairs(cls, options: Any) -> Any:
        return tuple((name, frozen(value)) for name, value in sorted(dict(options).items()))

    @property
    def kind_row(self) -> choices.Kind:
        return choices.KINDS.get(self.kind, choices.OWN_KIND)

    @property
    def pools_by(self) -> str | None:
        """The `pooling` that takes effect."""
        return self.pooling if "pooling" in self.kind_row.uses else None

    @property
    def positions(self) -> str:
        """The `positional` that takes effect."""
        return self.positional if "positional" in self.kind_row.uses else "none"

    @property
    def learns_positions(self) -> bool:
        """If so, it has vectors for `maxlen` positions, and no more."""
        return self.positions in ("learned", "concatenated")

    @property
    def has_blocks(self) -> bool:
        return "blocks" in self.kind_row.uses and self.num_blocks > 0

    @property
    def classifier_rate(self) -> float:
        return self.dropout if self.classifier_dropout == "same" else self.classifier_dropout

    @property
    def head_size(self) -> int:
        if self.head_dim == "full":
            return self.embed_dim
        return self.embed_dim // self.num_heads if self.head_dim == "split" else self.head_dim


class PretrainSettings(Section):
    objective: ObjectiveName = setting(
        "none",
        "The task that the model learns from text without labels, before it learns to classify.",
        needs="text",
    )
    model: ModelName | None = setting(
        None,
        "A published BERT, DistilBERT or MiniLM to start from, with its tokenizer and sizes.",
        needs="text",
    )
    vectors: FilePath | None = setting(
        None, "A GloVe or word2vec text file that the word vectors start from.", needs="text"
    )
    freeze: bool = setting(False, "Keep the pretrained weights as they are.", needs="pretrained")
    next_sentence: bool = setting(
        False, "Also learn whether one piece of text follows another, as BERT does.", needs="masked"
    )
    attention: Literal["dot", "additive", "none"] = setting(
        "dot",
        "How a recurrent decoder looks back at its input. With `none`, it gets only one vector "
        "for the whole passage.",
        RECURRENT,
        needs="decoder",
    )
    all_texts: bool = setting(
        False,
        "Let pretraining and the vocabulary also use the texts that `data.train_size` leaves out, "
        "without their labels.",
        needs="objective",
    )
    epochs: int = setting(
        1, "The number of passes over the text.", needs="objective", ge=1, le=10_000
    )
    size: Annotated[int, Field(ge=2)] | None = setting(
        None, "Pretrain on at most this many reviews, or on `all`.", needs="objective"
    )
    seed: Annotated[int, Field(ge=0, lt=2**31)] | None = setting(
        None,
        "With a number, all `seeds` share one pretraining, which is quicker, but the answer is "
        "then about that one model. With `none`, each seed has its own.",
        needs="objective",
    )
    context: int = setting(
        10,
        "How many words on each side count as a word's neighbours.",
        needs="words",
        ge=1,
        le=1000,
    )
    length: Annotated[int, Field(ge=SHORTEST_PASSAGE, le=10_000)] | None = setting(
        None,
        "The number of tokens in each passage of text. With `none`, it is `data.maxlen`.",
        needs="passages",
    )
    batch_size: int = setting(
        32, "The number of passages in each step.", needs="passages", ge=1, le=65_536
    )
    learning_rate: float = setting(
        0.005,
        "The highest learning rate of pretraining. It then falls to 0.",
        needs="passages",
        gt=0,
    )


class TrainSettings(Section):
    epochs: int = setting(2, "The number of passes over the training reviews.", ge=1, le=10_000)
    min_epoch_size: int = setting(
        0,
        "If the training set is smaller than this, each epoch repeats it until it has read this "
        "many reviews.",
        ge=0,
        le=10**7,
    )
    self_training: int = setting(
        0,
        "A first model guesses the labels of up to this many unlabelled reviews, and a second is "
        "trained on those too.",
        needs="text",
        ge=0,
        le=50_000,
    )
    batch_size: int = setting(32, "The number of reviews in each training step.", ge=1, le=65_536)
    learning_rate: float = setting(
        0.001,
        "The size of the optimizer's steps. With a schedule, this is the highest rate.",
        part="train.optimizer",
        gt=0,
    )
    loss: Literal["crossentropy"] | OwnCode = setting(
        "crossentropy",
        "The loss that training makes smaller. Validation and test always use cross-entropy.",
    )
    optimizer: Literal["adam", "sgd", "rmsprop"] | OwnCode = setting(
        "adam",
        "The rule that changes the weights. `adam` with `weight_decay` is AdamW, and `sgd` uses a "
        "momentum of 0.9.",
    )
    weight_decay: float = setting(
        0.0,
        "How strongly each step shrinks the matrices and embeddings towards 0.",
        part="train.optimizer",
        ge=0,
    )
    schedule: Literal["constant", "linear", "cosine"] | OwnCode = setting(
        "constant",
        "How the learning rate changes. `linear` and `cosine` lower it to 0 by the end of "
        "training.",
    )
    warmup: float = setting(
        0.0,
        "The share of the steps, at the start, in which the learning rate rises from 0.",
        ge=0,
        lt=1,
    )
    average: bool = setting(
        True,
        "Score a running average of the weights, which is steadier. `false` scores the raw "
        "weights.",
    )
    checkpoint: Literal["steady", "best", "last"] = setting(
        "steady",
        "Which weights are tested. `steady` takes the lowest validation loss among those within a "
        "point of the best validation score, `best` takes the best score, and `last` takes those "
        "at the end, which show what overfitting costs.",
    )
    best_by: Literal["accuracy", "f1", "loss"] = setting(
        "accuracy",
        "The validation score that picks the checkpoint and the best variant. Unless you set it, "
        "it is the experiment's `metric`.",
        KINDS,
    )
    early_stopping: Annotated[float, Field(gt=0)] | None = setting(
        None, "Stop after this many epochs without a better validation score."
    )
    stop_epoch: Annotated[float, Field(gt=0)] | None = setting(
        None,
        "Stop at the first validation from this epoch on. The learning rate still changes as if "
        "all `epochs` were trained.",
    )
    validations_per_epoch: int = setting(
        4, "How many times the model is validated in each epoch.", ge=1, le=1000
    )
    batch_by_length: bool = setting(
        False, "Batch reviews of similar length. It saves a little time and costs some accuracy."
    )
    precision: Literal["float32", "mixed_float16", "mixed_bfloat16"] = setting(
        "float32",
        "The kind of numbers that the layers compute with. The mixed kinds have fewer digits. "
        "`mixed_float16` is faster on GPUs, and `mixed_bfloat16` on some processors, which "
        "`doctor` recognises.",
    )

    def steps_per_epoch(self, texts: int) -> int:
        """An epoch passes over few texts several times, to reach `min_epoch_size`."""
        return max(-(-self.min_epoch_size // texts), 1) * -(-texts // self.batch_size)

    @property
    def is_open_ended(self) -> bool:
        """Whether a run with more epochs begins exactly as this one does."""
        spans_the_run = self.schedule != "constant" or self.warmup or self.self_training
        return not spans_the_run and self.stop_epoch in (None, self.epochs)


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
        return {key: self.value(key) for key in FIELDS} | {
            OPTIONS + name: value for name, value in self.model.options
        }

    def value(self, key: str) -> Any:
        section, name = key.split(".", 1)
        if key.startswith(OPTIONS):
            return dict(self.model.options).get(key.removeprefix(OPTIONS))
        return getattr(getattr(self, section), name)

    def own_code(self, keys: Collection[str] = CODE_KEYS) -> dict[str, Any]:
        """The references to a student's code that take effect, by key."""
        own = (key for key in keys if is_own(self.value(key)))
        return {key: self.value(key) for key in own if not self.why_the_lab_ignores(key)}

    def why_ignored(self, key: str) -> str | None:
        """The reason that `key` has no effect on this run, or None if it may have one.

        Which arguments a student's code takes shows only once it is loaded. Until then, every
        setting that it might take counts.
        """
        reason = self.why_the_lab_ignores(key)
        return None if reason and self.own_code(takers(key)) else reason

    def why_the_lab_ignores(self, key: str) -> str | None:
        """The reason that none of the lab's own code reads `key` in this run, if none does."""
        if key.startswith(OPTIONS):
            return "no part is your own (such as model.block: my_model.py:MyBlock)"
        usage: Any = FIELDS[key].json_schema_extra
        if is_own(self.model.kind):
            if key.startswith("model.") and key not in ("model.kind", "model.mask_padding"):
                return "model.kind is your own"
        elif self.model.kind not in usage["kinds"]:
            return f"model.kind is {self.model.kind}"
        if usage["needs"] and not CONDITIONS[usage["needs"]][0](self):
            return CONDITIONS[usage["needs"]][1]
        in_blocks = key == "model.positional" and self.model.positions == "rotary"
        parts = ["model.block" if in_blocks else usage["part"]]
        parts += ["model.attention"] * (in_blocks or key in FOR_ATTENTION)
        parts += ["train.schedule"] * (key == "train.learning_rate")
        if any(part and is_own(self.value(part)) for part in parts):
            return "the part that would read it is your own"
        return None

    def used(self) -> dict[str, Any]:
        """The settings that affect this run."""
        return {key: value for key, value in self.flat().items() if not self.why_ignored(key)}

    def used_value(self, key: str) -> Any:
        """The setting's value, or None if it has no effect on this run."""
        return None if self.why_ignored(key) else self.value(key)

    def changed(self) -> dict[str, Any]:
        """The settings that affect this run and are not at their default."""
        return {key: value for key, value in self.used().items() if not is_default(key, value)}

    @property
    def has_own_layers(self) -> bool:
        return bool(self.own_code(MODEL_PARTS))

    @property
    def is_linear(self) -> bool:
        return self.model.kind_row.linear

    @property
    def objective(self) -> str:
        """The pretraining objective that takes effect."""
        return "none" if self.is_linear or self.is_toy else self.pretrain.objective

    @property
    def objective_row(self) -> choices.Objective:
        return choices.OBJECTIVES["none" if self.published else self.objective]

    @property
    def published(self) -> str | None:
        """The `pretrain.model` that takes effect."""
        return None if self.is_linear or self.is_toy else self.pretrain.model

    @property
    def has_segments(self) -> bool:
        """Whether texts are laid out as for BERT: each ends in a separator token."""
        return bool(self.published or self.used_value("pretrain.next_sentence"))

    @property
    def shares_features(self) -> bool:
        """Whether no weight up to the pooled vector is trained, so that it is computed once."""
        is_fixed = self.model.pools_by in choices.SHARED_POOLINGS and not self.model.evidence
        return bool(self.published) and self.pretrain.freeze and is_fixed

    @property
    def keeps_punctuation(self) -> bool:
        return self.is_linear or bool(self.used_value("data.punctuation"))

    @property
    def self_training(self) -> int:
        """The `train.self_training` that takes effect."""
        return self.used_value("train.self_training") or 0

    @property
    def counts_all_texts(self) -> bool:
        return bool(self.used_value("pretrain.all_texts"))

    @property
    def is_pretrained(self) -> bool:
        return self.objective != "none" or bool(
            self.published or self.used_value("pretrain.vectors")
        )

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
        is_generated = self.data.source in ("toy", "negation")
        return is_generated or bool(self.has_own_data and self.data.validation_source)

    @property
    def validates_on_test(self) -> bool:
        return self.used_value("data.validation") == "test"

    @property
    def keeps_last(self) -> bool:
        """Whether the weights at the end are tested. The test set never picks a checkpoint."""
        return self.validates_on_test or self.used_value("train.checkpoint") == "last"

    @property
    def maxlen(self) -> int:
        return TOY_LONGEST + 1 if self.is_toy else self.data.maxlen

    @property
    def vocab_size(self) -> int:
        return TOY_VOCAB_SIZE if self.is_toy else self.data.vocab_size


# For each `needs`: whether it holds, and what to say when it doesn't.
CONDITIONS: dict[str, tuple[Any, str]] = {
    "text": (lambda s: not s.is_toy, "data.source is toy"),
    "word tokens": (
        lambda s: not s.is_toy and not s.published and s.data.tokens != "characters",
        "data.source is toy, data.tokens is characters or pretrain.model is set",
    ),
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
    "feed-forward": (
        lambda s: s.model.num_blocks > 0 and s.model.ff_dim > 0,
        "model.num_blocks or model.ff_dim is 0",
    ),
    "normalised": (
        lambda s: s.published or (s.model.norm != "none" and s.model.num_blocks > 0),
        "model.norm is none or model.num_blocks is 0",
    ),
    "dropout": (
        lambda s: (
            s.model.classifier_dropout == "same" or (s.model.has_blocks and s.model.block == "lab")
        ),
        "model.classifier_dropout is set and none of the lab's blocks is used",
    ),
    "pretrained": (lambda s: s.is_pretrained, "nothing is pretrained"),
    "objective": (lambda s: s.objective != "none", "pretrain.objective is none"),
    "words": (lambda s: s.objective in WORD_OBJECTIVES, "the objective is not skipgram or cbow"),
    "passages": (
        lambda s: s.objective in PASSAGE_OBJECTIVES,
        "the objective is not masked, causal, denoise or elmo",
    ),
    "masked": (lambda s: s.objective == "masked", "the objective is not masked"),
    "decoder": (lambda s: s.objective_row.decoder, "the objective is not denoise"),
}
SECTIONS: dict[str, Any] = {name: field.annotation for name, field in Settings.model_fields.items()}
FIELDS: dict[str, FieldInfo] = {
    f"{section}.{name}": field
    for section, model in SECTIONS.items()
    for name, field in model.model_fields.items()
    if name != "options"
}


def is_own(value: Any) -> bool:
    """Whether the value of one of `CODE_KEYS` names a student's code."""
    return isinstance(value, str) and ".py:" in value


def takers(key: str) -> tuple[str, ...]:
    """The keys whose code is offered this setting as an argument."""
    if key.startswith(OPTIONS):
        return CODE_KEYS
    if key in ("train.learning_rate", "train.weight_decay"):
        return ("train.optimizer", "train.schedule")
    if key == "train.epochs":
        return ("train.schedule",)
    for_layers = key.startswith("model.") and key not in (*CODE_KEYS, *NOT_FOR_LAYERS)
    return (*MODEL_PARTS, *["train.schedule"] * (key == "model.embed_dim")) if for_layers else ()


def is_setting(key: str) -> bool:
    return key in FIELDS or (key.startswith(OPTIONS) and key.removeprefix(OPTIONS).isidentifier())


def is_default(key: str, value: Any) -> bool:
    """`words` counts as `auto`, which nearly always means it. Ids go by `tokens_of`."""
    is_words = (key, value) == ("data.tokens", "words")
    return is_words or (key in FIELDS and value == FIELDS[key].default)


def in_order(keys: Collection[str]) -> list[str]:
    """In the schema's order, with options last."""
    return [key for key in FIELDS if key in keys] + sorted(set(keys) - FIELDS.keys())


def frozen(value: Any) -> Any:
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def nest(values: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """{"model.norm": "pre"} as {"model": {"norm": "pre"}}."""
    sections: dict[str, dict[str, Any]] = {}
    for key, value in values.items():
        *path, name = key.split(".")
        inner = sections
        for step in path:
            inner = inner.setdefault(step, {})
        inner[name] = value
    return sections


def unnest(config: dict[str, Any]) -> dict[str, Any]:
    """The settings among the keys of a stored config, by dotted key."""
    values = {f"{s}.{name}": v for s in SECTIONS for name, v in config.get(s, {}).items()}
    options = values.pop("model.options", {})
    return values | {OPTIONS + name: value for name, value in options.items()}
