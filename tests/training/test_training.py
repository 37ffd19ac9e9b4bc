import keras
import numpy as np
import pytest
from helpers import curves_of, tiny_settings, tiny_spec, trained_folder
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from imdb_lab.config.schema import ModelSettings, TrainSettings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.text.tokenizer import TOKEN_PATTERN
from imdb_lab.kernels.adam import FusedAdam
from imdb_lab.networks.build import build_classifier, logits_model
from imdb_lab.store.runs import RunStore
from imdb_lab.training import loop, neural
from imdb_lab.training.linear import fit_linear
from imdb_lab.training.schedule import learning_rate, validation_steps
from imdb_lab.training.steps import Steps, TensorFlowSteps


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    neural._kept_steps.clear()
    return trained_folder(tmp_path_factory.mktemp("whole"))


def assert_same_run(folder, other):
    assert curves_of(folder.read()) == curves_of(other.read())
    assert_array_equal(folder.predictions()[0], other.predictions()[0])


@pytest.mark.parametrize(
    "values",
    [
        {"train.precision": "mixed_float16", "train.weight_decay": 0.01},
        {"train.precision": "mixed_bfloat16", "train.schedule": "cosine", "train.warmup": 0.1},
        {
            "train.optimizer": "sgd",
            "train.learning_rate": 0.01,
            "model.pooling": "max",
            "train.epochs": 12,
        },
        {"train.optimizer": "rmsprop", "model.kind": "gru"},
    ],
    ids=str,
)
def test_other_ways_of_training_learn(tmp_path, values):
    record = trained_folder(tmp_path, {"train.epochs": 6} | values).read()
    assert record.scores.test_accuracy > 0.8


def test_the_checkpoint_that_validation_picked_is_the_one_scored(tmp_path):
    record = trained_folder(tmp_path / "long", {"train.epochs": 6}).read()
    top = max(point.val_accuracy for point in record.history)
    near = [point for point in record.history if point.val_accuracy >= top - 0.01]
    best = min(near, key=lambda point: point.val_loss)
    assert record.scores.best_epoch == best.epoch < 6
    stopped = trained_folder(tmp_path, {"train.epochs": 6, "train.stop_epoch": best.epoch}).read()
    assert stopped.scores.test_loss == record.scores.test_loss


def test_validating_on_the_test_set_picks_nothing(tmp_path):
    record = trained_folder(tmp_path, {"data.validation": "test", "train.epochs": 12}).read()
    assert loop.choose(record.history, TrainSettings()).epoch < 12
    assert record.scores.best_epoch == 12
    assert record.scores.test_accuracy == record.history[-1].val_accuracy


def test_early_stopping_waits_its_patience(tmp_path):
    history = (
        trained_folder(tmp_path, {"train.epochs": 50, "train.early_stopping": 1}).read().history
    )
    assert history[-1].epoch == max(history, key=lambda point: point.val_accuracy).epoch + 1


def test_reused_steps_remember_nothing_of_an_earlier_seed(tmp_path, uninterrupted):
    other = trained_folder(tmp_path, seed=1)
    assert curves_of(other.read()) != curves_of(uninterrupted.read())
    assert_same_run(trained_folder(tmp_path), uninterrupted)


@pytest.mark.parametrize(("saves", "damaged"), [(1, False), (2, False), (4, False), (3, True)])
def test_a_resumed_run_ends_identically(tmp_path, monkeypatch, uninterrupted, saves, damaged):
    steps_saved, save = [], loop.save_checkpoint

    def save_then_stop(path, state):
        save(path, state)
        steps_saved.append(state.step)
        if len(steps_saved) == saves:
            if damaged:
                path.write_bytes(path.read_bytes()[:2000])
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "save_checkpoint", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        trained_folder(tmp_path)
    assert_same_run(trained_folder(tmp_path), uninterrupted)
    assert steps_saved == [6, 12, 18] * damaged + [6, 12, 18, 24]


def test_a_promoted_run_equals_a_fresh_one(tmp_path):
    cosine = {"train.schedule": "cosine"}
    short = trained_folder(tmp_path, cosine | {"train.stop_epoch": 0.5})
    RunStore(tmp_path).folder(tiny_spec(cosine).run_id).adopt_checkpoint(short)
    promoted = trained_folder(tmp_path, cosine)
    assert promoted.read().history[0] == short.read().history[0]  # its clock too, so not redone
    assert_same_run(promoted, trained_folder(tmp_path / "fresh", cosine))


def test_schedules():
    assert validation_steps(TrainSettings(), 10) == [2, 5, 7, 10, 12, 15, 17, 20]
    assert validation_steps(TrainSettings(), 1) == [1, 2]
    cosine = TrainSettings(schedule="cosine", warmup=0.2, epochs=10)
    stock = keras.optimizers.schedules.CosineDecay(0.0, 80, warmup_target=0.001, warmup_steps=20)
    for step in (20, 35, 99):
        assert learning_rate(cosine, step, 10) == pytest.approx(float(stock(step)), rel=1e-3)
    assert learning_rate(cosine, 9, 10) == pytest.approx(0.0005)
    assert learning_rate(TrainSettings(schedule="linear"), 15, 10) == pytest.approx(0.00025)


def test_fused_adam_equals_keras_adam():
    gradients, ends = np.random.default_rng(0).normal(size=(8, 3, 2)).astype("float32"), []
    for optimizer in (FusedAdam(0.1, weight_decay=0.2), keras.optimizers.AdamW(0.1, 0.2)):
        variable = keras.Variable(np.ones((3, 2), "float32"))
        for gradient in gradients:
            optimizer.apply([keras.ops.convert_to_tensor(gradient)], [variable])
        ends.append(variable.numpy())
    assert_allclose(*ends, atol=1e-5)


def test_steps_in_length_groups_equal_steps_on_whole_batches():
    settings, random = tiny_settings(), np.random.default_rng(0)
    is_real = np.arange(settings.maxlen) < np.array([[1], [3], [9], [settings.maxlen]])
    ids = (random.integers(5, 20, is_real.shape) * is_real).astype("int32")
    labels, results = np.array([0, 1, 1, 0], "int32"), []
    for groups in (1, 3):
        keras.utils.set_random_seed(0)
        steps = TensorFlowSteps(logits_model(build_classifier(settings)), settings.train)
        steps.length_groups = groups
        losses = [steps.train(ids, labels, 0.01)[0] for _ in range(3)]
        results.append([*losses, *steps.logits(ids).ravel(), *steps.logits(ids[:1]).ravel()])
    assert_allclose(*results, atol=1e-3)


def test_a_repeated_token_takes_one_adam_step():
    settings = tiny_settings()
    model = build_classifier(settings)
    table = model.get_layer("embeddings").tokens.embeddings
    before = table.numpy()
    steps = TensorFlowSteps(logits_model(model), settings.train)
    steps.train(np.array([[1, 7, 7, 7, 7]], "int32"), np.array([1], "int32"), 0.01)
    assert np.abs(table.numpy() - before)[7].max() == pytest.approx(0.01, rel=0.01)


def test_the_traced_steps_equal_the_keras_trainer():
    settings, results = tiny_settings({"model.dropout": 0}), []
    ids, labels = np.array([[1, 5, 6], [9, 8, 7]], "int32"), np.array([0, 1], "int32")
    for kind in (Steps, TensorFlowSteps):
        keras.utils.set_random_seed(0)
        steps = kind(logits_model(build_classifier(settings)), settings.train)
        scores = [steps.train(ids, labels, 0.01) for _ in range(3)]
        results.append([*np.ravel(scores), *steps.logits(ids).ravel()])
    assert_allclose(*results, atol=1e-3)


def test_tfidf_equals_a_stock_scikit_learn_pipeline():
    corpus = CachedCorpus(tiny_spec().data)
    texts, labels, unseen = corpus.texts("train"), corpus.labels("train"), corpus.texts("test")
    model, _ = fit_linear(ModelSettings(kind="tfidf"), texts, labels, 2)
    stock = TfidfVectorizer(token_pattern=TOKEN_PATTERN, ngram_range=(1, 2), sublinear_tf=True)
    regression = LogisticRegression(C=10, solver="liblinear").fit(
        stock.fit_transform(texts), labels
    )
    expected = regression.predict_proba(stock.transform(unseen))
    assert_allclose(model.probabilities(model.features(unseen)), expected, atol=2e-3)


def test_nbsvm_is_regression_on_log_count_ratios():
    texts, labels = ["good good fun", "good", "bad fun", "bad"], np.array([1, 1, 0, 0])
    model, _ = fit_linear(ModelSettings(kind="nbsvm", ngrams=1), texts, labels, 2)
    ratios = np.log([1 / 3, 1, 3])  # bad, fun, good: (1 + positive texts) / (1 + negative texts)
    features = np.array([[0, 1, 1], [0, 0, 1], [1, 1, 0], [1, 0, 0]]) * ratios
    expected = LogisticRegression(solver="liblinear").fit(features, labels).predict_proba(features)
    assert_allclose(model.probabilities(model.features(texts)), expected, atol=2e-3)
