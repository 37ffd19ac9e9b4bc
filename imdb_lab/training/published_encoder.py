"""Handing a published encoder to classifiers: its weights, and if it is frozen its features."""

from imdb_lab.data.cache import corpus_path
from imdb_lab.files import read_arrays
from imdb_lab.machine import Stopwatch
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import PretrainingScores
from imdb_lab.store.runs import RunFolder
from imdb_lab.training.scoring import Pretrained


def prepare(spec: RunSpec, folder: RunFolder) -> Pretrained:
    watch, arrays = Stopwatch(), read_arrays(corpus_path(spec.pretraining_data))
    scores = PretrainingScores(train_seconds=watch.seconds())
    if spec.settings.shares_features:
        from imdb_lab.training.features import extract_features  # only this needs Keras

        features, scores = extract_features(spec, folder, arrays)
        arrays |= features
    return Pretrained(arrays, scores, [], scores.train_seconds)
