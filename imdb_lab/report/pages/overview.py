"""Every experiment of a results folder, read from its tables.

That is quick, and works where the runs themselves are gone, as in the reference results.
"""

import csv
import json
import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from imdb_lab.config.paths import without_folders
from imdb_lab.config.values import show
from imdb_lab.errors import LabError
from imdb_lab.store import runs
from imdb_lab.store.activity import Activity, running_sweeps
from imdb_lab.store.experiments import (
    RECORD,
    CsvRow,
    experiment_folders,
    read_csv_rows,
    read_experiment,
)
from imdb_lab.store.records import ExperimentRecord, Point, VariantRecord, stored_settings
from imdb_lab.usercode.reference import PACKAGE

RUNNING, FINISHED, UNFINISHED, UNREADABLE = "running", "finished", "unfinished", "unreadable"
REPORTS = ("report.html", "report.pdf", "report.md")
READ = (RECORD, "runs.csv", "summary.csv", "history.csv", "trials.csv", *REPORTS)
SCORES = ("val_accuracy", "test_accuracy", "train_seconds", "params")


@dataclass
class Overview:
    name: str
    state: str = UNREADABLE
    question: str = ""
    problem: str = ""
    report: str = ""  # the file in its folder that a browser shows best
    done: int = 0
    total: int = 0
    changed: float = 0
    training: list[tuple[str, float]] = field(default_factory=list)  # titles and shares done
    variants: list[dict[str, Any]] = field(default_factory=list)
    run_ids: list[str] = field(default_factory=list)


def overviews(out: Path) -> list[Overview]:
    active = {sweep.experiment: sweep for sweep in running_sweeps(out)}
    found = []
    for folder in experiment_folders(out):
        try:
            found.append(_overview(folder, active.get(folder.name)))
        except (LabError, OSError, KeyError, ValueError, csv.Error):
            problem = "Its record or a table can't be read. Run its sweep again."
            found.append(Overview(folder.name, problem=problem))
    return found


def _overview(folder: Path, sweep: Activity | None) -> Overview:
    files = ((path.name, path.stat()) for path in map(folder.joinpath, READ) if path.exists())
    stored = _stored(
        folder.absolute(), tuple((n, s.st_ino, s.st_mtime_ns, s.st_size) for n, s in files)
    )
    if sweep is None:
        return stored
    store = runs.RunStore(folder.parent)
    shares = ((title, store.folder(run_id).progress()) for run_id, title in sweep.titles.items())
    training = [(title, share) for title, share in shares if share is not None]
    return replace(stored, state=RUNNING, training=training)


@lru_cache(1000)  # a sweep asks again and again, and changes only its own folder
def _stored(folder: Path, version: object) -> Overview:
    record = read_experiment(folder)
    rows = {row["run_id"]: row for row in read_csv_rows(folder / "runs.csv")}
    summary = {row["variant"].lstrip("'"): row for row in read_csv_rows(folder / "summary.csv")}
    points: dict[str, dict[str, CsvRow]] = {}  # by run and epoch, since variants may share a run
    for row in read_csv_rows(folder / "history.csv"):
        points.setdefault(row["run_id"], {})[row["epoch"]] = row
    variants = [
        _variant(record, variant, summary.get(variant.label.lstrip("'"), {}), rows, points)
        for variant in record.variants
    ]
    statuses = [run["status"] for variant in variants for run in variant["runs"]]
    if record.search:
        statuses += [r["status"] for r in read_csv_rows(folder / "trials.csv") if r["run_id"]]
    is_searching = record.config.get("search") and not (record.search and record.search.complete)
    state = UNFINISHED if "pending" in statuses or is_searching else FINISHED
    if failed := statuses.count("failed"):
        state += f", {failed} failed"
    return Overview(
        name=folder.name,
        state=state,
        question=record.question,
        report=next((name for name in REPORTS if (folder / name).exists()), ""),
        done=statuses.count("done"),
        total=len(statuses),
        changed=(folder / RECORD).stat().st_mtime,
        variants=variants,
        run_ids=sorted(record.run_ids()),
    )


def _number(text: str) -> float | None:
    return round(number, 5) if text and math.isfinite(number := float(text)) else None


@lru_cache(1000)
def _shown_settings(stored: str) -> dict[str, str]:
    """With the defaults that a record from an earlier release doesn't list."""
    used = stored_settings(json.loads(stored)).used()
    return {key: show(value) for key, value in without_folders(used).items()}


def _variant(
    record: ExperimentRecord,
    variant: VariantRecord,
    summary: CsvRow,
    rows: dict[str, CsvRow],
    points: dict[str, dict[str, CsvRow]],
) -> dict[str, Any]:
    settings = _shown_settings(json.dumps(variant.settings))
    code = (record.code.get(value, {}) for value in (*settings.values(), PACKAGE))
    settings = settings | {
        f"code of {file}": digest[:8] for files in code for file, digest in files.items()
    }
    split = [settings.get(key) for key in ("data.validation", "data.fold")]
    return {
        "label": variant.label,
        "answer": summary.get("answer") or summary.get("verdict", ""),
        "test": _number(summary.get("test_accuracy_mean", "")),
        "data": summary.get("data", variant.data.title).lstrip("'"),
        "texts": repr([variant.data.fingerprint, variant.sizes["test"], record.quick, *split]),
        "settings": settings,
        "runs": [
            {
                "id": run_id,
                "seed": seed,
                "status": row.get("status", "pending"),
                **{name: _number(row.get(name, "")) for name in SCORES},
                "curves": {k: [_number(p.get(k, "")) for p in curve] for k in Point.model_fields},
            }
            for seed, run_id in variant.runs.items()
            for row, curve in [(rows.get(run_id, {}), points.get(run_id, {}).values())]
        ],
    }
