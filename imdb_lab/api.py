"""Sweeps from Python scripts and notebooks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from imdb_lab.analysis import tables
from imdb_lab.analysis.caveats import about_set_up, caveats
from imdb_lab.analysis.findings import findings
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.results import Results
from imdb_lab.config.assignment import Assignment, assigned_overrides, read_assignment
from imdb_lab.config.document import ConfigSource, Overrides
from imdb_lab.config.experiment import load_experiment
from imdb_lab.report.blocks import Block, Bullets, Paragraph, Picture
from imdb_lab.report.figures import CAPTIONS, draw_figures
from imdb_lab.report.html import render_page
from imdb_lab.report.markdown import to_markdown
from imdb_lab.report.summary import readable_summary
from imdb_lab.workflow import Options, Sweep


@dataclass(frozen=True, repr=False)
class SweepResult:
    """An experiment's tables and figures. As a notebook cell's value, it shows them inline."""

    _results: Results
    figure_paths: list[Path]

    @property
    def folder(self) -> Path:
        return self._results.folder

    @cached_property
    def runs(self) -> pd.DataFrame:
        return tables.runs_table(self._results)

    @cached_property
    def history(self) -> pd.DataFrame:
        return tables.history_table(self._results)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return tables.summary_table(self._results)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Empty unless the experiment is a search."""
        return tables.trials_table(self._results)

    @cached_property
    def pretraining(self) -> pd.DataFrame:
        """Empty unless something is pretrained."""
        return tables.pretraining_table(self._results)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Matplotlib figures by name, such as "curves" and "comparison"."""
        return draw_figures(self._results)

    @property
    def findings(self) -> list[str]:
        if not self._results.record.interprets:
            return about_set_up(self._results)
        return headline(self._results) + findings(self._results) + caveats(self._results)

    def _overview(self) -> list[Block]:
        heading = Paragraph(f"{self._results.record.name} on {self._results.data_name()}")
        return [heading, readable_summary(self._results), Bullets(self.findings)]

    def __repr__(self) -> str:
        return to_markdown(self._overview(), self.folder)

    def _repr_html_(self) -> str:
        pictures = [Picture(path, CAPTIONS[path.stem]) for path in self.figure_paths]
        return render_page("fragment.html", blocks=[*self._overview(), *pictures])


def run_sweep(
    config: ConfigSource,
    *,
    overrides: Overrides = (),
    quick: bool = False,
    workers: int | None = None,
    threads: int = 1,
    out: str | Path = "results",
    data: str | Path | None = None,
    offline: bool = False,
    scheduler: Any = None,
    progress: bool = True,
    retrain: bool = False,
    debug: bool = False,
    settle: bool = False,
    assignment: str | Path | None = None,
    student: str = "",
) -> SweepResult:
    """Does what `imdb-lab sweep` does, and returns the results.

    Args:
        config: The path of an experiment file, or the same content as a dict.
        overrides: What `--set` takes, as {"train.epochs": 3} or ["train.epochs=3"].
        scheduler: A Dask scheduler's address, or a `distributed.Client`.
        progress: Whether to report progress on stderr.

    The other arguments are the flags of the same names. A bad config or bad data raises
    `LabError`; a failed run doesn't, and shows in `runs`.
    """
    task = read_assignment(Path(assignment)) if assignment else Assignment()
    overrides = assigned_overrides(task, student, config, overrides) if assignment else overrides
    flags = (workers, threads, data, offline, scheduler, progress, retrain, debug)
    options = Options(Path(out), *flags, task.prompts, student)
    sweep = Sweep(load_experiment(config, overrides, quick, settle), config, overrides, options)
    return SweepResult(sweep.run(), sweep.figures)
