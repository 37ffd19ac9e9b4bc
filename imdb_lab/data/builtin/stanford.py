"""Reading the Large Movie Review Dataset from its archive or its unpacked folder."""

import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from imdb_lab.data.corpus import IMDB_CLASSES, Corpus, Reviews
from imdb_lab.errors import LabError

OFFICIAL_COUNT = UNLABELLED_COUNT = 50_000
MAX_ARCHIVE_BYTES = 2_000_000_000
WANTED = re.compile(r"(?:^|/)(train|test)/(?:(neg|pos)/(\d+)_(\d+)|urls_(neg|pos))\.txt$")
UNLABELLED = re.compile(r"(?:^|/)train/unsup/(\d+)_\d+\.txt$")
FETCH_AGAIN = "Download or unpack aclImdb_v1.tar.gz again."


def corpus_root(path: Path) -> Path:
    """People name either aclImdb/ or the folder that they unpacked it in."""
    return path / "aclImdb" if (path / "aclImdb").is_dir() else path


def read_stanford(path: Path) -> Corpus:
    reviews: dict[tuple[str, str], dict[int, tuple[str, int]]] = {}
    movies: dict[tuple[str, str], list[str]] = {}
    for match, text in read_members(path, WANTED):
        part, label, number, stars, urls_label = match.groups()
        if urls_label:
            movies[part, urls_label] = text.split()
        else:
            reviews.setdefault((part, label), {})[int(number)] = text, int(stars)
    if not reviews:
        raise LabError(
            f"{path}: no IMDB reviews here. Point --data at aclImdb_v1.tar.gz, or at the aclImdb "
            "folder that holds train/ and test/."
        )

    parts = {}
    for part in ("train", "test"):
        rated, labels, urls = [], [], []
        for index, label in enumerate(("neg", "pos")):
            # Review <n>_<stars>.txt is about the movie on line n of the list.
            found, listed = reviews.get((part, label), {}), movies.get((part, label))
            if not listed:
                raise LabError(f"{path}: {part}/urls_{label}.txt is missing. {FETCH_AGAIN}")
            if found.keys() != set(range(len(listed))):
                raise LabError(
                    f"{path}: incomplete. {part}/urls_{label}.txt lists {len(listed):,} reviews, "
                    f"but {part}/{label}/ holds {len(found):,}. {FETCH_AGAIN}"
                )
            rated += [found[number] for number in range(len(listed))]
            labels += [index] * len(listed)
            urls += listed
        texts, ratings = zip(*rated, strict=True)
        groups = np.unique(urls, return_inverse=True)[1]
        parts[part] = Reviews(list(texts), np.array(labels), groups, np.array(ratings))
    count = sum(len(part.texts) for part in parts.values())
    title = "IMDB" if count == OFFICIAL_COUNT else f"IMDB-style corpus of {count:,} reviews"
    return Corpus("imdb", title, IMDB_CLASSES, parts)


def read_unlabelled(path: Path) -> Corpus | None:
    """None if the copy lacks train/unsup/, as the many trimmed ones do."""
    found = sorted((int(match[1]), text) for match, text in read_members(path, UNLABELLED))
    if not found:
        return None
    reviews = Reviews([text for _, text in found], np.zeros(0, int), np.zeros(0, int))
    return Corpus("imdb", "IMDB's unlabelled reviews", (), {"unlabelled": reviews})


def read_members(path: Path, wanted: re.Pattern[str]) -> Iterator[tuple[re.Match[str], str]]:
    """The text of each file whose name matches. Nothing is ever unpacked to disk."""
    name = ""
    try:
        for name, content in _folder(path, wanted) if path.is_dir() else _archive(path, wanted):
            if match := wanted.search(name):
                yield match, content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise LabError(f"{path}: {name} is not UTF-8 text. {FETCH_AGAIN}") from None
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise LabError(f"{path}: not a whole, readable corpus ({reason}). {FETCH_AGAIN}") from None


def _folder(root: Path, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    for part in ("train", "test"):
        for file in (root / part).rglob("*.txt"):
            name = file.relative_to(root).as_posix()
            if wanted.search(name):
                yield name, file.read_bytes()


def _archive(path: Path, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.offset + member.size > MAX_ARCHIVE_BYTES:
                raise LabError(
                    f"{path}: unpacks to over {MAX_ARCHIVE_BYTES:,} bytes. {FETCH_AGAIN}"
                )
            if wanted.search(member.name) and member.isfile():
                yield member.name, archive.extractfile(member).read()  # type: ignore[union-attr]
