"""A zip's report.md and report.pdf, against the report that its runs give."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from difflib import get_close_matches
from pathlib import Path

import pypdfium2

from imdb_lab.analysis.phrases import points
from imdb_lab.analysis.results import Results
from imdb_lab.errors import LabError
from imdb_lab.files import decode
from imdb_lab.grading.outcome import MISMATCH, REMARK, UNCHECKED, Finding
from imdb_lab.grading.submission import Submission
from imdb_lab.report import blocks as parts
from imdb_lab.report.bundle import wording
from imdb_lab.report.document import UNWRITTEN, build_document
from imdb_lab.store.experiments import read_rows
from imdb_lab.store.integrity import checksum

MOST_PAGES = 500
FOOTER = 45  # points of a page's height, which hold its number
MOST_NAMED = 5


def _squeezed(text: str) -> str:
    """Only what is the same however the text was laid out. A PDF marks a hyphen at a line's end."""
    text = unicodedata.normalize("NFKC", re.sub("[\x02\ufffe]", "-", text))
    return re.sub(r"[^a-zA-Z0-9.%+-]", "", text)


def _read_markdown(path: Path) -> str:
    return re.sub(r"<!--[^<]*?-->", "", decode(path.read_bytes(), path))


def _read_pdf(path: Path) -> str:
    with closing(pypdfium2.PdfDocument(path.read_bytes())) as document:
        if len(document) > MOST_PAGES:
            raise LabError(f"{path}: has over {MOST_PAGES} pages, which is the limit.")
        pages = (page.get_textpage() for page in document)
        return "\n".join(page.get_text_bounded(bottom=FOOTER, right=10**5) for page in pages)


READERS = {"report.md": _read_markdown, "report.pdf": _read_pdf}


def report_findings(submission: Submission) -> Iterator[Finding]:
    record, texts = submission.record, {}
    for name, read in READERS.items():
        try:
            texts[name] = read(submission.root / name)
        except (OSError, pypdfium2.PdfiumError):
            yield Finding(MISMATCH, f"{name} is missing or damaged.")
    statements = _statements(submission) if record else []
    for name, text in texts.items():
        squeezed = _squeezed(text)
        missing = [said for said in statements if _squeezed(said) not in squeezed]
        if record and record.wording == wording():
            yield from (_contradicted(name, text, said) for said in missing[:MOST_NAMED])
            continue
        for results in submission.experiments:
            yield from _row_findings(name, squeezed, results)
        if missing:
            why = "another version of imdb-lab worded it"
            yield Finding(UNCHECKED, f"Only the main table of {name} was compared, as {why}.")
    for name, expected in record.checksums.items() if record else ():
        path = (submission.root / name).resolve()
        if not (path.is_relative_to(submission.root) and path.is_file()):
            yield Finding(MISMATCH, f"{name} is missing or damaged.")
        elif checksum(path) != expected:
            kind = REMARK if name in READERS else MISMATCH  # a report's claims are compared above
            yield Finding(kind, f"{name} was changed after `submit` wrote it.")


def _statements(submission: Submission) -> list[str]:
    """Each sentence and table row that the lab writes itself."""
    found = []
    for block in build_document(submission.experiments, submission.cover, in_zip=True):
        match block:
            case parts.Paragraph(text) if not text.startswith(UNWRITTEN):
                found.append(text)
            case parts.Bullets(items):
                found += items
            case parts.Table(_, rows):
                found += [" | ".join(row) for row in rows]
    # A PDF stores text that reads from right to left in another order.
    return [s for s in found if {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, s))]


def _contradicted(name: str, text: str, true: str) -> Finding:
    lines = [line[:1000] for line in text.split("\n")[:5000]]
    near = get_close_matches(true, lines, n=1, cutoff=0.8) if name.endswith(".md") else []
    if not near:
        return Finding(MISMATCH, f"{name} doesn't say what the runs give: “{true[:200]}”")
    place, said = f"{name}:{lines.index(near[0]) + 1}", near[0].strip("|- ")
    return Finding(MISMATCH, f"{place} says “{said[:200]}”, and the runs give “{true[:200]}”")


def _row_findings(name: str, squeezed: str, results: Results) -> Iterator[Finding]:
    """Every version's table has the label, then validation and test accuracy, then the answer."""
    summary = read_rows(results.folder / "summary.csv")
    for variant, row in zip(results.variants, summary, strict=False):
        scores = [points(variant.mean(f"{part}_accuracy")) for part in ("val", "test")]
        word = row.get("answer", row.get("verdict", "")) * (len(summary) > 1)
        cells = (re.escape(_squeezed(cell)) for cell in (variant.label, "".join(scores), word))
        if variant.done and not re.search(
            "{}(best)?[0-9.+s]{{0,60}}?{}[0-9.+to-]{{0,60}}?(seedsdisagree)?{}".format(*cells),
            squeezed,
        ):
            true = " | ".join([variant.label, *scores, word])
            yield Finding(MISMATCH, f"{name} lacks the row that the runs give: “{true}”")
