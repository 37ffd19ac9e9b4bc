"""The sweeps that are running in a results folder, and the runs that each one holds."""

import os
import platform
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol
from uuid import uuid4

import psutil

from imdb_lab.files import read_json, write_json
from imdb_lab.store.locks import try_lock

PREFIX = ".sweep-"
ACTIVITY_FORMAT = 1
SILENT_SECONDS = 7 * 24 * 3600  # after which a sweep on another machine counts as killed


@dataclass
class Activity:
    experiment: str
    titles: dict[str, str] = field(default_factory=dict)  # of the runs that it holds, by id
    host: str = ""
    process: int = 0
    training: list[str] = field(default_factory=list)  # the ids of those that it is training now

    def has_ended(self, last_heard: float) -> bool:
        """For drives without locks."""
        if self.host == platform.node():
            return not psutil.pid_exists(self.process)
        return time.time() - last_heard > SILENT_SECONDS


class Hold(Protocol):
    def __call__(self, titles: dict[str, str], training: Iterable[str] = ()) -> None:
        """Adds to the held runs, and says which are training."""


@contextmanager
def announced(out: Path, experiment: str) -> Iterator[Hold]:
    """The system frees the lock if we are killed."""
    out.mkdir(parents=True, exist_ok=True)
    path = out / f"{PREFIX}{uuid4().hex[:8]}.json"
    activity = Activity(experiment, host=platform.node(), process=os.getpid())

    def hold(titles: dict[str, str], training: Iterable[str] = ()) -> None:
        activity.titles |= titles
        activity.training = list(training)
        write_json(path, ACTIVITY_FORMAT, asdict(activity))

    lock = try_lock(path.with_suffix(".lock"))
    try:
        hold({})
        yield hold
    finally:
        if lock:
            lock.release()
        _remove(path)


def _remove(path: Path) -> None:
    for file in (path, path.with_suffix(".lock")):
        with suppress(OSError):
            file.unlink()


def running_sweeps(out: Path) -> list[Activity]:
    running = []
    for path in out.glob(f"{PREFIX}*.json"):
        lock = None
        with suppress(PermissionError):
            lock = try_lock(path.with_suffix(".lock"))
        if lock and lock.is_locked:  # its sweep was killed
            lock.release()
            _remove(path)
        elif content := read_json(path, ACTIVITY_FORMAT):
            activity = Activity(**content)
            with suppress(FileNotFoundError):  # it has just finished
                if lock and activity.has_ended(path.stat().st_mtime):
                    _remove(path)
                else:
                    running.append(activity)
    return running
