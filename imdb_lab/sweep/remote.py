"""The functions that run on a Dask worker. A ticket names one attempt's scratch folder."""

import hashlib
import multiprocessing
import shutil
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from imdb_lab.data.cache import corpus_path, is_whole
from imdb_lab.files import write_bytes
from imdb_lab.store import runs
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep.local import LocalExecutor, WorkerDiedError
from imdb_lab.sweep.worker import ERROR_LOG

RESULT_FILES = {*runs.RESULT_FILES, runs.RECORD, runs.CHECKPOINT, ERROR_LOG}


@cache
def code_version() -> str:
    """The version, and a hash of the source: two checkouts can differ under one number."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())
    return f"{version('imdb-lab')}+{digest.hexdigest()[:8]}"


def has_corpus(fingerprint: str) -> bool:
    return is_whole(corpus_path(fingerprint))


def store_corpus(fingerprint: str, content: bytes) -> None:
    write_bytes(corpus_path(fingerprint), content)


def _scratch(worker: Any, ticket: str) -> RunFolder:
    # Dask removes a worker's local directory when the worker ends.
    return RunFolder(Path(worker.local_directory) / f"imdb-lab-{ticket}")


def stage(ticket: str, files: dict[str, bytes], dask_worker: Any) -> int | None:
    """Returns the staged checkpoint's stamp."""
    folder = _scratch(dask_worker, ticket)
    folder.path.mkdir()
    for name, content in files.items():
        write_bytes(folder.path / name, content)
    return checkpoint_stamp(folder)


def checkpoint_stamp(folder: RunFolder) -> int | None:
    """Changes whenever the checkpoint does."""
    with suppress(FileNotFoundError):
        return (folder.path / runs.CHECKPOINT).stat().st_mtime_ns
    return None


def new_checkpoint(
    ticket: str, known: int | None, dask_worker: Any
) -> tuple[int | None, bytes | None]:
    """The checkpoint's stamp, and its content unless that stamp is the `known` one."""
    folder = _scratch(dask_worker, ticket)
    if (stamp := checkpoint_stamp(folder)) != known:
        with suppress(FileNotFoundError):  # the run has just ended
            return stamp, (folder.path / runs.CHECKPOINT).read_bytes()
    return stamp, None


@dataclass
class Trainer:
    """Trains in a process of its own. Keras draws initial weights from the `random` module's global
    state, which Dask's threads also draw from, so runs in the worker itself would not repeat."""

    executor: LocalExecutor = field(default_factory=lambda: LocalExecutor(workers=1))
    one_at_a_time: threading.Lock = field(default_factory=threading.Lock)
    ticket: str | None = None


_trainers: dict[str, Trainer] = defaultdict(Trainer)  # by worker address


def train(spec: RunSpec, ticket: str) -> None:
    from distributed import get_worker

    # Daemons may not have children, lest they be orphaned. Ours ends with its parent anyway.
    multiprocessing.current_process().daemon = False
    folder, trainer = _scratch(get_worker(), ticket), _trainers[get_worker().address]
    with trainer.one_at_a_time:
        trainer.ticket = ticket
        try:
            if folder.path.exists():  # else it was abandoned while it waited
                trainer.executor.submit(spec, folder).result()
        except WorkerDiedError as death:
            folder.write(spec, status="failed", error=str(death))


def progress(ticket: str, dask_worker: Any) -> tuple[float | None, list[dict[str, Any]]]:
    folder = _scratch(dask_worker, ticket)
    return folder.progress(), folder.curve()


def collect(ticket: str, dask_worker: Any) -> dict[str, bytes]:
    folder = _scratch(dask_worker, ticket).path
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.name in RESULT_FILES}
    shutil.rmtree(folder)
    return files


def abandon(ticket: str, dask_worker: Any) -> None:
    if _trainers[dask_worker.address].ticket == ticket:
        _trainers.pop(dask_worker.address).executor.close()
    shutil.rmtree(_scratch(dask_worker, ticket).path, ignore_errors=True)
