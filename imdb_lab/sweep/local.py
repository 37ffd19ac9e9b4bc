"""Training in worker processes on this machine."""

import os
import re
import signal
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass

from loky import BrokenProcessPool, ProcessPoolExecutor

from imdb_lab import machine
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep.cost import allowed_growth
from imdb_lab.sweep.worker import execute_in_worker, start_worker, worker_environment

NO_GPU = "-1"


class WorkerDiedError(Exception):
    """The run's process ended before the run did."""


@dataclass
class Slot:
    """A pool of one process. In a shared pool, one death would fail every run in flight."""

    environment: dict[str, str]
    pool: ProcessPoolExecutor | None = None
    busy: bool = False
    modules: frozenset[tuple[str, str]] = frozenset()  # of a student's, that its process has run


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A new process inherits this, so it prints no traceback before `start_worker` has run."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class LocalExecutor:
    """With `gpu_workers`, only that many train networks, and other runs keep off the GPUs.

    Cancelling a run's future stops its process.
    """

    def __init__(
        self, workers: int, threads: int = 1, gpu_workers: int | None = None, networks: bool = True
    ) -> None:
        # Loky replaces a worker that has grown by this much. That is wanted here, and not news.
        self._limit = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(allowed_growth(workers))}
        warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
        gpus = machine.gpus() if networks else []
        self._slots = [
            Slot(worker_environment(threads, gpus[index % len(gpus)] if gpus else None))
            for index in range(gpu_workers or workers)
        ]
        self._cpu_slots = self._slots
        if gpu_workers:
            self._cpu_slots = [Slot(worker_environment(threads, NO_GPU)) for _ in range(workers)]

    def capacity(self) -> int:
        return len(self._cpu_slots)

    def submit(self, spec: RunSpec, folder: RunFolder) -> Future[None]:
        wants_gpu = spec.trains_a_network and not spec.only_tries_code
        slots = self._slots if wants_gpu else self._cpu_slots

        def is_tainted(slot: Slot) -> bool:
            """Code can patch Keras or the lab, so a run must meet none that its id doesn't name."""
            return not spec.only_tries_code and not slot.modules <= spec.modules

        free = (slot for slot in slots if not slot.busy)
        slot = min(free, key=lambda slot: (is_tainted(slot), -len(slot.modules)))
        if is_tainted(slot) and slot.pool:
            slot.pool.shutdown(kill_workers=True)
            slot.pool = None
        slot.modules = spec.modules | (slot.modules if slot.pool else frozenset())
        starting = _ignoring_ctrl_c() if slot.pool is None else nullcontext()
        if slot.pool is None:
            environment = slot.environment | self._limit
            slot.pool = ProcessPoolExecutor(
                1, initializer=start_worker, initargs=(os.getpid(),), env=environment
            )
        try:
            with starting:
                running = slot.pool.submit(execute_in_worker, spec, folder)
        except BrokenProcessPool:  # it died during an earlier run, or while idle
            slot.pool = None
            return self.submit(spec, folder)
        slot.busy = True
        outcome: Future[None] = Future()

        def finish(ended: Future[None]) -> None:
            if outcome.cancelled():
                return
            slot.busy = False
            error = ended.exception()
            if isinstance(error, BrokenProcessPool):
                code = re.search(r"\{(.+?)\}", str(error))
                error = WorkerDiedError(
                    f"its process died{f' with {code[1]}' if code else ''}. "
                    "If memory ran out, lower --workers."
                )
            with suppress(InvalidStateError):  # it was cancelled just now
                outcome.set_exception(error) if error else outcome.set_result(None)

        def stop(outcome: Future[None]) -> None:
            if outcome.cancelled() and slot.pool:
                slot.pool.shutdown(kill_workers=True)
                slot.pool, slot.busy = None, False

        outcome.add_done_callback(stop)
        running.add_done_callback(finish)
        return outcome

    def close(self) -> None:
        for pool in {slot.pool for slot in self._slots + self._cpu_slots if slot.pool}:
            pool.shutdown(kill_workers=True)
