"""A zip's report.md and report.pdf, against the report that its runs give."""

import math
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
from imdb_lab.handin.bundle import report_code_checksum
from imdb_lab.handin.opened import Submission
from imdb_lab.handin.outcome import MISMATCH, REMARK, Finding
from imdb_lab.report.document.blocks import Bullets, Code, Heading, Paragraph, Table
from imdb_lab.report.document.contents import UNWRITTEN, build_document
from imdb_lab.store.experiments import read_csv_rows
from imdb_lab.store.integrity import checksum

MOST_PAGES = 500
FOOTER = 45  # points of a page's height, which hold its number
MOST_NAMED = 5


def _squeezed(text: str, is_pdf: bool = True) -> str:
    """Only what is the same however the text was laid out.

    A PDF marks a hyphen at a line's end, and may lack the font for any letter but a Latin one.
    """
    text = unicodedata.normalize("NFKC", re.sub("[\x02\ufffe]", "-", text))
    return re.sub(r"[^\w.%+-]|_", "", text, flags=re.ASCII if is_pdf else re.UNICODE)


def _read_markdown(path: Path) -> str:
    """Without comments, which no reader sees. A listing is indented, and shows them."""
    hidden = r"(?m)(^    .*$)|(?<!\\)<!--[^<]*?-->"
    return re.sub(hidden, lambda found: found[1] or "", decode(path.read_bytes(), path))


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
        squeezed = _squeezed(text, is_pdf := name.endswith(".pdf"))
        wanted = map(_left_to_right, statements) if is_pdf else statements
        missing = [said for said in wanted if _squeezed(said, is_pdf) not in squeezed]
        if record and record.wording == report_code_checksum():
            yield from (_contradicted(name, text, said) for said in missing[:MOST_NAMED])
        elif missing or not record:
            for results in submission.experiments:
                yield from _row_findings(name, _squeezed(text), results)
            why = f"Another version of imdb-lab worded {name}, and it differs from this one's"
            yield from (Finding(REMARK, f"{why}: “{said[:200]}”") for said in missing[:1])
    for name, expected in record.checksums.items() if record else ():
        path = (submission.root / name).resolve()
        if not (path.is_relative_to(submission.root) and path.is_file()):
            yield Finding(MISMATCH, f"{name} is missing or damaged.")
        elif checksum(path) != expected:
            kind = MISMATCH if name.endswith(".png") else REMARK  # claims are compared above
            yield Finding(kind, f"{name} was changed after `submit` wrote it.")


def _statements(submission: Submission) -> list[str]:
    """Each heading, sentence, table row and listing that the lab writes itself."""
    found = []
    for block in build_document(submission.experiments, submission.cover):
        match block:
            case Paragraph(text) if not text.startswith(UNWRITTEN):
                found.append(text)
            case Heading(text):
                found.append(text)
            case Code(text):
                found.append(text)
            case Bullets(items):
                found += items
            case Table(header, rows):
                found += [" | ".join(row) for row in (header, *rows)]
    return found


def _left_to_right(statement: str) -> str:
    """The cells after any that read from right to left, which a PDF stores in another order."""
    cells = statement.split(" | ")
    while not {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, "".join(cells))):
        cells = cells[1:]
    return " | ".join(cells)


def _contradicted(name: str, text: str, true: str) -> Finding:
    lines = [line[:1000] for line in text.split("\n")[:5000]]
    near = get_close_matches(true, lines, n=1, cutoff=0.8) if name.endswith(".md") else []
    if not near:
        return Finding(MISMATCH, f"{name} doesn't say what the runs give: “{true[:200]}”")
    place, said = f"{name}:{lines.index(near[0]) + 1}", near[0].strip("|- ")
    return Finding(MISMATCH, f"{place} says “{said[:200]}”, and the runs give “{true[:200]}”")


def _row_findings(name: str, squeezed: str, results: Results) -> Iterator[Finding]:
    """These cells stand in this order in the main table of every version."""
    summary = read_csv_rows(results.folder / "summary.csv")
    for variant, row in zip(results.variants, summary, strict=False):
        if not variant.done:
            continue
        cells = [variant.label, *(points(variant.mean(f"{p}_accuracy")) for p in ("val", "test"))]
        if variant is not results.baseline_of(variant) and not math.isnan(
            gap := results.mean_gap(variant)
        ):
            cells.append(results.metric.number(gap, signed=True))
        cells += [row.get("answer", row.get("verdict", ""))] * (len(summary) > 1)
        between = r"(?:[0-9.+-]|best|seedsdisagree|to|s){0,60}?"  # the cells that are not compared
        if not re.search(between.join(re.escape(_squeezed(cell)) for cell in cells), squeezed):
            yield Finding(
                MISMATCH, f"{name} lacks the row that the runs give: “{' | '.join(cells)}”"
            )
