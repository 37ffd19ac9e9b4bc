"""The layers in a user's own Keras model behave as stock layers do."""

import keras
import numpy as np
import pytest
from helpers import tiny_settings
from keras import layers
from numpy.testing import assert_allclose

from imdb_lab.models import Pooling, SelfAttention, TokenAndPositionEmbedding, TransformerBlock
from imdb_lab.networks.build import build_classifier
from imdb_lab.networks.intermediates import activations

IDS = np.array([[1, 5, 6, 0, 0, 0], [1, 7, 8, 9, 4, 0]])
X = np.random.default_rng(0).normal(size=(2, 6, 8)).astype("float32")


@pytest.mark.parametrize("pooling", ["average", "max", "attention"])
def test_a_keras_mask_passes_through_every_layer(pooling):
    for embedding in (
        layers.Embedding(10, 8, mask_zero=True),
        TokenAndPositionEmbedding(6, 10, 8, mask_zero=True),
    ):
        stack = [TransformerBlock(8, 2, 8), SelfAttention(2, 4), TransformerBlock(8, 2, 8)]
        model = keras.Sequential([embedding, *stack, Pooling(pooling)])
        assert_allclose(model(IDS)[0], model(IDS[:1, :3])[0], atol=1e-5)


@pytest.mark.parametrize("suffix", ["keras", "h5"])
@pytest.mark.parametrize("pooling", ["average", "attention", "flatten"])
def test_a_saved_model_loads(suffix, pooling, tmp_path):
    ids = keras.Input((6,), dtype="int32")
    x = TransformerBlock(8, 2, 8, activation="gelu")(TokenAndPositionEmbedding(6, 10, 8)(ids))
    model = keras.Model(ids, layers.Dense(2)(Pooling(pooling, maxlen=6)(x)))
    model.save(tmp_path / f"model.{suffix}")
    assert_allclose(keras.models.load_model(tmp_path / f"model.{suffix}")(IDS), model(IDS))


@pytest.mark.parametrize("shortcut", ["cls_only", "cls_attention_only"])
def test_a_block_stored_with_a_shortcut_for_cls_loads(shortcut):
    config = TransformerBlock(8, 2, 8).get_config()
    assert TransformerBlock.from_config(config | {shortcut: True}).get_config() == config


def test_the_ablations_take_out_what_they_say():
    bare = TransformerBlock(8, 2, 0, norm="none", residual=False)
    assert_allclose(bare(X), bare.attention(X), atol=1e-6)
    assert len(bare.weights) == len(bare.attention.weights)

    block = TransformerBlock(8, 2, 5, norm="none", activation="tanh")
    output, middle = block(X), X + np.asarray(block.attention(X))
    (w1, b1), (w2, b2) = block.expand.get_weights(), block.contract.get_weights()
    assert_allclose(output, middle + np.tanh(middle @ w1 + b1) @ w2 + b2, atol=1e-5)


def test_concatenated_positions_stand_beside_the_words():
    vectors = np.asarray(TokenAndPositionEmbedding(6, 10, 8, "concatenated")(IDS))
    assert_allclose(vectors[0, 3, :4], vectors[0, 5, :4])  # one word at two positions
    assert_allclose(vectors[0, :, 4:], vectors[1, :, 4:])  # other words at the same positions
    assert len(np.unique(vectors[0, :, 4:], axis=0)) == 6


def test_the_classifier_has_a_dropout_rate_of_its_own():
    model = build_classifier(tiny_settings({"model.dropout": 0.2, "model.classifier_dropout": 0.5}))
    assert (model.get_layer("block_0").rate, model.get_layer("pooled_dropout").rate) == (0.2, 0.5)


def test_the_cnn_is_a_convolution_and_a_maximum_over_real_tokens():
    model = build_classifier(tiny_settings({"model.kind": "cnn", "model.filter_width": 3}))
    steps, (kernel, bias) = activations(model, IDS), model.get_layer("conv_0").get_weights()
    words = np.pad(steps["embeddings"][0, :3], [(1, 1), (0, 0)])
    matches = [np.einsum("tw,twu->u", words[at : at + 3], kernel) + bias for at in range(3)]
    assert_allclose(steps["pooled"][0], np.maximum(matches, 0).max(axis=0), atol=1e-6)
