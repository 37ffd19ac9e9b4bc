"""A zip's paper, written again from its runs, and the same laid out for the marking page."""

import base64
import hashlib
import mimetypes
import os
import re
from dataclasses import dataclass
from pathlib import Path

from imdb_lab.analysis.phrases import points
from imdb_lab.analysis.results import Results
from imdb_lab.errors import LabError
from imdb_lab.handin.opened import Submission
from imdb_lab.handin.outcome import UNCHECKED, Checked, Finding
from imdb_lab.report.document.blocks import Block, Notes, Paragraph, Picture, Table
from imdb_lab.report.document.contents import build_document, writings
from imdb_lab.report.document.cover import partner_of
from imdb_lab.report.document.details import own_listings
from imdb_lab.report.document.summary import readable_summary
from imdb_lab.report.figures import CAPTIONS, draw_figures, style
from imdb_lab.report.formats.html import render_page
from imdb_lab.report.formats.pdf import to_pdf
from imdb_lab.report.notes.writing import NOTES, linked_files, read_discussion

PAPERS, PICTURES = "papers", "pictures"
EMBEDDED = re.compile(r'src="data:([\w/+]+);base64,([^"]*)"')


@dataclass(frozen=True)
class Section:
    title: str
    prose: list[Block]
    evidence: list[Block]


def write_again(checked: Checked, submission: Submission) -> None:
    """Gives it a paper and a sheet. Without a paper, the prose can still be marked."""
    blocks: list[Block] = []
    try:
        blocks, paper = _paper(submission)
        checked.paper = f"{PAPERS}/{checked.cover.file_stem()}-{checked.fingerprint[:8]}.pdf"
        checked.files[checked.paper] = paper
    except LabError as error:
        why = str(error).replace(f"{submission.root}{os.sep}", "")
        checked.findings.append(Finding(UNCHECKED, f"Its paper can't be written again. {why}"))

    def as_file(found: re.Match[str]) -> str:
        """The page then loads only the pictures that it shows."""
        name = hashlib.sha256(found[2].encode()).hexdigest()[:16]
        place = f"{PICTURES}/{name}{mimetypes.guess_extension(found[1]) or ''}"
        checked.files[place] = base64.b64decode(found[2])
        return f'loading="lazy" src="{place}"'

    checked.sheet = EMBEDDED.sub(as_file, _sheet(submission, blocks))


def _paper(submission: Submission) -> tuple[list[Block], bytes]:
    experiments = submission.experiments
    for results in (results for results in experiments if not results.finished):
        raise LabError(f"{results.record.name} has no finished run.")
    _redraw(submission)
    if submission.record:
        blocks = build_document(experiments, submission.cover)
        return blocks, to_pdf(blocks)
    # Without predictions there are no answers to write.
    if not (handed_in := submission.root / "report.pdf").is_file():
        raise LabError(f"{handed_in} is missing.")
    curves = (Picture(results.folder / "curves.png", CAPTIONS["curves"]) for results in experiments)
    return [*curves], handed_in.read_bytes()


def _redraw(submission: Submission) -> None:
    """Replaces the lab's figures in the unpacked zip. Drawing is slow, so only the shown ones."""
    experiments, shown = submission.experiments, set()
    if submission.record:
        shown = {file for p in writings(experiments) for file in linked_files(p.parent, p.name)}
        shown |= {b.path for b in build_document(experiments) if isinstance(b, Picture)}
    for results in experiments:
        paths = {name: results.folder / f"{name}.png" for name in CAPTIONS}
        names = [name for name, path in paths.items() if path in shown]
        for path in paths.values():
            path.unlink(missing_ok=True)
        for name, figure in draw_figures(results, ["curves", *names]).items():
            paths[name].write_bytes(style.render(figure))


def _sheet(submission: Submission, paper: list[Block]) -> str:
    sections = [
        _section(submission, path, about[0] if path.name == NOTES else None, paper)
        for path, about in writings(submission.experiments).items()
    ]
    code = own_listings(submission.experiments) if submission.record else []
    return render_page("marking/sheet.html", sections=sections, code=code)


def _section(
    submission: Submission, path: Path, results: Results | None, paper: list[Block]
) -> Section:
    # The paper's own blocks cite its figures by their numbers.
    prose: list[Block] = [b for b in paper if isinstance(b, Notes) and b.folder / b.name == path]
    if not prose and (text := read_discussion(path.parent, 3, path.name)):
        prose = [Notes(text, path.parent, path.name)]
    if prose and (partners := partner_of(path, submission.cover)):
        prose.insert(0, Paragraph(f"By {', '.join(partners)}, and not counted for this zip:"))
    if results is None:
        return Section(path.stem.capitalize(), prose, [])
    sizes = " or ".join(dict.fromkeys(f"{v.record.sizes['train']:,}" for v in results.variants))
    evidence: list[Block] = [
        Paragraph(f"Trained on {sizes} texts of {results.data_name()}."),
        readable_summary(results) if submission.record and paper else _mean_scores(results),
        *(b for b in paper if isinstance(b, Picture) and b.path.parent == results.folder),
    ]
    return Section(results.record.question or results.record.name, prose, evidence)


def _mean_scores(results: Results) -> Table:
    rows = [
        [v.label, str(len(v.done)), points(v.mean("val_accuracy")), points(v.mean("test_accuracy"))]
        for v in results.finished
    ]
    return Table(["Variant", "Runs", "Validation", "Test"], rows, "lrrr")
