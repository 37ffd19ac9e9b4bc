"""Progress on stderr: live bars on a terminal, plain lines elsewhere."""

import logging
import sys
import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn
from rich.table import Column

from imdb_lab.messages import log
from imdb_lab.store.records import RunRecord
from imdb_lab.sweep.plan import Job

PLAIN_LINE_SECONDS = 30


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def outcome(record: RunRecord | None) -> str:
    if record and record.scores:
        return f"validation {record.scores.val_accuracy:.2%}, {duration(record.total_seconds)}"
    if record and record.pretraining:
        return duration(record.total_seconds)
    return f"failed: {record.error if record else 'its files are incomplete'}"


class Display:
    def __init__(self) -> None:
        self._bars = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(max_width=44)),
            BarColumn(),
            TaskProgressColumn(),
            console=Console(stderr=True, soft_wrap=True, force_jupyter=False),
            transient=True,
            auto_refresh=False,
            disable=not (log.isEnabledFor(logging.INFO) and sys.stderr.isatty()),
        )
        self._overall = self._bars.add_task("")
        self._tasks: dict[str, TaskID] = {}
        self._total = self._ended = 0
        self._last_plain_line = time.monotonic()

    def expect(self, more_runs: int) -> None:
        self._total = self._ended + more_runs

    def start(self, job: Job) -> None:
        self._tasks[job.run_id] = self._bars.add_task(f"  {job.title}", total=1)
        if self._bars.disable:
            log.info(f"started {job.title}")
        else:
            self._bars.start()

    def update(self, running: list[tuple[Job, float]], seconds_left: float | None) -> None:
        left = "" if seconds_left is None else f", about {duration(seconds_left)} left"
        overall = f"{self._ended} of {self._total} runs{left}"
        completed = self._ended + sum(fraction for _, fraction in running)
        self._bars.update(
            self._overall, description=overall, total=self._total, completed=completed
        )
        for job, fraction in running:
            self._bars.update(self._tasks[job.run_id], completed=fraction)
        self._bars.refresh()
        if self._bars.disable and time.monotonic() - self._last_plain_line > PLAIN_LINE_SECONDS:
            self._last_plain_line = time.monotonic()
            log.info("; ".join([overall, *(f"{job.title}: {part:.0%}" for job, part in running)]))

    def finish(self, job: Job, record: RunRecord | None) -> None:
        self._ended += 1
        if job.run_id in self._tasks:
            self._bars.remove_task(self._tasks.pop(job.run_id))
        log.info(f"[{self._ended}/{self._total}] {job.title}: {outcome(record)}")

    def close(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()
