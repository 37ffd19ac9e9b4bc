"""What checking a zip found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from imdb_lab.handin.roster import Student, identify
from imdb_lab.messages import visible
from imdb_lab.report.document.cover import Cover

UNREADABLE, MISMATCH, INCOMPLETE = "unreadable", "mismatch", "incomplete"
UNCHECKED, REMARK, PASSED = "partly checked", "remark", "passed"
FAILING = (UNREADABLE, MISMATCH, INCOMPLETE)
GRAVEST_FIRST = (*FAILING, UNCHECKED, REMARK)
MOST_FINDINGS = 30  # of one zip, in a file


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str


@dataclass(frozen=True)
class SideBySide:
    fact: str
    sides: dict[str, list[tuple[str, bool]]]  # by title: pieces of text, and whether each is shared


@dataclass
class Checked:
    path: Path
    findings: list[Finding] = field(default_factory=list)
    cover: Cover = field(default_factory=Cover)
    experiments: list[str] = field(default_factory=list)
    data: str = ""
    runs: int = 0
    retrained: int = 0
    words: int = 0
    fingerprint: str = ""  # of its files
    students: list[Student] = field(default_factory=list)  # those of the class list
    paper: str = ""  # its place beside the marking page
    writing: dict[str, str] = field(default_factory=dict, repr=False)  # plain text, by file
    sheet: str = field(default="", repr=False)  # its part of the marking page, as HTML
    files: dict[str, bytes] = field(default_factory=dict, repr=False)  # yet to be written there
    alike: list[SideBySide] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return visible(str(self.path))

    @property
    def result(self) -> str:
        kinds = {finding.kind for finding in self.findings} - {REMARK}
        return min(kinds, key=GRAVEST_FIRST.index, default=PASSED)

    @property
    def fails(self) -> bool:
        return self.result in FAILING

    def gravest(self, most: int, kinds: tuple[str, ...] = GRAVEST_FIRST) -> list[str]:
        found = [f for kind in kinds for f in dict.fromkeys(self.findings) if f.kind == kind]
        more = [f"... and {len(found) - most:,} more."] * (len(found) > most)
        return [f"{f.kind.capitalize()}: {f.text}" for f in found[:most]] + more


class CheckedClass(list[Checked]):
    """With a class list, also the students without a zip and the zips without a student."""

    missing: Sequence[Student] = ()
    unknown: Sequence[Checked] = ()

    def call_the_roll(self, roster: list[Student]) -> None:
        for one in self:
            one.students, problems = identify(one.cover, roster)
            one.findings += [Finding(REMARK, text) for text in problems if one.experiments]
        present = {student for one in self for student in one.students}
        self.missing = [student for student in roster if student not in present]
        self.unknown = [one for one in self if not one.students]
