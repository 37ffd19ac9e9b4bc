"""One zip on Gradescope: who handed it in, and results.json."""

import json
from collections.abc import Iterator
from pathlib import Path

from imdb_lab.config.assignment import Assignment
from imdb_lab.errors import LabError
from imdb_lab.handin.outcome import (
    INCOMPLETE,
    MISMATCH,
    MOST_FINDINGS,
    PASSED,
    UNCHECKED,
    UNREADABLE,
    Checked,
    Finding,
)
from imdb_lab.handin.roster import Student
from imdb_lab.messages import visible
from imdb_lab.outputs import write_output

METADATA = "submission_metadata.json"  # beside the submission's folder
LEFT_TO_GRADER = "Your grader will look at this zip and set its points. Until then they show as 0."
# Each test, with the kinds of finding that fail it.
TESTS = {
    "The zip opens": (UNREADABLE,),
    "What it claims is true": (UNREADABLE, MISMATCH),
    "It meets the assignment": (UNREADABLE, INCOMPLETE),
}


def _submitters(path: Path) -> list[Student]:
    try:
        users = json.loads(path.read_bytes())["users"] if path.is_file() else []
        cells = (
            [visible(str(u.get(key) or "")) for key in ("name", "sid", "email")] for u in users
        )
        return [Student(name, sid, email=email) for name, sid, email in cells]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise LabError(f"{path}: this is not the file that Gradescope writes.") from None


def about_submitter(checked: Checked, assignment: Assignment) -> Iterator[Finding]:
    """Gradescope knows a student's id only if the course's roster has it."""
    users, cover = _submitters(checked.path.resolve().parent / METADATA), checked.cover
    if not users or any(user.has_id(cover.student) for user in users):
        return
    who = f"{' and '.join(map(str, users))} handed it in"
    if cover.student and all(user.id for user in users):
        yield Finding(MISMATCH, f"It gives the student id {cover.student}, but {who}.")
    elif cover.student and assignment.personal_seeds:
        yield Finding(UNCHECKED, f"Gradescope doesn't know whose id {cover.student} is; {who}.")
    elif cover.authors and not any(u.has_name(name) for u in users for name in cover.authors):
        yield Finding(UNCHECKED, f"It is by {', '.join(cover.authors)}, and {who}.")


def write_results(checked: Checked, points: float, path: Path) -> None:
    """All text is declared plain, so that nothing from the zip is shown as HTML."""
    tests = [
        {"name": name, "status": "failed" if found else "passed", "output": "\n".join(found)}
        for name, kinds in TESTS.items()
        for found in [checked.gravest(MOST_FINDINGS, kinds)]
    ]
    lines = [f"Result: {checked.result}", *[LEFT_TO_GRADER] * (checked.result == UNCHECKED)]
    content = {
        "score": points if checked.result == PASSED else 0,  # Gradescope requires one
        "output": "\n".join([*lines, *checked.gravest(MOST_FINDINGS)]),
        **dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text"),
        "tests": tests,
    }
    write_output(path, json.dumps(content, indent=1))
