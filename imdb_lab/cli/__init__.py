"""The command line. Nothing slow is imported until Ctrl-C can be answered quietly."""

import io
import sys

from imdb_lab.cli.interrupts import quiet_interrupts
from imdb_lab.errors import LabError


def main() -> None:
    """Exit codes: 0 done, 1 some run failed, 2 bad usage, config or data, 130 interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for pipes that aren't UTF-8
    try:
        with quiet_interrupts():
            from imdb_lab.cli.commands import app

            # On Windows it would expand *, ~ and %NAME% in a review's text too.
            app(prog_name="imdb-lab", windows_expand_args=False)
    except LabError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(
            f"{error.filename or 'Writing failed'}: {error.strerror or error}. Check the path, its "
            "permissions and the free space, then run the command again; finished runs are kept.",
            file=sys.stderr,
        )
        sys.exit(2)
