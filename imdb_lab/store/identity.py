"""What makes two runs the same run."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from imdb_lab.config.schema import Settings
from imdb_lab.data.corpus import CorpusInfo

# Raise this whenever the same settings would train to other numbers, so that old runs are redone.
ARITHMETIC_VERSION = 1


@dataclass(frozen=True)
class RunSpec:
    settings: Settings
    seed: int
    data: CorpusInfo

    @cached_property
    def run_id(self) -> str:
        """Leaves out defaults, so that adding a setting keeps every existing id."""
        changed = self.settings.changed()
        changed.pop("data.source", None)  # the fingerprint says what the data is
        if changed.get("train.stop_epoch") == self.settings.train.epochs:
            del changed["train.stop_epoch"]
        seed = None if self.settings.is_linear else self.seed
        identity = [ARITHMETIC_VERSION, self.data.fingerprint, changed, seed]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
