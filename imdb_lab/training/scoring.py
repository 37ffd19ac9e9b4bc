"""Scores from class probabilities, and the outcome that every kind of model hands back."""

from dataclasses import dataclass, field

import numpy as np

from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.splits import Selection
from imdb_lab.store.records import Layer, Mistake, Mix, Point, PretrainingScores, Stall

MISTAKES_KEPT = 5
EXCERPT_LENGTH = 300


@dataclass(frozen=True)
class Trained:
    params: int
    history: list[Point]
    chosen: Point
    test_probabilities: np.ndarray
    total_seconds: float
    remarks: list[str] = field(default_factory=list)
    evidence_seconds: float | None = None
    mix: Mix | None = None
    stall: Stall | None = None
    layers: list[Layer] = field(default_factory=list)


@dataclass(frozen=True)
class Pretrained:
    weights: dict[str, np.ndarray]  # see `transfer`
    scores: PretrainingScores
    history: list[Point]
    total_seconds: float


def loss_and_accuracy(probabilities: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    of_truth = probabilities[np.arange(len(labels)), labels].astype("float64")
    loss = -np.log(np.maximum(of_truth, 1e-30)).mean()
    return float(loss), float((probabilities.argmax(axis=1) == labels).mean())


def confusion(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(true class, predicted class) counts."""
    counts = np.zeros((probabilities.shape[1],) * 2, dtype=int)
    np.add.at(counts, (labels, probabilities.argmax(axis=1)), 1)
    return counts


def macro_f1(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The plain mean of F1 over the classes that occur or are predicted, however rare."""
    counts = confusion(probabilities, labels)
    mentions = counts.sum(axis=0) + counts.sum(axis=1)
    return float(np.mean(2 * counts.diagonal()[mentions > 0] / mentions[mentions > 0]))


def validation_scores(probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    loss, accuracy = loss_and_accuracy(probabilities, labels)
    return {"val_loss": loss, "val_accuracy": accuracy, "val_f1": macro_f1(probabilities, labels)}


def confident_mistakes(
    probabilities: np.ndarray, labels: np.ndarray, corpus: CachedCorpus, test: Selection
) -> list[Mistake]:
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    wrong = np.flatnonzero(predicted != labels)
    worst = wrong[np.argsort(-confidence[wrong], kind="stable")][:MISTAKES_KEPT]
    return [
        Mistake(
            excerpt=excerpt(text),
            label=corpus.info.classes[labels[row]],
            predicted=corpus.info.classes[predicted[row]],
            confidence=confidence[row],
        )
        for row, text in zip(worst, corpus.texts(test.part, test.rows[worst]), strict=True)
    ]


def excerpt(text: str) -> str:
    text = " ".join(text.replace("<br />", " ").split())
    if len(text) <= EXCERPT_LENGTH:
        return text
    # A review's verdict tends to stand at one end or the other.
    return f"{text[: EXCERPT_LENGTH // 2]} … {text[-EXCERPT_LENGTH // 2 :]}"
