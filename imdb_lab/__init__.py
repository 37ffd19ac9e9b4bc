"""Sweep a small Keras transformer on IMDB sentiment and learn which differences are real."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imdb_lab.api.folder import check_machine as check_machine
    from imdb_lab.api.folder import clean_results as clean_results
    from imdb_lab.api.folder import list_results as list_results
    from imdb_lab.api.folder import view_results as view_results
    from imdb_lab.api.handing_in import check_submissions as check_submissions
    from imdb_lab.api.handing_in import compare_results as compare_results
    from imdb_lab.api.handing_in import report_results as report_results
    from imdb_lab.api.handing_in import submit_results as submit_results
    from imdb_lab.api.inspecting import diagnose_result as diagnose_result
    from imdb_lab.api.inspecting import evaluate_run as evaluate_run
    from imdb_lab.api.inspecting import explain_run as explain_run
    from imdb_lab.api.inspecting import generate_text as generate_text
    from imdb_lab.api.inspecting import run_walkthrough as run_walkthrough
    from imdb_lab.api.result import SweepResult as SweepResult
    from imdb_lab.api.splits import load_data as load_data
    from imdb_lab.api.stored import load_result as load_result
    from imdb_lab.api.sweeps import run_sweep as run_sweep
    from imdb_lab.config.settings_page import list_settings as list_settings
    from imdb_lab.errors import LabError as LabError
    from imdb_lab.explain.trained_run import TrainedRun as TrainedRun
    from imdb_lab.explain.trained_run import load_run as load_run
    from imdb_lab.shipped_files import copy_shipped as copy_shipped

# Otherwise the first process to compute anything, be it a notebook or a search, takes all of a
# GPU's memory and leaves none for the workers. Both are read on first use, not on import.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

# Imported on first use: `imdb-lab --help` must not wait for pandas or TensorFlow.
_NAMES = {
    "api.sweeps": ("run_sweep",),
    "api.result": ("SweepResult",),
    "api.stored": ("load_result",),
    "api.splits": ("load_data",),
    "api.handing_in": ("compare_results", "report_results", "submit_results", "check_submissions"),
    "api.inspecting": (
        "diagnose_result",
        "evaluate_run",
        "explain_run",
        "generate_text",
        "run_walkthrough",
    ),
    "api.folder": ("view_results", "list_results", "clean_results", "check_machine"),
    "config.settings_page": ("list_settings",),
    "errors": ("LabError",),
    "explain.trained_run": ("TrainedRun", "load_run"),
    "shipped_files": ("copy_shipped",),
}
_MODULES = {name: f"imdb_lab.{module}" for module, names in _NAMES.items() for name in names}
__all__ = [*_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'imdb_lab' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
