"""The kernels against the plain formulas. They are called directly, so no edit turns them off."""

import inspect

import numpy as np
import pytest
from keras import layers
from layer_checks import ATTENTIONS, MASK, assert_same_with_gradients, randomised
from numpy.testing import assert_allclose

from imdb_lab.kernels.layers import Dropout, LayerNormalization
from imdb_lab.kernels.tensorflow_kernels import skipping_padding
from imdb_lab.models import SelfAttention
from imdb_lab.networks.fast_route import fast_attention

MASKED = [
    {"num_heads": 2, "head_dim": 2, "causal": True},
    {"num_heads": 2, "head_dim": 8, "window": 3},
    {"num_heads": 2, "head_dim": 8, "window": 4, "causal": True},
    {"num_heads": 2, "head_dim": 4, "window": 2, "rotary": True},
]


def test_every_argument_of_attention_is_tried_on_the_kernel():
    arguments = set(inspect.signature(SelfAttention.__init__).parameters) - {"self", "kwargs"}
    assert arguments == {name for options in ATTENTIONS + MASKED for name in options}


@pytest.mark.parametrize("options", ATTENTIONS + MASKED, ids=str)
def test_fast_attention_has_the_plain_formulas_outputs_and_gradients(options):
    layer, real = randomised(SelfAttention(**options)), MASK[..., None].astype("float32")
    assert_same_with_gradients(
        lambda x: fast_attention(layer, x, None, MASK) * real,
        lambda x: layer(x, padding_mask=MASK) * real,
        layer.weights,
    )


@pytest.mark.parametrize("options", ATTENTIONS[:4], ids=str)
def test_fast_attention_to_a_memory_has_the_plain_formulas_outputs_and_gradients(options):
    layer = randomised(SelfAttention(**options))
    assert_same_with_gradients(
        lambda x: fast_attention(layer, x[:, 2:], x, MASK),
        lambda x: layer(x[:, 2:], padding_mask=MASK, memory=x),
        layer.weights,
    )


@pytest.mark.parametrize("groups", [2, 7])  # 7 leaves some empty
@pytest.mark.parametrize("options", ATTENTIONS[:4], ids=str)
def test_attention_in_groups_has_the_plain_formulas_outputs_and_gradients(options, groups):
    layer = randomised(SelfAttention(**options))
    inputs = np.random.default_rng(2).normal(size=(5, 20, 8)).astype("float32")
    mask = np.arange(20) < np.array([[3], [0], [9], [20], [8]])
    real = mask[..., None].astype("float32")
    with skipping_padding(groups):
        assert_same_with_gradients(
            lambda x: fast_attention(layer, x, None, mask) * real,
            lambda x: layer(x, padding_mask=mask) * real,
            layer.weights,
            inputs,
        )
        skipped = fast_attention(layer, inputs, None, mask)[0, -1]
    assert not np.allclose(skipped, fast_attention(layer, inputs, None, mask)[0, -1], atol=1e-3)


def test_fast_layer_norm_has_the_stock_gradients():
    layer = randomised(LayerNormalization(epsilon=1e-6))
    assert_same_with_gradients(
        layer, lambda x: layers.LayerNormalization.call(layer, x), layer.weights
    )


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_meets_its_rate_keeps_the_mean_and_never_repeats(rate):
    layer, ones = Dropout(rate, seed=0), np.ones((301, 333), "float32")
    first, second = (layer(ones, training=True).numpy() for _ in range(2))
    assert_allclose(np.unique(first), [0, 1 / (1 - rate)], rtol=1e-3)
    assert (first == 0).mean() == pytest.approx(rate, abs=0.006)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.015
    assert abs(np.corrcoef(first.ravel()[1:], first.ravel()[:-1])[0, 1]) < 0.015
    assert_allclose(layer(ones), ones)
