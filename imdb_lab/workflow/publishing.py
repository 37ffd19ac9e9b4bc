"""Writing an experiment's folder: before its runs train, while they do, and afterwards."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from imdb_lab import machine
from imdb_lab.errors import LabError
from imdb_lab.files import OPEN_ELSEWHERE, passing_over_open_files
from imdb_lab.messages import log
from imdb_lab.report.document.cover import COVER, Cover, read_cover, remember_cover
from imdb_lab.report.notes.writing import NOTES, create_notes, linked_files, read_discussion
from imdb_lab.store.experiments import keep_version, write_experiment
from imdb_lab.store.records import ExperimentRecord
from imdb_lab.workflow.planning import Sweep

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results

# Refreshing the folder takes a core from training. Beyond its first fifth of a second, each
# refresh is followed by a pause this many times as long.
PATIENCE = 40


@dataclass
class Refresh:
    write: Callable[[], object]
    stale: bool = False
    not_before: float = 0


class Publisher:
    """Its `with` block ends by writing the index, and after Ctrl-C the tables too."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self._has_begun, self._info_once = sweep, False, cache(log.info)
        self._tables = Refresh(self._write_tables, stale=True)
        self._figures = Refresh(lambda: self.publish(sweep.results(), warning=None))
        self._watching = Refresh(self._begin_watching, stale=True)
        self._inline: Callable[[], None] = lambda: None  # draws a notebook's curves
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._closing.close()
        if self._has_begun:
            if isinstance(error, KeyboardInterrupt):
                self._try(self._write_tables)
            self._try(self._write_index)

    def begin(self) -> None:
        sweep, folder, earlier = self.sweep, self.sweep.folder, self.sweep.earlier
        read_discussion(folder, top_level=1)  # unreadable notes should stop us now, not later
        if earlier and sweep.store.any_done(earlier.run_ids() - sweep.record.run_ids()):
            _keep_version(folder, earlier)
        self.write_record()
        create_notes(folder, sweep.prompts)
        if student := sweep.options.student:
            remember_cover([folder], read_cover(folder).updated(Cover(student=student)))
        self._has_begun = True

    def write_record(self) -> None:
        write_experiment(self.sweep.folder, self.sweep.record)

    def tick(self, has_run_ended: bool) -> None:
        self._tables.stale |= has_run_ended
        self._figures.stale |= has_run_ended
        for refresh in (self._tables, self._watching, self._figures):
            if refresh.stale and (started := time.monotonic()) >= refresh.not_before:
                self._try(refresh.write)
                refresh.stale = False
                refresh.not_before = started + PATIENCE * (time.monotonic() - started - 0.2)
        self._inline()

    def publish(self, results: "Results", warning: str | None = OPEN_ELSEWHERE) -> list[Path]:
        """Writes the tables, the figures and the report. Returns the figures' paths."""
        from imdb_lab.report.publish import publish

        with passing_over_open_files(warning):
            figures = publish(results)
        if self.sweep.options.tensorboard:
            from imdb_lab.report.tensorboard_logs import write_logs

            write_logs(results)
        return figures

    def _try(self, write: Callable[[], object]) -> None:
        try:
            write()
        except (OSError, LabError) as error:  # no reason to stop the training
            self._info_once(f"Can't refresh the results yet: {error}")

    def _write_tables(self) -> None:
        from imdb_lab.report.publish import write_tables

        with passing_over_open_files(warning=None):
            write_tables(self.sweep.results())

    def _begin_watching(self) -> None:
        from imdb_lab.report.pages.index import feeding, write_index
        from imdb_lab.report.pages.notebook import InlineCurves, in_notebook

        if in_notebook() and log.isEnabledFor(logging.INFO):
            curves = InlineCurves(self.sweep.folder)
            self._inline = curves.update_if_due
            self._closing.callback(curves.update)
        if not machine.is_colab():  # there nobody can open the page, and Drive keeps every copy
            write_index(self.sweep.store.out)
            self._closing.enter_context(feeding(self.sweep.store.out))

    def _write_index(self) -> None:
        from imdb_lab.report.pages.index import write_index

        write_index(self.sweep.store.out)


def _keep_version(folder: Path, earlier: ExperimentRecord) -> None:
    from imdb_lab.report.publish import OUTPUTS

    linked = (str(path.relative_to(folder.resolve())) for path in linked_files(folder))
    with passing_over_open_files("{path} is out of date, and open in another program. Close it."):
        kept = keep_version(folder, earlier, OUTPUTS, [NOTES, COVER, *linked])
    log.info(
        "This experiment has changed since its last sweep. The results of that sweep are kept "
        f"in {kept}, and your notes stay where they are."
    )
