"""A student's part is judged by what it does."""

import re
from pathlib import Path

import keras
import numpy as np
import pytest
from helpers import TINY, tiny_config
from numpy.testing import assert_allclose

from imdb_lab import LabError, run_sweep
from imdb_lab.config.experiment import load_experiment
from imdb_lab.networks.build import build_classifier
from imdb_lab.networks.own import own_part, remarks_on
from imdb_lab.networks.own_probes import trial_ids
from imdb_lab.training.schedule import rates

CODE = Path(__file__).with_name("student_code")
MISTAKES = [
    ("model.block", "WrongWidth", "(batch, maxlen, embed_dim) = (3, 24, 8)"),
    ("model.pooling", "WrongWidth", "(batch, any width)"),
    ("model.block", "NoReturn", "returned nothing"),
    ("model.block", "Misspelt", "no attribute 'dens'"),
    ("model.block", "BadProduct", "[3,24,8]"),
    ("model.block", "NoSuper", "super().__init__()"),
    ("model.block", "NeedsSize", "Set model.options.size"),
    ("model.block", "LayerInCall", "Make the layer in `__init__`"),
    ("model.block", "AcrossTheBatch", "other texts in its batch"),
    ("model.block", "Unsaved", "self.add_weight"),
    ("model.block", "MissingFile", "no such file.txt"),
    ("model.attention", "MaskMarksPadding", "padding in place of the text"),
    ("model.pooling", "PoolsPadding", "True for real tokens"),
    ("model.block", "MaskTimesNumber", "shape (batch, maxlen), and is True for real tokens"),
    ("model.block", "RawVariable", "self.add_weight"),
    ("model.block", "DropsItsResult", "none of them gets a gradient"),
    ("model.block", "ThroughNumPy", "no gradient back to its input"),
    ("model.block", "AlwaysDrops", "another result each time"),
    ("model.kind", "five_classes", "with 2 classes"),
    ("model.kind", "compiled", "set train.optimizer"),
    ("data.preprocess", "gives_a_list", "return a text"),
    ("data.preprocess", "unseeded", "which the lab seeds"),
    ("train.optimizer", "gives_a_name", "Keras optimizer"),
    ("train.loss", "upside_down", "Check its sign"),
    ("train.schedule", "Stopper", "train.early_stopping"),
    ("train.schedule", "falls_below_zero", "at step 1 it gave"),
]


def part(name, file="parts.py"):
    return f"{CODE / file}:{name}"


def settings_of(values):
    return load_experiment(TINY | values).variants[0].settings


def test_every_mistake_is_named_at_its_line_at_once_and_nothing_trains(tmp_path, inline):
    variants = {f"{key} {name}": {key: part(name, "mistakes.py")} for key, name, _ in MISTAKES}
    with pytest.raises(LabError) as raised:
        run_sweep(tiny_config(variants=variants), out=tmp_path)
    lines, said = (CODE / "mistakes.py").read_text("utf-8").splitlines(), str(raised.value)
    for _, name, expected in MISTAKES:
        line = next(n for n, text in enumerate(lines, 1) if text.endswith(f"# {name}"))
        assert any(f"mistakes.py:{line}: " in m and expected in m for m in said.split("\n\n")), said
    assert not re.search(r"site-packages|Arguments received|\x1b|\{\{|\[Op:", said)
    assert all(spec.only_tries_code for spec in inline.trained)


def test_what_is_varied_must_change_what_the_code_computes(tmp_path, inline):
    alone, fixed = {"model.block": part("EachAlone")}, {"model.block": part("FixedRate")}
    variants = {
        "idle": alone | {"model.options.unused": 1},
        "idle too": alone | {"model.options.unused": 2},
        "no argument": fixed | {"model.num_heads": 4},
        "misspelt": fixed | {"model.options.penality": 1},
        "fixed": fixed,
        "fixed too": fixed | {"model.dropout": 0.5},
    }
    with pytest.raises(LabError) as raised:
        run_sweep(tiny_config(variants=variants), out=tmp_path)
    for expected in (
        "EachAlone computed exactly the same for every value of model.options.unused",
        "model.num_heads has no effect, because it is no argument of FixedRate",
        "model.options.penality has no effect",
        "model.dropout doesn't reach FixedRate",
    ):
        assert expected in str(raised.value)


@pytest.mark.parametrize(
    ("key", "name", "expected"),
    [
        ("model.block", "EachAlone", None),
        ("model.attention", "Stock", None),
        ("model.kind", "masked_lstm", None),
        ("model.pooling", "IgnoresMask", "although it takes `mask`"),
        ("model.pooling", "FirstAndMean", "has no argument `padding_mask`"),
        ("model.pooling", "Last", "padding in front"),
    ],
)
def test_the_remark_on_padding_is_measured(key, name, expected):
    remarks = remarks_on(own_part(settings_of({key: part(name)}), key, "mine"))
    assert [expected in remark for remark in remarks] == [True] * bool(expected)


def test_a_masked_model_ignores_padding_with_few_words_too():
    settings = settings_of({"model.kind": part("masked_lstm"), "data.vocab_size": 7})
    assert not remarks_on(own_part(settings, "model.kind", "mine"))


def test_only_a_parts_own_kwargs_are_followed_to_another_class():
    settings = settings_of({"model.block": part("SizesInADict")})
    assert build_classifier(settings).count_params()


def test_a_model_without_a_mask_reads_what_pad_sequences_gives():
    settings = settings_of({"model.kind": part("homework_lstm")})
    model, ids = build_classifier(settings), trial_ids(settings)
    in_front = keras.utils.pad_sequences([row[row > 0] for row in ids], settings.maxlen)
    expected = model.get_layer("own").inner(in_front)
    assert_allclose(np.asarray(model(ids))[:, 1:], expected, atol=1e-6)


@pytest.mark.parametrize("name", ["gives_logits", "functional"])
def test_ids_stay_whole_in_sixteen_bits(name):
    values = {"model.kind": part(name), "data.vocab_size": 3000, "data.maxlen": 2}
    keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        model = build_classifier(settings_of(values))
    finally:
        keras.config.set_dtype_policy("float32")
    for weight in model.weights:
        weight.assign(np.arange(np.prod(weight.shape)).reshape(weight.shape) / 10)
    table = next(weight for weight in model.weights if len(weight.shape) == 2)
    table.assign(np.zeros(table.shape) - 9 * (np.arange(3000) == 2997)[:, None])
    even, odd = np.asarray(model(np.array([[2996, 2996], [2997, 2997]], "int32")))
    assert abs(even[0] - odd[0]) > 0.2


def test_the_tutorials_names_get_their_settings():
    values = {"model.block": part("EachAlone"), "model.ff_dim": 5, "model.dropout": 0.4}
    first, dropout, last = own_part(settings_of(values), "model.block", "mine").inner.steps.layers
    assert (first.units, dropout.rate, last.units) == (5, 0.4, 8)


@pytest.mark.parametrize(
    ("name", "shares"),
    [("halving", [1, 1, 0.5, 0.5, 0.25, 0.25]), ("falling", 1 - np.arange(6) / 6)],
)
def test_a_schedule_gives_the_rate_of_each_step(name, shares):
    settings = settings_of({"train.schedule": part(name), "train.epochs": 3})
    rate = rates(settings.train, 2, settings)
    assert_allclose([rate(step) for step in range(6)], 0.02 * np.array(shares), rtol=1e-5)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"train.optimizer": "AdamW"}, "train.weight_decay"),
        ({"model.kind": "bilstm"}, "model.bidirectional: true"),
        ({"train.callbacks": "EarlyStopping"}, "train.early_stopping"),
        ({"train.schedule": "ReduceLROnPlateau"}, "runs no callbacks"),
        ({"model.d_model": 8}, "Did you mean 'model.embed_dim'"),
    ],
)
def test_a_wrong_guess_gets_the_setting_that_does_the_job(values, expected):
    with pytest.raises(LabError, match=expected):
        load_experiment(values)
