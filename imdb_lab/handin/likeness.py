"""What a class's zips have in common: ids, files and writing. Equal numbers are normal."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby

from imdb_lab.config.assignment import plain_id
from imdb_lab.handin.outcome import MISMATCH, REMARK, Checked, Finding, SideBySide
from imdb_lab.messages import some

PHRASE = 4  # words in a row that count as shared
FEWEST_WORDS = 20  # shorter answers to one question may well be alike
LEAST_SHARE = 0.5
WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese have no spaces


@dataclass(frozen=True, eq=False)
class Writing:
    owner: Checked
    name: str
    text: str

    @cached_property
    def words(self) -> list[re.Match[str]]:
        return list(WORD.finditer(self.text))

    @cached_property
    def phrases(self) -> dict[tuple[str, ...], list[int]]:
        """The words at which each starts."""
        words, starts = [word[0].casefold() for word in self.words], defaultdict(list)
        for start in range(len(words) - PHRASE + 1):
            starts[tuple(words[start : start + PHRASE])].append(start)
        return starts

    def shared_words(self, other: "Writing") -> set[int]:
        both = self.phrases.keys() & other.phrases.keys()
        return {
            start + n for phrase in both for start in self.phrases[phrase] for n in range(PHRASE)
        }

    def pieces(self, other: "Writing") -> Iterator[tuple[str, bool]]:
        """The whole text in order, each piece with whether `other` has it too."""
        shared, end = self.shared_words(other), 0
        for is_shared, numbers in groupby(range(len(self.words)), shared.__contains__):
            if is_shared:
                words = [self.words[number] for number in numbers]
                yield self.text[end : words[0].start()], False
                yield self.text[words[0].start() : (end := words[-1].end())], True
        yield self.text[end:], False


def compare_zips(checked: list[Checked]) -> None:
    """Adds to each what it shares with the others."""
    for one, others in _sharing(checked, lambda one: plain_id(one.cover.student)):
        text = f"The same student id is in {some(others)}. Check again with only the right zip."
        one.findings.append(Finding(MISMATCH, text))
    for one, others in _sharing(checked, lambda one: one.fingerprint * bool(one.experiments)):
        one.findings.append(Finding(REMARK, f"It holds the very same files as {some(others)}."))
    for mine, (share, theirs) in _closest(checked).items():
        fact = (
            f"{share:.0%} of the words in {mine.name} are in phrases that {theirs.name} of "
            f"{theirs.owner.name} has too."
        )
        if mine.owner.fingerprint != theirs.owner.fingerprint:
            mine.owner.findings.append(Finding(REMARK, fact))
        sides = {
            f"{text.owner.name}: {text.name}": list(text.pieces(other))
            for text, other in ((mine, theirs), (theirs, mine))
        }
        mine.owner.alike.append(SideBySide(fact, sides))


def _sharing(
    checked: list[Checked], key: Callable[[Checked], str]
) -> Iterator[tuple[Checked, list[str]]]:
    groups = defaultdict(list)
    for one in checked:
        groups[key(one)].append(one)
    for group in (group for value, group in groups.items() if value and len(group) > 1):
        yield from ((one, [other.name for other in group if other is not one]) for one in group)


def _closest(checked: list[Checked]) -> dict[Writing, tuple[float, Writing]]:
    """For each text that is much like one in another zip: its shared part, and the closest one."""
    texts = [
        Writing(one, name, unicodedata.normalize("NFKC", text))
        for one in checked
        for name, text in one.writing.items()
    ]
    closest: dict[Writing, tuple[float, Writing]] = {}
    for pair in combinations([text for text in texts if len(text.words) >= FEWEST_WORDS], 2):
        if pair[0].owner is pair[1].owner:
            continue
        sides = (pair, pair[::-1])
        shares = [len(mine.shared_words(theirs)) / len(mine.words) for mine, theirs in sides]
        for (mine, theirs), share in zip(sides, shares, strict=True):
            if max(shares) >= LEAST_SHARE and (mine not in closest or share > closest[mine][0]):
                closest[mine] = (share, theirs)
    return closest
