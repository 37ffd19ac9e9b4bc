"""Counting how each n-gram was labelled, without letting a review vouch for itself."""

import numpy as np
from keras import ops

from imdb_lab.data.batches import chunks
from imdb_lab.data.dataset import Examples
from imdb_lab.data.splits import fixed_order
from imdb_lab.machine import Stopwatch
from imdb_lab.models.evidence import EvidenceTable

PARTS = 5
COMMONNESS_SCALE = 5  # brings the log of a count near 1, like the other inputs


class Evidence:
    """Fills the layer's table from the training reviews, and looks evidence up while training.

    A rare trigram's count would give away the label of the very review that it came from, and the
    model would learn to trust it blindly. So the training movies are dealt into parts, and a
    training review's evidence is counted on the other parts alone, as a new review's would be.
    """

    def __init__(self, layer: EvidenceTable, train: Examples) -> None:
        self._layer, watch = layer, Stopwatch()
        groups, group_of = np.unique(train.group_ids, return_inverse=True)
        self._part_of = (fixed_order(len(groups)) % PARTS)[group_of]
        parts = [np.flatnonzero(self._part_of == part) for part in range(PARTS)]
        total = self._count(train, np.arange(len(train.labels)))
        # (PARTS + 1, rows, classes): one without each part, then one of all the reviews.
        self._tables = np.empty((PARTS + 1, *total.shape), "float16")
        for table, left_out in zip(self._tables, [*parts, parts[0][:0]], strict=True):
            table[:] = evidence_from(total - self._count(train, left_out))
        layer.table.assign(self._tables[PARTS])
        self.seconds = watch.seconds()

    def _rows(self, ids: np.ndarray) -> np.ndarray:
        return np.asarray(ops.convert_to_numpy(self._layer.rows(ops.convert_to_tensor(ids))))

    def _count(self, train: Examples, reviews: np.ndarray) -> np.ndarray:
        """(rows, classes): how many of the reviews hold each n-gram."""
        counts = np.zeros((self._layer.size, self._layer.num_classes), "float32")
        votes = train.probabilities
        if votes is None:
            votes = np.eye(self._layer.num_classes, dtype="float32")[train.labels]
        for batch in chunks(reviews, 64):
            for rows, vote in zip(self._rows(train.ids[batch]), votes[batch], strict=True):
                counts[rows[rows > 0]] += vote  # a repeated index counts once; row 0 is padding
        return counts

    def look_up(self, ids: np.ndarray, training_rows: np.ndarray | None) -> np.ndarray:
        """What the layer would give for `ids`; for training reviews, without their own part."""
        part = PARTS if training_rows is None else self._part_of[training_rows][:, None, None]
        return np.asarray(self._tables[part, self._rows(ids)], dtype="float32")


def evidence_from(counts: np.ndarray) -> np.ndarray:
    """Each class's log-count ratio against the first, smoothed by one count, then commonness."""
    evidence, seen = np.zeros_like(counts), np.flatnonzero(counts.sum(axis=1))
    shares = np.log1p(counts[seen]) - np.log1p(counts.sum(axis=0, dtype="float64"))
    evidence[seen, :-1] = shares[:, 1:] - shares[:, :1]
    evidence[seen, -1] = np.log1p(counts[seen].sum(axis=1)) / COMMONNESS_SCALE
    return evidence
