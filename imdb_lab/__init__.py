"""Sweep a small Keras transformer on IMDB sentiment and learn which differences are real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imdb_lab.errors import LabError

if TYPE_CHECKING:
    from imdb_lab.api import SweepResult, run_sweep
    from imdb_lab.explain.trained_run import TrainedRun, load_run
    from imdb_lab.sweep.tuner_model import hypermodel

__all__ = ["LabError", "SweepResult", "TrainedRun", "hypermodel", "load_run", "run_sweep"]

# Imported on first use: `imdb-lab --help` must not wait for pandas or TensorFlow.
_MODULES = {
    "SweepResult": "imdb_lab.api",
    "run_sweep": "imdb_lab.api",
    "TrainedRun": "imdb_lab.explain.trained_run",
    "load_run": "imdb_lab.explain.trained_run",
    "hypermodel": "imdb_lab.sweep.tuner_model",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'imdb_lab' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
