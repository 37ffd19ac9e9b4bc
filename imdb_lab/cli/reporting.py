"""`compare`, `report` and `submit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from imdb_lab.cli.options import AssignmentFile, ResultFolders, Student
from imdb_lab.cli.terminal import note, print_results

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results

FigureFormat = Annotated[
    Literal["png", "svg", "pdf"], Option(case_sensitive=False, help="Write figures in this format.")
]
Authors = Annotated[
    list[str] | None, Option("--author", metavar="NAME", help="Who wrote it; repeatable.")
]
Title = Annotated[str, Option(metavar="TEXT", show_default=False, help="The report's title.")]
Course = Annotated[str, Option(metavar="TEXT", show_default=False, help="The course's name.")]


def _load(folders: list[Path]) -> list["Results"]:
    from imdb_lab.analysis.results import Results
    from imdb_lab.store.experiments import RECORD

    folders = list({path.resolve(): path for path in folders}.values())
    # `results/*` also matches _runs, comparisons and reports. A mistyped name stays an error.
    others = [path for path in folders if path.exists() and not (path / RECORD).exists()]
    if others and len(others) < len(folders):
        note(f"Skipped, as no experiment's results: {', '.join(map(str, others))}")
        folders = [path for path in folders if path not in others]
    experiments = [Results.load(folder) for folder in folders]
    for results in experiments:
        for run_id, damage in results.damaged.items():
            path = results.store.folder(run_id).path
            note(f"Warning: {path} is left out: {damage}. Run the sweep of {results.folder} again.")
    return experiments


def compare(
    folders: ResultFolders,
    to: Annotated[
        Path | None, Option(metavar="DIR", help="Where the table and figures go.")
    ] = None,
    figures: FigureFormat = "png",
) -> None:
    """Put several experiments' variants in one table and figure, against the first's baseline."""
    from imdb_lab.report.publish import write_comparison

    print_results(*write_comparison(_load(folders), to, figures))


def report(
    folders: ResultFolders,
    file_format: Annotated[
        Literal["md", "html", "pdf"] | None,
        Option("--format", case_sensitive=False, help="Default: what --to ends in, else md."),
    ] = None,
    to: Annotated[Path | None, Option(metavar="FILE", help="Where the report goes.")] = None,
    figures: FigureFormat = "png",
    authors: Authors = None,
    title: Title = "",
    course: Course = "",
) -> None:
    """Write one document for one or more experiments, with your notes.md as its discussion."""
    from imdb_lab.report.cover import Cover
    from imdb_lab.report.document import build_document
    from imdb_lab.report.prose import prose_warnings
    from imdb_lab.report.publish import write_report

    experiments, cover = _load(folders), Cover(authors=authors or [], title=title, course=course)
    path = write_report(experiments, file_format, to, figures, cover)
    for warning in prose_warnings(build_document(experiments)):
        note(f"Warning: {warning}")
    print(path)


def submit(
    folders: ResultFolders,
    to: Annotated[
        Path | None,
        Option(metavar="FILE.zip", help="Default: authors, course and title, else submission.zip."),
    ] = None,
    authors: Authors = None,
    title: Title = "",
    course: Course = "",
    assignment: AssignmentFile = None,
    student: Student = "",
) -> None:
    """Bundle the report with all that a grader needs to check it into one zip."""
    from imdb_lab.config.assignment import Assignment, read_assignment
    from imdb_lab.grading.requirements import unmet_requirements
    from imdb_lab.grading.submission import opened
    from imdb_lab.report.bundle import bundle_warnings, without_interpretation, write_bundle
    from imdb_lab.report.cover import Cover, cover_of

    task, experiments = read_assignment(assignment) if assignment else Assignment(), _load(folders)
    given = Cover(authors=authors or [], title=title, course=course, student=student)
    cover = Cover(title=task.title, course=task.course)
    cover = cover.updated(cover_of([results.folder for results in experiments], given))
    if not task.interpretation:
        experiments = list(map(without_interpretation, experiments))
    to = to or Path(f"{cover.file_stem()}.zip")
    write_bundle(experiments, to, cover)
    for warning in bundle_warnings(experiments, usual_assignment=not assignment):
        note(f"Warning: {warning}")
    print(f"{to} ({to.stat().st_size / 1e6:.1f} MB)")
    if assignment:
        with opened(to) as submission:
            unmet = [f"- {finding.text}" for finding in unmet_requirements(submission, task)]
        if unmet:
            print(f"Incomplete: it doesn't meet {assignment}.", *unmet, sep="\n")
            raise Exit(1)
        print(f"It meets {assignment}.")
