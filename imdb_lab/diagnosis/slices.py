"""What the stored test predictions tell, with no model loaded."""

from itertools import pairwise

import numpy as np
import pandas as pd

from imdb_lab.analysis.statistics import share_interval
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.diagnosis.measures import share
from imdb_lab.store.diagnosis import CALIBRATION, LENGTH, OVERALL, STARS, Disagreement, Measure
from imdb_lab.training.scoring import excerpt

CONFIDENCES = (0, 0.7, 0.9, 0.99, 1)
DISAGREEMENTS = 3


def by_length(right: np.ndarray, lengths: np.ndarray) -> list[Measure]:
    """In quarters of the test set."""
    ends = np.unique(np.quantile(lengths, [0.25, 0.5, 0.75, 1], method="lower"))
    groups = (np.flatnonzero(np.searchsorted(ends, lengths) == n) for n in range(len(ends)))
    return [
        share(LENGTH, f"{lengths[rows].min()} to {lengths[rows].max()}", right[rows])
        for rows in groups
    ]


def by_stars(right: np.ndarray, stars: np.ndarray | None) -> list[Measure]:
    if stars is None:
        return [Measure(probe=STARS, note="this data has no star ratings")]
    return [share(STARS, str(rating), right[stars == rating]) for rating in np.unique(stars)]


def calibration(probabilities: np.ndarray, labels: np.ndarray) -> list[Measure]:
    """How often an answer is right, by how sure it was. The input is (seeds, texts, classes)."""
    confidence, right = probabilities.max(axis=2), probabilities.argmax(axis=2) == labels
    bins = {
        f"{low:.0%} to {high:.0%}" if low else f"up to {high:.0%}": (low < confidence)
        & (confidence <= high)
        for low, high in pairwise(CONFIDENCES)
    }
    measures = []
    for case, inside in (bins | {OVERALL: confidence > 0}).items():
        # The seeds answer the same texts, so they count as one.
        if texts := round(inside.sum() / len(inside)):
            value, claimed = right[inside].mean(), confidence[inside].mean(dtype="float64")
            low, high = share_interval(value, texts)
            measures.append(
                Measure(
                    probe=CALIBRATION,
                    case=case,
                    texts=texts,
                    value=value,
                    low=low,
                    high=high,
                    change=value - claimed,
                    change_low=low - claimed,
                    change_high=high - claimed,
                )
            )
    return measures


def mean_probabilities(variant: VariantResult) -> np.ndarray:
    return np.asarray(variant.predictions()[0].mean(axis=0, dtype="float64"))


def disagreements(variants: list[VariantResult], texts: list[str]) -> list[Disagreement]:
    """The texts on which some two of the variants, which share a test set, lie furthest apart."""
    if len(variants) < 2:
        return []
    labels, classes = variants[0].predictions()[1], variants[0].record.data.classes
    of_truth = np.array([mean_probabilities(v)[np.arange(len(labels)), labels] for v in variants])
    return [
        Disagreement(
            excerpt=excerpt(texts[row]),
            label=classes[labels[row]],
            probabilities={
                variants[index].label: of_truth[index, row]
                for index in (of_truth[:, row].argmax(), of_truth[:, row].argmin())
            },
        )
        for row in np.argsort(-np.ptp(of_truth, axis=0), kind="stable")[:DISAGREEMENTS]
        if np.ptp(of_truth[:, row]) > 0
    ]


def predictions_table(variants: list[VariantResult], texts: list[str]) -> pd.DataFrame:
    """Each variant's mean probability of the second of two classes, or of each of more."""
    labels, classes = variants[0].predictions()[1], variants[0].record.data.classes
    columns = {"text": np.array(texts, object), "label": np.array(classes)[labels]}
    for variant in variants:
        probabilities = mean_probabilities(variant).round(6)
        for index in [1] if len(classes) == 2 else range(len(classes)):
            is_clear = len(classes) == 2 and variant.label not in ("text", "label")
            name = variant.label if is_clear else f"{variant.label}: {classes[index]}"
            columns[name] = probabilities[:, index]
    return pd.DataFrame(columns)
