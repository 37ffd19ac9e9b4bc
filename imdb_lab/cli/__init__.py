"""The command line. Commands import what they need when they run, so `--help` stays instant."""

import io
import sys
from typing import Annotated

import typer

from imdb_lab.cli import inspection, reporting, sweeping
from imdb_lab.errors import LabError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    sweeping.sweep,
    sweeping.init,
    reporting.compare,
    reporting.report,
    reporting.submit,
    inspection.predict,
    inspection.explain,
    inspection.walkthrough,
    inspection.generate,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _top(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Sweep a small transformer on IMDB reviews, and learn which differences are real."""
    if version:
        from importlib import metadata

        print(metadata.version("imdb-lab"))
        raise typer.Exit


def main() -> None:
    """Exit codes: 0 done, 1 some run failed, 2 bad usage, config or data, 130 interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for pipes that aren't UTF-8
    try:
        app(prog_name="imdb-lab")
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
