"""The folders under `_runs/`, each holding one run."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from filelock import BaseFileLock
from pydantic import ValidationError

from imdb_lab.config.paths import without_folders
from imdb_lab.data.cache import cache_folder
from imdb_lab.files import (
    PARTIAL_PREFIX,
    copy,
    move,
    read_arrays,
    read_json,
    remove,
    write_arrays,
    write_json,
)
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.integrity import checksum, contradiction, has_checksum, has_size, is_readable
from imdb_lab.store.kept_code import CODE_FOLDER, write_sources
from imdb_lab.store.locks import try_lock
from imdb_lab.store.records import RUN_FORMAT, RUN_ID, RunRecord
from imdb_lab.usercode.following import opened_files

RUNS_FOLDER = "_runs"
RECORD = "run.json"
MODEL = "model.keras"
LINEAR_MODEL = "model.npz"
VOCABULARY = "vocabulary.json"
PREDICTIONS = "predictions.npz"
CHECKPOINT = "checkpoint.npz"
ENCODER = "encoder.npz"  # what a pretraining run hands on
START = "start.npz"  # a classifier's copy of that, while it trains
UNDERSTUDY = ".again"  # where a finished run is trained a second time
LOCK = ".lock"
RESULT_FILES = (MODEL, LINEAR_MODEL, ENCODER, VOCABULARY, PREDICTIONS)
UNREADABLE_PREDICTIONS = f"{PREDICTIONS} can't be read"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def read(self) -> RunRecord | None:
        """The record for tables, which need no model. None if it has not ended, or is damaged."""
        record = self.unchecked_record()
        return record if record and not self._damage(record, with_model=False) else None

    def damage(self) -> str | None:
        """What is wrong with a run that has ended, if anything. This reads its model too."""
        if record := self.unchecked_record():
            return self._damage(record)
        return f"{RECORD} is damaged" if (self.path / RECORD).exists() else None

    def unchecked_record(self) -> RunRecord | None:
        try:
            return RunRecord.model_validate(read_json(self.path / RECORD, RUN_FORMAT))
        except ValidationError:
            return None

    def _damage(self, record: RunRecord, with_model: bool = True) -> str | None:
        # A copy may have any name, but an id must be its own.
        if re.fullmatch(RUN_ID, self.path.name) and record.run_id != self.path.name:
            return f"its folder holds another run, {record.run_id}"
        if not record.files.keys() <= set(RESULT_FILES):
            return f"{RECORD} is damaged"
        try:
            for name, size in record.files.items():
                path, is_needed = self.path / name, with_model or name == PREDICTIONS
                if (is_needed or path.exists()) and not has_size(path, size):
                    return f"{name} doesn't have the size that {RECORD} gives"
                if name == PREDICTIONS and not is_readable(path):
                    return UNREADABLE_PREDICTIONS
                # Thousands of models would be slow to read through.
                expected = record.checksums.get(name) if is_needed else None
                if expected is not None and not has_checksum(path, expected):
                    return f"{name} is damaged, or not this run's"
            for file in record.sources:
                if not (self.path / CODE_FOLDER / file).is_file():
                    return f"{CODE_FOLDER}/{file} is missing"
            if record.scores:
                return contradiction(record, record.scores, self.path / PREDICTIONS)
        except FileNotFoundError as error:
            return f"{Path(error.filename).name} is missing"
        is_unscored = record.status == "done" and PREDICTIONS in record.files and record.history
        return f"{RECORD} has lost its scores" if is_unscored else None

    def status(self) -> str:
        record = self.unchecked_record()
        return record.status if record and not self._damage(record) else "pending"

    def is_done(self) -> bool:
        return self.status() == "done"

    def write(self, spec: RunSpec, **fields: Any) -> None:
        """Ends the run. The record is written last, so a run that has one is complete."""
        present = [self.path / name for name in RESULT_FILES if (self.path / name).exists()]
        record = RunRecord(
            run_id=spec.run_id,
            settings=without_folders(spec.settings.used()),
            seed=spec.seed,
            data=spec.data,
            pretraining_data=spec.pretraining_data,
            pretrained=spec.pretraining.run_id if spec.pretraining else None,
            files={file.name: file.stat().st_size for file in present},
            checksums={file.name: checksum(file) for file in present},
            code=spec.code,
            parts_fitted=True,
            opened=opened_files(),
            sources=write_sources(self.path, spec),
            **fields,
        )
        write_json(self.path / RECORD, RUN_FORMAT, record.model_dump())
        self.forget_progress()

    def write_predictions(self, probabilities: np.ndarray, labels: np.ndarray) -> None:
        arrays = {"probabilities": probabilities.astype("float32"), "labels": labels}
        write_arrays(self.path / PREDICTIONS, arrays)

    def predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """Class probabilities (reviews, classes) and true labels, for the test set in order."""
        arrays = read_arrays(self.path / PREDICTIONS)
        return arrays["probabilities"], arrays["labels"]

    def try_lock(self) -> BaseFileLock | None:
        """Claims the run against other sweeps."""
        self.path.mkdir(parents=True, exist_ok=True)
        return try_lock(self.path / LOCK)

    def clear_for_training(self) -> None:
        """Removes what an earlier attempt left, except its checkpoint."""
        partial = self.path.glob(f"{PARTIAL_PREFIX}*")
        for leftover in [self.path / RECORD, *partial]:
            remove(leftover)
        self.forget_progress()

    def understudy(self) -> "RunFolder":
        """Training here leaves the stored run whole until there is a new one to replace it."""
        (self.path / UNDERSTUDY).mkdir(exist_ok=True)
        return RunFolder(self.path / UNDERSTUDY)

    def take_over(self, understudy: "RunFolder") -> None:
        """If that has finished. Its record comes last, as in any run."""
        if not understudy.is_done():
            return
        files = [path for path in understudy.path.rglob("*") if path.is_file()]
        for path in sorted(files, key=lambda path: path == understudy.path / RECORD):
            move(path, self.path / path.relative_to(understudy.path))
        shutil.rmtree(understudy.path, ignore_errors=True)

    def has_checkpoint(self) -> bool:
        return (self.path / CHECKPOINT).exists()

    def adopt_checkpoint(self, parent: "RunFolder") -> None:
        """Starts from where a shorter run of the same settings stopped, if that is on disk."""
        if parent.has_checkpoint() and not self.has_checkpoint():
            with suppress(FileNotFoundError):  # `clean` has just removed it
                copy(parent.path / CHECKPOINT, self.path / CHECKPOINT)

    def adopt_pretrained(self, pretraining: "RunFolder") -> None:
        """With its own copy, the folder is all that a worker on any machine needs."""
        copy(pretraining.path / ENCODER, self.path / START)

    @property
    def _progress_file(self) -> Path:
        """In the cache: it changes twice a second, and the results may lie on a cloud drive."""
        run = self.path.parent if self.path.name == UNDERSTUDY else self.path
        name = hashlib.sha256(os.fsencode(run.resolve())).hexdigest()[:16]
        return cache_folder() / "progress" / name

    def write_progress(self, fraction: float) -> None:
        with suppress(OSError):  # a progress bar is no reason for a run to fail
            (path := self._progress_file).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{fraction:.4f}")

    def progress(self) -> float | None:
        """The share of the run done; None before it starts, or in mid-write."""
        try:
            return float(self._progress_file.read_text())
        except (OSError, ValueError):
            return None

    def write_curve(self, points: list[dict[str, Any]]) -> None:
        with suppress(OSError):
            write_json(self._progress_file.with_suffix(".json"), RUN_FORMAT, {"points": points})

    def curve(self) -> list[dict[str, Any]]:
        """The validations so far, while the run trains."""
        with suppress(OSError):
            if content := read_json(self._progress_file.with_suffix(".json"), RUN_FORMAT):
                return list(content["points"])
        return []

    def forget_progress(self) -> None:
        for path in (self._progress_file, self._progress_file.with_suffix(".json")):
            with suppress(OSError):
                path.unlink()


@dataclass(frozen=True)
class RunStore:
    out: Path  # the results folder
    borrowed: dict[str, Path] = field(default_factory=dict, hash=False)  # runs that lie elsewhere

    def folder(self, run_id: str) -> RunFolder:
        return RunFolder(self.borrowed.get(run_id) or self.out / RUNS_FOLDER / run_id)

    def any_done(self, run_ids: Iterable[str]) -> bool:
        records = (self.folder(run_id).unchecked_record() for run_id in run_ids)
        return any(run and run.status == "done" for run in records)

    def newest_first(self) -> Iterator[RunRecord]:
        """For their times alone, so their files aren't checked."""
        paths = (self.out / RUNS_FOLDER).glob(f"*/{RECORD}")
        for path in sorted(paths, key=lambda path: path.parent.stat().st_mtime, reverse=True):
            if record := RunFolder(path.parent).unchecked_record():
                yield record
