"""Keeping an experiment as it was, when a changed config takes over its folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from imdb_lab.config.paths import absolute_paths, relative_paths
from imdb_lab.files import copy, move, numbered, read_json, write_json
from imdb_lab.outputs import EARLIER, WRITTEN, is_labs
from imdb_lab.store.diagnosis import DIAGNOSIS
from imdb_lab.store.experiments import write_experiment
from imdb_lab.store.records import ExperimentRecord
from imdb_lab.store.runs import RunStore

ORIGIN = ".origin.json"  # which config file the folder belongs to
ORIGIN_FORMAT = 1


def drops_runs(earlier: ExperimentRecord, now: ExperimentRecord, store: RunStore) -> bool:
    """Whether any finished run would no longer be part of the experiment."""
    dropped = (store.folder(i).unchecked_record() for i in earlier.run_ids() - now.run_ids())
    return any(run and run.status == "done" for run in dropped)


def keep_version(
    folder: Path, record: ExperimentRecord, moved: Iterable[str], copied: Iterable[str]
) -> Path:
    """Makes an experiment's folder inside `folder`. While that is there, `clean` keeps its runs."""
    target = next(path for path in numbered(folder / EARLIER / "version") if not path.exists())
    content = relative_paths(absolute_paths(record.model_dump(), folder), target)
    has_list = (folder / WRITTEN).exists()  # earlier releases kept none
    for name in (WRITTEN, *copied):
        if (folder / name).is_file():
            copy(folder / name, target / name)
    write_experiment(target, ExperimentRecord(**content))
    for path in (folder / name for name in moved):
        if is_labs(path) or (path.is_file() and (not has_list or path.name == DIAGNOSIS)):
            move(path, target / path.name)
    return target


def write_origin(folder: Path, config: Path) -> None:
    try:
        place = os.path.relpath(config.resolve(), folder.resolve())
    except ValueError:  # no relative path leads to another Windows drive
        place = str(config.resolve())
    write_json(folder / ORIGIN, ORIGIN_FORMAT, {"config": place})


def belongs_to_another(folder: Path, config: Path) -> bool:
    """Whether the folder was made from another config file, which is still there."""
    origin = read_json(folder / ORIGIN, ORIGIN_FORMAT) or {}
    other = folder.resolve() / str(origin.get("config", ""))
    return other.is_file() and other.read_bytes() != config.read_bytes()
