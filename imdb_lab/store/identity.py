"""What makes two runs the same run."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

from imdb_lab.config.offers import ALIASES, ALIASES_IN_AN_EMBEDDING, EARLY_ALIASES
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import (
    ENCODER_PARTS,
    FIELDS,
    FIRST_DEFAULTS,
    OPTIONS,
    READING_KEYS,
    Settings,
)
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.splits import subsets_by_share
from imdb_lab.data.text.tokenizer import splits_whole_words, tokens_of
from imdb_lab.usercode.edits import ALL_RUNS, NEURAL_RUNS, digest_of, edits_in
from imdb_lab.usercode.reference import PACKAGE

# Raise this whenever the same settings would train to other numbers, so that old runs are redone.
ARITHMETIC_VERSION = 1

# These say where the data lies and how to read it. Its fingerprint stands for them all.
FINGERPRINTED = (*READING_KEYS, "pretrain.vectors", "pretrain.model")
SHAPE_WORD_VECTORS = (
    *("data.source", "data.vocab_size", "data.validation", "data.fold", "data.train_size"),
    *("model.embed_dim", "data.tokens", "data.preprocess", "data.validation_source"),
    "data.punctuation",
)
SHAPE_ENCODER = (
    *("data.maxlen", "model.kind", "model.num_blocks", "model.num_heads", "model.head_dim"),
    *("model.ff_dim", "model.norm", "model.positional", "model.units", "model.num_layers"),
    *("model.window", "model.activation", "model.residual", "model.embedding", "model.block"),
    *("model.norm_epsilon", "model.attention"),
)
SHAPE_FEATURES = (
    *("data.keep", "data.test_size", "model.cls_attends_to_self", "train.precision"),
    "pretrain.freeze",
)
NOT_IN_AN_ENCODER = ("model.pooling", "model.evidence", "model.output", "model.dropout")

# Marks on the ids of runs that once gave other numbers, so that those stored are not reused.
FOLDS_APART = "folds apart"  # the offline copy's folds overlapped
ONE_VOCABULARY = "one vocabulary"  # with data.validation_source, pretraining counted another
FLATTEN_AVERAGED = "flatten averaged"  # it was scaled so that a quarter of its seeds never learned
ROWS_SORTED = "rows sorted"  # a shuffled batch now goes through attention in order of length
OWN_PARTS_FITTED = "own parts fitted"  # see `_was_misfitted`
MARKS = (FOLDS_APART, ONE_VOCABULARY, FLATTEN_AVERAGED, ROWS_SORTED, OWN_PARTS_FITTED)

CodeDigests = dict[str, dict[str, str]]  # by "file.py:Name" or the package's name, then by file


@dataclass(frozen=True)
class RunSpec:
    settings: Settings
    seed: int
    data: CorpusInfo
    pretraining_data: str = ""  # the fingerprint of unlabelled reviews, vectors or a model
    is_pretraining: bool = False  # it trains the weights that classifiers start from
    edits: dict[str, str] = field(default_factory=dict, hash=False)  # see `edits_for`
    only_tries_code: bool = False  # on a few made-up texts

    @cached_property
    def code(self) -> CodeDigests:
        """Empty for a run of the lab's own, unedited code."""
        return code_digests(self.settings, self.edits)

    @cached_property
    def modules(self) -> frozenset[tuple[str, str]]:
        """The student's code that its process will have run, which may have changed anything."""
        own = (files for name, files in self.code.items() if name != PACKAGE)
        return frozenset(item for files in own for item in files.items() if item[0].endswith(".py"))

    @property
    def trains_a_network(self) -> bool:
        """Linear models and word vectors don't, and have no use for Keras or a GPU."""
        if self.is_pretraining:
            return self.settings.objective_row.passages or self.settings.shares_features
        return not self.settings.is_linear

    @cached_property
    def run_id(self) -> str:
        return _hashed(self._identity())

    def _identity(self) -> list[object]:
        """Leaves out defaults, so that adding a setting keeps every existing id."""
        was_by_length = self.settings.model.mask_padding and not self.settings.has_own_layers
        defaults = {key: field.default for key, field in FIELDS.items()} | FIRST_DEFAULTS
        defaults["train.batch_by_length"] = was_by_length
        changed = {
            key: value
            for key, value in self.settings.used().items()
            if key not in FINGERPRINTED and (key not in defaults or value != defaults[key])
            if not (self.is_pretraining and key in FIRST_DEFAULTS and key.startswith("train."))
        }
        changed.pop("data.tokens", None)
        if (tokens := tokens_of(self.settings, self.data)) != "words":  # what `auto` comes to
            changed["data.tokens"] = tokens
        if changed.get("train.stop_epoch") == self.settings.train.epochs:
            del changed["train.stop_epoch"]
        seed = None if self.settings.is_linear else self.seed
        identity = [ARITHMETIC_VERSION, self.data.fingerprint, without_folders(changed), seed]
        if self.settings.is_pretrained or self.settings.self_training:
            identity += [self.pretraining_data, self.is_pretraining]
        if splits_whole_words(self.settings, self.data):
            identity.append("whole words")
        if subsets_by_share(self.settings, self.data):
            identity.append("shares kept")
        if self.data.source == "imdb-offline" and changed.get("data.fold"):
            identity.append(FOLDS_APART)
        if self.settings.is_pretrained and self.settings.used_value("data.validation_source"):
            identity.append(ONE_VOCABULARY)
        if self.settings.used_value("model.pooling") == "flatten":
            identity.append(FLATTEN_AVERAGED)
        is_shuffled = changed.get("train.batch_by_length") is False
        if is_shuffled and self.settings.used_value("model.num_heads"):
            identity.append(ROWS_SORTED)
        if any(self._was_misfitted(key) for key in self.settings.own_code()):
            identity.append(OWN_PARTS_FITTED)
        if self.code:
            identity.append(self.code)
        return identity

    def _was_misfitted(self, key: str) -> bool:
        """Whether this part of a student's may once have had its padding last, its ids rounded, an
        argument left unfilled or its randomness unseeded. That must be told without running it."""
        settings, words = self.settings, self.settings.value(key).words
        pads, rounds = settings.model.mask_padding, settings.train.precision != "float32"
        cuts = settings.is_pretrained and "maxlen" in words
        suspects = {
            "model.kind": pads or rounds,
            "model.embedding": rounds or words & ALIASES_IN_AN_EMBEDDING.keys(),
            "model.pooling": pads and not words & {"mask", "padding_mask"},
            "data.preprocess": cuts or words & {"random", "numpy.random", "set"},
        }
        return bool(suspects.get(key) or words & {*ALIASES, "hash"} - {*EARLY_ALIASES})

    @cached_property
    def pretraining(self) -> "RunSpec | None":
        """The run whose weights this one starts from."""
        if self.is_pretraining or not self.settings.is_pretrained:
            return None
        pinned, is_random = self.settings.pretrain.seed, self.settings.objective != "none"
        seed = (self.seed if pinned is None else pinned) if is_random else 0
        settings = pretraining_settings(
            Settings.from_flat(self.settings.flat() | {"pretrain.seed": seed})
        )
        return replace(self, settings=settings, seed=seed, is_pretraining=True)


@dataclass(frozen=True)
class StoredSpec(RunSpec):
    """A run as a record describes it, with digests in place of the source."""

    digests: CodeDigests = field(default_factory=dict, hash=False)

    @cached_property
    def code(self) -> CodeDigests:
        return self.digests

    def has_id(self, run_id: str) -> bool:
        """In any release, whichever marks that knew."""
        identity = self._identity()
        marks = [part for part in identity if part in MARKS]
        return any(
            run_id == _hashed([part for part in identity if part not in unknown])
            for count in range(len(marks) + 1)
            for unknown in combinations(marks, count)
        )

    def _was_misfitted(self, key: str) -> bool:
        return True


def _hashed(identity: list[object]) -> str:
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]


def edits_for(settings: Settings) -> dict[str, str]:
    """The text of each edited file of the package that may bear on the run."""
    return edits_in(*ALL_RUNS) if settings.is_linear else edits_in(*ALL_RUNS, *NEURAL_RUNS)


def code_digests(settings: Settings, edits: dict[str, str]) -> CodeDigests:
    own = {reference.short: reference.digests for reference in settings.own_code().values()}
    edited = {f"{PACKAGE}/{file}": digest_of(file, text) for file, text in edits.items()}
    return own | ({PACKAGE: edited} if edited else {})


def pretraining_settings(settings: Settings) -> Settings:
    """Only what shapes the pretrained weights, so that runs differing in the rest share them."""
    if settings.published and not settings.shares_features:  # they are only loaded
        return Settings.from_flat({"pretrain.model": settings.published})
    keys = [*SHAPE_WORD_VECTORS, *(key for key in FIELDS if key.startswith("pretrain."))]
    keys.remove("pretrain.freeze")
    values = settings.used() | {"model.embed_dim": settings.model.embed_dim}
    if values.pop("pretrain.all_texts", False):
        keys.remove("data.train_size")
    if settings.shares_features:
        keys += SHAPE_FEATURES
        # As many training texts as test texts cost little more, and serve every smaller subset.
        sizes = (settings.data.train_size, settings.data.test_size)
        values["data.train_size"] = max(filter(None, sizes)) if all(sizes) else None
    if settings.objective_row.decoder:
        keys.append("model.bidirectional")
    if settings.objective_row.passages or settings.published:
        keys += SHAPE_ENCODER
        if settings.objective_row.two_way:  # it has its own word vectors
            keys.remove("model.embedding")
        elif settings.own_code(ENCODER_PARTS):  # they may take any of these
            keys += [k for k in values if k.startswith("model.") and k not in NOT_IN_AN_ENCODER]
    if settings.own_code(["data.preprocess"]):
        keys += ["data.maxlen", *(key for key in values if key.startswith(OPTIONS))]
    return Settings.from_flat({key: value for key, value in values.items() if key in keys})
