"""Writing tables, figures and reports without ever losing a file that the user made or edited.

Each folder has a hidden list of the checksums of what the lab wrote there. A file that is on the
list can be made again, so it may be replaced. Any other file is the user's.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from imdb_lab.errors import LabError
from imdb_lab.files import move, numbered, remove, write_bytes
from imdb_lab.messages import log

WRITTEN = ".imdb-lab-checksums"
EARLIER = "_earlier"  # the subfolder for whatever had to make way


def _entry(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(os.fsencode(path.name) + b"/" + content).hexdigest()[:16].encode()


def _listed(folder: Path) -> list[bytes]:
    with suppress(FileNotFoundError):
        return (folder / WRITTEN).read_bytes().split()
    return []


def is_labs(path: Path) -> bool:
    """Whether the file is there, just as the lab wrote it."""
    listed = path.is_file() and _listed(path.parent)
    return bool(listed and _entry(path, path.read_bytes()) in listed)


def is_users(path: Path) -> bool:
    return path.is_file() and not is_labs(path)


def write_output(path: Path, content: bytes | str) -> None:
    """Writes nothing if nothing would change, since a cloud drive keeps every replaced file."""
    content = content.encode() if isinstance(content, str) else content
    is_current = path.is_file() and path.read_bytes() == content
    if not is_current and is_users(path) and not _spare(path):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if (entry := _entry(path, content)) not in _listed(path.parent):
        # Listed first and only ever added to, so that no crash or second sweep disowns a file.
        with (path.parent / WRITTEN).open("ab") as written:
            written.write(entry + b"\n")
    if not is_current:
        write_bytes(path, content)


def discard(path: Path) -> None:
    """Takes an output that is out of date out of its folder."""
    if is_users(path):
        _spare(path)
    else:
        remove(path)


def set_aside(path: Path) -> Path:
    target = next(p for p in numbered(path.parent / EARLIER / path.name) if not os.path.lexists(p))
    move(path, target)
    return target


def _spare(path: Path) -> bool:
    """False if another program holds the file, so that it can't be moved."""
    target = set_aside(path)
    if is_moved := not path.exists():
        log.warning(f"{path} may hold changes of yours, so it is kept as {target}.")
    return is_moved


def refuse_users_files(*paths: Path) -> None:
    """For places that the user named: their own files there are not even moved."""
    for path in filter(is_users, paths):
        raise LabError(
            f"{path}: this file is yours, or was edited, and would be lost. Give --to another "
            "name, or delete the file first."
        )
