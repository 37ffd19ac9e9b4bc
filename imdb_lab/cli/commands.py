"""The commands. They import what they need when they run, so `--help` stays instant."""

from typing import Annotated

import typer

from imdb_lab.cli import folder, handing_in, inspecting, sweeping
from imdb_lab.cli.options import with_paths_expanded

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    sweeping.sweep,
    sweeping.settings,
    sweeping.init,
    inspecting.diagnose,
    inspecting.evaluate,
    handing_in.compare,
    handing_in.report,
    handing_in.submit,
    handing_in.check,
    inspecting.predict,
    inspecting.explain,
    inspecting.walkthrough,
    inspecting.generate,
    folder.view,
    folder.clean,
    folder.doctor,
):
    app.command()(with_paths_expanded(command))
app.command("list")(with_paths_expanded(folder.list_experiments))


@app.callback(invoke_without_command=True)
def _top(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Sweep a small transformer on IMDB reviews, and learn which differences are real."""
    if version:
        from importlib import metadata

        print(metadata.version("imdb-lab"))
        raise typer.Exit
