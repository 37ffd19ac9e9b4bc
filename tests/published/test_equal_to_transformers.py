"""The expected tokens and hidden states are those of `transformers`; see make_fixtures.py."""

import json
from pathlib import Path

import numpy as np
import pytest

from imdb_lab.config.experiment import load_experiment
from imdb_lab.data.cache import corpus_path
from imdb_lab.data.pretraining.published_weights import vocabulary_in
from imdb_lab.data.sources import Sources
from imdb_lab.data.text.layout import Layout
from imdb_lab.models import TransformerBlock
from imdb_lab.networks.build import build_classifier
from imdb_lab.networks.intermediates import activations
from imdb_lab.training.transfer import load_published

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())
TINY = ["bert", "minilm", "distilbert"]
REAL = [pytest.param(name, marks=pytest.mark.hub) for name in EXPECTED["real"]]


def loaded(name, **model):
    source = EXPECTED["real"].get(name, HERE / name)
    settings = load_experiment({"pretrain": {"model": source}, "model": model}).variants[0].settings
    with np.load(corpus_path(Sources().pretraining_data(settings))) as arrays:
        classifier, vocabulary = build_classifier(settings), vocabulary_in(arrays)
        load_published(arrays, classifier, freeze=False)
    texts = [vocabulary.ids(vocabulary.pieces(text)) for text in EXPECTED["texts"]]
    return classifier, vocabulary, Layout.of(settings).rows(texts)


@pytest.mark.parametrize("name", TINY + REAL)
def test_tokens_and_hidden_states_equal_those_of_transformers(name):
    classifier, vocabulary, padded = loaded(name)
    expected = np.load(HERE / "states.npz")[name]
    ids = padded[:, : expected.shape[2]]
    assert [[vocabulary.token(i) for i in row] for row in ids] == EXPECTED["tokens"][name]
    assert (ids == 0).any()

    steps = activations(classifier, ids)
    blocks = [layer.name for layer in classifier.layers if type(layer) is TransformerBlock]
    states = np.array([steps["embeddings"], *(steps[f"{block}.output"] for block in blocks)])
    np.testing.assert_allclose(states[..., :24], expected, atol=1e-4, rtol=0)

    # Training takes the fast route, and more padding changes nothing.
    fast = type(classifier)(classifier.input, classifier.get_layer(blocks[-1]).output)(padded)
    np.testing.assert_allclose(fast[:, : ids.shape[1], :24], expected[-1], atol=1e-4, rtol=0)


def test_fewer_blocks_are_the_first_ones():
    classifier, _, ids = loaded("bert", num_blocks=1)
    expected = np.load(HERE / "states.npz")["bert"]
    steps = activations(classifier, ids[:, : expected.shape[2]])
    assert "block_1.output" not in steps
    np.testing.assert_allclose(steps["block_0.output"], expected[1], atol=1e-4)
