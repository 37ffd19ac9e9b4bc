"""The layers against NumPy and stock Keras, and the fast path against the plain one."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from numpy.testing import assert_allclose
from scipy.special import softmax

from imdb_lab.models import Pooling, SelfAttention, TokenAndPositionEmbedding, TransformerBlock
from imdb_lab.models.fast.layers import Dropout, LayerNormalization
from imdb_lab.models.fast.tensorflow_kernels import skipping_padding
from imdb_lab.models.positions import rotate, sinusoids

X = np.random.default_rng(0).normal(size=(3, 5, 8)).astype("float32")
MASK = np.arange(5) < np.array([[5], [3], [2]])


def randomised(layer):
    """Zero biases would hide mistakes."""
    layer(X)
    random = np.random.default_rng(1)
    layer.set_weights([random.normal(0, 0.5, weight.shape) for weight in layer.weights])
    return layer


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


def assert_same_with_gradients(fast, plain, weights, inputs=X):
    x, results = tf.constant(inputs), []
    for function in (fast, plain):
        with tf.GradientTape() as tape:
            tape.watch(x)
            output = function(x)
            loss = tf.reduce_sum(tf.sin(output))
        sources = [x, *(weight.value for weight in weights)]
        results.append([output, *tape.gradient(loss, sources, unconnected_gradients="zero")])
    for ours, theirs in zip(*results, strict=True):
        assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


ATTENTIONS = [
    {"num_heads": 1, "head_dim": 8},
    {"num_heads": 3, "head_dim": 12},
    {"num_heads": 4, "head_dim": 2},
    {"num_heads": 2, "head_dim": 8, "rotary": True},
    {"num_heads": 2, "head_dim": 8, "cls_attends_to_self": False},
    {"num_heads": 2, "head_dim": 1, "cls_attends_to_self": False},
]


@pytest.mark.parametrize("options", ATTENTIONS, ids=str)
def test_attention_equals_numpy(options):
    layer = randomised(SelfAttention(**options))
    assert_allclose(layer(X, padding_mask=MASK), numpy_attention(layer, X), atol=1e-4)


@pytest.mark.parametrize("cls_only", [False, True])
@pytest.mark.parametrize("options", ATTENTIONS, ids=str)
def test_fast_attention_has_the_plain_formulas_outputs_and_gradients(options, cls_only):
    layer = randomised(SelfAttention(**options))
    assert_same_with_gradients(
        lambda x: layer(x, padding_mask=MASK, cls_only=cls_only),
        lambda x: layer.activations(x, MASK)["attention_output"][:, : 1 if cls_only else None],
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
            lambda x: layer(x, padding_mask=mask) * real,
            lambda x: layer.activations(x, mask)["attention_output"] * real,
            layer.weights,
            inputs,
        )
        skipped = layer(inputs, padding_mask=mask)[0, -1]
    assert not np.allclose(skipped, layer(inputs, padding_mask=mask)[0, -1], atol=1e-3)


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
    assert_allclose(block.activations(X, MASK)["output"], x, atol=2e-4)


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


def test_poolings_equal_numpy():
    attention = randomised(Pooling("attention"))
    for row, x in enumerate(X):
        real = x[MASK[row]]
        expected = {
            Pooling("average"): real.mean(0),
            Pooling("max"): real.max(0),
            Pooling("cls"): real[0],
            Pooling("flatten", 7): np.pad(real, [(0, 7 - len(real)), (0, 0)]).ravel() / 7**0.5,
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
