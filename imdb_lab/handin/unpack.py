"""Copying a stranger's zip or folder to a scratch folder, if it is safe to."""

import re
import shutil
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from imdb_lab.errors import LabError
from imdb_lab.files import ARCHIVE_ERRORS
from imdb_lab.store.runs import PREDICTIONS

MAX_ZIP_BYTES = 200_000_000  # twice what `submit` writes, since a student may pack it less tightly
MAX_UNPACKED_BYTES = 300_000_000
MAX_TEXT_BYTES = 20_000_000  # of a record or table, which is parsed in memory
MAX_FILES = 50_000
PARSED = re.compile(
    r"(run|experiment|submission|versions|diagnosis|cover)\.json"
    r"|(runs|history|summary|trials|pretraining|effects|diagnosis)\.csv"
)
NAMING = re.compile(r"^(run|experiment|submission)\.json$|\.md$")  # these name other files
USUAL_PACKING = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the others unpack without a bound
AGAIN = "Make the zip again with `imdb-lab submit`."


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    is_plain: bool  # no link or device
    open: Callable[[], IO[Any]]


def unpack(path: Path, folder: Path) -> None:
    if path.is_dir():
        return _copy(_in_folder(path), folder)
    if not path.is_file():
        raise LabError("There is no such file. Check the path.")
    if path.stat().st_size > MAX_ZIP_BYTES:
        raise LabError(f"It is over the limit of {MAX_ZIP_BYTES / 1e6:.0f} MB. {AGAIN}")
    try:
        with zipfile.ZipFile(path) as archive:
            _copy(_in_zip(archive), folder)
    except ARCHIVE_ERRORS as error:
        raise LabError(f"It is no whole zip ({str(error)[:80]}). {AGAIN}") from None


def _in_folder(folder: Path) -> Iterator[Member]:
    for path in folder.rglob("*"):
        if not stat.S_ISDIR((status := path.lstat()).st_mode):
            name, is_plain = path.relative_to(folder).as_posix(), stat.S_ISREG(status.st_mode)
            yield Member(name, status.st_size, is_plain, partial(path.open, "rb"))


def _in_zip(archive: zipfile.ZipFile) -> Iterator[Member]:
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")  # as PowerShell packs
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode()
        if info.flag_bits & 1 or info.compress_type not in USUAL_PACKING:
            raise LabError(f"{name} has a password, or is packed in an unusual way. {AGAIN}")
        if not name.endswith("/"):
            is_plain = stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG)
            yield Member(name, info.file_size, is_plain, partial(archive.open, info))


def _copy(found: Iterator[Member], folder: Path) -> None:
    """Everything is looked at before anything is written."""
    members = list(islice(found, MAX_FILES + 1))
    if len(members) > MAX_FILES or sum(member.size for member in members) > MAX_UNPACKED_BYTES:
        raise LabError(
            f"It holds more than the limit of {MAX_FILES:,} files and "
            f"{MAX_UNPACKED_BYTES / 1e6:.0f} MB. {AGAIN}"
        )
    by_path: dict[PurePosixPath, Member] = {}
    for member in members:
        path = PurePosixPath(member.name)
        if problem := _problem(member, path) or "appears in it twice" * (path in by_path):
            raise LabError(f"{member.name[:200]} {problem}. {AGAIN}")
        by_path[path] = member
    for path, member in by_path.items():
        if "__MACOSX" not in path.parts and not path.name.startswith("._"):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with member.open() as source, (folder / path).open("wb") as target:
                shutil.copyfileobj(source, target)
            if path.name == PREDICTIONS and _is_too_large(folder / path):
                raise LabError(f"{member.name} unpacks to more than any test set needs. {AGAIN}")
    _compose_accents(folder)


def _compose_accents(folder: Path) -> None:
    """A Mac packs the é of a file's name as e and an accent, and the records still say é."""
    paths = [path for path in folder.rglob("*") if not unicodedata.is_normalized("NFC", path.name)]
    records = [
        path.read_bytes() for path in folder.rglob("*") if paths and NAMING.search(path.name)
    ]
    for path in sorted(paths, reverse=True):  # a folder after its files
        if not any(path.name.encode() in record for record in records):
            path.rename(path.with_name(unicodedata.normalize("NFC", path.name)))


def _problem(member: Member, path: PurePosixPath) -> str:
    if path.is_absolute() or ".." in path.parts or any(part[1:2] == ":" for part in path.parts):
        return "leads out of the zip"
    if not member.is_plain:
        return "is a link, or else no plain file"
    if PARSED.fullmatch(path.name.lower()) and member.size > MAX_TEXT_BYTES:
        return f"is over the limit of {MAX_TEXT_BYTES / 1e6:.0f} MB for text"
    return ""


def _is_too_large(arrays: Path) -> bool:
    """Arrays are a zip of their own. A damaged file is for the later checks to name."""
    with suppress(*ARCHIVE_ERRORS), zipfile.ZipFile(arrays) as archive:
        members = archive.infolist()
        is_usual = all(member.compress_type in USUAL_PACKING for member in members)
        return not is_usual or sum(member.file_size for member in members) > MAX_TEXT_BYTES
    return False
