"""The sweeps that are running in a results folder, and the runs that each one holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from uuid import uuid4

from imdb_lab.files import read_json, write_json
from imdb_lab.store.locks import try_lock

PREFIX = ".sweep-"
ACTIVITY_FORMAT = 1


@dataclass
class Activity:
    experiment: str
    titles: dict[str, str] = field(default_factory=dict)  # of the runs that it holds, by id


@contextmanager
def announced(out: Path, experiment: str) -> Iterator[Callable[[dict[str, str]], None]]:
    """Yields a function that adds to the held runs. The system frees the lock if we are killed."""
    out.mkdir(parents=True, exist_ok=True)
    path, activity = out / f"{PREFIX}{uuid4().hex[:8]}.json", Activity(experiment)

    def hold(titles: dict[str, str]) -> None:
        activity.titles |= titles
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
            running.append(Activity(**content))
    return running
