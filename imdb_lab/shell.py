"""Commands to print, in a form that sh, cmd and PowerShell all read alike."""

import os
import re
import shlex
from pathlib import PurePath

PLAIN = re.compile(r"[\w./:=+-]+")
# At least one of the three shells acts on these even between double quotes.
ACTIVE = re.compile(r'["“”„$`%!\\\n]')


def is_portable(word: str) -> bool:
    return not ACTIVE.search(word)


def _quoted(word: str) -> str:
    if is_portable(word):
        return word if PLAIN.fullmatch(word) else f'"{word}"'
    # No form suits every shell, so this system's usual one gets its own.
    return "'" + word.replace("'", "''") + "'" if os.name == "nt" else shlex.quote(word)


def command_line(*words: str | PurePath) -> str:
    return " ".join(_quoted(w.as_posix() if isinstance(w, PurePath) else w) for w in words)
