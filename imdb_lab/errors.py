"""The one exception that is the user's to fix."""

import difflib
from collections.abc import Iterable


class LabError(Exception):
    """Bad usage, config or data. The message says where and what to do; the CLI prints only it."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence offering the nearest choice, with a leading space; empty if none is near."""
    nearest = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
