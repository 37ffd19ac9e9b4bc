"""Finding the corpus that a `data.source` means, and tokenizing it once."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from imdb_lab.data import download, toy
from imdb_lab.data.cache import CACHE_FORMAT, cache_folder, corpus_path, is_whole, write_corpus
from imdb_lab.data.corpus import Corpus, CorpusInfo
from imdb_lab.data.offline import offline_file, read_offline
from imdb_lab.data.stanford import corpus_root, read_stanford
from imdb_lab.errors import LabError
from imdb_lab.files import read_json, write_json

OFFLINE_NOTICE = (
    "Using the offline copy (imdb-offline): {why}. It cuts IMDB's 25,000 training reviews into "
    "training, validation and test parts, so scores can't be compared with published ones."
)


@dataclass
class Sources:
    """`data` and `offline` fall back on IMDB_LAB_DATA and IMDB_LAB_OFFLINE."""

    data: str | Path | None = None
    offline: bool = False
    say: Callable[[str], None] = lambda message: None

    def __post_init__(self) -> None:
        self.data = self.data or os.environ.get("IMDB_LAB_DATA")
        switch = os.environ.get("IMDB_LAB_OFFLINE", "").strip().lower()
        self.offline = self.offline or switch not in ("", "0", "false", "no", "off")
        self._opened: dict[str, CorpusInfo] = {}

    def open(self, source: str) -> CorpusInfo:
        """Makes sure that the source is in the cache, and says what it turned out to be."""
        if source not in self._opened:
            self._opened[source] = self._open(source)
        return self._opened[source]

    def _open(self, source: str) -> CorpusInfo:
        if source == "toy":
            return self._cached(Path(toy.__file__), lambda path: toy.make_toy())
        if source == "imdb":
            if path := self.stanford_path():
                return self._cached(path, read_stanford)
            why = "downloads are off" if self.offline else "Stanford's server can't be reached"
            self.say(OFFLINE_NOTICE.format(why=why))
        return self._cached(offline_file(), read_offline)

    def stanford_path(self) -> Path | None:
        if self.data:
            path = Path(self.data).expanduser()
            if not path.exists():
                raise LabError(
                    f"{path}: no such file or folder. Point --data (or IMDB_LAB_DATA) at "
                    "aclImdb_v1.tar.gz or the unpacked aclImdb folder."
                )
            return corpus_root(path)
        archive = download.cached_archive(cache_folder())
        if archive or self.offline:
            return archive
        return download.download_archive(cache_folder(), self.say)

    def _cached(self, path: Path, read: Callable[[Path], Corpus]) -> CorpusInfo:
        entry = cache_folder() / f"source-v{CACHE_FORMAT}-{_signature(path)}.json"
        if known := read_json(entry, CACHE_FORMAT):
            info = CorpusInfo(**known)
            if is_whole(corpus_path(info.fingerprint)):
                return info
        self.say("Reading and tokenizing the data (once).")
        info = write_corpus(read(path))
        write_json(entry, CACHE_FORMAT, info.model_dump())
        return info


def _signature(path: Path) -> str:
    """Changes when any file of the source does, without reading the files."""
    digest = hashlib.sha256()
    for name in _file_names(path.resolve()):
        status = os.stat(name)  # noqa: PTH116 (Path objects for 100,000 files would take a second)
        digest.update(repr((name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def _file_names(path: Path) -> list[str]:
    if path.is_file():
        return [str(path)]
    walks = (os.walk(path / part) for part in ("train", "test"))
    return sorted(f"{top}/{name}" for walk in walks for top, _, names in walk for name in names)
