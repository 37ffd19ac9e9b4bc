"""A file's content, unpacked and within the limit on size."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from imdb_lab.errors import LabError
from imdb_lab.messages import some

MAX_BYTES = 1_000_000_000
SYSTEM_FILES = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")
NOTES = re.compile(r"(?i)(readme|licen[cs]e|copying)(\.\w+)?")
STREAMS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ARCHIVES = (".tar", ".tgz", ".7z", ".rar", ".zst")


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise LabError(f"{path}: holds over {MAX_BYTES:,} bytes, which is the limit. Use a sample.")


@contextmanager
def opening(path: Path, kind: str) -> Iterator[None]:
    """Around a library's reading: each has errors of its own for a damaged file."""
    try:
        yield
    except (LabError, MemoryError, ImportError, PermissionError):
        raise
    except Exception as error:
        raise LabError(
            f"{path}: can't be opened as {kind} ({str(error)[:80]}). Download it again, or save "
            "it as CSV."
        ) from None


def unpacked_name(path: Path) -> PurePath:
    return PurePath(path.stem if path.suffix.lower() in (*STREAMS, ".zip") else path.name)


def unpack(path: Path) -> tuple[str, bytes]:
    """The suffix of what the file holds, and its bytes."""
    if not path.exists():
        raise LabError(f"{path}: no such file or folder. Check the path.")
    check_size(path, path.stat().st_size)
    packing, suffix = path.suffix.lower(), unpacked_name(path).suffix.lower()
    if suffix in ARCHIVES:
        raise LabError(f"{path}: this is an archive. Unpack it, and name the file or folder.")
    if packing == ".zip":
        with opening(path, "a zip file"), zipfile.ZipFile(path) as archive:
            member = _only_member(path, archive)
            check_size(path, member.file_size)
            with archive.open(member) as stream:
                return PurePath(member.filename).suffix.lower(), stream.read(member.file_size)
    if packing not in STREAMS:
        return suffix, path.read_bytes()
    content = bytearray()
    with opening(path, f"a {packing} file"), STREAMS[packing](path) as stream:
        while piece := stream.read(2**24):
            content += piece
            check_size(path, len(content))
    return suffix, bytes(content)


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        for name in [PurePath(member.filename).name]
        if not (member.is_dir() or SYSTEM_FILES.fullmatch(name) or NOTES.fullmatch(name))
    ]
    if len(members) != 1:
        raise LabError(
            f"{path}: holds {some([member.filename for member in members]) or 'no data'}, where "
            "one file should be. Unpack it, and name the file or folder."
        )
    return members[0]
