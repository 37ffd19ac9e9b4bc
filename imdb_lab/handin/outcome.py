"""What checking a zip found."""

from dataclasses import dataclass, field
from pathlib import Path

from imdb_lab.report.document.cover import Cover

UNREADABLE, MISMATCH, INCOMPLETE = "unreadable", "mismatch", "incomplete"
UNCHECKED, REMARK, PASSED = "partly checked", "remark", "passed"
FAILING = (UNREADABLE, MISMATCH, INCOMPLETE)
GRAVEST_FIRST = (*FAILING, UNCHECKED, REMARK)


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str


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
    prose: str = ""  # the student's own writing, as HTML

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
