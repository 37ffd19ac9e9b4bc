"""The student's code, edits and data behind an experiment, as a report and a zip show them."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from imdb_lab.analysis.results import Results
from imdb_lab.config.paths import each_file
from imdb_lab.config.schema import CODE_KEYS, is_own
from imdb_lab.data.own.folders import files_below
from imdb_lab.errors import LabError
from imdb_lab.files import decode, write_bytes, write_text
from imdb_lab.store.kept_code import CHANGES, kept_files, read_sources
from imdb_lab.usercode.reference import PACKAGE, Reference, read_reference

EDITS = "edits"
MAX_DATA_BYTES = 20_000_000  # of a file or folder that goes into a zip

Files = dict[str, str]  # text, by name


def named_files(results: Results) -> dict[str, str]:
    """Each path or `file.py:Name` in the record, with its key."""
    found: dict[str, str] = {}
    each_file(results.record.model_dump(), lambda key, value: found.setdefault(value, key))
    return found


def _stored_sources(results: Results) -> list[Files]:
    runs = (variant.done[0] for variant in results.finished)
    return [read_sources(results.store.folder(run.run_id).path, run) for run in runs]


def trained_files(results: Results) -> dict[str, dict[str, bytes]]:
    """The modules that each `file.py:Name` was trained with, and the files that it read.

    A run keeps its file as it was then, other parts included, so runs can hold several versions.
    Parts from one folder share a version wherever it is right for them all.
    """
    found: dict[str, dict[str, bytes]] = {}
    trained: dict[str, dict[str, str]] = {}
    for variant in results.finished:
        run, settings = variant.done[0], variant.record.settings
        kept = kept_files(results.store.folder(run.run_id).path, run)
        kept = {
            name: content for name, content in kept.items() if not name.startswith(PACKAGE + "/")
        }
        for written in (settings[key] for key in CODE_KEYS if is_own(settings.get(key))):
            found[written] = kept | found.get(written, {})
            trained.setdefault(written, run.code.get(Reference(written).short, {}))
    for written in (Reference(v) for v, key in named_files(results).items() if key in CODE_KEYS):
        if written not in found:  # it has no finished run
            found[written] = {}
            with suppress(LabError, OSError):
                now = read_reference((results.folder / written.path).resolve(), written.name)
                found[written] = {name: text.encode() for name, text in now.files.items()}
                trained[written] = now.digests

    def fits(files: dict[str, bytes], written: str) -> bool:
        modules = {name: decode(c, name) for name, c in files.items() if name.endswith(".py")}
        code = Reference(written, modules).digests
        others = found[written].keys() & trained[written].keys() - code.keys()
        has_others = all(files[name] == found[written][name] for name in others)
        return has_others and code.items() <= trained[written].items()

    for folder in {Reference(written).path.parent for written in trained}:
        together = [written for written in trained if Reference(written).path.parent == folder]
        union = {name: content for written in together for name, content in found[written].items()}
        for files in (union | found[written] for written in together):
            if all(fits(files, written) for written in together):
                found |= dict.fromkeys(together, files)
                break
    return found


def trained_sources(results: Results) -> dict[str, Files]:
    """Only the modules. What they read may be long, or private."""
    return {
        written: {name: decode(c, name) for name, c in files.items() if name.endswith(".py")}
        for written, files in trained_files(results).items()
    }


def _stored_edits(results: Results) -> Files:
    stored = sorted(item for files in _stored_sources(results) for item in files.items())
    return {name: text for name, text in stored if name.startswith(f"{PACKAGE}/")}


def package_edits(results: Results) -> Files:
    """The package's edited files, as they were trained."""
    return {name: text for name, text in _stored_edits(results).items() if name.endswith(".py")}


def edited_parts(results: Results) -> Files:
    """What was changed in each of those. Runs of earlier releases kept only the whole file."""
    stored = _stored_edits(results)
    return {name: stored.get(name + CHANGES, text) for name, text in package_edits(results).items()}


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in files_below(path) if file.is_file())


def packed_files(results: Results) -> list[str]:
    """The names of the student's files that go into a zip."""
    data = [Path(written).name for written, path in own_data(results).items() if path]
    return sorted({*data, *(name for files in trained_files(results).values() for name in files)})


def own_data(results: Results) -> dict[str, Path | None]:
    """Each data or vector file that the record names; None if it is gone, or too large to ship."""
    paths = {
        value: (results.folder / value).resolve()
        for value, key in named_files(results).items()
        if key not in CODE_KEYS
    }
    return {v: p if p.exists() and _size(p) <= MAX_DATA_BYTES else None for v, p in paths.items()}


def _numbered(stem: str, item: Any, items: Iterable[Any]) -> str:
    distinct: list[Any] = []
    for other in items:
        distinct += [other] * (other not in distinct)
    return f"{stem}-{index + 1}" if (index := distinct.index(item)) else stem


def copy_own_files(results: Results, folder: Path) -> dict[str, str]:
    """Into `folder`. Returns what each path or `file.py:Name` of the record is from there."""
    places, code, data = {}, trained_files(results), own_data(results)
    for written, files in code.items():
        place = _numbered("code", files, code.values())
        places[written] = f"{place}/{Reference(written).short}"
        for name, content in files.items():
            write_bytes(folder / place / name, content)
    for written, path in data.items():
        name = Path(written).name
        place = _numbered("data", written, (other for other in data if Path(other).name == name))
        places[written] = f"{place}/{name}"
        for file in files_below(path) if path else []:
            if path and file.is_file():
                target = folder / places[written] / file.relative_to(path)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
    for name, text in package_edits(results).items():
        write_text(folder / EDITS / name, text)
    return places
