"""Every experiment of a results folder, read from what the reports' code wrote there.

That is quick, and works where the runs themselves are gone, as in the reference results.
"""

import csv
import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from imdb_lab.analysis.findings import search_findings
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.results import Results, VariantResult
from imdb_lab.analysis.tables import POINT_SCORES
from imdb_lab.config.paths import without_folders
from imdb_lab.config.quick import quick_trials
from imdb_lab.config.values import show
from imdb_lab.config.variants import label_of
from imdb_lab.errors import LabError
from imdb_lab.files import read_json
from imdb_lab.outputs import write_output
from imdb_lab.report.document.summary import readable_summary
from imdb_lab.store.experiments import RECORD, experiment_folders, read_csv_rows, read_experiment
from imdb_lab.store.records import ExperimentRecord, stored_settings
from imdb_lab.store.runs import RunStore
from imdb_lab.usercode.reference import PACKAGE

RUNNING, FINISHED, UNFINISHED, UNREADABLE = "running", "finished", "unfinished", "unreadable"
SUMMARY, SUMMARY_FORMAT = ".summary.json", 1
REPORT = "report.html"
READ = (RECORD, SUMMARY, REPORT, "runs.csv", "summary.csv", "history.csv", "trials.csv")
SCORES = ("val_accuracy", "test_accuracy", "train_seconds", "params")

Row = dict[str, Any]


@dataclass
class Overview:
    name: str
    state: str = UNREADABLE
    question: str = ""
    problem: str = ""
    has_report: bool = False
    done: int = 0
    total: int = 0
    changed: float = 0
    sentences: list[str] = field(default_factory=list)
    table: dict[str, Any] | None = None  # the fields of the reports' summary table
    variants: list[Row] = field(default_factory=list)  # and after them a search's trials
    planned: Results | None = None  # without its runs

    @cached_property
    def as_json(self) -> str:
        return json.dumps(vars(self) | {"planned": None}, separators=(",", ":"))


def write_summary(results: Results) -> None:
    """What takes the runs to work out, in the words of the terminal and the reports."""
    sentences = search_findings(results)[:1] + headline(results)
    content = {
        "format": SUMMARY_FORMAT,
        "sentences": sentences if results.record.interprets else [],
        "table": vars(readable_summary(results)) if results.finished else None,
        "counting": {v.label: _number(v.evidence_seconds) for v in results.variants},
    }
    write_output(results.folder / SUMMARY, json.dumps(content))


def stamps(folder: Path) -> object:
    """Changes whenever a file does that the folder's overview is made from."""
    found = (path.stat() for path in map(folder.joinpath, READ) if path.exists())
    return [(file.st_ino, file.st_mtime_ns, file.st_size) for file in found]


_finished: dict[Path, tuple[object, Overview]] = {}  # a sweep asks again and again


def overviews(out: Path) -> list[Overview]:
    return [overview(folder.absolute()) for folder in experiment_folders(out)]


def overview(folder: Path) -> Overview:
    try:
        version = stamps(folder)
        if folder in _finished and _finished[folder][0] == version:
            return _finished[folder][1]
        found = _read(folder)
    except (LabError, OSError, KeyError, ValueError, csv.Error):
        problem = "Its record or a table can't be read. Run its sweep again."
        return Overview(folder.name, problem=problem)
    if found.state.startswith(FINISHED):
        _finished[folder] = version, found
    return found


def _read(folder: Path) -> Overview:
    record, store = read_experiment(folder), RunStore(folder.parent)
    planned = Results(record, [VariantResult(v, {}, store) for v in record.variants], folder)
    summary = read_json(folder / SUMMARY, SUMMARY_FORMAT) or _older_summary(folder)
    variants = [*_variants(planned, summary["counting"]), *_trials(planned)]
    statuses = [*{run["id"]: run["status"] for v in variants for run in v["runs"]}.values()]
    state = UNFINISHED if "pending" in statuses or record.is_searching else FINISHED
    if failed := statuses.count("failed"):
        state += f", {failed} failed"
    return Overview(
        name=folder.name,
        state=state,
        question=record.question,
        has_report=(folder / REPORT).exists(),
        done=statuses.count("done"),
        total=_runs_of_search(record) if record.is_searching else len(statuses),
        changed=(folder / RECORD).stat().st_mtime,
        sentences=summary["sentences"],
        table=summary["table"],
        variants=variants,
        planned=planned,
    )


def _older_summary(folder: Path) -> dict[str, Any]:
    """Until `report` or a sweep writes the folder again."""
    rows = [
        [
            row["variant"],
            row["n"],
            f"{100 * float(row['test_accuracy_mean']):.2f}",
            row.get("answer") or row["verdict"],
        ]
        for row in read_csv_rows(folder / "summary.csv")
        if row["test_accuracy_mean"]
    ]
    table = {"header": ["Variant", "Runs", "Test", "Answer"], "rows": rows, "align": "lrrl"}
    return {"sentences": [], "table": table if rows else None, "counting": {}}


def _runs_of_search(record: ExperimentRecord) -> int:
    """About how many trials it has, and then runs of what they chose."""
    search = record.config["search"]
    trials = quick_trials(search["max_trials"]) if record.quick else search["max_trials"]
    # A linear model has no seeds, so its best trial serves again.
    total = sum(len(v.runs) for v in record.variants if not stored_settings(v.settings).is_linear)
    if not record.tunes:
        return int(total + trials + search["finalists"] * len(record.variants[0].runs))
    for variant in record.variants:
        spaces = [space for key, space in search["parameters"].items() if key in variant.settings]
        points = math.prod(len(space.get("values", ())) or trials for space in spaces)
        total += min(points, trials) * bool(spaces)
    return total


def _variants(planned: Results, counting: dict[str, float | None]) -> list[Row]:
    rows = {row["run_id"]: row for row in read_csv_rows(planned.folder / "runs.csv")}
    points: dict[str, dict[str, Row]] = defaultdict(dict)  # by epoch: variants may share a run
    for row in read_csv_rows(planned.folder / "history.csv"):
        points[row["run_id"]][row["epoch"]] = row
    return [
        _variant(planned, variant, variant.label, {})
        | {
            "counting": counting.get(variant.label),
            "runs": [
                _run(planned.store, run_id, rows.get(run_id, {}), [*points[run_id].values()])
                | {"seed": seed}
                for seed, run_id in variant.record.runs.items()
            ],
        }
        for variant in planned.variants
    ]


def _trials(planned: Results) -> list[Row]:
    """Without test scores, so that nobody is tempted to choose by them."""
    rows = {row["run_id"]: row for row in read_csv_rows(planned.folder / "trials.csv")}
    trials = planned.record.search.trials if planned.record.search else []
    tuned, found = {variant.label: variant for variant in planned.variants}, list[Row]()
    for trial in trials:
        if run_id := trial.run_id:
            label = f"trial {len(found) + 1} ({label_of(trial.values)})"
            label = f"{trial.variant}, {label}" if trial.variant else label
            run = _run(planned.store, run_id, rows.get(run_id, {}), []) | {"test_accuracy": None}
            variant = tuned.get(trial.variant, planned.baseline)
            found.append(_variant(planned, variant, label, trial.values) | {"runs": [run]})
    return found


def _variant(planned: Results, variant: VariantResult, label: str, changes: Row) -> Row:
    settings = _shown_settings(json.dumps(variant.record.settings))
    code = (planned.record.code.get(value, {}) for value in (*settings.values(), PACKAGE))
    digests = {f"code of {file}": digest[:8] for files in code for file, digest in files.items()}
    return {
        "label": label,
        "data": planned.data_name([variant]),
        "validation_set": repr([variant.validation_set, variant.record.sizes["validation"]]),
        "settings": settings | digests | {key: show(value) for key, value in changes.items()},
    }


@lru_cache(1000)
def _shown_settings(stored: str) -> dict[str, str]:
    """With the defaults that a record from an earlier release doesn't list."""
    used = stored_settings(json.loads(stored)).used()
    return {key: show(value) for key, value in without_folders(used).items()}


def _run(store: RunStore, run_id: str, row: Row, points: list[Row]) -> Row:
    # The tables hold no trial's curve, and lag behind a sweep that is running or was killed.
    if not points and (record := store.folder(run_id).unchecked_record()):
        points = [vars(point) for point in record.history]
        if row.get("status") != record.status:
            row = row | vars(record) | (vars(record.scores) if record.scores else {})
    return {
        "id": run_id,
        "seed": None,
        "status": row.get("status", "pending"),
        "error": row.get("error", ""),
        **{name: _number(row.get(name)) for name in (*SCORES, "pretrain_seconds")},
        "curves": curves(points),
    }


def curves(points: list[Row]) -> dict[str, list[float | None]]:
    return {name: [_number(point.get(name)) for point in points] for name in POINT_SCORES}


def _number(value: str | float | None) -> float | None:
    number = math.nan if value in ("", None) else float(value or 0)
    return round(number, 5) if math.isfinite(number) else None
