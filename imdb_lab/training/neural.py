"""Training a Keras classifier."""

import math
from collections import OrderedDict
from dataclasses import replace

import keras
import numpy as np
from scipy.special import softmax

from imdb_lab.config.schema import Settings, TrainSettings
from imdb_lab.data.batches import (
    length_groups,
    lengths_of,
    may_trim,
    predict_in_batches,
    shuffled_batches,
    trimmed,
)
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import Dataset, load_dataset
from imdb_lab.data.pretraining.published_weights import vocabulary_in
from imdb_lab.data.pretraining.unlabelled import load_unlabelled, with_guessed
from imdb_lab.files import atomic
from imdb_lab.machine import Stopwatch, gpu_count
from imdb_lab.models.elmo import ScalarMix
from imdb_lab.networks.build import build_classifier, logits_model
from imdb_lab.networks.own import remarks_on
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import Mix, Stall, has_learned
from imdb_lab.store.runs import CHECKPOINT, MODEL, START, VOCABULARY, RunFolder
from imdb_lab.training.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from imdb_lab.training.evidence import Evidence
from imdb_lab.training.features import after_pooling, feature_dataset
from imdb_lab.training.loop import Fitted, fit
from imdb_lab.training.outline import outline
from imdb_lab.training.progress import Stage, stages_of
from imdb_lab.training.scoring import Trained, validation_scores
from imdb_lab.training.stall import Batches, dead_units, find_cure
from imdb_lab.training.steps import Inputs, Steps, build_steps, read_values, seeded, write_values
from imdb_lab.training.transfer import load_published, start_from
from imdb_lab.usercode.blame import debugging

KEPT_STEPS = 8
BATCHES_PROBED = 4  # for dead units

_kept_steps: OrderedDict[str, tuple[Steps, list[np.ndarray]]] = OrderedDict()


class Classification:
    """The task of labelling reviews."""

    section = "train"

    def __init__(
        self, dataset: Dataset, steps: Steps, spec: RunSpec, evidence: Evidence | None = None
    ) -> None:
        self.dataset, self.steps, self.evidence = dataset, steps, evidence
        self.settings, self.seed = spec.settings, spec.seed
        train, count = spec.settings.train, len(dataset.train.labels)
        self._steps_per_pass = math.ceil(count / train.batch_size)
        self.steps_per_epoch = train.steps_per_epoch(count)
        self._reads_ids = not spec.settings.shares_features  # or else pooled vectors
        self._trims = self._reads_ids and may_trim(spec.settings)
        self._by_length = self._reads_ids and train.batch_by_length
        self._pass, self._batches = -1, list[np.ndarray]()

    def batch(self, step: int) -> tuple[Inputs, np.ndarray]:
        passes, index = divmod(step, self._steps_per_pass)
        if passes != self._pass:
            lengths = lengths_of(self.dataset.train.ids)
            size = self.settings.train.batch_size
            self._batches = shuffled_batches(lengths, size, self.seed, passes, self._by_length)
            if self.steps.length_groups > 1:  # neighbours in a batch then share the most padding
                self._batches = [b[np.argsort(lengths[b], kind="stable")] for b in self._batches]
            self._pass = passes
        rows = self._batches[index]
        ids = self.dataset.train.ids[rows]
        ids = trimmed(ids, self.steps.width_multiple) if self._trims else ids
        return self._inputs(ids, rows), self.dataset.train.drawn_labels(
            rows, [self.seed, passes, index]
        )

    def _inputs(self, ids: np.ndarray, training_rows: np.ndarray | None = None) -> Inputs:
        if self.evidence is None:
            return ids
        return {"ids": ids, "evidence": self.evidence.look_up(ids, training_rows)}

    def probabilities(self, ids: np.ndarray, stage: Stage | None = None) -> np.ndarray:
        tokens, read = int(lengths_of(ids).sum()), 0

        def predict(batch: np.ndarray) -> np.ndarray:
            nonlocal read
            if stage:
                stage.reach(read / max(tokens, 1))
                read += int(lengths_of(batch).sum())
            return softmax(self.steps.logits(self._inputs(batch)).astype("float64"), axis=-1)

        return predict_in_batches(predict, ids, self.settings) if self._reads_ids else predict(ids)

    def validate(self) -> dict[str, float]:
        validation = self.dataset.validation
        return validation_scores(self.probabilities(validation.ids), validation.labels)

    def fit(self, train: TrainSettings, folder: RunFolder, stage: Stage) -> Fitted:
        if self.settings.keeps_last:
            train = train.model_copy(update={"checkpoint": "last"})
        return fit(self.steps, self, train, folder, stage)


def train_neural(spec: RunSpec, folder: RunFolder) -> Trained:
    settings, dataset = spec.settings, _dataset(spec, folder)
    sizes = {part: len(getattr(dataset, part).labels) for part in ("train", "validation", "test")}
    stages = stages_of(folder, settings, sizes)
    if settings.self_training:
        dataset = _with_guessed_reviews(dataset, spec, folder, stages)
    classifier, task, preparing = _untrained(dataset, spec, folder)
    steps, counting = task.steps, task.evidence.seconds if task.evidence else None
    fitted = task.fit(settings.train, folder, stages["training"])

    watch = Stopwatch()
    probabilities = task.probabilities(dataset.test.ids, stages["testing"])
    for layer in (layer for layer in steps.model.layers if layer.weights):
        classifier.get_layer(layer.name).set_weights(layer.get_weights())
    with atomic(folder.path / MODEL) as partial:
        classifier.save(partial)
    dataset.vocabulary.save(folder.path / VOCABULARY)
    seconds = preparing + fitted.total_seconds + watch.seconds()
    params, remarks = classifier.count_params(), remarks_on(classifier)
    mixes = (layer.learned() for layer in classifier.layers if isinstance(layer, ScalarMix))
    mix = next((Mix(shares=shares, scale=scale) for shares, scale in mixes), None)
    layers, stall = outline(classifier, settings.maxlen), _stall(task, fitted, spec, folder)
    return Trained(
        params,
        fitted.history,
        fitted.chosen,
        probabilities,
        seconds,
        remarks,
        counting,
        mix,
        stall,
        layers,
    )


def _stall(task: Classification, fitted: Fitted, spec: RunSpec, folder: RunFolder) -> Stall | None:
    """Why the run learned nothing, if so. The trials use up the model, so save it first."""
    settings, labels = spec.settings, task.dataset.train.labels
    guess = np.bincount(labels).max() / len(labels)
    if has_learned(fitted.history, guess) or settings.train.stop_epoch:
        return None
    dead, units = dead_units(task.steps.model, [task.batch(n)[0] for n in range(BATCHES_PROBED)])
    taken = round(fitted.history[-1].epoch * task.steps_per_epoch)
    stall = Stall(steps=taken, dead_units=dead, units=units)
    if settings.published and not settings.shares_features:  # trials would take too long
        return stall

    def start(changed: Settings) -> tuple[Steps, Batches]:
        trial = _untrained(task.dataset, replace(spec, settings=changed), folder)[1]
        return trial.steps, trial.batch

    return find_cure(stall, settings, task.steps_per_epoch, guess, start)


def _untrained(
    dataset: Dataset, spec: RunSpec, folder: RunFolder
) -> tuple[keras.Model, Classification, float]:
    """The model to save, the task that trains its layers, and the seconds that making them took."""
    settings, watch = spec.settings, Stopwatch()
    evidence, num_classes = None, len(spec.data.classes)
    with seeded(spec):
        classifier = trainee = build_classifier(settings, num_classes, evidence_as_input=True)
        if settings.used_value("model.evidence"):
            classifier = build_classifier(settings, num_classes)
            evidence = Evidence(classifier.get_layer("evidence_table"), dataset.train)
    if settings.published:
        with np.load(folder.path / START) as arrays:
            load_published(arrays, trainee, settings.pretrain.freeze)
    elif settings.is_pretrained:
        start_from(folder.path / START, trainee, settings.pretrain.freeze, settings)
    seconds = watch.seconds()
    steps = _steps_for((after_pooling if settings.shares_features else logits_model)(trainee), spec)
    return classifier, Classification(dataset, steps, spec, evidence), seconds


def _with_guessed_reviews(
    dataset: Dataset, spec: RunSpec, folder: RunFolder, stages: dict[str, Stage]
) -> Dataset:
    """Self-training's first half: a model of the labelled reviews guesses the unlabelled ones."""
    corpus, settings = CachedCorpus(spec.data), spec.settings
    unlabelled = load_unlabelled(corpus, spec.pretraining_data, settings, dataset.vocabulary)
    guesses = (load_checkpoint(folder.path / CHECKPOINT) or Checkpoint()).guesses
    if guesses is None:
        _, task, preparing = _untrained(dataset, spec, folder)
        # To the end, so that a run that stops early is still a prefix of the full one.
        whole = settings.train.model_copy(update={"stop_epoch": None})
        fitted, watch = task.fit(whole, folder, stages["first model"]), Stopwatch()
        guesses = task.probabilities(unlabelled.ids, stages["guessing"]).astype("float32")
        seconds = preparing + fitted.total_seconds + watch.seconds()
        save_checkpoint(
            folder.path / CHECKPOINT, Checkpoint(guesses=guesses, guessing_seconds=seconds)
        )
    return replace(dataset, train=with_guessed(dataset.train, unlabelled, guesses))


def _dataset(spec: RunSpec, folder: RunFolder) -> Dataset:
    if not spec.settings.published:
        return load_dataset(CachedCorpus(spec.data), spec.settings)
    with np.load(folder.path / START) as arrays:
        if spec.settings.shares_features:
            return feature_dataset(spec, arrays)
        return load_dataset(CachedCorpus(spec.data), spec.settings, vocabulary_in(arrays))


def _steps_for(model: keras.Model, spec: RunSpec) -> Steps:
    """Steps that start from `model`'s variables, traced for an earlier seed if there was one."""
    settings, train = spec.settings, spec.settings.train
    groups = 1 if gpu_count() or settings.shares_features else length_groups(settings)
    # Such layers may hold more than variables, and a published model is too large to keep.
    if settings.own_code() or spec.edits or debugging.get() or settings.published:
        return build_steps(model, train, settings, groups)
    weights = [(tuple(weight.shape), weight.trainable) for weight in model.weights]
    shape = (settings.model, settings.maxlen, [layer.name for layer in model.layers], weights)
    key = repr(
        (*shape, groups, train.optimizer, train.weight_decay, train.precision, train.average)
    )
    if key not in _kept_steps:
        if len(_kept_steps) == KEPT_STEPS:
            _kept_steps.popitem(last=False)
        steps = build_steps(model, train, length_groups=groups)
        _kept_steps[key] = steps, read_values(steps.variables[len(model.variables) :])
    steps, fresh = _kept_steps[key]  # the optimizer's variables and the average
    write_values(steps.variables, [*read_values(model.variables), *fresh])
    return steps
