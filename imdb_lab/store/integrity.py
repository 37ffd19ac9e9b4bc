"""Whether a run's files still agree with its record."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from imdb_lab.errors import LabError
from imdb_lab.files import read_arrays
from imdb_lab.store.records import RunRecord, Scores

REMEMBERED_FILES = 20_000  # a sweep reads its runs again for every refresh of its tables
ROUNDING = 1e-4  # probabilities are stored with less precision than they were scored with


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _as_written(path: Path) -> bytes:
    """Git and editors on Windows convert line ends, which changes nothing that matters."""
    content = path.read_bytes()
    if path.suffix not in (".json", ".md"):
        return content
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def checksum(path: Path) -> int:
    return zlib.crc32(_as_written(path))


@lru_cache(REMEMBERED_FILES)
def _remembered_checksum(path: Path, version: tuple[int, ...]) -> int:
    return checksum(path)


def has_size(path: Path, size: int) -> bool:
    return path.stat().st_size == size or (
        path.suffix == ".json" and len(_as_written(path)) == size
    )


def has_checksum(path: Path, expected: int) -> bool:
    return _remembered_checksum(path, _version(path)) == expected


@dataclass(frozen=True)
class Rescored:
    shape: tuple[int, ...]  # (reviews, classes)
    right: int
    undecided: int  # ties, which rounding may have made after scoring, and NaNs
    loss: float | None  # None for bare answers, all 0 or 1, which imply no loss


@lru_cache(REMEMBERED_FILES)
def _rescore(path: Path, version: tuple[int, ...]) -> Rescored | None:
    try:
        arrays = read_arrays(path)
        probabilities, labels = arrays["probabilities"], arrays["labels"]
        reviews, classes = probabilities.shape
        if labels.shape != (reviews,) or not 0 <= labels.min() <= labels.max() < classes:
            return None
        by_class = np.ascontiguousarray(probabilities.T)  # far quicker to reduce
        of_truth = probabilities.take(np.arange(0, probabilities.size, classes) + labels)
    except (LabError, LookupError, ValueError, TypeError):
        return None
    is_bare, top = ((by_class == 0) | (by_class == 1)).all(), by_class.max(axis=0)
    unranked = np.count_nonzero(np.isnan(top))
    ties = np.count_nonzero(by_class == top) - (reviews - unranked)
    loss = -np.log(np.maximum(of_truth, np.float32(1e-30))).mean(dtype="float64")
    return Rescored(
        shape=probabilities.shape,
        right=int(np.count_nonzero(of_truth == top)),
        undecided=int(ties + unranked),
        loss=None if is_bare else float(loss),
    )


def is_readable(predictions: Path) -> bool:
    return _rescore(predictions, _version(predictions)) is not None


def contradiction(record: RunRecord, scores: Scores, predictions: Path) -> str | None:
    """What the predictions or the history say against the record's scores, if anything."""
    rescored = _rescore(predictions, _version(predictions))
    if rescored is None:
        return f"{predictions.name} can't be read"
    reviews = rescored.shape[0]
    if rescored.shape != (record.sizes.get("test", reviews), len(record.data.classes)):
        return f"its record counts other test texts or classes than {predictions.name} holds"
    if abs(scores.test_accuracy * reviews - rescored.right) > rescored.undecided + 1e-3:
        return (
            f"its record gives a test accuracy of {scores.test_accuracy:.2%}, and "
            f"{predictions.name} gives {rescored.right / reviews:.2%}"
        )
    loss = rescored.loss
    if loss is not None and not np.isclose(scores.test_loss, loss, atol=ROUNDING, equal_nan=True):
        return (
            f"its record gives a test loss of {scores.test_loss:.4f}, and "
            f"{predictions.name} gives {loss:.4f}"
        )
    if all(point.val_accuracy != scores.val_accuracy for point in record.history):
        return "its record gives a validation accuracy that its history never reached"
    return None
