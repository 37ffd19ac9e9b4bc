"""The interface between the runner and wherever runs are trained."""

from concurrent.futures import Future
from typing import Protocol

from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import RunFolder


class WorkerDiedError(Exception):
    """The run's process ended before the run did."""


class Executor(Protocol):
    def capacity(self) -> int:
        """How many runs may be in flight now."""

    def submit(self, spec: RunSpec, folder: RunFolder) -> Future[None]:
        """Trains from the folder's checkpoint, if any. At the end the folder holds the run."""

    def close(self) -> None:
        """Stops at once; checkpoints stay."""
