"""Feature extraction: a frozen encoder reads each review once, and classifiers share the result."""

from typing import Any

import keras
import numpy as np

from imdb_lab.config.choices import SHARED_POOLINGS
from imdb_lab.config.schema import TrainSettings
from imdb_lab.data.batches import chunks, predict_in_batches
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import Dataset, Examples, labels_of, load_dataset, with_train_size
from imdb_lab.data.pretraining.published_weights import vocabulary_in
from imdb_lab.data.splits import split
from imdb_lab.data.text.vocabulary import PADDING
from imdb_lab.machine import Stopwatch
from imdb_lab.models.pooling import Pooling
from imdb_lab.networks.build import build_classifier
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import PretrainingScores
from imdb_lab.store.runs import CHECKPOINT, RunFolder
from imdb_lab.training.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from imdb_lab.training.steps import build_steps, seeded
from imdb_lab.training.transfer import load_published

PARTS = ("train", "validation", "test")
CHUNK = 500  # reviews
CHUNKS_PER_CHECKPOINT = 8


def extract_features(
    spec: RunSpec, folder: RunFolder, weights: dict[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], PretrainingScores]:
    """Arrays (reviews, width) named "part.pooling". All poolings together cost no more than one."""
    corpus, settings, watch = CachedCorpus(spec.data), spec.settings, Stopwatch()
    available = len(split(corpus, with_train_size(settings, None))["train"].rows)
    settings = with_train_size(settings, min(settings.data.train_size or available, available))
    dataset = load_dataset(corpus, settings, vocabulary_in(weights))
    with seeded(spec):
        classifier = build_classifier(settings)
    load_published(weights, classifier, freeze=True)
    ids, states = classifier.input, keras.tree.flatten(classifier.get_layer("pooled").input)[0]
    pooled = [Pooling(name)(states, keras.ops.not_equal(ids, PADDING)) for name in SHARED_POOLINGS]
    encoder = keras.Model(ids, keras.ops.stack(pooled, axis=1))  # (reviews, poolings, width)
    # One graph serves every batch shape, so a resumed run rounds as an unbroken one does.
    encode = build_steps(encoder, TrainSettings(average=False)).logits

    pieces = [ids for part in PARTS for ids in chunks(getattr(dataset, part).ids, CHUNK)]
    state = load_checkpoint(folder.path / CHECKPOINT) or Checkpoint()
    earlier = state.total_seconds
    for index in range(len(state.variables), len(pieces)):
        folder.write_progress(index / len(pieces))
        state.variables.append(predict_in_batches(encode, pieces[index], settings))
        state.total_seconds = earlier + watch.seconds()
        if (index + 1) % CHUNKS_PER_CHECKPOINT == 0:
            save_checkpoint(folder.path / CHECKPOINT, state)

    features = np.concatenate(state.variables).astype("float32")
    ends = np.cumsum([len(getattr(dataset, part).ids) for part in PARTS])
    arrays = {
        f"{part}.{pooling}": values[:, index]
        for part, values in zip(PARTS, np.split(features, ends[:-1]), strict=True)
        for index, pooling in enumerate(SHARED_POOLINGS)
    }
    arrays |= {f"{part}.rows": chosen.rows for part, chosen in split(corpus, settings).items()}
    return arrays, PretrainingScores(train_seconds=state.total_seconds, reviews=len(features))


def feature_dataset(spec: RunSpec, arrays: Any) -> Dataset:
    """The run's examples, with each review's pooled vector in place of its ids."""
    corpus, examples = CachedCorpus(spec.data), {}
    for part, chosen in split(corpus, spec.settings).items():
        position_of = {row: position for position, row in enumerate(arrays[f"{part}.rows"])}
        among_stored = [position_of[row] for row in chosen.rows]
        features = arrays[f"{part}.{spec.settings.model.pooling}"][among_stored]
        examples[part] = Examples(features, labels_of(corpus, chosen))
    return Dataset(vocabulary_in(arrays), **examples)


def after_pooling(classifier: keras.Model) -> keras.Model:
    """The layers from the pooled vector to the logits, shared with `classifier`."""
    first, last = (classifier.get_layer(name) for name in ("pooled", "probabilities"))
    return keras.Model(first.output, last.input)
