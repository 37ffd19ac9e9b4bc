"""The command that repeats a sweep: one that suits any shell, and shows no home folder."""

import re
from collections.abc import Mapping
from pathlib import Path

from imdb_lab.config.written import ConfigSource, Overrides, as_sequence
from imdb_lab.shell import command_line, is_portable
from imdb_lab.store.experiments import CONFIG
from imdb_lab.sweep.plan import Planner

# A path that may lead out of the working folder: ../a, ~/a, /a or C:/a.
LEADS_OUTSIDE = re.compile(r"\.\./|~|[=:,'\[\s]/")


def sweep_command(
    planner: Planner, config: ConfigSource, overrides: Overrides, folder: Path
) -> str:
    """As it was typed, if that will do on any machine."""
    if isinstance(config, Mapping) or isinstance(overrides, Mapping):
        return stored_command(folder)
    path, changes = _below_here(Path(config)), [*as_sequence(overrides)]
    if path is None or any(LEADS_OUTSIDE.search(c) or not is_portable(c) for c in changes):
        return stored_command(folder)
    changes += ["data.source=imdb-offline"] * planner.fell_back()
    words = [word for change in changes for word in ("--set", change)]
    words += ["--quick"] * planner.experiment.quick
    words += ["--settle"] * planner.experiment.needs_settle_flag
    return command_line("imdb-lab", "sweep", path, *words)


def stored_command(folder: Path) -> str:
    """It names the config that is stored with the results, which needs no flags."""
    config = _below_here(folder / CONFIG) or f"{folder.name}/{CONFIG}"
    return command_line("imdb-lab", "sweep", config)


def _below_here(path: Path) -> str | None:
    path, here = path.resolve(), Path().resolve()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) else None
