"""`check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from imdb_lab.cli.options import AssignmentFile, Data, Offline, Student
from imdb_lab.cli.terminal import note, print_blocks
from imdb_lab.errors import LabError


def check(
    zips: Annotated[
        list[Path], Argument(metavar="ZIP...", help="What `submit` made, packed or unpacked.")
    ],
    assignment: AssignmentFile = None,
    retrain: Annotated[
        int, Option(min=0, metavar="N", help="Train N of each zip's runs again, picked at random.")
    ] = 0,
    trust_code: Annotated[
        bool, Option("--trust-code", help="Let --retrain run the students' own code.")
    ] = False,
    student: Student = "",
    to: Annotated[
        Path, Option(metavar="DIR", help="Where the table and the page of discussions go.")
    ] = Path("checks"),
    gradescope: Annotated[
        Path | None, Option(metavar="FILE", help="Also write Gradescope's results.json.")
    ] = None,
    data: Data = None,
    offline: Offline = False,
) -> None:
    """Recompute what handed-in zips claim, and gather their discussions for marking."""
    from imdb_lab.config.assignment import Assignment, read_assignment
    from imdb_lab.data.sources import Sources
    from imdb_lab.grading import outputs
    from imdb_lab.grading.check import check_all

    zips = list(dict.fromkeys(zips))
    if len(zips) > 1 and (student or gradescope):
        raise LabError("--student and --gradescope are about one zip. Give only one.")
    task = read_assignment(assignment) if assignment else Assignment()
    checked = check_all(zips, task, Sources(data, offline, note), retrain, trust_code, student)
    print_blocks(outputs.overview(checked))
    print(*outputs.write_outputs(checked, to), sep="\n")
    if gradescope:
        outputs.write_gradescope(checked[0], task.points, gradescope)
        print(gradescope)
    if any(one.fails for one in checked):
        raise Exit(1)
