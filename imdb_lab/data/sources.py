"""Finding the corpus that a `data.source` means, and tokenizing it once."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from imdb_lab.config.schema import READING_KEYS, DataSettings, Settings
from imdb_lab.data.builtin import download, negation, toy
from imdb_lab.data.builtin.offline import offline_file, read_offline
from imdb_lab.data.builtin.stanford import corpus_root, read_stanford, read_unlabelled
from imdb_lab.data.cache import (
    CACHE_FORMAT,
    cache_folder,
    corpus_path,
    is_whole,
    tokenized,
    write_corpus,
    write_vectors,
)
from imdb_lab.data.corpus import Corpus, CorpusInfo
from imdb_lab.data.own.dividing import read_own
from imdb_lab.data.own.folders import files_below
from imdb_lab.data.own.unpacking import check_size
from imdb_lab.data.pretraining.published_weights import cache_model
from imdb_lab.data.pretraining.vector_files import check_width, read_vectors
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.errors import LabError
from imdb_lab.files import read_json, write_json
from imdb_lab.hub import ModelSource, files_in, is_offline
from imdb_lab.messages import collected, log

# Raise this whenever the same file would be read differently, so that it is read again.
READER_VERSION = 3
BUILT_IN_READER_VERSION = 2
OFFLINE_NOTICE = (
    "Using the offline copy (imdb-offline): {why}. It cuts IMDB's 25,000 training reviews into "
    "training, validation and test parts, so scores can't be compared with published ones."
)
READING = "Reading and tokenizing the data (once)."
BEGUN_OFFLINE = "this experiment was begun on it (for the whole corpus, add --set data.source=imdb)"


@dataclass
class Sources:
    """`data` and `offline` fall back on IMDB_LAB_DATA and IMDB_LAB_OFFLINE.

    `begun_on` is what `imdb` meant when an experiment was last swept. It means that again, unless
    `data` names a copy.
    """

    data: str | Path | None = None
    offline: bool = False
    begun_on: CorpusInfo | None = None

    def __post_init__(self) -> None:
        self.data = self.data or os.environ.get("IMDB_LAB_DATA")
        self.offline = is_offline(self.offline)
        self._models: dict[str, str] = {}
        self._opened: dict[str, CorpusInfo] = {}
        self._beside: dict[tuple[str | None, CorpusInfo, Tokenizer | None], str] = {}

    def open(self, source: str) -> CorpusInfo:
        """Makes sure that the source is in the cache, and says what it turned out to be."""
        if source not in self._opened:
            self._opened[source] = self._open(source)
        return self._opened[source]

    def open_for(self, settings: Settings, stored: CorpusInfo | None = None) -> CorpusInfo:
        """`open` for any source. The user's own files are read as they were for a `stored` run."""
        if not settings.has_own_data:
            return self.open(settings.data.source)
        checked = stored is None or stored.checked
        reading = repr([checked, *map(settings.used_value, READING_KEYS)])
        if reading not in self._opened:
            self._opened[reading] = self._open_own(settings.data, reading, checked)
        return self._opened[reading]

    def _open_own(self, data: DataSettings, reading: str, checked: bool) -> CorpusInfo:
        def build() -> dict[str, Any]:
            log.info(READING)
            with collected() as remarks:  # they are stored, and so shown on every later read too
                corpus = read_own(data, checked)
            return write_corpus(corpus).model_dump() | {"notices": remarks}

        paths = [Path(p) for p in (data.source, data.test_source, data.validation_source) if p]
        for path in paths:
            check_size(path, path.stat().st_size)  # before the time that its signature takes
        known = _remembered("source", _content_signature(paths, reading), build)
        return CorpusInfo(**known)

    def _open(self, source: str) -> CorpusInfo:
        if source == "toy":
            return self._cached(Path(toy.__file__), toy.make_toy)
        if source == "negation":
            return self._cached(Path(negation.__file__), negation.make_negation)
        if source == "imdb":
            begun_on = None if self.data else self.begun_on
            if begun_on and begun_on.source == "imdb":
                if not is_whole(corpus_path(begun_on.fingerprint)):
                    self._stanford_of(begun_on)
                return begun_on
            if not begun_on and (path := self.stanford_path()):
                return self._cached(path, partial(read_stanford, path))
            why = "downloads are off" if self.offline else "Stanford's server can't be reached"
            why = BEGUN_OFFLINE if begun_on else why
            log.warning(OFFLINE_NOTICE.format(why=why))
        return self._cached(offline_file(), partial(read_offline, offline_file()))

    def _stanford_of(self, corpus: CorpusInfo) -> Path:
        """The archive or folder that this very corpus was read from."""
        path = self.stanford_path()
        if path is None or self._cached(path, partial(read_stanford, path)) != corpus:
            raise LabError(
                f"This experiment was trained on {corpus.title}, which can't be found now, so "
                "nothing was changed. Give --data the path of your copy, or run the command where "
                "it can be downloaded. To use the offline copy instead, add "
                "--set data.source=imdb-offline."
            )
        return path

    def has_imdb(self) -> bool:
        """Whether the full corpus can be read without a download."""
        return bool(self.data or download.cached_archive(cache_folder()))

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
        return download.download_archive(cache_folder())

    def pretraining_data(self, settings: Settings) -> str:
        """Caches what a run reads beside the corpus, and returns its fingerprint, if any."""
        if not (settings.is_pretrained or settings.self_training):
            return ""
        if name := settings.published:
            return self._models.get(name) or self._models.setdefault(name, self._published(name))
        corpus, file = self.open_for(settings), settings.used_value("pretrain.vectors")
        # Never the student's data.preprocess, which would then run outside a worker.
        plain = Settings.from_flat(
            {k: settings.value(k) for k in ("data.tokens", "data.punctuation")}
        )
        key = (file, corpus, tokenizer := Tokenizer.of(plain, corpus) if file else None)
        if key not in self._beside:
            self._beside[key] = (
                self._vectors(Path(file), corpus, tokenizer)
                if tokenizer
                else self._unlabelled(corpus)
            )
            if not (self._beside[key] or settings.self_training):
                log.info(
                    f"{corpus.title} has no unlabelled texts: pretraining reads its training part."
                )
        if file:
            check_width(Path(file), self._beside[key], settings.model.embed_dim)
        return self._beside[key]

    def _published(self, name: str) -> str:
        def build() -> dict[str, Any]:
            log.info(f"Reading {name} (once).")
            return {"fingerprint": cache_model(source)}

        source = ModelSource(name, self.offline)
        signature = _content_signature(files_in(source.folder(whole=True)), "")
        return str(_remembered("model", signature, build)["fingerprint"])

    def _vectors(self, path: Path, corpus: CorpusInfo, tokenizer: Tokenizer) -> str:
        def build() -> dict[str, Any]:
            log.info(f"Reading {path.name} (once).")
            with collected() as remarks:
                found = read_vectors(path, tokenized(corpus.fingerprint, tokenizer).words())
            return {"fingerprint": write_vectors(*found), "notices": remarks}

        signature = _content_signature([path], f"{corpus.fingerprint} {tokenizer}")
        return str(_remembered("vectors", signature, build)["fingerprint"])

    def _unlabelled(self, corpus: CorpusInfo) -> str:
        def build() -> dict[str, Any]:
            log.info("Reading and tokenizing the unlabelled reviews (once).")
            found = read_unlabelled(path)
            return {"fingerprint": write_corpus(found).fingerprint if found else ""}

        if corpus.source != "imdb":
            return ""
        path = self._stanford_of(corpus)
        return str(_remembered("unlabelled", _signature(path), build)["fingerprint"])

    def _cached(self, path: Path, read: Callable[[], Corpus]) -> CorpusInfo:
        def build() -> dict[str, Any]:
            log.info(READING)
            return write_corpus(read()).model_dump()

        return CorpusInfo(**_remembered("source", _signature(path), build))


def _remembered(kind: str, signature: str, build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `build` said for this signature before, unless what it cached is gone or damaged."""
    entry = cache_folder() / f"{kind}-v{CACHE_FORMAT}-{signature}.json"
    known = read_json(entry, CACHE_FORMAT)
    if known is None or (known["fingerprint"] and not is_whole(corpus_path(known["fingerprint"]))):
        known = build()
        write_json(entry, CACHE_FORMAT, known)
    for remark in known.get("notices", []):
        log.info(remark)
    return known


def _content_signature(paths: list[Path], how: str) -> str:
    """Reads the files: the user's own may be edited, or replaced, with size and time kept."""
    digest = hashlib.sha256(ascii((READER_VERSION, how)).encode())
    for file in (file for path in paths for file in files_below(path)):
        digest.update(ascii(str(file)).encode())
        if file.is_file():
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:16]


def _signature(path: Path) -> str:
    """Goes by sizes and times, since reading IMDB's 100,000 files would slow every start."""
    digest = hashlib.sha256(ascii(BUILT_IN_READER_VERSION).encode())
    for name in _file_names(path.resolve()):
        status = os.stat(name)  # noqa: PTH116 (Path objects for 100,000 files would take a second)
        digest.update(repr((name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def _file_names(path: Path) -> list[str]:
    if path.is_file():
        return [str(path)]
    walks = (os.walk(folder, followlinks=True) for folder in path.iterdir())
    return sorted(f"{top}/{name}" for walk in walks for top, _, names in walk for name in names)
