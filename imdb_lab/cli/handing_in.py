"""`compare`, `report`, `submit` and `check`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from imdb_lab.cli.options import AssignmentFile, Data, Offline, ResultFolders, Student
from imdb_lab.cli.terminal import print_blocks, print_results

FigureFormat = Annotated[
    Literal["png", "svg", "pdf"], Option(case_sensitive=False, help="Write figures in this format.")
]
Authors = Annotated[
    list[str] | None, Option("--author", metavar="NAME", help="Who wrote it; repeatable.")
]
Title = Annotated[str, Option(metavar="TEXT", show_default=False, help="The report's title.")]
Course = Annotated[str, Option(metavar="TEXT", show_default=False, help="The course's name.")]


def compare(
    folders: ResultFolders,
    to: Annotated[
        Path | None, Option(metavar="DIR", help="Where the table and figures go.")
    ] = None,
    figures: FigureFormat = "png",
) -> None:
    """Put several experiments' variants in one table and figure, against the first's baseline."""
    from imdb_lab.api.handing_in import compare_results

    compared = compare_results(folders, to=to, figures=figures)
    print_results(compared.results, [compared.folder / "summary.csv", *compared.figure_paths])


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
    from imdb_lab.api.handing_in import report_results

    print(
        report_results(
            folders,
            format=file_format,
            to=to,
            figures=figures,
            authors=authors or (),
            title=title,
            course=course,
        )
    )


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
    from imdb_lab.api.handing_in import submit_results

    submitted = submit_results(
        folders,
        to=to,
        authors=authors or (),
        title=title,
        course=course,
        assignment=assignment,
        student=student,
    )
    print(f"{submitted.path} ({submitted.path.stat().st_size / 1e6:.1f} MB)")
    if submitted.unmet:
        print(f"Incomplete: it doesn't meet {assignment}.", *submitted.unmet, sep="\n- ")
    if submitted.fails:
        raise Exit(1)
    if assignment:
        print(f"It meets {assignment}.")


def check(
    zips: Annotated[
        list[Path], Argument(metavar="ZIP...", help="What `submit` made, packed or unpacked.")
    ],
    assignment: AssignmentFile = None,
    roster: Annotated[
        Path | None, Option(metavar="FILE", help="Your class list, to see who is missing.")
    ] = None,
    retrain: Annotated[
        int, Option(min=0, metavar="N", help="Train N of each zip's runs again, picked at random.")
    ] = 0,
    trust_code: Annotated[
        bool, Option("--trust-code", help="Let --retrain run the students' own code.")
    ] = False,
    student: Student = "",
    to: Annotated[
        Path, Option(metavar="DIR", help="Where the marking page and the papers go.")
    ] = Path("checks"),
    gradescope: Annotated[
        Path | None, Option(metavar="FILE", help="Also write Gradescope's results.json.")
    ] = None,
    data: Data = None,
    offline: Offline = False,
) -> None:
    """Recompute what handed-in zips claim, and write a page to mark them on."""
    from imdb_lab.api.handing_in import check_submissions
    from imdb_lab.handin import marking

    checked = check_submissions(
        zips,
        assignment=assignment,
        roster=roster,
        retrain=retrain,
        trust_code=trust_code,
        student=student,
        to=to,
        gradescope=gradescope,
        data=data,
        offline=offline,
    )
    print_blocks(marking.overview(checked))
    print(*filter(None, [to / marking.PAGE, to / marking.TABLE, gradescope]), sep="\n")
    if any(one.fails for one in checked):
        raise Exit(1)
