"""Sweeps from Python scripts and notebooks."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from imdb_lab.api.result import SweepResult
from imdb_lab.config.assignment import Assignment, assigned_overrides, read_assignment
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.written import ConfigSource, Overrides
from imdb_lab.messages import only_warnings
from imdb_lab.workflow import Options, Sweep


def run_sweep(
    config: ConfigSource,
    *,
    overrides: Overrides = (),
    quick: bool = False,
    workers: int | None = None,
    threads: int = 1,
    out: str | Path = "results",
    data: str | Path | None = None,
    offline: bool = False,
    scheduler: Any = None,
    progress: bool = True,
    retrain: bool = False,
    debug: bool = False,
    settle: bool = False,
    assignment: str | Path | None = None,
    student: str = "",
    tensorboard: bool = False,
) -> SweepResult:
    """Does what `imdb-lab sweep` does, and returns the results.

    Args:
        config: The path of an experiment file, or the same content as a dict.
        overrides: What `--set` takes, as {"train.epochs": 3} or ["train.epochs=3"].
        scheduler: A Dask scheduler's address, or a `distributed.Client`.
        progress: Whether to report progress on stderr.

    The other arguments are the flags of the same names. A bad config or bad data raises
    `LabError`; a failed run doesn't, and shows in `runs`.
    """
    task = read_assignment(Path(assignment)) if assignment else Assignment()
    if assignment:
        overrides = assigned_overrides(task, student, config, overrides, offline)
    flags = (workers, threads, data, offline, scheduler, retrain, debug)
    options = Options(Path(out), *flags, task.prompts, student, tensorboard)
    with nullcontext() if progress else only_warnings():
        experiment = load_experiment(config, overrides, quick, settle, offline)
        sweep = Sweep(experiment, config, overrides, options)
        return SweepResult(sweep.run(), sweep.figures)
