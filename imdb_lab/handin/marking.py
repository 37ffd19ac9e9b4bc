"""What the grader gets: a table, a page of the students' writing, and Gradescope's file."""

import json
from pathlib import Path

import pandas as pd

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import write_csv
from imdb_lab.handin.outcome import INCOMPLETE, MISMATCH, UNREADABLE, Checked
from imdb_lab.messages import visible
from imdb_lab.outputs import write_output
from imdb_lab.report.document.blocks import Block, Bullets, Heading, Notes, Paragraph, Table
from imdb_lab.report.document.contents import figures, with_numbers, writings
from imdb_lab.report.formats.html import render_page
from imdb_lab.report.notes.writing import NOTES, read_discussion

TABLE, DISCUSSIONS = "checks.csv", "discussions.html"
ON_SCREEN, IN_FILES = 4, 30  # findings for each zip
# Gradescope's tests, each with the kinds of finding that fail it.
TESTS = {
    "The zip opens": (UNREADABLE,),
    "Its numbers agree with its runs": (UNREADABLE, MISMATCH),
    "It meets the assignment": (UNREADABLE, INCOMPLETE),
}


def _name(checked: Checked) -> str:
    return visible(str(checked.path))


def overview(checked: list[Checked]) -> list[Block]:
    rows = [
        [_name(one), one.cover.byline(course=False), str(one.runs), one.data, one.result]
        for one in checked
    ]
    blocks: list[Block] = [Table(["Zip", "By", "Runs", "Data", "Result"], rows, "llrll")]
    for one in (one for one in checked if one.findings):
        blocks += [Heading(_name(one), 2), Bullets(one.gravest(ON_SCREEN))]
    return [*blocks, Paragraph("")]


def prose_as_html(experiments: list[Results]) -> str:
    """With its pictures inside, since the unpacked zip is gone when the page is written."""
    blocks: list[Block] = [picture for results in experiments for picture in figures(results)]
    skipped = len(blocks)  # they are here to be counted, for the notes that cite them
    for path, about in writings(experiments).items():
        record, text = about[0].record, read_discussion(path.parent, 4, path.name)
        title = record.question or record.name if path.name == NOTES else path.stem.capitalize()
        written = Notes(text, path.parent, path.name) if text else Paragraph("Not written.")
        blocks += [Heading(title, 3), written]
    return render_page("fragment.html", blocks=with_numbers(blocks)[skipped:])


def write_outputs(checked: list[Checked], folder: Path) -> None:
    table = pd.DataFrame(
        {
            "zip": _name(one),
            "authors": "; ".join(one.cover.authors),
            "student": one.cover.student,
            "result": one.result,
            "experiments": "; ".join(one.experiments),
            "data": one.data,
            "runs": one.runs,
            "retrained": one.retrained,
            "words": one.words,
            "findings": " ".join(one.gravest(IN_FILES)),
        }
        for one in checked
    )
    write_csv(folder / TABLE, table)
    named = [(_name(one), one) for one in checked]
    page = render_page(DISCUSSIONS, blocks=[Heading("Discussions", 1)], checked=named)
    write_output(folder / DISCUSSIONS, page)


def write_gradescope(checked: Checked, points: float, path: Path) -> None:
    """All text is declared plain, so that nothing from the zip is shown as HTML."""
    tests = [
        {"name": name, "status": "failed" if found else "passed", "output": "\n".join(found)}
        for name, kinds in TESTS.items()
        for found in [checked.gravest(IN_FILES, kinds)]
    ]
    content = {
        "score": 0 if checked.fails else points,
        "output": "\n".join([f"Result: {checked.result}", *checked.gravest(IN_FILES)]),
        **dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text"),
        "tests": tests,
    }
    write_output(path, json.dumps(content, indent=1))
