"""Checking zips, one after the other. docs/instructors.md says what is and isn't caught."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import all_tables
from imdb_lab.config.assignment import Assignment, plain_id
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.handin import run_claims
from imdb_lab.handin.bundle import report_code_checksum
from imdb_lab.handin.marking import prose_as_html
from imdb_lab.handin.opened import Submission, opened
from imdb_lab.handin.outcome import MISMATCH, REMARK, UNCHECKED, UNREADABLE, Checked, Finding
from imdb_lab.handin.report_claims import report_findings
from imdb_lab.handin.requirements import unmet_requirements, written_words
from imdb_lab.handin.retrain import Retrainer
from imdb_lab.handin.table_claims import summary_without_predictions, table_mismatches
from imdb_lab.messages import some, visible
from imdb_lab.store.runs import RunStore

NO_PREDICTIONS = (
    "An older imdb-lab made it, and stored no predictions. Its tables were compared with each "
    "other; only --retrain can test its scores."
)


def check_all(
    zips: list[Path],
    assignment: Assignment,
    sources: Sources,
    retrain: int = 0,
    trust_code: bool = False,
    student: str = "",
) -> list[Checked]:
    if sources.data:
        sources.stanford_path()  # a wrong path is the grader's mistake, and no zip's
    checked = [Checked(path) for path in zips]
    with tempfile.TemporaryDirectory() as scratch:
        for one in checked:
            retrainer = Retrainer(RunStore(Path(scratch)), sources, trust_code)
            try:
                with opened(one.path) as submission:
                    _describe(one, submission)
                    one.findings += _recomputed(submission, sources)
                    one.findings += unmet_requirements(submission, assignment, student)
                    if retrain and one.result != MISMATCH:
                        one.findings += retrainer.findings(submission, retrain)
            except LabError as error:
                one.findings.append(Finding(UNREADABLE, str(error)))
            except Exception as error:  # a stranger's file can be wrong in any way
                text = f"It holds something that `submit` never writes ({type(error).__name__})."
                one.findings.append(Finding(UNREADABLE, text))
            one.retrained = retrainer.compared
    ids = Counter(plain_id(one.cover.student) for one in checked if one.cover.student)
    for one in checked:
        if ids[plain_id(one.cover.student)] > 1:
            one.findings.append(Finding(REMARK, "Another zip gives the same student id."))
        one.findings = [Finding(found.kind, visible(found.text)) for found in one.findings]
    return checked


def _describe(checked: Checked, submission: Submission) -> None:
    experiments = submission.experiments
    checked.cover = submission.cover
    checked.experiments = [visible(results.record.name) for results in experiments]
    checked.data = visible("; ".join(dict.fromkeys(results.data_name() for results in experiments)))
    checked.runs = len({run.run_id for r in experiments for v in r.finished for run in v.done})
    checked.words = sum(written_words(submission).values())
    checked.prose = prose_as_html(experiments)


def _recomputed(submission: Submission, sources: Sources) -> Iterator[Finding]:
    """A wrong run makes its tables and the report wrong too, so only the cause is named."""
    found = [f for r in submission.experiments for f in _about_runs(submission, r, sources)]
    yield from found
    if not submission.record:
        yield Finding(UNCHECKED, NO_PREDICTIONS)
    if any(finding.kind == MISMATCH for finding in found):
        return
    is_ours = submission.record is not None and submission.record.wording == report_code_checksum()
    for results in submission.experiments:
        tables = all_tables(results) if submission.record else None
        for name, table in (tables or {"summary": summary_without_predictions(results)}).items():
            yield from table_mismatches(results.folder / f"{name}.csv", table, is_ours)
    yield from report_findings(submission)


def _about_runs(submission: Submission, results: Results, sources: Sources) -> Iterator[Finding]:
    name, has_files = results.record.name, submission.record is not None
    yield from run_claims.record_findings(results, has_files)
    if lacking := submission.lacks(results):
        yield Finding(
            UNCHECKED, f"{name}'s labels and config need {some(lacking)}, not in the zip."
        )
    else:
        yield from run_claims.config_findings(results)
        yield from run_claims.label_findings(results, sources, has_files)
    if results.record.quick:
        yield Finding(REMARK, f"{name} is a quick run, on a small part of the data.")
    if results.validates_on_test:
        yield Finding(REMARK, f"{name} was validated on the test set.")
    if any(len(variant.done) < len(variant.runs) for variant in results.variants):
        yield Finding(REMARK, f"{name} has unfinished or failed runs.")
