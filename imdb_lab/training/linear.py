"""The linear baselines: logistic regression on counts of words and phrases."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from imdb_lab.config.schema import ModelSettings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import labels_of, texts_of
from imdb_lab.data.splits import split
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.data.text.vocabulary import Vocabulary
from imdb_lab.files import read_arrays, write_arrays
from imdb_lab.machine import Stopwatch
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import Point
from imdb_lab.store.runs import LINEAR_MODEL, VOCABULARY, RunFolder
from imdb_lab.training.scoring import Trained, loss_and_accuracy, validation_scores

USUAL_TOKENIZER = Tokenizer(linear=True)
# scikit-learn's C. Unit-length TF-IDF rows need a weaker penalty than raw indicators do.
USUAL_C = {"tfidf": 10.0, "nbsvm": 1.0}


@dataclass(frozen=True)
class LinearModel:
    """Stored as plain arrays, because loading a pickled estimator could run anything."""

    settings: ModelSettings
    terms: list[str]
    idf: np.ndarray  # (terms,); empty for nbsvm
    weights: np.ndarray  # (terms, classes)
    bias: np.ndarray  # (classes,)
    tokenizer: Callable[[str], list[str]] = USUAL_TOKENIZER

    def features(self, texts: list[str]) -> Any:
        counter = _counter(self.settings, self.tokenizer, self.terms)
        return _features(counter.transform(texts), self.idf)

    def logits(self, features: Any) -> np.ndarray:
        return np.asarray(features @ self.weights + self.bias)

    def probabilities(self, features: Any) -> np.ndarray:
        return np.asarray(softmax(self.logits(features), axis=1))

    def save(self, folder: Path) -> None:
        Vocabulary(self.terms).save(folder / VOCABULARY)
        arrays = {"idf": self.idf, "weights": self.weights, "bias": self.bias}
        write_arrays(folder / LINEAR_MODEL, arrays)

    @classmethod
    def load(
        cls, folder: Path, settings: ModelSettings, tokenizer: Tokenizer = USUAL_TOKENIZER
    ) -> Self:
        terms = Vocabulary.load(folder / VOCABULARY).words
        arrays = read_arrays(folder / LINEAR_MODEL)
        return cls(settings, terms, arrays["idf"], arrays["weights"], arrays["bias"], tokenizer)


def _counter(
    settings: ModelSettings, tokenizer: Callable[[str], list[str]], terms: list[str] | None = None
) -> CountVectorizer:
    return CountVectorizer(
        tokenizer=tokenizer,
        token_pattern=None,
        lowercase=False,
        ngram_range=(1, settings.ngrams),
        binary=settings.kind == "nbsvm",
        vocabulary=terms,
        dtype=np.float64,
    )


def _features(counts: Any, idf: np.ndarray) -> Any:
    if not idf.size:
        return counts
    counts.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return normalize(counts)


def fit_linear(
    settings: ModelSettings,
    texts: list[str],
    labels: np.ndarray,
    num_classes: int,
    tokenizer: Tokenizer = USUAL_TOKENIZER,
) -> tuple[LinearModel, Any]:
    """The model, and the features of the training texts."""
    counter = _counter(settings, tokenizer)
    counts = counter.fit_transform(texts)
    idf = TfidfTransformer().fit(counts).idf_ if settings.kind == "tfidf" else np.empty(0)
    features = _features(counts, idf)

    # One class against the rest. Of two classes, the first keeps a logit of 0.
    weights = np.zeros((counts.shape[1], num_classes), dtype="float32")
    bias = np.zeros(num_classes)
    for label in range(num_classes == 2, num_classes):
        inside = labels == label
        scale = np.ones(counts.shape[1])
        if settings.kind == "nbsvm":
            scale = log_count_ratio(features[inside], features[~inside])
        regression = LogisticRegression(
            C=USUAL_C[settings.kind] / settings.regularization,
            solver="liblinear",
            dual=True,
            max_iter=1000,
            random_state=0,
        ).fit(features.multiply(scale).tocsr(), inside)
        weights[:, label], bias[label] = regression.coef_[0] * scale, regression.intercept_[0]
    terms = counter.get_feature_names_out().tolist()
    return LinearModel(settings, terms, idf, weights, bias, tokenizer), features


def log_count_ratio(inside: Any, outside: Any) -> np.ndarray:
    """Naive Bayes's evidence for each term (Wang and Manning, 2012), smoothed by one count."""
    p, q = (1 + np.asarray(part.sum(axis=0)).ravel() for part in (inside, outside))
    return np.asarray(np.log((p / p.sum()) / (q / q.sum())))


def train_linear(spec: RunSpec, folder: RunFolder) -> Trained:
    corpus = CachedCorpus(spec.data)
    train, validation, test = split(corpus, spec.settings).values()
    texts, labels = texts_of(corpus, train), labels_of(corpus, train)
    folder.write_progress(0)
    watch = Stopwatch()
    tokenizer, num_classes = Tokenizer.of(spec.settings, spec.data), len(spec.data.classes)
    model, features = fit_linear(spec.settings.model, texts, labels, num_classes, tokenizer)
    seconds = watch.seconds()
    folder.write_progress(0.7)

    loss, accuracy = loss_and_accuracy(model.probabilities(features), labels)
    on_validation, on_test = (
        model.probabilities(model.features(texts_of(corpus, part))) for part in (validation, test)
    )
    held_out = validation_scores(on_validation, labels_of(corpus, validation))
    point = Point(epoch=1, loss=loss, accuracy=accuracy, seconds=seconds, **held_out)
    model.save(folder.path)
    regressions = 1 if len(model.bias) == 2 else len(model.bias)
    params = (len(model.terms) + 1) * regressions
    return Trained(params, [point], point, on_test, watch.seconds())
