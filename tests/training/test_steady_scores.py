"""The running average of the weights, the choice of a checkpoint, and runs that never learn."""

import keras
import numpy as np
import pytest
from helpers import curves_of, tiny_config, tiny_settings, tiny_spec, trained_folder
from numpy.testing import assert_allclose, assert_array_equal

from imdb_lab import load_run, run_sweep
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.results import Results
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import TrainSettings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.networks.build import build_classifier, logits_model
from imdb_lab.store.records import Point
from imdb_lab.training import loop
from imdb_lab.training.stall import dead_units
from imdb_lab.training.steps import Steps, TensorFlowSteps

LONG = {"train.batch_size": 2, "train.learning_rate": 0.003}  # 360 steps, so the average begins


@pytest.mark.parametrize("kind", [Steps, TensorFlowSteps])
def test_the_average_reaches_back_a_hundred_steps(kind):
    settings = tiny_settings()
    steps = kind(logits_model(build_classifier(settings)), settings.train)
    bias, random = steps.model.trainable_variables[-1], np.random.default_rng(0)
    for step in range(1, 561):
        bias.assign(raw := random.normal(size=bias.shape).astype("float32"))
        steps.update_average(step)
        if step == 200:
            expected = raw
        elif step > 200 and step % 4 == 0:
            reach = np.clip((step - 200) / 3, 4, 100)
            expected = expected + 4 / reach * (raw - expected)
    with steps.scored_weights(560):
        assert_allclose(bias.numpy(), expected, atol=1e-5)
    assert_array_equal(bias.numpy(), raw)


def test_averaging_changes_what_is_scored_and_not_the_training(tmp_path, monkeypatch):
    last = LONG | {"train.checkpoint": "last"}
    folder = trained_folder(tmp_path, last)
    averaged, raw = folder.read(), trained_folder(tmp_path, last | {"train.average": False}).read()
    assert [p.loss for p in averaged.history] == [p.loss for p in raw.history]
    assert averaged.history[1].val_loss == raw.history[1].val_loss  # at step 180
    assert averaged.history[-1].val_loss != raw.history[-1].val_loss
    texts = CachedCorpus(averaged.data).texts("test")
    assert_allclose(load_run(folder.path).probabilities(texts), folder.predictions()[0], atol=1e-4)

    def save_then_stop(path, state, save=loop.save_checkpoint):
        save(path, state)
        if state.step == 270:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "save_checkpoint", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        trained_folder(tmp_path / "resumed", last)
    resumed = trained_folder(tmp_path / "resumed", last)
    assert curves_of(resumed.read()) == curves_of(averaged)
    assert_array_equal(resumed.predictions()[0], folder.predictions()[0])


@pytest.mark.parametrize(
    ("values", "epoch"),
    [
        ({}, 2),  # the lowest loss of those within a point of the best accuracy
        ({"checkpoint": "best"}, 3),
        ({"checkpoint": "last"}, 4),
        ({"best_by": "loss"}, 1),
        ({"best_by": "f1"}, 4),
    ],
)
def test_which_checkpoint_is_chosen(values, epoch):
    rows = [(0.30, 0.80, 0.4), (0.32, 0.865, 0.5), (0.40, 0.87, 0.6), (0.50, 0.85, 0.7)]
    history = [
        Point(epoch=n, loss=1, accuracy=1, seconds=n, val_loss=loss, val_accuracy=right, val_f1=f1)
        for n, (loss, right, f1) in enumerate(rows, 1)
    ]
    assert loop.choose(history, TrainSettings(**values)).epoch == epoch


def test_the_experiments_metric_chooses_the_checkpoint():
    (variant,) = load_experiment(tiny_config(name="a", metric="f1")).variants
    assert variant.settings.train.best_by == "f1"


def test_masked_and_unmasked_models_get_the_same_batches(tmp_path, monkeypatch):
    seen, train = [], TensorFlowSteps.train

    def watched(steps, ids, labels, rate):
        seen[-1].append([list(row[row > 0]) for row in ids])
        return train(steps, ids, labels, rate)

    monkeypatch.setattr(TensorFlowSteps, "train", watched)
    for is_masked in (True, False):
        seen.append([])
        trained_folder(tmp_path, {"model.mask_padding": is_masked, "train.epochs": 1})
    assert seen[0] == seen[1] != []


@pytest.mark.parametrize(("pinned", "count"), [(None, 3), (7, 1)])
def test_each_seed_has_its_own_pretraining_unless_it_is_pinned(pinned, count):
    values = {"pretrain.objective": "causal", "pretrain.seed": pinned}
    assert len({tiny_spec(values, seed).pretraining.run_id for seed in range(3)}) == count


def test_dead_units_are_counted():
    inputs = keras.Input((2,))
    layer = keras.layers.Dense(3, "relu")
    model = keras.Model(inputs, keras.layers.Dense(1)(layer(inputs)))
    layer.set_weights([np.array([[1.0, -1, 0], [0, 0, 1]]), np.array([0.0, 0, -9])])
    assert dead_units(model, [np.array([[1.0, 2]]), np.array([[3.0, 1]])]) == (2, 3)


def test_a_run_that_never_learns_is_told_what_would_help(tmp_path, inline, monkeypatch):
    monkeypatch.setattr("imdb_lab.training.schedule.TRIAL_STEPS", 300)
    config = tiny_config({"train.learning_rate": 1e-6, "train.epochs": 4}, name="a", seeds=1)
    run_sweep(config, out=tmp_path, progress=False)
    said = " ".join(headline(Results.load(tmp_path / "a")))
    assert "The learning rate is too low." in said and "Try train.learning_rate: 0.001" in said
