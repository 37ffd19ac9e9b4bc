"""`check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from imdb_lab.cli.options import AssignmentFile, Data, Offline, Student
from imdb_lab.cli.terminal import print_blocks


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
    from imdb_lab.api.handing_in import check_submissions
    from imdb_lab.handin import marking

    checked = check_submissions(
        zips,
        assignment=assignment,
        retrain=retrain,
        trust_code=trust_code,
        student=student,
        to=to,
        gradescope=gradescope,
        data=data,
        offline=offline,
    )
    print_blocks(marking.overview(checked))
    print(*filter(None, [to / marking.TABLE, to / marking.DISCUSSIONS, gradescope]), sep="\n")
    if any(one.fails for one in checked):
        raise Exit(1)
