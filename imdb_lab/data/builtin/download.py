"""Fetching Stanford's archive into the cache."""

import functools
import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from imdb_lab.errors import LabError
from imdb_lab.files import PARTIAL_PREFIX, atomic
from imdb_lab.messages import log

URL = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
SHA256 = "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe"
SIZE = 84_125_825
FILE_NAME = "aclImdb_v1.tar.gz"
CONNECT_SECONDS, STALL_SECONDS = 10, 30
PAUSES = (1, 2, 4)  # seconds between attempts that get no further
CHUNK_BYTES = 2**16
ADVICE = "Run the command again, pass --data with your own copy, or use --offline."


def cached_archive(cache: Path) -> Path | None:
    """The archive in the cache, if it is whole. People do copy one there by hand."""
    path = cache / FILE_NAME
    if not path.is_file() or path.stat().st_size != SIZE:
        return None
    status = path.stat()
    return path if _sha256(path, status.st_ctime_ns, status.st_mtime_ns) == SHA256 else None


@functools.cache
def _sha256(path: Path, *version: int) -> str:
    """One command may ask several times."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download_archive(cache: Path) -> Path | None:
    """The verified archive, or None if no attempt got through to the file.

    A busy server or a download that breaks off is an error, since trying again can mend that.
    """
    import requests

    for leftover in cache.glob(f"{PARTIAL_PREFIX}*-{FILE_NAME}"):
        with suppress(OSError):  # of a killed download, unless it is still growing
            if time.time() - leftover.stat().st_mtime > 10 * STALL_SECONDS:
                leftover.unlink()
    try:
        with atomic(cache / FILE_NAME) as partial:
            _fetch_patiently(partial)
            if _sha256(partial) != SHA256:
                raise LabError(f"{URL}: the download has the wrong checksum. {ADVICE}")
    except requests.RequestException:
        return None
    return cache / FILE_NAME


def _fetch_patiently(partial: Path) -> None:
    """Raises what `requests` does only if the server, or its file, seems not to be there."""
    import requests

    failures, most, is_there = 0, 0, False
    while True:
        try:
            return _fetch_rest(partial)
        except requests.RequestException as error:
            is_there |= partial.exists() or _is_busy(error)
            size = partial.stat().st_size if partial.exists() else 0
            failures, most = (0, size) if size > most else (failures + 1, most)
            if failures > len(PAUSES) and is_there:
                raise LabError(f"{URL}: the download broke off again and again. {ADVICE}") from None
            if failures > len(PAUSES):
                raise
        if is_there:
            log.info(
                f"The download stopped at {size / 1e6:.0f} of {SIZE / 1e6:.0f} MB; trying again."
            )
        time.sleep(PAUSES[max(failures - 1, 0)])


def _is_busy(error: Any) -> bool:
    import requests

    status = error.response.status_code if error.response is not None else 0
    return isinstance(error, requests.ReadTimeout) or status == 429 or status >= 500


def _fetch_rest(partial: Path) -> None:
    import requests

    size = partial.stat().st_size if partial.exists() else 0
    headers, timeout = {"Range": f"bytes={size}-"} if size else {}, (CONNECT_SECONDS, STALL_SECONDS)
    with requests.get(URL, headers=headers, stream=True, timeout=timeout) as response:
        response.raise_for_status()
        if not partial.exists():
            log.info(f"Downloading the IMDB corpus ({SIZE / 1e6:.0f} MB, once) from {URL}")
        carries_on = response.status_code == requests.codes.partial_content
        with partial.open("ab" if carries_on else "wb") as file:
            file.writelines(response.iter_content(CHUNK_BYTES))
