"""A search config as a `keras_tuner.HyperModel`, for people who drive a tuner themselves."""

import math
from pathlib import Path
from typing import Any

import keras
import keras_tuner
import numpy as np

from imdb_lab.config.conflicts import find_conflict
from imdb_lab.config.experiment import Experiment, load_experiment
from imdb_lab.config.schema import Settings
from imdb_lab.config.variants import Variant
from imdb_lab.config.written import ConfigSource
from imdb_lab.data.batches import lengths_of, shuffled_batches
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import Examples, load_dataset
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.networks.build import build_classifier
from imdb_lab.networks.own import own_parts
from imdb_lab.store.identity import RunSpec
from imdb_lab.sweep.oracle import draw
from imdb_lab.sweep.plan import Planner
from imdb_lab.training.optimizers import build_optimizer
from imdb_lab.training.schedule import learning_rate
from imdb_lab.training.steps import seeded


class Batches(keras.utils.PyDataset):
    """Shuffles from (seed, epoch): `fit(shuffle=True)` repeats one order in every epoch."""

    def __init__(self, examples: Examples, batch_size: int, seed: int) -> None:
        super().__init__()
        self.examples, self.batch_size, self.seed, self.epoch = examples, batch_size, seed, -1
        self.on_epoch_end()

    def on_epoch_end(self) -> None:
        self.epoch += 1
        lengths = lengths_of(self.examples.ids)
        self.batches = shuffled_batches(lengths, self.batch_size, self.seed, self.epoch, False)

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        return self.examples.ids[self.batches[index]], self.examples.labels[self.batches[index]]


class LabHyperModel(keras_tuner.HyperModel):
    """Builds and fits the config's model with plain `Model.fit`. The test set is not touched."""

    def __init__(self, experiment: Experiment, sources: Sources) -> None:
        super().__init__(name=experiment.name)
        self.experiment, self.planner = experiment, Planner(experiment, sources)

    def settings(self, hp: Any) -> Settings:
        """What `hp` stands for. A list of choices is searched by index; this gives the values."""
        parameters = self.experiment.search.parameters if self.experiment.search else {}
        return self.experiment.with_values({k: draw(hp, k, p) for k, p in parameters.items()})

    def _spec(self, hp: Any) -> RunSpec:
        return self.planner.job(Variant("", self.settings(hp)), self.experiment.seeds[0]).spec

    def declare_hyperparameters(self, hp: Any) -> None:
        self.settings(hp)

    def build(self, hp: Any) -> keras.Model:
        spec = self._spec(hp)
        if conflict := find_conflict(spec.settings):
            raise keras_tuner.errors.FailedTrialError(conflict.message)
        if spec.settings.is_linear:
            raise keras_tuner.errors.FailedTrialError("tfidf and nbsvm are not Keras models.")
        own_training = spec.settings.own_code(("train.optimizer", "train.loss"))
        if (
            spec.settings.is_pretrained
            or spec.settings.used_value("model.evidence")
            or spec.settings.train.min_epoch_size
            or spec.settings.self_training
            or own_training
        ):
            raise keras_tuner.errors.FailedTrialError(
                "Pretraining, self-training, model.evidence, train.min_epoch_size and your own "
                "loss or optimizer need `imdb-lab sweep`."
            )
        with seeded(spec):
            model = build_classifier(spec.settings, len(spec.data.classes))
        optimizer = build_optimizer(spec.settings.train, model)
        eager = any(part.untraceable for part in own_parts(model))
        model.compile(
            optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], run_eagerly=eager
        )
        return model

    def fit(self, hp: Any, model: keras.Model, **kwargs: Any) -> keras.callbacks.History:
        spec = self._spec(hp)
        train, dataset = spec.settings.train, load_dataset(CachedCorpus(spec.data), spec.settings)
        batches = Batches(dataset.train, train.batch_size, spec.seed)
        step = kwargs.get("initial_epoch", 0) * len(batches)

        def set_rate(batch: int, logs: Any = None) -> None:
            nonlocal step
            last_step = train.epochs * len(batches) - 1
            model.optimizer.learning_rate = learning_rate(train, min(step, last_step), len(batches))
            step += 1

        callbacks = [keras.callbacks.LambdaCallback(on_train_batch_begin=set_rate)]
        if train.early_stopping:
            patience = math.ceil(train.early_stopping)
            callbacks.append(keras.callbacks.EarlyStopping("val_accuracy", patience=patience))
        callbacks += kwargs.pop("callbacks", [])
        validation = (dataset.validation.ids, dataset.validation.labels)
        defaults = {"epochs": train.epochs, "validation_data": validation, "shuffle": False}
        return model.fit(batches, callbacks=callbacks, **(defaults | kwargs))


def hypermodel(
    config: ConfigSource, *, data: str | Path | None = None, offline: bool = False
) -> LabHyperModel:
    """A HyperModel over the config's `search.parameters`. It brings its own data."""
    experiment = load_experiment(config, offline=offline)
    if experiment.search is None:
        raise LabError(f"{experiment.name}: a hypermodel needs a config with `search:`.")
    return LabHyperModel(experiment, Sources(data, offline))
