"""What the grader gets for a class: an overview, a table, and the page to mark on."""

from pathlib import Path
from typing import Any

import pandas as pd

from imdb_lab.analysis.tables import write_csv
from imdb_lab.config.assignment import Assignment
from imdb_lab.handin.outcome import MOST_FINDINGS, Checked, CheckedClass
from imdb_lab.outputs import write_output
from imdb_lab.report.document.blocks import Block, Bullets, Heading, Paragraph, Table
from imdb_lab.report.formats.html import render_page

TABLE, PAGE = "checks.csv", "marking.html"
ON_SCREEN = 4  # findings for each zip


def _not_matched(checked: CheckedClass) -> dict[str, list[str]]:
    unknown = [
        ": ".join(filter(None, [one.name, one.cover.byline(course=False)]))
        for one in checked.unknown
    ]
    lists = {"No zip from": [*map(str, checked.missing)], "From nobody on the class list": unknown}
    return {title: names for title, names in lists.items() if names}


def overview(checked: CheckedClass) -> list[Block]:
    rows = [
        [one.name, one.cover.byline(course=False), str(one.runs), one.data, one.result]
        for one in checked
    ]
    blocks: list[Block] = [Table(["Zip", "By", "Runs", "Data", "Result"], rows, "llrll")]
    findings = {one.name: one.gravest(ON_SCREEN) for one in checked if one.findings}
    for title, lines in [*findings.items(), *_not_matched(checked).items()]:
        blocks += [Heading(title, 2), Bullets(lines)]
    return [*blocks, Paragraph("")]


def write_table(checked: CheckedClass, folder: Path) -> None:
    table = pd.DataFrame(
        {
            "zip": one.name,
            "authors": "; ".join(one.cover.authors),
            "student": one.cover.student,
            "result": one.result,
            "experiments": "; ".join(one.experiments),
            "data": one.data,
            "runs": one.runs,
            "retrained": one.retrained,
            "words": one.words,
            "findings": " ".join(one.gravest(MOST_FINDINGS)),
        }
        for one in checked
    )
    write_csv(folder / TABLE, table)


def _for_script(one: Checked) -> dict[str, Any]:
    """`people` are its rows in the gradebook, each an id and a name."""
    authors, student = one.cover.authors or [""], one.cover.student
    people = [[person.known_as, person.name] for person in one.students]
    return {
        "key": f"{one.fingerprint} {one.path.name}",  # the same when the class is checked again
        "zip": one.name,
        "result": one.result,
        "people": people or [[student * (len(authors) == 1), name] for name in authors],
    }


def write_page(checked: CheckedClass, assignment: Assignment, folder: Path) -> None:
    rubric: list[tuple[str, float | None]] = [*assignment.rubric.items()] or [("Points", None)]
    data = {
        "rubric": rubric,
        "zips": [*map(_for_script, checked)],
        "missing": [[student.known_as, student.name] for student in checked.missing],
    }
    page = render_page(
        f"marking/{PAGE}",
        title=assignment.title or "Marking",
        checked=checked,
        not_matched=_not_matched(checked),
        most_findings=MOST_FINDINGS,
        rubric=rubric,
        data=data,
    )
    write_output(folder / PAGE, page)
