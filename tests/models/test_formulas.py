"""The layers against NumPy and stock Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from layer_checks import ATTENTIONS, MASK, X, assert_same_with_gradients, randomised
from numpy.testing import assert_allclose
from scipy.special import softmax

from imdb_lab.models import Pooling, SelfAttention, TokenAndPositionEmbedding, TransformerBlock
from imdb_lab.models.positions import rotate, sinusoids


def turned(vectors):
    half = vectors.shape[1] // 2
    angles = np.outer(np.arange(len(vectors)), 10_000 ** (-np.arange(half) / half))
    numbers = (vectors[:, :half] + 1j * vectors[:, half:]) * np.exp(1j * angles)
    return np.hstack([numbers.real, numbers.imag])


def numpy_attention(layer, inputs):
    wq, bq, wk, bk, wv, bv, wo, bo = layer.get_weights()
    output = np.zeros(inputs.shape) + bo
    for row, x in enumerate(inputs):
        for head in range(layer.num_heads):
            q, k, v = (x @ w[:, head] + b[head] for w, b in ((wq, bq), (wk, bk), (wv, bv)))
            if layer.rotary:
                q, k = turned(q), turned(k)
            scores = np.where(MASK[row], q @ k.T / np.sqrt(layer.head_dim), -np.inf)
            if not layer.cls_attends_to_self:
                scores[0, 0] = -np.inf
            output[row] += softmax(scores, axis=1) @ v @ wo[head]
    return output


def numpy_norm(layer, x):
    gamma, beta = layer.get_weights()
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6) * gamma + beta


@pytest.mark.parametrize("options", ATTENTIONS, ids=str)
def test_attention_equals_numpy(options):
    layer = randomised(SelfAttention(**options))
    assert_allclose(layer(X, padding_mask=MASK), numpy_attention(layer, X), atol=1e-4)


@pytest.mark.parametrize("norm", ["post", "pre", "none"])
def test_the_block_equals_numpy(norm):
    block = randomised(TransformerBlock(8, 2, 6, norm=norm))
    w1, b1, w2, b2 = block.expand.get_weights() + block.contract.get_weights()
    x = X
    for sublayer, layer_norm in (
        (lambda x: numpy_attention(block.attention, x), block.attention_norm),
        (lambda x: np.maximum(x @ w1 + b1, 0) @ w2 + b2, block.feed_forward_norm),
    ):
        x = x + sublayer(numpy_norm(layer_norm, x) if norm == "pre" else x)
        x = numpy_norm(layer_norm, x) if norm == "post" else x
    assert_allclose(block(X, padding_mask=MASK), x, atol=2e-4)


@pytest.mark.parametrize("mask", [None, MASK])
def test_the_block_equals_stock_keras_layers(mask):
    block = randomised(TransformerBlock(8, 2, 6))
    inputs = keras.Input(batch_shape=X.shape)
    attention = layers.MultiHeadAttention(2, key_dim=8)
    norms = [layers.LayerNormalization(epsilon=1e-6) for _ in range(2)]
    attention(inputs, inputs)
    attention.set_weights(block.attention.get_weights())
    for stock, ours in zip(norms, (block.attention_norm, block.feed_forward_norm), strict=True):
        stock(inputs)
        stock.set_weights(ours.get_weights())

    def stock_block(x):
        x = norms[0](x + attention(x, x, attention_mask=None if mask is None else mask[:, None]))
        return norms[1](x + block.contract(block.expand(x)))

    assert_same_with_gradients(lambda x: block(x, padding_mask=mask), stock_block, [])


def test_poolings_equal_numpy():
    attention = randomised(Pooling("attention"))
    for row, x in enumerate(X):
        real = x[MASK[row]]
        expected = {
            Pooling("average"): real.mean(0),
            Pooling("max"): real.max(0),
            Pooling("cls"): real[0],
            Pooling("flatten", 7): np.pad(real, [(0, 7 - len(real)), (0, 0)]).ravel() / len(real),
            attention: softmax(real @ attention.get_weights()[0]) @ real,
        }
        for layer, vector in expected.items():
            assert_allclose(layer(X, padding_mask=MASK)[row], vector, atol=1e-5)


def test_sinusoids_follow_the_formula():
    position, feature = np.mgrid[:50, :7]
    angles = position / 10_000 ** (feature // 2 * 2 / 7)
    assert_allclose(
        sinusoids(50, 7), np.where(feature % 2, np.cos(angles), np.sin(angles)), atol=1e-5
    )


def test_rotary_scores_depend_only_on_distance():
    queries, keys = (rotate(tf.constant(np.tile(x, (1, 9, 1, 1))))[0, :, 0] for x in X[0, :2])
    scores = np.asarray(queries) @ np.asarray(keys).T
    assert_allclose(scores[1:, 1:], scores[:-1, :-1], atol=1e-4)
    assert scores[0].std() > 0.1


@pytest.mark.parametrize("positional", ["learned", "sinusoidal"])
def test_positions_start_as_loud_as_words(positional):
    layer = TokenAndPositionEmbedding(200, 500, 32, positional)
    layer(np.ones((1, 2), "int32"))
    loudness = [
        np.sqrt(np.mean(np.square(v)))
        for v in (layer.position_vectors(200), layer.tokens.embeddings)
    ]
    assert loudness[0] == pytest.approx(loudness[1], rel=0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda: TransformerBlock(8, 2, 8, norm="mid"),
        lambda: TransformerBlock(7, 1, 8, rotary=True),
        lambda: TokenAndPositionEmbedding(5, 9, 8, "absolute"),
        lambda: Pooling("flatten"),
    ],
)
def test_a_bad_argument_is_named_with_its_value(make):
    with pytest.raises(ValueError, match=r"`\w+` .* Received: \w+="):
        make()
