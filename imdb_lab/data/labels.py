"""When two written labels mean the same class."""

import re
import unicodedata
from decimal import Decimal

from imdb_lab.data.wording import visible

NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "null")  # as R, pandas and spreadsheets write it
SENTIMENT_WORDS = (("negative", "positive"), ("neg", "pos"), ("bad", "good"))
NUMBER = re.compile(r"[-+]?(\d{1,25}(\.\d{0,25})?|\.\d{1,25})(e[-+]?\d{1,3})?")


def tidy_label(written: str) -> str:
    """Without stray spaces, with accents in one form, and with a spreadsheet's 1.0 as 1."""
    label = visible(unicodedata.normalize("NFC", " ".join(written.split())))
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label)


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold()  # full-width letters become plain ones


def label_number(label: str) -> Decimal | None:
    plain = _folded(label).replace("−", "-").replace(",", ".")
    return Decimal(plain) if NUMBER.fullmatch(plain) else None


def label_key(written: str) -> str:
    """The same for every spelling of a class: `Good` and `good`, or `+1`, `01` and `1.0`."""
    label = tidy_label(written)
    number = label_number(label)
    return _folded(label) if number is None else str((number + 0).normalize())  # -0 is 0
