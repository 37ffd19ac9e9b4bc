"""An experiment's curves and settings as TensorBoard's event files."""

import re
import zlib
from contextlib import suppress
from pathlib import Path

from tensorboardX import FileWriter, summary

from imdb_lab.analysis.results import Results
from imdb_lab.config.values import show
from imdb_lab.files import remove
from imdb_lab.store.records import RunRecord

LOGS = "tensorboard"
STEPS_PER_EPOCH = 100  # TensorBoard's steps are whole numbers


def write_logs(results: Results) -> None:
    """A folder for each finished run. Current ones stay, as TensorBoard may have them open."""
    trials = results.record.search.trials if results.record.search else []
    tried = (results.store.folder(trial.run_id).read() for trial in trials if trial.run_id)
    named = [(f"search {n}", run, False) for n, run in enumerate(tried, 1) if run and run.scores]
    named += [(v.label, run, True) for v in results.finished for run in v.done]
    root, wanted = results.folder / LOGS, set()
    for label, run, is_tested in named:
        version = zlib.crc32(run.model_dump_json().encode())
        safe = re.sub(r"[^\w=.,+-]+", "_", label)[:60]
        wanted.add(folder := root / f"{safe}-seed{run.seed}-{version:08x}")
        if not folder.exists():
            _write_run(folder, run, is_tested)
    for folder in set(root.glob("*-seed*-????????")) - wanted:
        for events in folder.glob("events.out.tfevents.*"):
            remove(events)
        with suppress(OSError):  # whatever else lies there is the user's
            folder.rmdir()


def _write_run(folder: Path, run: RunRecord, is_tested: bool) -> None:
    """A search's trials get no test score, so that nobody is tempted to choose by it."""
    settings = {
        key: value if isinstance(value, int | float) else show(value)
        for key, value in (run.settings | {"seed": run.seed}).items()
    }
    scores = ["val_accuracy", "val_loss", *["test_accuracy"] * is_tested]
    writer = FileWriter(str(folder))
    try:
        # Without the first part, which fixes the columns, TensorBoard shows those of every run.
        for part in summary.hparams(settings, {})[1:]:
            writer.add_summary(part)
        for point in run.history:
            for name, value in point.model_dump(exclude={"epoch"}).items():
                writer.add_summary(
                    summary.scalar(name, value), round(point.epoch * STEPS_PER_EPOCH)
                )
        for name in scores:
            writer.add_summary(summary.scalar(f"chosen/{name}", getattr(run.scores, name)), 0)
    finally:
        writer.close()
