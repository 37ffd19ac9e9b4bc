"""The functions that run on a Dask worker. A ticket names one attempt's scratch folder."""

import hashlib
import os
import shutil
import threading
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from imdb_lab.data.cache import corpus_path, is_whole
from imdb_lab.files import write_bytes
from imdb_lab.store import runs
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep.worker import ERROR_LOG, execute, worker_environment

RESULT_FILES = {*runs.RESULT_FILES, runs.RECORD, runs.CHECKPOINT, ERROR_LOG}

# Runs in one process share Keras's global seed and the traced steps, so they take turns.
_one_at_a_time = threading.Lock()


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


def stage(ticket: str, files: dict[str, bytes], dask_worker: Any) -> None:
    folder = _scratch(dask_worker, ticket)
    folder.path.mkdir()
    for name, content in files.items():
        write_bytes(folder.path / name, content)


def train(spec: RunSpec, ticket: str) -> None:
    from distributed import get_worker

    with _one_at_a_time:
        os.environ.update(worker_environment())
        execute(spec, _scratch(get_worker(), ticket))


def progress(ticket: str, dask_worker: Any) -> float | None:
    return _scratch(dask_worker, ticket).progress()


def collect(ticket: str, dask_worker: Any) -> dict[str, bytes]:
    folder = _scratch(dask_worker, ticket).path
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.name in RESULT_FILES}
    shutil.rmtree(folder)
    return files


def abandon(ticket: str, dask_worker: Any) -> None:
    """Dask can't interrupt a task, but without its folder the run stops at its next report."""
    shutil.rmtree(_scratch(dask_worker, ticket).path, ignore_errors=True)
