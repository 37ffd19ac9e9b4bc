"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Out = Annotated[Path, Option(metavar="DIR", help="The results folder.")]
ResultFolders = Annotated[
    list[Path],
    Argument(metavar="RESULT...", help="Experiments' folders, such as results/heads, or zips."),
]
RunPath = Annotated[
    Path,
    Argument(
        metavar="RUN",
        help="An experiment (results/heads), a variant and seed (num_heads=8@1) or a run's id.",
    ),
]
PageFolder = Annotated[Path | None, Option(metavar="DIR", help="Where the page and pictures go.")]
TrustCode = Annotated[
    bool, Option("--trust-code", help="Run the model's own code, though it came from elsewhere.")
]
Data = Annotated[
    Path | None, Option(metavar="PATH", help="Your copy of the IMDB archive, or its folder.")
]
Offline = Annotated[bool, Option("--offline", help="Never download.")]
AssignmentFile = Annotated[
    Path | None, Option("--assignment", metavar="FILE", help="The instructor's assignment file.")
]
Student = Annotated[
    str,
    Option(metavar="ID", show_default=False, help="The student id that seeds are derived from."),
]
