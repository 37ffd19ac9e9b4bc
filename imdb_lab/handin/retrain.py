"""Training some of a zip's runs again, which is the only proof that its predictions are real."""

import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.data.sources import Sources
from imdb_lab.files import write_text
from imdb_lab.handin.opened import Submission
from imdb_lab.handin.outcome import MISMATCH, REMARK, UNCHECKED, Finding
from imdb_lab.handin.run_claims import run_name, settings_to_run
from imdb_lab.messages import log, visible
from imdb_lab.store.experiments import write_yaml
from imdb_lab.store.kept_code import read_sources
from imdb_lab.store.records import RunRecord
from imdb_lab.store.runs import PREDICTIONS, RunStore
from imdb_lab.usercode.edits import ROOT
from imdb_lab.usercode.reference import PACKAGE

TOLERANCE = 0.03  # of accuracy on another kind of machine. Nothing that a zip claims may widen it.
MOST_SECONDS = 3600


@dataclass
class Retrainer:
    store: RunStore  # shared by all zips, so that a run is trained once for the whole class
    sources: Sources
    trust_code: bool
    compared: int = 0

    def findings(self, submission: Submission, count: int) -> Iterator[Finding]:
        runs = {
            run.run_id: (results, variant, run)
            for results in submission.experiments
            if not submission.lacks(results)
            for variant in results.finished
            for run in variant.done
        }
        allowed = [
            (results, variant, run)
            for results, variant, run in runs.values()
            if self.trust_code or not (run.code or variant.settings.own_code())
        ]
        if len(allowed) < len(runs):
            yield Finding(
                UNCHECKED,
                f"{len(runs) - len(allowed)} runs need the student's code, and were not among "
                "those to retrain. Read the code in the zip's _runs, then add --trust-code.",
            )
        for results, variant, run in random.SystemRandom().sample(
            allowed, min(count, len(allowed))
        ):
            name = run_name(results, variant, run.seed)
            problem = ""
            if not self.store.folder(run.run_id).is_done():
                log.info(visible(f"Training {name} again."))
                problem = self._train(results, variant, run)
            if (again := self.store.folder(run.run_id).read()) and again.scores:
                self.compared += 1
                kind, text = self._compare(variant, run, again)
            else:
                kind, text = UNCHECKED, f"could not be trained again ({problem})."
            yield Finding(kind, f"{name}: {text}")

    def _train(self, results: Results, variant: VariantResult, run: RunRecord) -> str:
        """In a process of its own. Returns what to say if the run isn't stored afterwards."""
        values = settings_to_run(results, variant)
        with tempfile.TemporaryDirectory() as scratch:
            write_yaml(config := Path(scratch, "again.yaml"), values | {"seeds": [run.seed]})
            if PACKAGE in run.code:  # Python looks in the working folder first
                shutil.copytree(ROOT, Path(scratch, PACKAGE))
                for file, text in read_sources(variant.store.folder(run.run_id).path, run).items():
                    if file.startswith(f"{PACKAGE}/"):
                        write_text(Path(scratch, file), text)
            command = [sys.executable, "-m", PACKAGE, "sweep", config, "--out", self.store.out]
            if self.sources.data:
                command += ["--data", Path(self.sources.data).expanduser().resolve()]
            command += ["--offline"] * self.sources.offline
            try:
                done = subprocess.run(
                    [*map(str, command)], cwd=scratch, capture_output=True, timeout=MOST_SECONDS
                )
            except subprocess.TimeoutExpired:
                return f"it took over {MOST_SECONDS // 60} minutes"
        if done.returncode == 0:
            return "this version of imdb-lab gives it another id"
        failed = self.store.folder(run.run_id).read()
        said = failed.error if failed else done.stderr.decode(errors="replace")
        return said.strip().rpartition("\n")[2].replace(f"{config}:", "line ")[:200]

    def _compare(self, variant: VariantResult, run: RunRecord, again: RunRecord) -> tuple[str, str]:
        assert run.scores and again.scores
        claimed, true = run.scores.test_accuracy, again.scores.test_accuracy
        scores = f"{true:.2%} against the zip's {claimed:.2%}"
        if self._is_identical(variant, run, again):
            return REMARK, "trained again, and gave the very same numbers."
        if _machine(run) == _machine(again) and run.environment.get("device") != "GPU":
            return MISMATCH, f"trained again on the same kind of machine, it differs: {scores}."
        text = f"trained again on another kind of machine, it scores {scores}, which is"
        if abs(true - claimed) > TOLERANCE:
            return MISMATCH, f"{text} more than {TOLERANCE * 100:g} points off."
        return REMARK, f"{text} within {TOLERANCE * 100:g} points."

    def _is_identical(self, variant: VariantResult, run: RunRecord, again: RunRecord) -> bool:
        folders = [store.folder(run.run_id) for store in (variant.store, self.store)]
        if (folders[0].path / PREDICTIONS).exists():
            stored, new = (folder.predictions()[0] for folder in folders)
            if not np.array_equal(stored, new):
                return False
        return _numbers(run) == _numbers(again)


def _machine(run: RunRecord) -> dict[str, str]:
    """Every release of the lab gives released settings the same numbers."""
    return {name: value for name, value in run.environment.items() if name != "imdb-lab"}


def _numbers(run: RunRecord) -> object:
    apart = {"train_seconds", "seconds", "val_f1"}  # older runs have no F1
    skipped: dict[str, Any] = {"scores": apart, "history": {"__all__": apart}}
    return run.model_dump(include={"scores", "history"}, exclude=skipped)
