"""A tokenized corpus as one file of plain arrays, which is all that a worker needs."""

import hashlib
import itertools
import os
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from imdb_lab.data.corpus import Corpus, CorpusInfo
from imdb_lab.data.text.tokenizer import (
    Tokenizer,
    suited_tokens,
    tokenize_for,
    whole_word_tokenizers,
)
from imdb_lab.files import write_arrays
from imdb_lab.usercode import edits, syntax

CACHE_FORMAT = 1


def cache_folder() -> Path:
    if chosen := os.environ.get("IMDB_LAB_CACHE"):
        return Path(chosen).expanduser().absolute()
    return user_cache_path("imdb-lab")


def corpus_path(fingerprint: str) -> Path:
    if edited := edits.edits_in("data/"):  # what they read or tokenize must not pass for the usual
        digests = " ".join(edits.digest_of(file, text) for file, text in edited.items())
        fingerprint += f"-{syntax.digest(digests)[:8]}"
    return cache_folder() / f"corpus-v{CACHE_FORMAT}-{fingerprint}.npz"


def is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as arrays:
            return arrays.testzip() is None
    except (FileNotFoundError, zipfile.BadZipFile):
        return False


class CachedArrays:
    """Reads each array only when asked. Tokens index `words`, which holds every word seen."""

    def __init__(self, fingerprint: str) -> None:
        self.fingerprint = fingerprint

    def _array(self, name: str) -> np.ndarray:
        with np.load(corpus_path(self.fingerprint)) as arrays:
            return np.asarray(arrays[name])

    def _pieces(self, name: str) -> list[np.ndarray]:
        return np.split(self._array(name), self._array(f"{name}_ends")[:-1])

    def words(self) -> list[str]:
        return self._array("words").tobytes().decode().split()

    def texts(self, part: str, rows: Iterable[int] | None = None) -> list[str]:
        pieces = self._pieces(f"{part}_texts")
        return [
            pieces[row].tobytes().decode() for row in (range(len(pieces)) if rows is None else rows)
        ]

    def tokens(self, part: str) -> list[np.ndarray]:
        return self._pieces(f"{part}_tokens")

    def lengths(self, part: str) -> np.ndarray:
        """Of each text, in the cached tokens."""
        return np.diff(self._array(f"{part}_tokens_ends"), prepend=0)

    def labels(self, part: str) -> np.ndarray:
        return self._array(f"{part}_labels")

    def groups(self, part: str) -> np.ndarray:
        return self._array(f"{part}_groups")

    def stars(self, part: str) -> np.ndarray | None:
        with np.load(corpus_path(self.fingerprint)) as arrays:
            return arrays.get(f"{part}_stars")

    def vectors(self) -> np.ndarray:
        return self._array("vectors")


@dataclass(frozen=True)
class CachedCorpus(CachedArrays):
    """The labelled reviews of a run."""

    info: CorpusInfo

    @property
    def fingerprint(self) -> str:  # type: ignore[override]
        return self.info.fingerprint


class Retokenized(CachedArrays):
    """Cached texts, split by another tokenizer than the one whose tokens are cached."""

    def __init__(self, fingerprint: str, tokenizer: Tokenizer) -> None:
        super().__init__(fingerprint)
        with np.load(corpus_path(fingerprint)) as arrays:
            parts = [name.removesuffix("_texts") for name in arrays if name.endswith("_texts")]
        self._numbers: dict[str, int] = defaultdict(itertools.count().__next__)
        self._tokens = {
            part: [
                np.fromiter(map(self._numbers.__getitem__, tokenizer(text)), "int32")
                for text in self.texts(part)
            ]
            for part in parts
        }

    def words(self) -> list[str]:
        return list(self._numbers)

    def tokens(self, part: str) -> list[np.ndarray]:
        return self._tokens[part]


def tokenized(fingerprint: str, tokenizer: Tokenizer) -> CachedArrays:
    is_cached = tokenizer == Tokenizer(tokenizer.source)
    return CachedArrays(fingerprint) if is_cached else Retokenized(fingerprint, tokenizer)


def write_corpus(corpus: Corpus) -> CorpusInfo:
    texts = (text for part in corpus.parts.values() for text in part.texts)
    found: dict[str, Any] = {"whole_words": whole_word_tokenizers(corpus.source, texts)}
    if corpus.checked:
        found["auto_tokens"] = suited_tokens(corpus.parts["train"].texts)
    info = corpus.info().model_copy(update=found)
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    arrays: dict[str, Any] = {}
    for name, part in corpus.parts.items():
        words = (tokenize_for(corpus.source, text) for text in part.texts)
        tokens = (np.fromiter(map(numbers.__getitem__, each), "int32").tobytes() for each in words)
        arrays |= _joined(f"{name}_tokens", tokens, "int32")
        arrays |= _joined(f"{name}_texts", map(str.encode, part.texts), "uint8")
        arrays[f"{name}_labels"] = part.labels
        arrays[f"{name}_groups"] = part.groups
        if part.stars is not None:
            arrays[f"{name}_stars"] = part.stars
    write_arrays(corpus_path(info.fingerprint), {"words": _utf8(" ".join(numbers)), **arrays})
    return info


def _joined(name: str, pieces: Iterable[bytes], dtype: str) -> dict[str, np.ndarray]:
    """One growing buffer: an array for each of 500,000 texts would take 200 MB more."""
    whole, ends = bytearray(), []
    for piece in pieces:
        whole += piece
        ends.append(len(whole))
    values = np.frombuffer(whole, dtype)
    return {name: values, f"{name}_ends": np.array(ends, int) // values.itemsize}


def write_vectors(words: list[str], vectors: np.ndarray) -> str:
    """Caches word vectors, (words, width), and returns their fingerprint."""
    joined = _utf8(" ".join(words))
    fingerprint = hashlib.sha256(joined.tobytes() + vectors.tobytes()).hexdigest()[:16]
    write_arrays(corpus_path(fingerprint), {"words": joined, "vectors": vectors})
    return fingerprint


def _utf8(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), dtype="uint8")
