"""One variant of an experiment, with its runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from imdb_lab.analysis.metrics import METRICS, Metric
from imdb_lab.analysis.statistics import mean_interval
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import Settings, frozen
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.splits import subsets_by_share
from imdb_lab.store.identity import FINGERPRINTED
from imdb_lab.store.records import (
    Point,
    RunRecord,
    VariantRecord,
    has_learned,
    stored_settings,
)
from imdb_lab.store.runs import RunStore
from imdb_lab.training.average import FULL_STEP
from imdb_lab.training.scoring import macro_f1


@dataclass(frozen=True)
class VariantResult:
    record: VariantRecord
    runs: dict[int, RunRecord | None]  # by seed; None is pending
    store: RunStore

    @property
    def label(self) -> str:
        return self.record.label

    @cached_property
    def settings(self) -> Settings:
        return stored_settings(self.record.settings)

    @property
    def steps(self) -> int:
        """In a run that goes to its end."""
        train = self.settings.train
        return train.epochs * train.steps_per_epoch(self.record.sizes["train"])

    @property
    def is_steady(self) -> bool:
        """Whether its scores are free of the luck of the last batches, and of a slow start."""
        train = self.settings.train
        is_averaged = train.average and train.checkpoint != "best" and self.steps >= FULL_STEP
        losses = ([point.val_loss for point in run.history] for run in self.done)
        return self.settings.is_linear or (is_averaged and all(min(x) < x[-1] for x in losses))

    @cached_property
    def done(self) -> list[RunRecord]:
        return [run for run in self.runs.values() if run and run.status == "done"]

    @property
    def guess(self) -> float:
        """The accuracy of always answering the commonest class."""
        return self.record.census.majority or 1 / len(self.record.data.classes)

    @cached_property
    def stuck(self) -> np.ndarray:
        """For each finished run, whether it never learned."""
        return np.array([not has_learned(run.history, self.guess) for run in self.done])

    @cached_property
    def pretraining(self) -> RunRecord | None:
        """The finished run that the first seed started from."""
        run = self.record.pretrained and self.store.folder(self.record.pretrained).read()
        return run if run and run.pretraining else None

    @property
    def pretrain_seconds(self) -> float:
        """0 without pretraining; NaN while it is not finished."""
        if self.pretraining and self.pretraining.pretraining:
            return self.pretraining.pretraining.train_seconds
        return np.nan if self.record.pretrained else 0.0

    @property
    def evidence_seconds(self) -> float:
        """0 without evidence; NaN for runs that didn't record it."""
        if not (self.done and self.settings.used_value("model.evidence")):
            return 0.0
        return float(np.mean(np.array([run.evidence_seconds for run in self.done], dtype=float)))

    @property
    def code(self) -> dict[str, dict[str, str]]:
        """Digests of the student's code and of edits to the package, once a run has finished."""
        return self.done[0].code if self.done else {}

    @cached_property
    def _portable_settings(self) -> dict[str, Any]:
        return {key: frozen(value) for key, value in without_folders(self.record.settings).items()}

    @cached_property
    def effective_settings(self) -> dict[str, Any]:
        """Without folders, and without those that the student's code turned out not to take."""
        untaken = self.done[0].untaken if self.done else []
        return {k: v for k, v in self._portable_settings.items() if k not in untaken}

    @property
    def test_set(self) -> tuple[str, int]:
        """Equal for variants that were scored on the same reviews."""
        data = self.record.data
        by_share = "data.test_size" in subsets_by_share(self.settings, data)
        texts = (data.test_fingerprint or data.fingerprint) + " by share" * by_share
        return texts, self.record.sizes["test"]

    def shares_test_set(self, other: "VariantResult") -> bool:
        """Across experiments too, of which one may be stored without a `test_fingerprint`."""
        whole = {(v.record.data.fingerprint, v.record.sizes["test"]) for v in (self, other)}
        has_both = all(v.record.data.test_fingerprint for v in (self, other))
        return self.test_set == other.test_set if has_both else len(whole) == 1

    @property
    def validation_set(self) -> object:
        """Equal for variants that were validated on the same reviews."""
        return self.record.data.fingerprint, self.settings.data.validation, self.settings.data.fold

    def describes(self, seed: int, run: RunRecord) -> bool:
        """Whether the run is the one that the experiment's record takes it for."""
        mine = self._portable_settings
        # Runs that differ only in these share an id.
        compared = (mine.keys() & run.settings.keys()) - {*FINGERPRINTED, "train.stop_epoch"}
        if "auto" in (mine.get("data.tokens"), run.settings.get("data.tokens")):
            compared.discard("data.tokens")
        return (
            all(mine[key] == frozen(run.settings[key]) for key in compared)
            and (run.seed == seed or self.settings.is_linear)
            and _identity(run.data) == _identity(self.record.data)
            and run.sizes == self.record.sizes
        )

    def values(self, score: str) -> list[float]:
        if score == "test_macro_f1":
            return list(self.macro_f1.values())
        return [getattr(run.scores, score) for run in self.done]

    def mean(self, score: str) -> float:
        return float(np.mean(self.values(score))) if self.done else np.nan

    def interval(self, score: str) -> tuple[float, float, float]:
        mean, low, high = mean_interval(self.values(score))
        ceiling = 1 if score.endswith(("accuracy", "f1")) else np.inf
        return mean, float(np.maximum(low, 0)), float(np.minimum(high, ceiling))

    def curve(self, measure: str) -> np.ndarray:
        """(seeds, points) of one `Point` field; NaN after a run has stopped early."""
        histories: list[list[Point]] = [run.history for run in self.done]
        values = np.full((len(histories), max(map(len, histories))), np.nan)
        for row, history in zip(values, histories, strict=True):
            row[: len(history)] = [getattr(point, measure) for point in history]
        return values

    def mean_curve(self, measure: str) -> np.ndarray:
        return np.asarray(np.nanmean(self.curve(measure), axis=0))

    @cached_property
    def macro_f1(self) -> dict[int, float]:
        """On the test set, by seed."""
        return {
            seed: macro_f1(*self.store.folder(run.run_id).predictions())
            for seed, run in self.runs.items()
            if run and run.status == "done"
        }

    def predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities (seeds, test reviews, classes), and the true labels."""
        stored = [self.store.folder(run.run_id).predictions() for run in self.done]
        return np.array([probabilities for probabilities, _ in stored]), stored[0][1]

    def per_review(self, metric: Metric) -> np.ndarray:
        """(seeds, test reviews); each row's mean is that run's score."""
        stored = (self.store.folder(run.run_id).predictions() for run in self.done)
        return np.array([metric.per_review(*predictions) for predictions in stored])

    def correct(self) -> np.ndarray:
        """(seeds, test reviews), true where the prediction is right."""
        return self.per_review(METRICS["accuracy"])


def _identity(data: CorpusInfo) -> object:
    return data.fingerprint, [name.casefold() for name in data.classes]
