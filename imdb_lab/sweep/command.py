"""The command that repeats a sweep: one that suits any shell, and shows no home folder."""

import json
from collections.abc import Mapping
from pathlib import Path

from imdb_lab.config.paths import typed_from_here
from imdb_lab.config.values import normal_key, show
from imdb_lab.config.written import ConfigSource, Overrides, as_sequence, parse_overrides
from imdb_lab.shell import command_line, is_portable
from imdb_lab.store.experiments import CONFIG


def sweep_command(
    config: ConfigSource, overrides: Overrides, flags: list[str], folder: Path
) -> str:
    """As it was typed if that will do; else it names the config that is stored in `folder`."""
    path = None if isinstance(config, Mapping) else _below_here(Path(config))
    changes = _portable(overrides)
    if path is None or any(map(_names_home, changes)) or not all(map(is_portable, changes)):
        stored = _below_here(folder / CONFIG) or f"{folder.name}/{CONFIG}"
        return command_line("imdb-lab", "sweep", stored)
    settings = [word for change in changes for word in ("--set", change)]
    return command_line("imdb-lab", "sweep", path, *settings, *flags)


def _portable(overrides: Overrides) -> list[str]:
    """As typed, except where a path has to become relative."""
    typed = [] if isinstance(overrides, Mapping) else as_sequence(overrides)
    texts = []
    for index, (key, written) in enumerate(parse_overrides(overrides)):
        value = typed_from_here(normal_key(key), written.plain())
        if typed and value == written.plain():
            texts.append(typed[index])
        elif isinstance(value, dict) or (isinstance(value, list) and value != written.plain()):
            text = json.dumps(value, ensure_ascii=False)
            # YAML reads single quotes too, and only those get through every shell.
            texts.append(f"{key}=" + (text if set(text) & set("'\\") else text.replace('"', "'")))
        else:
            texts.append(f"{key}={show(value)}")
    return texts


def _names_home(override: str) -> bool:
    """From outside the home folder, even a relative path into it spells its name."""
    home = Path.home().resolve()
    return not Path().resolve().is_relative_to(home) and f"/{home.name}/" in override.replace(
        "=", "/"
    )


def _below_here(path: Path) -> str | None:
    path, here = path.resolve(), Path().resolve()
    return path.relative_to(here).as_posix() if path.is_relative_to(here) else None
