"""What makes two runs the same run."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property

from imdb_lab.config.schema import FIELDS, PASSAGE_OBJECTIVES, READING_KEYS, Settings
from imdb_lab.data.corpus import CorpusInfo

# Raise this whenever the same settings would train to other numbers, so that old runs are redone.
ARITHMETIC_VERSION = 1

# These say where the data lies and how to read it. Its fingerprint stands for them all.
FINGERPRINTED = (*READING_KEYS, "pretrain.vectors")
SHAPE_WORD_VECTORS = (
    *("data.source", "data.vocab_size", "data.validation", "data.fold", "data.train_size"),
    "model.embed_dim",
)
SHAPE_ENCODER = (
    *("data.maxlen", "model.kind", "model.num_blocks", "model.num_heads", "model.head_dim"),
    *("model.ff_dim", "model.norm", "model.positional", "model.units", "model.num_layers"),
    "model.window",
)


@dataclass(frozen=True)
class RunSpec:
    settings: Settings
    seed: int
    data: CorpusInfo
    pretraining_data: str = ""  # the fingerprint of unlabelled reviews, or of a vector file
    is_pretraining: bool = False  # it trains the weights that classifiers start from

    @cached_property
    def run_id(self) -> str:
        """Leaves out defaults, so that adding a setting keeps every existing id."""
        changed = {k: v for k, v in self.settings.changed().items() if k not in FINGERPRINTED}
        if changed.get("train.stop_epoch") == self.settings.train.epochs:
            del changed["train.stop_epoch"]
        seed = None if self.settings.is_linear else self.seed
        identity = [ARITHMETIC_VERSION, self.data.fingerprint, changed, seed]
        if self.settings.is_pretrained:
            identity += [self.pretraining_data, self.is_pretraining]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]

    @cached_property
    def pretraining(self) -> "RunSpec | None":
        """The run whose weights this one starts from."""
        if self.is_pretraining or not self.settings.is_pretrained:
            return None
        settings = pretraining_settings(self.settings)
        return replace(self, settings=settings, seed=settings.pretrain.seed, is_pretraining=True)


def pretraining_settings(settings: Settings) -> Settings:
    """Only what shapes the pretrained weights, so that runs differing in the rest share them."""
    keys = [*SHAPE_WORD_VECTORS, *(key for key in FIELDS if key.startswith("pretrain."))]
    keys.remove("pretrain.freeze")
    if settings.objective in PASSAGE_OBJECTIVES:
        keys += SHAPE_ENCODER
    return Settings.from_flat({k: v for k, v in settings.used().items() if k in keys})
