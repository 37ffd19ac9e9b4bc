"""What the commands do, as functions. `imdb_lab` itself offers them all."""

from imdb_lab.api.result import SweepResult
from imdb_lab.api.sweeps import run_sweep

__all__ = ["SweepResult", "run_sweep"]
