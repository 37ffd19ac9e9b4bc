"""Disk use, and removing what no result needs."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from imdb_lab.errors import LabError
from imdb_lab.files import PARTIAL_PREFIX
from imdb_lab.outputs import EARLIER
from imdb_lab.store import experiments, runs
from imdb_lab.store.activity import running_sweeps
from imdb_lab.store.kept_code import CODE_FOLDER
from imdb_lab.store.records import RUN_ID, ExperimentRecord
from imdb_lab.store.runs import RunFolder, RunStore

# The record goes first, so that a half-removed run is never taken for a finished one.
LABS_FILES = (
    runs.RECORD,
    *runs.RESULT_FILES,
    runs.CHECKPOINT,
    runs.START,
    runs.UNDERSTUDY,
    ".progress",  # of earlier releases
    CODE_FOLDER,
)
SIGNS_OF_AN_EXPERIMENT = {experiments.RECORD, "runs.csv", "history.csv"}


def disk_use(path: Path) -> int:
    with suppress(FileNotFoundError):  # a running sweep replaces files
        if path.is_dir() and not path.is_symlink():
            return sum(map(disk_use, path.iterdir()))
        return path.lstat().st_size
    return 0


def _records(out: Path) -> list[ExperimentRecord]:
    """Those in subfolders too: a student may have tidied an experiment away."""

    def stop(error: OSError) -> None:
        raise LabError(f"{error.filename}: can't be read, so nothing was removed.")

    records, seen = [], set()
    for top, folders, files in os.walk(out, onerror=stop, followlinks=True):
        folder = Path(top)
        folders[:] = [f for f in folders if f != runs.RUNS_FOLDER and folder.resolve() not in seen]
        seen.add(folder.resolve())
        if (
            folder != out
            and folder.name != EARLIER
            and not SIGNS_OF_AN_EXPERIMENT.isdisjoint(files)
        ):
            if (record := experiments.find_experiment(folder)) is None:
                raise LabError(
                    f"{folder / experiments.RECORD}: missing or damaged, so nothing was removed: "
                    "it may need any run. Run its sweep again, or move its folder out of "
                    f"{out}."
                )
            records.append(record)
    return records


def _held(out: Path) -> set[str]:
    return {run_id for sweep in running_sweeps(out) for run_id in sweep.titles}


def _labs_files(folder: RunFolder) -> list[Path]:
    """Whatever else lies in a run's folder is the user's."""
    named = (folder.path / name for name in LABS_FILES)
    return [*filter(Path.exists, named), *folder.path.glob(f"{PARTIAL_PREFIX}*")]


def unused_runs(out: Path) -> dict[str, int]:
    """Their bytes, by id."""
    store, root = RunStore(out), out / runs.RUNS_FOLDER
    if root.is_symlink():
        raise LabError(
            f"{root}: is a link, so other results may use its runs. Nothing was removed."
        )
    records = _records(out)
    used = _held(out).union(*(record.run_ids() for record in records))
    needed = (store.folder(run_id).unchecked_record() for run_id in tuple(used))
    used |= {run.pretrained for run in needed if run and run.pretrained}
    is_searching = any(record.is_searching for record in records)
    unused = {}
    for path in sorted(root.glob("*")):
        if re.fullmatch(RUN_ID, path.name) and path.name not in used and not path.is_symlink():
            folder = RunFolder(path)
            run = folder.unchecked_record()
            # An interrupted search may not have recorded its latest trials, or what they need.
            is_kept = is_searching and (run is None or run.pretraining is not None)
            if not is_kept and (files := _labs_files(folder)) and _is_free(folder):
                unused[path.name] = sum(map(disk_use, files))
    return unused


def kept_checkpoints(out: Path) -> dict[str, int]:
    """Those that finished runs keep for training on. Their bytes, by "id/checkpoint.npz"."""
    held = _held(out)
    return {
        f"{path.parent.name}/{path.name}": disk_use(path)
        for path in sorted((out / runs.RUNS_FOLDER).glob(f"*/{runs.CHECKPOINT}"))
        if re.fullmatch(RUN_ID, path.parent.name) and not path.parent.is_symlink()
        if path.parent.name not in held and (path.parent / runs.RECORD).exists()
    }


def spare_files(out: Path) -> dict[str, int]:
    """The unused runs, and the checkpoints that the others keep."""
    unused, kept = unused_runs(out), kept_checkpoints(out)
    return unused | {name: kept[name] for name in kept if name.partition("/")[0] not in unused}


def _is_free(folder: RunFolder) -> bool:
    if lock := folder.try_lock():
        lock.release()
    return lock is not None


def remove_runs(out: Path, names: Iterable[str]) -> dict[str, int]:
    """Those of them that are still among the `spare_files`. Returns what was removed."""
    spare, removed = spare_files(out), {}
    for name in (name for name in names if name in spare):
        run_id, _, file = name.partition("/")
        folder = RunStore(out).folder(run_id)
        if (lock := folder.try_lock()) is None:
            continue
        try:
            if run_id in _held(out):
                continue
            for path in [folder.path / file] if file else _labs_files(folder):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            removed[name] = spare[name]
        finally:
            lock.release()
        if not file:
            with suppress(OSError):
                (folder.path / runs.LOCK).unlink(missing_ok=True)
                folder.path.rmdir()
    return removed
