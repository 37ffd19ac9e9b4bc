"""When two written labels mean the same class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from decimal import Decimal

from imdb_lab.messages import visible

NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "null")  # as R, pandas and spreadsheets write it
SENTIMENT_WORDS = (("negative", "positive"), ("neg", "pos"), ("bad", "good"))
ONE_CLASS = (
    "The lab gives each text one class, so it can't learn several labels for a text. Keep one for "
    "each row, or make a yes-or-no column for each label."
)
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


def first_with_several(labels: Collection[str]) -> str | None:
    """A label that lists others, as `0,2` or `joy|fear` does. `good, not great` is only a name."""

    def pieces(label: str, separators: str) -> list[str]:
        found = (
            piece.strip(" '\"") for piece in re.split(separators, _folded(label).strip("[](){}"))
        )
        return [label_key(piece) for piece in found if piece]

    if all(re.fullmatch(r"-?\d+(,(50?|25|75))?", label) for label in labels):
        return None  # half stars, with a decimal comma
    lists = {label: pieces(label, "[,;|、]") for label in labels}
    distinct = set(map(tuple, lists.values()))
    alone = {found[0] for found in distinct if len(found) == 1}
    uses = Counter(piece for found in distinct for piece in set(found))
    firsts = {found[0] for found in distinct if found}
    for label, found in lists.items():
        words = pieces(label, r"[\s,;|、/+&]")
        is_bracketed = label[:1] + label[-1:] in ("[]", "{}")
        # In "bad, mildly" and "good, very" the second part never comes first, so they are names.
        recurs = all(uses[piece] > 1 for piece in found) and (
            alone & set(found) or firsts & set(found[1:])
        )
        # A name has a space after its comma, so "joy,fear" beside "anger" is a list.
        is_tight = bool(alone and re.search(r"[^\W\d],[^\W\d]", label))
        is_list = len(found) > 1 and (is_bracketed or is_tight or recurs)
        if is_list or (len(words) > 1 and alone >= set(words)):
            return label
    return None
