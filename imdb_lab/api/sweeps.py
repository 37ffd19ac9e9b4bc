"""Sweeps from Python scripts and notebooks."""

from contextlib import nullcontext
from typing import Any

from imdb_lab.api.result import SweepResult
from imdb_lab.config.written import ConfigSource
from imdb_lab.messages import only_warnings
from imdb_lab.workflow.planning import Options, plan_sweep
from imdb_lab.workflow.running import run


def run_sweep(config: ConfigSource, *, progress: bool = True, **flags: Any) -> SweepResult:
    """Does what `imdb-lab sweep` does, and returns the results.

    Args:
        config: The path of an experiment file, or the same content as a dict.
        progress: Whether to report progress on stderr. Warnings show either way.
        flags: The command's flags: `quick`, `settle`, `workers`, `threads`, `out`, `data`,
            `offline`, `retrain`, `debug`, `assignment`, `student` and `tensorboard`. `overrides`
            is what `--set` takes, as {"train.epochs": 3} or ["train.epochs=3"]. `scheduler` is a
            Dask scheduler's address, or a `distributed.Client`.

    A bad config or bad data raises `LabError`; a failed run doesn't, and shows in `runs`.
    """
    with nullcontext() if progress else only_warnings():
        results, figures = run(plan_sweep(config, Options(**flags)))
    return SweepResult(results, figures)
