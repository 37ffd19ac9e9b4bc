"""Arguments that several commands share."""

import glob
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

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


def with_paths_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Windows's shells leave ~ and * to the program. Only paths get that; text stays text."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        command(**{name: _expanded(value) for name, value in arguments.items()})

    return run


def _expanded(value: Any) -> Any:
    if isinstance(value, list):
        return [match for item in value for match in _matches(item)]
    first, *others = _matches(value)
    return value if others else first


def _matches(value: Any) -> list[Any]:
    if not isinstance(value, Path) or os.path.lexists(value):
        return [value]
    pattern = os.path.expanduser(value)  # noqa: PTH111 (Path's raises for an unknown user)
    # Brackets stay as they are: a file yet to be written may have them in its name.
    found = glob.glob(pattern.replace("[", "[[]"))  # noqa: PTH207 (it may be absolute)
    return sorted(map(Path, found)) or [Path(pattern)]
