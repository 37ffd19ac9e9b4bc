"""Keeping an experiment as it was, when a changed config takes over its folder."""

from collections.abc import Iterable
from pathlib import Path

from imdb_lab.config.paths import absolute_paths, relative_paths
from imdb_lab.files import copy, move, numbered
from imdb_lab.outputs import EARLIER, WRITTEN, is_labs
from imdb_lab.store.diagnosis import DIAGNOSIS
from imdb_lab.store.experiments import write_experiment
from imdb_lab.store.records import ExperimentRecord
from imdb_lab.store.runs import RunStore


def any_done(run_ids: Iterable[str], store: RunStore) -> bool:
    records = (store.folder(run_id).unchecked_record() for run_id in run_ids)
    return any(run and run.status == "done" for run in records)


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
