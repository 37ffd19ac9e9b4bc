"""Rewriting a results folder while runs are still training."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from imdb_lab.errors import LabError
from imdb_lab.messages import log

# Refreshing the folder takes a core from training. Beyond its first fifth of a second, each
# refresh is followed by a pause this many times as long.
PATIENCE = 15


def index_pause(seconds: float) -> float:
    """The index is rewritten all through a sweep, so it may take a hundredth of the time.

    Only the first write reads every experiment, hence the cap.
    """
    return min(max(100 * seconds, 3), 30)


@dataclass
class Refresh:
    write: Callable[[], object]
    stale: bool = False
    not_before: float = 0
    last_error: str = ""
    pause: Callable[[float], float] = lambda seconds: PATIENCE * (seconds - 0.2)

    def run_if_due(self) -> None:
        started = time.monotonic()
        if self.stale and started >= self.not_before:
            try:
                self.write()
            except (OSError, LabError) as error:
                # A table open in a spreadsheet, say, is no reason to stop the training.
                if str(error) != self.last_error:
                    log.info(f"Can't refresh the results yet: {error}")
                self.last_error = str(error)
            self.stale = False
            self.not_before = started + self.pause(time.monotonic() - started)
