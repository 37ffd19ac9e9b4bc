"""submission.json: what a zip says about itself."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from imdb_lab.files import read_json, write_json

SUBMISSION = "submission.json"
SUBMISSION_FORMAT = 1
VERSIONS = "versions.json"


class SubmissionRecord(BaseModel):
    cover: dict[str, Any]
    experiments: list[str]  # in the report's order
    wording: int  # tells apart the versions of imdb-lab that word a report differently
    checksums: dict[str, int]  # of what can't be recomputed: the reports, notes and figures
    written_by: dict[str, list[str]] = {}  # for each file of a partner's writing


def write_submission(folder: Path, record: SubmissionRecord) -> None:
    write_json(folder / SUBMISSION, SUBMISSION_FORMAT, record.model_dump())


def read_submission(folder: Path) -> SubmissionRecord | None:
    """None for a zip of a release that wrote none."""
    if not (folder / SUBMISSION).exists():
        return None
    return SubmissionRecord.model_validate(read_json(folder / SUBMISSION, SUBMISSION_FORMAT))
