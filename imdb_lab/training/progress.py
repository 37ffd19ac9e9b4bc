"""Telling the sweep how far a run has come."""

import time

from imdb_lab.store.runs import RunFolder

PROGRESS_SECONDS = 0.5
SCORED_PER_TRAINED = 3  # reviews that are scored in the time of training on one


class Stage:
    """The stretch of a run between the shares `start` and `end` of its whole time."""

    def __init__(self, folder: RunFolder, start: float = 0, end: float = 1) -> None:
        self.folder, self.start, self.end = folder, start, end
        self._reported = 0.0

    def reach(self, fraction: float) -> None:
        if time.perf_counter() - self._reported >= PROGRESS_SECONDS:
            self._reported = time.perf_counter()
            self.folder.write_progress(self.start + fraction * (self.end - self.start))
