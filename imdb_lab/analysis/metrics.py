"""What variants can be compared by. Each metric is a mean over the test reviews."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imdb_lab.analysis.phrases import points
from imdb_lab.training.scoring import confusion, macro_f1


def _right(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.asarray(probabilities.argmax(axis=1) == labels)


def _loss(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    of_truth = probabilities[np.arange(len(labels)), labels].astype("float64")
    return np.asarray(-np.log(np.maximum(of_truth, 1e-30)))


def _share_of_f1(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Macro F1, plus how far each review pulls it (the delta method). The pulls sum to 0."""
    shares = confusion(probabilities, labels) / len(labels)
    mentions = shares.sum(axis=0) + shares.sum(axis=1)
    weights = np.divide(1, mentions, out=np.zeros_like(mentions), where=mentions > 0)
    f1, predicted = 2 * shares.diagonal() * weights, probabilities.argmax(axis=1)
    gained = 2 * weights[labels] * (predicted == labels)
    pulls = gained - (f1 * weights)[labels] - (f1 * weights)[predicted]
    return np.asarray(macro_f1(probabilities, labels) + pulls / np.count_nonzero(mentions))


@dataclass(frozen=True)
class Metric:
    name: str
    score_name: str  # as `VariantResult.values` takes it
    per_review: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of probabilities and labels
    is_share: bool = True  # from 0 to 1, higher is better, and shown in % and points
    point: float = 0.01  # a change about as large as one point of accuracy

    @property
    def sign(self) -> int:
        return 1 if self.is_share else -1

    @property
    def scale(self) -> int:
        return 100 if self.is_share else 1

    def number(self, value: float, signed: bool = False) -> str:
        return points(value, signed) if self.is_share else f"{value:{'+' * signed}z.3f}"

    def score(self, value: float) -> str:
        return self.number(value) + "%" * self.is_share

    def amount(self, value: float) -> str:
        """Such as "1 point", "0.25 points" or "0.031"."""
        number = self.number(value).rstrip("0").rstrip(".")
        return f"{number} point{'s' * (number != '1')}" if self.is_share else number


METRICS = {
    "accuracy": Metric("accuracy", "test_accuracy", _right),
    "f1": Metric("macro F1", "test_macro_f1", _share_of_f1),
    "loss": Metric("loss", "test_loss", _loss, is_share=False, point=0.02),
}
