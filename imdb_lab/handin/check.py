"""Checking zips. docs/instructors.md says what is and isn't caught."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from loky import BrokenProcessPool, ProcessPoolExecutor

from imdb_lab import machine
from imdb_lab.analysis.learning import never_learned
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import all_tables
from imdb_lab.config.assignment import Assignment
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.handin import run_claims
from imdb_lab.handin.bundle import report_code_checksum
from imdb_lab.handin.likeness import compare_zips
from imdb_lab.handin.opened import Submission, opened
from imdb_lab.handin.outcome import MISMATCH, REMARK, UNCHECKED, UNREADABLE, Checked, Finding
from imdb_lab.handin.requirements import unmet_requirements
from imdb_lab.handin.retrain import Retrainer
from imdb_lab.handin.table_claims import summary_without_predictions, table_mismatches
from imdb_lab.handin.true_report import write_again
from imdb_lab.messages import log, some, visible
from imdb_lab.outputs import write_output
from imdb_lab.report.notes.writing import count_words, running_text
from imdb_lab.store.integrity import checksum
from imdb_lab.store.runs import RunStore
from imdb_lab.sweep.worker import start_worker

ZIPS_PER_WORKER = 6  # fewer don't pay for starting a process
NO_PREDICTIONS = (
    "An older imdb-lab made it, and stored no predictions. Its tables were compared with each "
    "other, and its paper is as it was handed in. Only --retrain can test its scores."
)


@dataclass(frozen=True)
class Checker:
    assignment: Assignment
    sources: Sources
    to: Path | None = None  # where the papers go, if they are wanted
    student: str = ""
    retrain: int = 0
    trust_code: bool = False

    def check_all(self, zips: list[Path]) -> list[Checked]:
        if self.sources.data:
            self.sources.stanford_path()  # a wrong path is the grader's mistake, and no zip's
        checked = []
        with tempfile.TemporaryDirectory() as scratch:
            for one in self._each(zips, RunStore(Path(scratch))):
                checked.append(one)
                while self.to and one.files:
                    place, content = one.files.popitem()
                    write_output(self.to / place, content)
                if len(checked) % 10 == 0:
                    log.info(f"Checked {len(checked)} of {len(zips)} zips.")
        compare_zips(checked)
        return checked

    def _each(self, zips: list[Path], retrained: RunStore) -> Iterator[Checked]:
        workers = 1 if self.retrain else min(machine.cores(), len(zips) // ZIPS_PER_WORKER)
        alone = 1 if workers > 1 else len(zips)  # the first reads the corpus, once for all
        yield from (self._check(path, retrained) for path in zips[:alone])
        if rest := zips[alone:]:
            pool = ProcessPoolExecutor(workers, initializer=start_worker, initargs=(os.getpid(),))
            try:
                yield from pool.map(self._check, rest, [retrained] * len(rest))
            except BrokenProcessPool:
                raise LabError("Checking ran out of memory. Give fewer zips at a time.") from None
            finally:
                pool.shutdown(kill_workers=True)

    def _check(self, path: Path, retrained: RunStore) -> Checked:
        one = Checked(path, fingerprint=str(path.stat().st_size if path.is_file() else 0))
        retrainer = Retrainer(retrained, self.sources, self.trust_code)
        try:
            with opened(path) as submission:
                _describe(one, submission)
                one.findings += _recomputed(submission, self.sources)
                one.findings += unmet_requirements(submission, self.assignment, self.student)
                if self.retrain and one.result != MISMATCH:
                    one.findings += retrainer.findings(submission, self.retrain)
                if self.to:
                    write_again(one, submission)
        except LabError as error:
            one.findings.append(Finding(UNREADABLE, str(error)))
        except Exception as error:  # a stranger's file can be wrong in any way
            text = f"It holds something that `submit` never writes ({type(error).__name__})."
            one.findings.append(Finding(UNREADABLE, text))
        one.retrained = retrainer.compared
        one.findings = [Finding(found.kind, visible(found.text)) for found in one.findings]
        return one


def _describe(checked: Checked, submission: Submission) -> None:
    experiments = submission.experiments
    checked.cover, checked.fingerprint = submission.cover, submission.fingerprint
    checked.experiments = [visible(results.record.name) for results in experiments]
    checked.data = visible("; ".join(dict.fromkeys(results.data_name() for results in experiments)))
    checked.runs = len({run.run_id for r in experiments for v in r.finished for run in v.done})
    checked.words = sum(map(count_words, submission.own_writing.values()))
    checked.writing = {visible(n): running_text(text) for n, text in submission.own_writing.items()}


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
    yield from _changed_files(submission)


def _changed_files(submission: Submission) -> Iterator[Finding]:
    """Only a remark, since the grader reads the paper that the runs give."""
    sums, root = submission.record.checksums if submission.record else {}, submission.root
    changed = [
        name
        for name, expected in sums.items()
        for path in [(root / name).resolve()]
        if not (path.is_relative_to(root) and path.is_file() and checksum(path) == expected)
    ]
    if changed:
        yield Finding(REMARK, f"Changed or removed after `submit` made the zip: {some(changed)}.")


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
    if stuck := never_learned(results):
        yield Finding(REMARK, f"In {name}, these never learned: {some(stuck)}.")
    if results.record.quick:
        yield Finding(REMARK, f"{name} is a quick run, on a small part of the data.")
    if results.validates_on_test:
        yield Finding(REMARK, f"{name} was validated on the test set.")
    if any(len(variant.done) < len(variant.runs) for variant in results.variants):
        yield Finding(REMARK, f"{name} has unfinished or failed runs.")
