"""Training on Dask's workers, which share no files with this machine."""

import ipaddress
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from imdb_lab.data.cache import corpus_path
from imdb_lab.errors import LabError
from imdb_lab.files import remove, write_bytes
from imdb_lab.messages import log
from imdb_lab.shipped_files import manual
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.kept_code import write_sources
from imdb_lab.store.runs import CHECKPOINT, RECORD, START, RunFolder
from imdb_lab.sweep import remote
from imdb_lab.sweep.local import WorkerDiedError

CONNECT_SECONDS = 5
REMINDER_SECONDS = 600  # while there is no worker; a batch system may take hours to start one
CHECKPOINT_SECONDS = 30  # between fetching a run's checkpoints
ATTEMPTS = 3  # in a row that leave no new checkpoint
POLL_SECONDS = 0.5
PRIVATE_SCHEMES = ("tls", "wss", "inproc")


def refuse_unencrypted(address: str) -> None:
    """Without TLS, anyone on the way could read the data, or answer with code for us to run."""
    scheme, _, place = address.rpartition("://")
    if scheme in PRIVATE_SCHEMES:
        return
    with suppress(ValueError):
        # No name is looked up, since the answer could change before we connect.
        host = urlsplit(f"//{place}").hostname or ""
        if "@" not in place and (host == "localhost" or ipaddress.ip_address(host).is_loopback):
            return
    raise LabError(
        f"--scheduler {address}: your data and code would travel there unencrypted. For a "
        "scheduler on this machine, use tcp://127.0.0.1:PORT. For one on another, use a tls:// "
        f"address, as {manual('going-further.md')} shows."
    )


def connect(scheduler: Any) -> Any:
    """`scheduler` is an address or a `distributed.Client`."""
    if not isinstance(scheduler, str):
        if scheduler.scheduler:  # else it is closed, which the first question to it reports
            refuse_unencrypted(scheduler.scheduler.address)
        return scheduler
    refuse_unencrypted(scheduler)
    try:
        from distributed import Client
    except ImportError:
        raise LabError(
            '--scheduler needs Dask. Install it with `pip install ".[cluster]"`.'
        ) from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise LabError(
            f"--scheduler {scheduler}: can't reach a Dask scheduler there ({error}). Start one "
            "with `dask scheduler`, and pass the address that it prints."
        ) from None


class ClusterExecutor:
    """Gives each worker one run at a time. A thread here sees each run there and back."""

    def __init__(self, scheduler: Any, limit: int | None = None) -> None:
        self._client, self._owns_client = connect(scheduler), isinstance(scheduler, str)
        self._limit = limit
        self._threads = ThreadPoolExecutor(max_workers=1000)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._futures: list[Future[None]] = []
        self._troubled: set[str] = set()
        self._busy: set[str] = set()
        self._up_to_date: set[str] = set()
        self._demand: Any = None
        try:
            for worker in self._workers():
                self._refuse_other_version(worker)
        except LabError:
            self.close()
            raise

    def capacity(self) -> int:
        # With no worker, one run is let in to wait for one.
        return max(1, min(len(self._workers()), self._limit or 1000))

    def submit(self, spec: RunSpec, folder: RunFolder) -> Future[None]:
        # An adaptive cluster keeps a worker only while a task waits. No worker can take this one.
        self._demand = self._demand or self._client.submit(int, resources={"never": 1}, pure=False)
        self._futures.append(self._threads.submit(self._see_through, spec, folder))
        return self._futures[-1]

    def close(self) -> None:
        self._closed.set()
        wait(self._futures, CONNECT_SECONDS)  # a silent worker must not hold up Ctrl-C
        self._threads.shutdown(wait=False)
        if self._demand:
            self._demand.release()
        if self._owns_client:
            self._client.close()

    def _workers(self) -> list[str]:
        try:
            if self._client.status == "running":
                return list(self._client.nthreads())
        except (OSError, AttributeError):
            pass
        raise LabError("Lost the Dask scheduler. Run the same command once it is back.")

    def _call(self, worker: str, function: Any, *arguments: Any) -> Any:
        answers = self._client.run(function, *arguments, workers=[worker])
        if worker not in answers:
            raise ConnectionError(worker)
        return answers[worker]

    def _refuse_other_version(self, worker: str) -> None:
        # A local function travels by value, so this works even where imdb-lab is not installed.
        def installed() -> str:
            try:
                from imdb_lab.sweep.remote import code_version
            except ImportError:
                return "not installed"
            return code_version()

        if worker not in self._up_to_date:
            theirs, ours = self._call(worker, installed), remote.code_version()
            if theirs != ours:
                raise LabError(
                    f"Dask worker {worker}: its imdb-lab version is {theirs}, and this one is "
                    f"{ours}. Install the same imdb-lab on every worker, and restart them."
                )
            self._up_to_date.add(worker)

    def _see_through(self, spec: RunSpec, folder: RunFolder) -> None:
        deaths = 0
        while deaths < ATTEMPTS:
            worker, began_with = self._claim_worker(), remote.checkpoint_stamp(folder)
            try:
                files = self._train_on(worker, spec, folder)
            except WorkerDiedError as death:
                log.info(f"Lost Dask worker {worker} ({death}); its run goes to the next one.")
                deaths = deaths + 1 if remote.checkpoint_stamp(folder) == began_with else 0
                self._troubled.add(worker)
                continue
            finally:
                self._busy.discard(worker)
            write_sources(folder.path, spec)
            for name in sorted(files.keys() & remote.RESULT_FILES, key=lambda name: name == RECORD):
                write_bytes(folder.path / name, files[name])
            if CHECKPOINT not in files:
                remove(folder.path / CHECKPOINT)
            return
        raise WorkerDiedError(f"{ATTEMPTS} Dask workers died while training it.")

    def _claim_worker(self) -> str:
        remind_at = 0.0
        while True:
            with self._lock:
                workers = self._workers()
                if free := [worker for worker in workers if worker not in self._busy]:
                    chosen = min(free, key=lambda worker: worker in self._troubled)
                    self._busy.add(chosen)
                    return chosen
            if not workers and time.monotonic() >= remind_at:
                remind_at = time.monotonic() + REMINDER_SECONDS
                log.info("The Dask scheduler has no workers yet; waiting for one. Ctrl-C stops.")
            self._pause()

    def _pause(self) -> None:
        if self._closed.wait(POLL_SECONDS):
            raise InterruptedError

    def _send_data(self, worker: str, spec: RunSpec) -> None:
        beside = spec.pretraining_data if spec.is_pretraining or spec.settings.self_training else ""
        for fingerprint in filter(None, [spec.data.fingerprint, beside]):
            if not self._call(worker, remote.has_corpus, fingerprint):
                log.info(f"Sending the data to {worker}.")
                content = corpus_path(fingerprint).read_bytes()
                self._call(worker, remote.store_corpus, fingerprint, content)

    def _train_on(self, worker: str, spec: RunSpec, folder: RunFolder) -> dict[str, bytes]:
        ticket, future = uuid4().hex, None
        try:
            self._refuse_other_version(worker)
            self._send_data(worker, spec)
            carried = [
                path for name in (CHECKPOINT, START) if (path := folder.path / name).exists()
            ]
            files = {path.name: path.read_bytes() for path in carried}
            stamp = self._call(worker, remote.stage, ticket, files)
            future = self._client.submit(remote.train, spec, ticket, workers=[worker], pure=False)
            fetch_at = time.monotonic() + CHECKPOINT_SECONDS
            while not future.done():
                self._pause()
                fraction, curve = self._call(worker, remote.progress, ticket)
                if fraction is not None:
                    folder.write_progress(fraction)
                if curve != folder.curve():
                    folder.write_curve(curve)
                if time.monotonic() >= fetch_at:  # so that a job's time limit costs little
                    fetch_at = time.monotonic() + CHECKPOINT_SECONDS
                    stamp, content = self._call(worker, remote.new_checkpoint, ticket, stamp)
                    if content:
                        write_bytes(folder.path / CHECKPOINT, content)
            if future.status == "error" and isinstance(future.exception(), OSError):
                raise LabError(f"Dask worker {worker} can't write: {future.exception()}.")
            future.result(timeout=CONNECT_SECONDS)
            return dict(self._call(worker, remote.collect, ticket))
        except (InterruptedError, LabError):
            with suppress(Exception):
                self._call(worker, remote.abandon, ticket)
            raise
        except Exception as error:
            # Dask reports a vanished worker in many ways, so ask the scheduler what happened.
            self._pause()
            if worker in self._workers() and not isinstance(error, OSError):
                raise
            raise WorkerDiedError(type(error).__name__) from error
        finally:
            if future is not None:
                future.release()
