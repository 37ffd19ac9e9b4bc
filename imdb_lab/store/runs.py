"""The folders under `_runs/`, each holding one run."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout
from pydantic import ValidationError

from imdb_lab.config.paths import without_folders
from imdb_lab.files import PARTIAL_PREFIX, copy, read_arrays, read_json, write_arrays, write_json
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import RUN_FORMAT, RunRecord
from imdb_lab.store.sources import SOURCES, write_sources

RUNS_FOLDER = "_runs"
RECORD = "run.json"
MODEL = "model.keras"
LINEAR_MODEL = "model.npz"
VOCABULARY = "vocabulary.json"
PREDICTIONS = "predictions.npz"
CHECKPOINT = "checkpoint.npz"
ENCODER = "encoder.npz"  # what a pretraining run hands on
START = "start.npz"  # a classifier's copy of that, while it trains
PROGRESS = ".progress"
RESULT_FILES = (MODEL, LINEAR_MODEL, ENCODER, VOCABULARY, PREDICTIONS)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def read(self) -> RunRecord | None:
        """The run's record; None if it has not ended, or if a file of it is missing or cut."""
        try:
            record = RunRecord.model_validate(read_json(self.path / RECORD, RUN_FORMAT))
            whole = all((self.path / name).stat().st_size == n for name, n in record.files.items())
            whole &= all((self.path / SOURCES / file).is_file() for file in record.sources)
        except (ValidationError, FileNotFoundError):
            return None
        return record if whole else None

    def status(self) -> str:
        record = self.read()
        return record.status if record else "pending"

    def is_done(self) -> bool:
        return self.status() == "done"

    def write(self, spec: RunSpec, **fields: Any) -> None:
        """Ends the run. The record is written last, so a run that has one is complete."""
        present = [self.path / name for name in RESULT_FILES]
        record = RunRecord(
            run_id=spec.run_id,
            settings=without_folders(spec.settings.used()),
            seed=spec.seed,
            data=spec.data,
            pretraining_data=spec.pretraining_data,
            pretrained=spec.pretraining.run_id if spec.pretraining else None,
            files={file.name: file.stat().st_size for file in present if file.exists()},
            code=spec.code,
            sources=write_sources(self.path, spec),
            **fields,
        )
        write_json(self.path / RECORD, RUN_FORMAT, record.model_dump())

    def write_predictions(self, probabilities: np.ndarray, labels: np.ndarray) -> None:
        arrays = {"probabilities": probabilities.astype("float32"), "labels": labels}
        write_arrays(self.path / PREDICTIONS, arrays)

    def predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """Class probabilities (reviews, classes) and true labels, for the test set in order."""
        arrays = read_arrays(self.path / PREDICTIONS)
        return arrays["probabilities"], arrays["labels"]

    def try_lock(self) -> BaseFileLock | None:
        """Claims the run against other sweeps. The system frees the lock if this process dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock

    def clear_for_training(self) -> None:
        """Removes what an earlier attempt left, except its checkpoint."""
        for leftover in [self.path / RECORD, self.path / PROGRESS]:
            leftover.unlink(missing_ok=True)
        for leftover in self.path.glob(f"{PARTIAL_PREFIX}*"):
            leftover.unlink(missing_ok=True)

    def adopt_checkpoint(self, parent: "RunFolder") -> None:
        """Starts from where a shorter run of the same settings stopped, if that is on disk."""
        if (parent.path / CHECKPOINT).exists() and not (self.path / CHECKPOINT).exists():
            copy(parent.path / CHECKPOINT, self.path / CHECKPOINT)

    def adopt_pretrained(self, pretraining: "RunFolder") -> None:
        """With its own copy, the folder is all that a worker on any machine needs."""
        copy(pretraining.path / ENCODER, self.path / START)

    def write_progress(self, fraction: float) -> None:
        (self.path / PROGRESS).write_text(f"{fraction:.4f}")

    def progress(self) -> float | None:
        """The share of the training done; None before it starts, or in mid-write."""
        try:
            return float((self.path / PROGRESS).read_text())
        except (OSError, ValueError):
            return None


@dataclass(frozen=True)
class RunStore:
    out: Path  # the results folder

    def folder(self, run_id: str) -> RunFolder:
        return RunFolder(self.out / RUNS_FOLDER / run_id)

    def newest_first(self) -> Iterator[RunRecord]:
        paths = (self.out / RUNS_FOLDER).glob(f"*/{RECORD}")
        for path in sorted(paths, key=lambda path: path.parent.stat().st_mtime, reverse=True):
            if record := RunFolder(path.parent).read():
                yield record
