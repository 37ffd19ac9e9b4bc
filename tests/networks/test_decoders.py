import keras
import numpy as np
import pytest
from helpers import tiny_settings
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from imdb_lab.models import SelfAttention
from imdb_lab.networks.decoders import DecoderBlock
from imdb_lab.networks.language_model import LanguageModel, TokenLogits

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype("float32")


def with_random_weights(layer):
    layer.set_weights([normal(*weight.shape) / 2 for weight in layer.weights])
    return layer


def stock_twin(layer, x):
    stock = keras.layers.MultiHeadAttention(layer.num_heads, layer.head_dim)
    stock(x, x)
    stock.set_weights(layer.get_weights())
    return stock


@pytest.mark.parametrize(("causal", "window"), [(True, None), (False, 3), (True, 4)])
def test_masked_attention_equals_the_stock_layer(causal, window):
    x, real = normal(2, 7, 8), np.arange(7) < [[7], [5]]
    layer = SelfAttention(2, 3, causal=causal, window=window)
    layer.build(x.shape)
    run = np.arange(7) // (window or 7)
    allowed = (run[:, None] == run) & real[:, None, :]
    stock = stock_twin(with_random_weights(layer), x)
    expected = np.array(stock(x, x, attention_mask=allowed, use_causal_mask=causal))
    assert_allclose(np.array(layer(x, padding_mask=real))[real], expected[real], atol=1e-4)


def test_cross_attention_equals_the_stock_layer():
    x, memory, real = normal(2, 3, 8), normal(2, 5, 8), np.arange(5) < [[5], [2]]
    layer = SelfAttention(2, 3)
    layer(x, memory=memory)
    stock = stock_twin(with_random_weights(layer), x)
    expected = stock(x, memory, attention_mask=np.repeat(real[:, None, :], 3, axis=1))
    assert_allclose(layer(x, memory=memory, padding_mask=real), expected, atol=1e-4)


def test_a_decoder_block_survives_saving(tmp_path):
    inputs = [keras.Input((None, 8)), keras.Input((None, 8))]
    model = keras.Model(inputs, DecoderBlock(8, 2, 4, norm="pre")(*inputs))
    model.save(tmp_path / "decoder.keras")
    arrays = [normal(2, 3, 8), normal(2, 5, 8)]
    assert_allclose(keras.saving.load_model(tmp_path / "decoder.keras")(arrays), model(arrays))


@pytest.mark.parametrize(
    ("values", "looks_ahead"),
    [
        ({"pretrain.objective": "causal", "model.num_blocks": 2}, False),
        ({"pretrain.objective": "causal", "model.positional": "rotary", "model.window": 8}, False),
        ({"pretrain.objective": "causal", "model.kind": "lstm"}, False),
        ({"pretrain.objective": "denoise", "model.num_blocks": 2}, False),
        ({"pretrain.objective": "masked"}, True),
    ],
    ids=str,
)
def test_no_later_token_affects_an_earlier_output(values, looks_ahead):
    model = with_random_weights(LanguageModel(tiny_settings(values).used()))
    ids, source = RANDOM.integers(4, 30, (2, 1, 9), dtype="int32")
    changed = np.where(np.arange(9) >= 5, ids + 30, ids)
    before, after = (
        np.array(model({"ids": row, "source": source, "places": np.arange(9)}))
        for row in (ids, changed)
    )
    assert np.array_equal(before[:5], after[:5]) != looks_ahead
    assert not np.allclose(before[5], after[5])


def test_sampling_every_class_once_gives_the_full_softmax():
    x, vectors, targets = normal(4, 3), normal(6, 3), np.array([0, 6, 2, 2])
    layer = TokenLogits(6)
    layer.build(x.shape)
    end, bias = with_random_weights(layer).get_weights()
    full = x @ np.concatenate([vectors, end]).T + bias
    assert_allclose(layer(x, vectors), full, atol=1e-5)
    sampled = np.array(layer(x, vectors, targets, np.arange(7), np.zeros(7, "float32")))
    expected = logsumexp(full, axis=1) - full[np.arange(4), targets]
    assert_allclose(logsumexp(sampled, axis=1) - sampled[:, 0], expected, atol=1e-5)
