"""Settings that name files: absolute while a sweep runs, and portable once stored."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from imdb_lab.config.located import Located
from imdb_lab.config.schema import BUILT_IN_SOURCES, CODE_KEYS, SECTIONS, is_own
from imdb_lab.errors import LabError, did_you_mean
from imdb_lab.hub import is_hub_name
from imdb_lab.usercode.reference import Reference, read_reference

PATH_KEYS = (
    *("data.source", "data.test_source", "data.validation_source"),
    *("pretrain.vectors", "pretrain.model"),
)


def is_path(key: str, value: Any) -> bool:
    if key not in PATH_KEYS or not isinstance(value, str):
        return False
    if key == "pretrain.model":
        return not is_hub_name(value)
    return key != "data.source" or value not in BUILT_IN_SOURCES


def as_path(typed: str, folder: Path) -> Path:
    # Unlike Path's, this expanduser leaves a name such as ~old.csv alone.
    return folder / os.path.expanduser(typed.strip().replace("\\", "/"))  # noqa: PTH111


def find_path(key: str, value: str, written: Located) -> str:
    path = as_path(value, written.folder)
    if not (path.is_file() if key in ("pretrain.vectors", *CODE_KEYS) else path.exists()):
        neighbours = [entry.name for entry in path.parent.glob("*")]
        hint = did_you_mean(path.name, neighbours + [*BUILT_IN_SOURCES] * (key == "data.source"))
        written.fail(f"{key}: can't find {path}. In a file, a path is relative to that file.{hint}")
    return path.resolve().as_posix()


def find_model(value: str, written: Located) -> str:
    """A folder goes before a model of the same name on the hub."""
    name = re.sub(r"^(https?://)?(huggingface|hf)\.co/|/$", "", value.strip())
    if not is_path("pretrain.model", name) and not as_path(value, written.folder).exists():
        return name
    if not Path(path := find_path("pretrain.model", value, written)).is_dir():
        written.fail(f"pretrain.model: {path} is a file. Give the folder that holds config.json.")
    return path


def find_code(key: str, value: str, written: Located) -> Reference:
    file, _, name = value.rpartition(":")
    path = Path(find_path(key, file, written))
    try:
        return read_reference(path, name)
    except LabError as error:
        raise LabError(f"{error} ({key}, at {written.where})") from None


def each_file(content: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """Applies `change(key, value)` to every path and `file.py:Name`, however deep it stands."""
    if key == "data" and isinstance(content, dict) and "fingerprint" in content:
        return content  # a record's description of its corpus, whose `source` is no path
    if isinstance(content, dict):

        def key_of(name: Any) -> str:
            if key in (*PATH_KEYS, *CODE_KEYS):
                return key
            return f"{key}.{name}" if key in SECTIONS and "." not in str(name) else str(name)

        return {name: each_file(item, change, key_of(name)) for name, item in content.items()}
    if isinstance(content, list | tuple):
        return [each_file(item, change, key) for item in content]
    if is_path(key, content):
        path = change(key, content)
        return path if is_path(key, path) else f"./{path}"  # it must not pass for a name
    return change(key, content) if key in CODE_KEYS and is_own(content) else content


def _changed(content: Any, change: Callable[[str], str]) -> Any:
    def changed(key: str, value: str) -> str:
        if key in CODE_KEYS:
            file, _, name = value.rpartition(":")
            return f"{change(file)}:{name}"
        return change(value)

    return each_file(content, changed)


def without_folders(values: dict[str, Any]) -> dict[str, Any]:
    """Files by their name alone, for labels and for run records, which experiments share."""
    return dict(_changed(values, lambda path: PurePath(path).name))


def _relative(path: str, folder: Path) -> str:
    with suppress(ValueError):  # no relative path leads to another Windows drive
        return PurePath(os.path.relpath(path, folder.resolve())).as_posix()
    return path


def relative_paths(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    return dict(_changed(content, lambda path: _relative(path, folder)))


def absolute_paths(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    return dict(_changed(content, lambda path: (folder / path).resolve().as_posix()))
