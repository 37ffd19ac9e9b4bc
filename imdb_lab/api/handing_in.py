"""Comparing, reporting, submitting and checking. The keywords are the commands' flags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from imdb_lab.api.result import SweepResult
from imdb_lab.api.stored import Place, load_all
from imdb_lab.config.assignment import read_assignment
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.explain.naming import IN_A_ZIP
from imdb_lab.files import numbered
from imdb_lab.handin import marking
from imdb_lab.handin.bundle import is_earlier_bundle, without_interpretation, write_bundle
from imdb_lab.handin.check import Checker
from imdb_lab.handin.gradescope import about_submitter, write_results
from imdb_lab.handin.outcome import INCOMPLETE, MISMATCH, UNREADABLE, CheckedClass
from imdb_lab.handin.readiness import bundle_warnings
from imdb_lab.handin.roster import read_roster
from imdb_lab.messages import log, only_warnings
from imdb_lab.report import publish
from imdb_lab.report.document.contents import build_document
from imdb_lab.report.document.cover import Cover, cover_of
from imdb_lab.report.document.own_files import packed_files
from imdb_lab.report.notes.prose import prose_warnings

Places = Place | Iterable[Place]


@dataclass(frozen=True)
class Submitted:
    path: Path
    warnings: list[str]
    unmet: list[str]  # what the assignment still asks for
    fails: bool  # the verdict that `check` would give

    def __fspath__(self) -> str:
        return str(self.path)


def _choice(name: str, value: str, allowed: Sequence[str]) -> str:
    if value.lower() not in allowed:
        raise LabError(f"{name} can't be '{value}'. Use {', '.join(allowed)}.")
    return value.lower()


def _names(authors: str | Sequence[str]) -> list[str]:
    return [authors] if isinstance(authors, str) else list(authors)


def compare_results(
    results: Places, *, to: Place | None = None, figures: str = "png"
) -> SweepResult:
    """Several experiments' variants against the first's baseline."""
    figures = _choice("figures", figures, publish.FIGURE_FORMATS)
    combined, paths = publish.write_comparison(load_all(results), Path(to) if to else None, figures)
    return SweepResult(combined, paths)


def report_results(
    results: Places,
    *,
    format: str | None = None,
    to: Place | None = None,
    figures: str = "png",
    authors: str | Sequence[str] = (),
    title: str = "",
    course: str = "",
) -> Path:
    """Writes one document, as "md", "html" or "pdf", and returns its path."""
    format = format and _choice("format", format, publish.REPORT_FORMATS)
    figures = _choice("figures", figures, publish.FIGURE_FORMATS)
    experiments = load_all(results)
    cover = Cover(authors=_names(authors), title=title, course=course)
    path = publish.write_report(experiments, format, Path(to) if to else None, figures, cover)
    for warning in prose_warnings(build_document(experiments)):
        log.warning(f"Warning: {warning}")
    return path


def _zip_path(to: Place | None, cover: Cover, places: list[Place], names: set[str]) -> Path:
    zips = [Path(found[1]) for p in places if (found := IN_A_ZIP.fullmatch(str(Path(p))))]

    def is_free(path: Path) -> bool:
        if not path.exists():
            return True
        is_input = any(given.exists() and given.samefile(path) for given in zips)
        return not is_input and is_earlier_bundle(path, cover, names)

    wanted = Path(to or f"{cover.file_stem()}.zip")
    path = next(filter(is_free, numbered(wanted)))
    if path != wanted:
        taken = f"{wanted} is already there, and holds something that the new zip would not"
        if to:
            raise LabError(f"{taken}. Give --to another name, or delete that file first.")
        log.warning(f"{taken}. Yours is {path}.")
    return path


def submit_results(
    results: Places,
    *,
    to: Place | None = None,
    authors: str | Sequence[str] = (),
    title: str = "",
    course: str = "",
    assignment: Place | None = None,
    student: str = "",
) -> Submitted:
    """Writes the zip to hand in."""
    places = [results] if isinstance(results, str | PathLike) else list(results)
    task, experiments = read_assignment(assignment), load_all(places)
    given = Cover(authors=_names(authors), title=title, course=course, student=student)
    cover = Cover(title=task.title, course=task.course)
    cover = cover.updated(cover_of([results.folder for results in experiments], given))
    if not task.interpretation:
        experiments = list(map(without_interpretation, experiments))
    path = _zip_path(to, cover, places, {results.record.name for results in experiments})
    write_bundle(experiments, path, cover)
    if packed := sorted({name for results in experiments for name in packed_files(results)}):
        log.info(f"The zip holds these files of yours: {', '.join(packed)}.")
    warnings = bundle_warnings(experiments, usual_assignment=not assignment)
    with only_warnings():
        (checked,) = Checker(task, Sources(offline=True)).check_all([path])
    faults = checked.gravest(3, (UNREADABLE, MISMATCH))
    warnings += [f"`imdb-lab check` would fail this zip. {fault}" for fault in faults]
    for warning in warnings:
        log.warning(f"Warning: {warning}")
    unmet = [finding.text for finding in checked.findings if finding.kind == INCOMPLETE]
    return Submitted(path, warnings, unmet, checked.fails)


def check_submissions(
    zips: Places,
    *,
    assignment: Place | None = None,
    roster: Place | None = None,
    retrain: int = 0,
    trust_code: bool = False,
    student: str = "",
    to: Place = "checks",
    gradescope: Place | None = None,
    data: str | Path | None = None,
    offline: bool = False,
) -> CheckedClass:
    """For each zip, its `result` and `findings`. The marking page and the table go in `to`."""
    paths = list(dict.fromkeys(map(Path, [zips] if isinstance(zips, str | PathLike) else zips)))
    if len(paths) != 1 and (student or gradescope):
        raise LabError("--student and --gradescope are about one zip. Give only one.")
    task, students = read_assignment(assignment), read_roster(Path(roster)) if roster else []
    checker = Checker(task, Sources(data, offline), Path(to), student, retrain, trust_code)
    checked = CheckedClass(checker.check_all(paths))
    if students:
        checked.call_the_roll(students)
    if gradescope:
        checked[0].findings += about_submitter(checked[0], task)
        write_results(checked[0], task.points, Path(gradescope))
    marking.write_table(checked, Path(to))
    marking.write_page(checked, task, Path(to))
    return checked
