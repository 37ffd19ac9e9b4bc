"""Quoting a user's files in messages."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from imdb_lab.errors import LabError

MOST_LISTED = 8
# Control codes, marks that hide or reorder text, and the stand-ins for a file name's bad bytes.
UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")

Say = Callable[[str], None]


def visible(text: str) -> str:
    """With each character that a terminal would obey or hide spelled out, as Python does."""
    return UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


@contextmanager
def visibly(say: Say) -> Iterator[Say]:
    """Makes the notices and errors of a reading `visible`, whatever they quote."""
    try:
        yield lambda message: say(visible(message))
    except LabError as error:
        error.args = (visible(str(error)),)
        raise


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more
