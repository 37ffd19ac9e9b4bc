"""The lab's attention takes the fast route, and a changed attention never does."""

import numpy as np
import pytest
from helpers import tiny_config, tiny_settings
from keras import ops
from numpy.testing import assert_allclose

from imdb_lab.config.experiment import load_experiment
from imdb_lab.models import SelfAttention
from imdb_lab.networks import fast_route
from imdb_lab.networks.build import build_classifier
from imdb_lab.networks.intermediates import activations
from imdb_lab.networks.language_model import LanguageModel

BLOCKS = """
from imdb_lab.models import SelfAttention, TransformerBlock

class Halved(SelfAttention):
    def call(self, x, padding_mask):
        return super().call(x, padding_mask) / 2

class NewAttention(TransformerBlock):
    attention_class = Halved

class NewFeedForward(TransformerBlock):
    def feed_forward(self, x):
        return super().feed_forward(x) / 2
"""


def routes(model):
    layers = fast_route.layers_in(model)
    return [bool(layer.fast_route) for layer in layers if isinstance(layer, SelfAttention)]


def test_the_labs_models_run_the_kernel(monkeypatch):
    assert (
        routes(LanguageModel(tiny_settings({"pretrain.objective": "denoise"}).used())) == [True] * 3
    )
    model = build_classifier(tiny_settings())
    monkeypatch.setattr(fast_route, "attention", lambda *given, **named: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model(np.ones((1, 4), "int32"))


@pytest.mark.parametrize(("block", "is_fast"), [("NewAttention", False), ("NewFeedForward", True)])
def test_a_subclass_of_attention_gets_the_formula(block, is_fast, tmp_path):
    (tmp_path / "blocks.py").write_text(BLOCKS)
    config = tiny_config({"model.block": f"{tmp_path / 'blocks.py'}:{block}"})
    assert routes(build_classifier(load_experiment(config).variants[0].settings)) == [is_fast]


def test_asking_only_for_cls_changes_no_prediction():
    model = build_classifier(tiny_settings({"model.pooling": "cls", "model.num_blocks": 2}))
    ids = np.array([[1, 5, 6, 0], [1, 7, 8, 9]], "int32")
    assert_allclose(model(ids), activations(model, ids)["probabilities"], atol=1e-6)


def test_a_replaced_step_gets_the_formula(monkeypatch):
    monkeypatch.setattr(SelfAttention, "pattern", lambda self, scores: ops.sigmoid(scores))
    assert routes(build_classifier(tiny_settings())) == [False]


@pytest.mark.parametrize(
    ("file", "is_fast"),
    [("models/attention.py", False), ("models/masking.py", False), ("kernels/attention.py", True)],
)
def test_an_edit_to_the_formula_or_the_kernel_takes_effect(file, is_fast, monkeypatch):
    monkeypatch.setattr("imdb_lab.usercode.edits.edited_files", lambda: {file: "EDITED = True"})
    assert routes(build_classifier(tiny_settings())) == [is_fast]
