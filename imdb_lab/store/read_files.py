"""Which files a student's code reads. Only running it tells, so the cache remembers."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import cache_folder
from imdb_lab.errors import LabError
from imdb_lab.files import read_json, write_json, write_text
from imdb_lab.usercode.following import Opened
from imdb_lab.usercode.reference import ReadFile, Reference

FORMAT = 1
MOST_FILES = 500


def _note(about: str) -> Path:
    return cache_folder() / "read" / hashlib.sha256(ascii(about).encode()).hexdigest()[:32]


def _entries(reference: Reference) -> list[dict[str, Any]]:
    return list((read_json(_note(reference), FORMAT) or {}).get("entries", []))


def _described(settings: Settings) -> dict[str, str]:
    """Any setting may choose a file, as `embed_dim` does in f"glove.{embed_dim}d.txt"."""
    return {key: ascii(value) for key, value in settings.changed().items()}


def remember(settings: Settings, opened: Opened, in_trial: bool) -> None:
    """A trial's files replace the last trial's. Those that only a whole run read stay."""
    for reference in settings.own_code().values():
        files, entries = opened.get(reference, {}), _entries(reference)
        if len(files) > MOST_FILES:
            raise LabError(
                f"{reference.short} reads {len(files):,} files, and a run keeps {MOST_FILES} at "
                "most. Join them into one."
            )
        if not files and not entries and not in_trial:
            continue
        now = {"settings": _described(settings), "code": reference.reading({}).digests}
        entry: dict[str, Any] = next(
            (e for e in entries if now.items() <= e.items()), {"tried": {}, "later": {}}
        )
        entry = entry | now | ({"tried": files} if in_trial else {"later": entry["later"] | files})
        others = [other for other in entries if other["settings"] != now["settings"]]
        write_json(_note(reference), FORMAT, {"entries": [*others, entry]})


def with_read_files(settings: Settings, look_at: Callable[[Path], ReadFile]) -> Settings:
    """Each reference with the files that it read under these settings, or the nearest tried."""
    references = {}
    for key, reference in settings.own_code().items():
        described = _described(settings).items()
        entries, paths = _entries(reference), dict[str, Any]()
        distances = [len(entry["settings"].items() ^ described) for entry in entries]
        for entry, distance in zip(entries, distances, strict=True):
            paths |= entry["tried"] | entry["later"] if distance == min(distances) else {}
        # A module that the code imports in so many words is part of it already.
        imported = reference.reading({}).digests
        paths = {n: Path(p) for n, p in paths.items() if n not in imported and Path(p).is_file()}
        if paths:
            references[key] = reference.reading({n: look_at(path) for n, path in paths.items()})
    digests: dict[str, str] = {}
    for name, file in (item for each in references.values() for item in each.read.items()):
        if digests.setdefault(name.casefold(), file.digest) != file.digest:
            raise LabError(f"Your parts read two different files called {name}. Rename one.")
    return Settings.from_flat(settings.flat() | references) if references else settings


def note_large_file(file: ReadFile) -> None:
    write_text(_note(file.digest), file.path)


def large_file(digest: str) -> ReadFile:
    """One that was too large to keep, where it lay when a run here last read it."""
    return ReadFile(
        digest, None, note.read_text("utf-8") if (note := _note(digest)).exists() else ""
    )
