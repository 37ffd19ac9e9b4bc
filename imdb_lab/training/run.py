"""Carrying out one run, from its spec to its finished folder."""

import sys

import numpy as np

from imdb_lab.config.offers import untaken
from imdb_lab.data.cache import CachedCorpus, corpus_path
from imdb_lab.data.dataset import labels_of
from imdb_lab.data.splits import split
from imdb_lab.files import read_arrays, remove, write_arrays
from imdb_lab.machine import Stopwatch, describe_environment, gpu_count
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import PretrainingScores, Scores
from imdb_lab.store.runs import CHECKPOINT, ENCODER, RunFolder
from imdb_lab.training.checkpoint import may_go_on
from imdb_lab.training.scoring import Pretrained, confident_mistakes, loss_and_accuracy


def train_run(spec: RunSpec, folder: RunFolder) -> None:
    folder.path.mkdir(parents=True, exist_ok=True)
    if spec.only_tries_code:
        from imdb_lab.training.trial import check

        return check(spec, folder)
    (_pretrain if spec.is_pretraining else _classify)(spec, folder)
    record = folder.unchecked_record()
    if not (record and record.scores and may_go_on(spec.settings.train, record.history)):
        remove(folder.path / CHECKPOINT)


def _pretrain(spec: RunSpec, folder: RunFolder) -> None:
    # Imported here, so that word vectors don't wait for TensorFlow.
    if spec.settings.published:
        train = _prepare_published
    elif spec.settings.objective_row.passages:
        from imdb_lab.training.language import train_language_model as train
    else:
        from imdb_lab.training.word_vectors import train_word_vectors as train
    pretrained = train(spec, folder)

    write_arrays(folder.path / ENCODER, pretrained.weights)
    folder.write(
        spec,
        status="done",
        pretraining=pretrained.scores,
        history=pretrained.history,
        environment=describe_environment() | (_backend() if spec.trains_a_network else {}),
        total_seconds=pretrained.total_seconds,
        sizes={"pretraining": pretrained.scores.reviews},
    )


def _classify(spec: RunSpec, folder: RunFolder) -> None:
    # Imported here, so that a linear model doesn't wait for TensorFlow.
    if spec.settings.is_linear:
        from imdb_lab.training.linear import train_linear as train
    else:
        from imdb_lab.training.neural import train_neural as train
    trained = train(spec, folder)

    corpus = CachedCorpus(spec.data)
    selections = split(corpus, spec.settings)
    probabilities, labels = trained.test_probabilities, labels_of(corpus, selections["test"])
    test_loss, test_accuracy = loss_and_accuracy(probabilities, labels)
    folder.write_predictions(probabilities, labels)
    folder.write(
        spec,
        status="done",
        scores=Scores(
            params=trained.params,
            best_epoch=trained.chosen.epoch,
            val_loss=trained.chosen.val_loss,
            val_accuracy=trained.chosen.val_accuracy,
            val_f1=trained.chosen.val_f1,
            test_loss=test_loss,
            test_accuracy=test_accuracy,
            train_seconds=trained.history[-1].seconds,
        ),
        history=trained.history,
        mix=trained.mix,
        stall=trained.stall,
        layers=trained.layers,
        fewest_words=int(np.percentile(corpus.lengths("train")[selections["train"].rows], 1)),
        remarks=trained.remarks,
        untaken=untaken(spec.settings, num_classes=len(spec.data.classes)),
        mistakes=confident_mistakes(probabilities, labels, corpus, selections["test"]),
        environment=describe_environment() | ({} if spec.settings.is_linear else _backend()),
        total_seconds=trained.total_seconds,
        evidence_seconds=trained.evidence_seconds,
        sizes={name: len(selection.rows) for name, selection in selections.items()},
    )


def _backend() -> dict[str, str]:
    import keras

    name = keras.backend.backend()
    return {name: sys.modules[name].__version__, "device": "GPU" if gpu_count() else "CPU"}


def _prepare_published(spec: RunSpec, folder: RunFolder) -> Pretrained:
    """A published encoder's weights, and if it is frozen its features."""
    watch, arrays = Stopwatch(), read_arrays(corpus_path(spec.pretraining_data))
    scores = PretrainingScores(train_seconds=watch.seconds())
    if spec.settings.shares_features:
        from imdb_lab.training.features import extract_features  # only this needs Keras

        features, scores = extract_features(spec, folder, arrays)
        arrays |= features
    return Pretrained(arrays, scores, [], scores.train_seconds)
