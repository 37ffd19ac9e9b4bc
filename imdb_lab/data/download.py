"""Fetching Stanford's archive into the cache."""

from collections.abc import Callable
from pathlib import Path

from imdb_lab.errors import LabError

URL = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
SHA256 = "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe"
SIZE = 84_125_825
FILE_NAME = "aclImdb_v1.tar.gz"
CONNECT_SECONDS, STALL_SECONDS = 5, 30


def cached_archive(cache: Path) -> Path | None:
    """The archive in the cache, if it is whole. People do copy one there by hand."""
    path = cache / FILE_NAME
    if not path.is_file() or path.stat().st_size != SIZE:
        return None
    import pooch

    return path if pooch.file_hash(str(path)) == SHA256 else None


def download_archive(cache: Path, say: Callable[[str], None]) -> Path | None:
    """The verified archive, or None if the host can't be reached."""
    import pooch
    import requests

    try:
        with requests.get(URL, stream=True, timeout=CONNECT_SECONDS) as response:
            response.raise_for_status()
    except requests.RequestException:
        return None
    say(f"Downloading the IMDB corpus ({SIZE / 1e6:.0f} MB, once) from {URL}")
    pooch.get_logger().setLevel("ERROR")
    try:
        # Pooch moves the file into place only after its checksum matches.
        downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, STALL_SECONDS))
        return Path(pooch.retrieve(URL, f"sha256:{SHA256}", FILE_NAME, cache, None, downloader))
    except (ValueError, requests.RequestException) as error:
        problem = "has the wrong checksum" if type(error) is ValueError else "broke off"
        raise LabError(
            f"{URL}: the download {problem} and was discarded. Run the command again, pass "
            "--data with your own copy, or use --offline."
        ) from None
