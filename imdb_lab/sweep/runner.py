"""Getting a list of runs done: reuse what is stored, claim the rest, and keep workers busy."""

import itertools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from filelock import BaseFileLock

from imdb_lab.files import remove
from imdb_lab.messages import log
from imdb_lab.store.activity import Hold
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import CHECKPOINT, LOCK, START, RunFolder, RunStore
from imdb_lab.sweep.cost import Speeds, ending_together, makespan
from imdb_lab.sweep.local import WorkerDiedError
from imdb_lab.sweep.plan import Job, with_pretraining
from imdb_lab.sweep.progress import Display

POLL_SECONDS = 0.25


class Executor(Protocol):
    """Wherever runs are trained: `local.py` or `cluster.py`."""

    def capacity(self) -> int:
        """How many runs may be in flight now."""

    def submit(self, spec: RunSpec, folder: RunFolder) -> Future[None]:
        """Trains from the folder's checkpoint, if any. At the end the folder holds the run."""

    def close(self) -> None:
        """Stops at once; checkpoints stay."""


@dataclass
class InFlight:
    job: Job
    lock: BaseFileLock
    folder: RunFolder  # where it trains
    fraction: float = 0
    first_seen: tuple[float, float] | None = None  # (time, fraction) once training had begun

    def full_seconds(self) -> float | None:
        """The length of the whole run, at the pace seen so far."""
        if self.first_seen is None or self.fraction - self.first_seen[1] < 0.05:
            return None
        return (time.monotonic() - self.first_seen[0]) / (self.fraction - self.first_seen[1])


class Runner:
    def __init__(
        self,
        store: RunStore,
        executor: Executor,
        hold: Hold,
        retrain: bool = False,
        gpu_workers: int | None = None,
    ) -> None:
        self.store, self.executor, self.display = store, executor, Display()
        self._hold = hold  # keeps `clean` away from the runs, and tells the results page of them
        self._retrain = retrain  # train each run once, whatever is stored
        self._gpu_workers = gpu_workers  # how many networks may train at once, if fewer than runs
        self._in_flight: dict[Future[None], InFlight] = {}
        self._attempted: set[str] = set()  # a failed run is retried by the next invocation
        self._speeds: Speeds | None = None
        self._info_once = cache(log.info)
        self._spare: dict[Future[None], InFlight] = {}  # on workers that would otherwise idle
        self.begun_early: set[str] = set()  # the ids of spare runs that nobody has asked for yet
        self.has_work = False

    def run(
        self,
        jobs: list[Job],
        on_tick: Callable[[bool], None],
        runs_to_follow: int = 0,
        spare: Sequence[Job] = (),
    ) -> None:
        """Returns when every job has ended.

        `on_tick` is told whether a run just did. `runs_to_follow` only informs the time estimate.
        `spare` jobs are likely to be asked for next, so idle workers begin them, unannounced.
        """
        self._hold({job.run_id: job.title for job in with_pretraining(jobs)})
        waiting, spare = self._line_up(jobs), with_pretraining([*spare])
        self.display.expect(len(waiting) + len(self._in_flight) + runs_to_follow)
        typical = list(itertools.islice(itertools.cycle(waiting), runs_to_follow))
        were_training: list[Future[None]] = []
        while waiting or self._in_flight:
            before = len(waiting) + len(self._in_flight)
            self._collect()
            capacity = self.executor.capacity()
            for job in list(waiting):
                has_room = len(self._in_flight) < capacity and not self._awaits_gpu(job)
                if has_room and not self._awaits_pretraining(job, waiting) and self._start(job):
                    waiting.remove(job)
            running = [(run.job, run.fraction) for run in self._in_flight.values()]
            if [*self._in_flight] != were_training:
                were_training = [*self._in_flight]
                self._hold({}, [job.run_id for job, _ in running])
            self.display.update(
                running, self._seconds_left(waiting + typical, self._gpu_workers or capacity)
            )
            self.has_work = bool(waiting or self._in_flight)
            self._tend_spare(spare if self._in_flight and not waiting else [], capacity)
            on_tick(len(waiting) + len(self._in_flight) < before)
            if self._in_flight:
                wait(self._in_flight, POLL_SECONDS, FIRST_COMPLETED)
            elif waiting:
                time.sleep(POLL_SECONDS)

    def close(self) -> None:
        for future in list(self._spare):
            self._drop_spare(future)
        self.executor.close()
        for run in self._in_flight.values():
            run.lock.release()
        self.display.close()

    def is_missing(self, job: Job) -> bool:
        if job.run_id in self._attempted:
            return False
        return self._retrain or not self.store.folder(job.run_id).is_done()

    def _line_up(self, jobs: list[Job]) -> list[Job]:
        """The jobs to start, in order. Spare runs go on if they are among them, and else stop."""
        wanted = {job.run_id: job for job in with_pretraining(jobs)}
        for future, run in list(self._spare.items()):
            if future.done() or not wanted.pop(run.job.run_id, None):
                self._drop_spare(future)
            else:
                self._in_flight[future] = self._spare.pop(future)
                self._attempted.add(run.job.run_id)
                self.begun_early.remove(run.job.run_id)
                self.display.start(run.job)
        left = [j for j in wanted.values() if j.run_id in self.begun_early or self.is_missing(j)]
        self.begun_early -= wanted.keys()
        first, rest = ([j for j in left if j.spec.is_pretraining == b] for b in (True, False))
        order = ending_together(
            [j.work for j in rest], self._gpu_workers or self.executor.capacity()
        )
        return first + [rest[index] for index in order]

    def _tend_spare(self, jobs: list[Job], capacity: int) -> None:
        for future in [future for future in self._spare if future.done()]:
            self._drop_spare(future)
        for job in jobs:
            if len(self._in_flight) + len(self._spare) >= capacity or self._awaits_gpu(job):
                return
            folder = self.store.folder(job.run_id)
            source = job.pretraining and self.store.folder(job.pretraining.run_id)
            is_new = job.run_id not in self.begun_early and not folder.unchecked_record()
            if is_new and (not source or source.is_done()) and (lock := folder.try_lock()):
                if folder.unchecked_record():  # another sweep has just ended it
                    lock.release()
                    continue
                folder.clear_for_training()
                if source:
                    folder.adopt_pretrained(source)
                self.begun_early.add(job.run_id)
                self._spare[self.executor.submit(job.spec, folder)] = InFlight(job, lock, folder)

    def _drop_spare(self, future: Future[None]) -> None:
        """Stops it, unless it has ended."""
        future.cancel()
        run = self._spare.pop(future)
        run.folder.forget_progress()
        remove(run.folder.path / START)
        run.lock.release()
        with suppress(OSError):
            if [path.name for path in run.folder.path.iterdir()] == [LOCK]:
                remove(run.folder.path / LOCK)
                run.folder.path.rmdir()

    def _awaits_gpu(self, job: Job) -> bool:
        runs = (self._in_flight | self._spare).values()
        networks = sum(run.job.spec.trains_a_network for run in runs)
        return job.spec.trains_a_network and networks == self._gpu_workers

    def _awaits_pretraining(self, job: Job, waiting: list[Job]) -> bool:
        others = itertools.chain(waiting, (run.job for run in self._in_flight.values()))
        needed = job.pretraining
        return needed is not None and any(other.run_id == needed.run_id for other in others)

    def _start(self, job: Job) -> bool:
        """Whether the job has stopped waiting."""
        folder = self.store.folder(job.run_id)
        lock = folder.try_lock()
        if lock is None:
            self._info_once(f"{job.title}: another sweep is training this; waiting for it.")
            return False
        if not self.is_missing(job):
            lock.release()
            self.display.finish(job, folder.read())
            return True
        if (stored := folder.read()) and stored.status == "done":
            folder = folder.understudy()
        folder.clear_for_training()
        if self._retrain:
            remove(folder.path / CHECKPOINT)
        if job.continues:
            folder.adopt_checkpoint(self.store.folder(job.continues))
        if not self._retrain and not folder.has_checkpoint():
            self._train_on(job, folder)
        self._attempted.add(job.run_id)
        if job.pretraining:
            source = self.store.folder(job.pretraining.run_id)
            if not source.is_done():
                reason = record.error if (record := source.read()) else "its files are incomplete"
                folder.write(job.spec, status="failed", error=f"its pretraining failed: {reason}")
                lock.release()
                self.display.finish(job, folder.read())
                return True
            folder.adopt_pretrained(source)
        self._in_flight[self.executor.submit(job.spec, folder)] = InFlight(job, lock, folder)
        self.display.start(job)
        return True

    def _train_on(self, job: Job, folder: RunFolder) -> None:
        for spec in job.shorter_runs():
            if (shorter := self.store.folder(spec.run_id)).has_checkpoint() and shorter.is_done():
                log.info(f"{job.title}: training on from epoch {spec.settings.train.epochs}.")
                return folder.adopt_checkpoint(shorter)

    def _collect(self) -> None:
        for future, run in list(self._in_flight.items()):
            folder, home = run.folder, self.store.folder(run.job.run_id)
            if (fraction := folder.progress()) is not None:
                run.fraction = fraction
                run.first_seen = run.first_seen or (time.monotonic(), fraction)
            if not future.done():
                continue
            try:
                future.result()
            except WorkerDiedError as death:
                if not folder.is_done():
                    folder.write(run.job.spec, status="failed", error=str(death))
            folder.forget_progress()
            remove(folder.path / START)
            record = folder.read()
            if folder != home:
                home.take_over(folder)
            self._in_flight.pop(future).lock.release()
            if record and self._speeds:
                self._speeds.add(record)
            self.display.finish(run.job, record)
            if folder != home and folder.path.exists():
                log.info(f"{run.job.title}: the result that was stored before is kept.")

    def _seconds_left(self, waiting: list[Job], workers: int) -> float | None:
        speeds = self._speeds = self._speeds or Speeds(self.store.newest_first())
        running = list(self._in_flight.values())
        paces = [seconds / run.job.work for run in running if (seconds := run.full_seconds())]
        left = []
        begun = [(run.job, run.fraction, run.full_seconds() or 0) for run in running]
        for job, fraction, at_least in begun + [(job, 0, 0) for job in waiting]:
            seconds = speeds.seconds(job.spec.settings, job.sizes)
            if seconds is None:
                if not paces:
                    return None
                seconds = max(paces) * job.work
            left.append(max(seconds, at_least) * (1 - fraction))
        return makespan(left, workers)
