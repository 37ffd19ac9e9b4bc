"""The one channel for messages, and how they quote a user's files.

Results go to stdout, and messages through `log` to stderr. `log.info` tells what the lab is doing.
`log.warning` is for what a caller must hear even with `progress=False`.
"""

import logging
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from imdb_lab.errors import LabError

MOST_LISTED = 8
# Control codes, marks that hide or reorder text, and the stand-ins for a file name's bad bytes.
UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")


def visible(text: str) -> str:
    """With each character that a terminal would obey or hide spelled out, as Python does."""
    return UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more


class _Handler(logging.Handler):
    def __init__(self, write: Callable[[str], None]) -> None:
        super().__init__()
        self._write = write

    def emit(self, record: logging.LogRecord) -> None:
        self._write("\n".join(map(visible, record.getMessage().split("\n"))))


log = logging.getLogger("imdb_lab")
log.setLevel(logging.INFO)
log.propagate = False  # or the root logger, where one is set up, would show each message again
# Looked up for each message: live progress bars replace sys.stderr, to show text above themselves.
log.addHandler(_Handler(lambda message: print(message, file=sys.stderr)))


@contextmanager
def _logging(level: int, handlers: list[logging.Handler]) -> Iterator[None]:
    level_before, handlers_before = log.level, log.handlers
    log.setLevel(level)
    log.handlers = handlers
    try:
        yield
    finally:
        log.setLevel(level_before)
        log.handlers = handlers_before


@contextmanager
def only_warnings() -> Iterator[None]:
    with _logging(max(log.level, logging.WARNING), log.handlers):
        yield


@contextmanager
def collected() -> Iterator[list[str]]:
    """Within this, every message goes into the list and is not shown."""
    messages: list[str] = []
    with _logging(logging.INFO, [_Handler(messages.append)]):
        yield messages


@contextmanager
def visible_errors() -> Iterator[None]:
    """Makes the errors of a reading `visible`, whatever they quote."""
    try:
        yield
    except LabError as error:
        error.args = (visible(str(error)),)
        raise
