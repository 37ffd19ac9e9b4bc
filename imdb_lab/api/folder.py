"""A results folder as a whole."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from imdb_lab.data.sources import Sources
from imdb_lab.doctor import Checkup, examine
from imdb_lab.errors import LabError
from imdb_lab.report.pages.index import add_report_page, write_index
from imdb_lab.report.pages.overview import RUNNING, overviews
from imdb_lab.report.pages.page import Page
from imdb_lab.store import experiments
from imdb_lab.store.activity import running_sweeps
from imdb_lab.store.housekeeping import disk_use, remove_runs, spare_files
from imdb_lab.store.runs import RECORD, RunStore


def _existing(out: str | Path) -> Path:
    if not Path(out).is_dir():
        raise LabError(f"{out}: no such folder. Run a sweep first, or give --out.")
    if (Path(out) / experiments.RECORD).exists():
        raise LabError(f"{out}: is one experiment. Give --out the folder that holds it.")
    return Path(out)


def view_results(out: str | Path = "results") -> Page:
    """Brings index.html up to date. As a notebook cell's value, it shows inline."""
    for folder in experiments.experiment_folders(_existing(out)):
        with suppress(LabError):  # one unreadable report shouldn't hide the other results
            add_report_page(folder)
    return Page(write_index(Path(out)))


def list_results(out: str | Path = "results") -> pd.DataFrame:
    """A row for each experiment. A run that several share counts towards the `bytes` of each."""
    store, rows = RunStore(_existing(out)), []
    running = [sweep.experiment for sweep in running_sweeps(store.out)]
    for found in overviews(store.out):
        ids = found.planned.record.run_ids() if found.planned else ()
        folders = [store.folder(run_id).path for run_id in ids]
        done = (run["id"] for v in found.variants for run in v["runs"] if run["status"] == "done")
        is_gone = not all((store.folder(run_id).path / RECORD).exists() for run_id in done)
        state = (RUNNING if found.name in running else found.state) + ", runs missing" * is_gone
        size = sum(map(disk_use, [(store.out / found.name).resolve(), *folders]))
        rows.append(
            [found.name, state, found.done, found.total, size, found.problem or found.question]
        )
    return pd.DataFrame(rows, columns=["experiment", "state", "done", "runs", "bytes", "question"])


def clean_results(out: str | Path = "results", *, yes: bool = False) -> dict[str, int]:
    """The bytes of each run that no experiment uses, by id, and of each checkpoint that is kept
    for training on, by "id/checkpoint.npz". With `yes`, it removes them."""
    spare = spare_files(_existing(out))
    return remove_runs(Path(out), spare) if spare and yes else spare


def check_machine(
    *, out: str | Path = "results", data: str | Path | None = None, offline: bool = False
) -> list[Checkup]:
    """What `imdb-lab doctor` prints."""
    return list(examine(Path(out), Sources(data, offline)))
