"""ELMo, next sentences and the recurrent encoder-decoder."""

import keras
import numpy as np
import pytest
from helpers import ROOT, pretrained_folder, tiny_config, tiny_settings, tiny_spec
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import zscore

from imdb_lab import LabError, load_data, load_run, run_sweep
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import nest
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.pretraining.exercises import make_exercise, next_sentence
from imdb_lab.data.splits import split
from imdb_lab.data.text.vocabulary import MASK, SEPARATOR, START
from imdb_lab.explain.generation import load_writer
from imdb_lab.files import read_arrays
from imdb_lab.models import TokenAndPositionEmbedding
from imdb_lab.models.elmo import ScalarMix, TwoWayLSTM
from imdb_lab.models.recording import recording
from imdb_lab.networks.decoders import LookBack
from imdb_lab.networks.language_model import LanguageModel

ELMO = {"pretrain.objective": "elmo", "model.kind": "lstm", "model.num_layers": 2}
PAIRS = {"pretrain.objective": "masked", "pretrain.next_sentence": True}


def test_neither_direction_of_elmo_sees_the_word_that_it_predicts():
    model, passage = LanguageModel(tiny_settings(ELMO).used()), np.arange(10, 18)
    # Row 0 is the passage, and row n + 1 has another word at n.
    passages = np.vstack([passage, np.where(np.eye(8), 50, passage)])
    inputs, targets = make_exercise("elmo", passages, 60, np.random.RandomState(0))
    logits = np.reshape(model(inputs), (9, 13, -1))
    # A word that is seen moves a logit by about 1e-5; a row's place in the batch, by up to 1e-10.
    depends_on = np.abs(logits[1:] - logits[0]).max(axis=-1).T > 1e-8  # (predictions, words)
    for index, (word, seen) in enumerate(zip(targets[:13] - 10, depends_on, strict=True)):
        expected = range(word) if index < 7 else range(word + 1, 7)
        assert np.flatnonzero(seen).tolist() == list(expected)


def test_padding_changes_none_of_elmos_states():
    layer, ids = TwoWayLSTM(20, 4, 6, 2), np.array([[5, 6, 7, 0, 0]])
    padded = np.array(layer(ids, padding_mask=ids != 0))
    assert_allclose(padded[:, :, :3], np.array(layer(ids[:, :3])), atol=1e-6)


def test_the_mix_is_a_scaled_softmax_weighted_sum():
    states, layer = (
        np.random.default_rng(0).normal(size=(3, 2, 5, 8)).astype("float32"),
        ScalarMix(),
    )
    layer(list(states))
    layer.set_weights([logits := np.array([0.5, -1, 2]), np.array(1.7)])
    expected = 1.7 * np.tensordot(softmax(logits), zscore(states, axis=-1), 1)
    assert_allclose(layer(list(states)), expected, atol=1e-4)


@pytest.mark.thorough
def test_the_classifier_keeps_frozen_elmo_and_reports_the_mix_that_it_learned(inline, tmp_path):
    result = run_sweep(tiny_config(ELMO | {"pretrain.freeze": True}, seeds=1), out=tmp_path)
    run = load_run(result.folder)
    pretrained = read_arrays(tmp_path / "_runs" / run.record.pretrained / "encoder.npz")
    np.testing.assert_equal(run.model.get_layer("elmo").get_weights(), [*pretrained.values()])
    shares = softmax(run.model.get_layer("elmo_mix").get_weights()[0])
    assert np.ptp(shares) > 0.001
    assert " | ".join(f"{s:.1%}" for s in shares) in (result.folder / "details.md").read_text()
    saved = keras.saving.load_model(run.folder / "model.keras")
    assert_allclose(saved(run.token_ids("great w1")), run.probabilities("great w1"), atol=1e-6)


def test_half_of_the_pairs_are_mismatched_and_only_words_are_hidden():
    passages = 100 * np.arange(1, 401)[:, None] + np.arange(13)
    random = np.random.RandomState(0)
    inputs, targets = next_sentence(passages, passages + 50, 6, random)
    ids, places, is_next = inputs["ids"], inputs["places"], inputs["is_next"]
    assert is_next.sum() == 200
    assert (ids[:, [0, 5, 11]] == [START, SEPARATOR, SEPARATOR]).all()
    assert (ids == SEPARATOR).sum() == 800
    assert len(places) == 0.15 * 400 * 9 and 0.7 < np.mean(ids.ravel()[places] == MASK) < 0.9
    ids.ravel()[places] = targets
    assert_array_equal(ids[:, 1:5], passages[:, :4])
    assert_array_equal(ids[:, 6:11], passages[:, 4:9] + 50 * (1 - is_next[:, None]))


def test_the_second_segment_starts_after_the_first_separator():
    layer = TokenAndPositionEmbedding(9, 9, 3, positional="none", segments=True)
    ids = np.array([[START, 7, SEPARATOR, 7, 8, SEPARATOR, 0]])
    added = np.array(layer(ids)) - layer.tokens.embeddings.numpy()[ids]
    assert_allclose(added[0], layer.segment_vectors.numpy()[[0, 0, 0, 1, 1, 1, 0]], atol=1e-6)


@pytest.mark.thorough
def test_next_sentences_are_learned_and_reported(language, inline, tmp_path):
    config = nest(language | PAIRS | {"data.maxlen": 24, "pretrain.epochs": 30}) | {"seeds": 1}
    result = run_sweep(config, out=tmp_path)
    assert result.pretraining["next_sentence_accuracy"][0] > 0.62
    assert "Next sentence" in (result.folder / "details.md").read_text()
    run = load_run(result.folder)
    tokens = map(run.reader.vocabulary.token, run.token_ids("a1 a2")[0])
    assert list(tokens) == ["[CLS]", "a1", "a2", "[SEP]"]


@pytest.mark.parametrize("score", ["dot", "additive"])
def test_looking_back_follows_its_formula(score):
    random, layer = np.random.default_rng(0), LookBack(4, score)
    x, memory = (random.normal(size=(2, *shape)).astype("float32") for shape in [(3, 4), (5, 6)])
    with recording() as steps:
        context = layer(x, memory)
    queries, keys = np.array(layer.query(x))[:, :, None], np.array(layer.key(memory))[:, None]
    terms = (
        queries * keys if score == "dot" else np.tanh(queries + keys) * layer.attend.scale.numpy()
    )
    pattern = softmax(terms.sum(axis=-1), axis=-1)
    assert_allclose(context, pattern @ memory, atol=1e-5)
    assert_allclose(steps["pattern"][-1][:, 0], pattern, atol=1e-6)


@pytest.mark.parametrize(("kind", "attention"), [("lstm", "additive"), ("gru", "none")])
@pytest.mark.thorough
def test_a_recurrent_encoder_decoder_hands_its_encoder_on(inline, tmp_path, cli, kind, attention):
    values = {"pretrain.objective": "denoise", "pretrain.attention": attention, "model.kind": kind}
    values |= {"model.bidirectional": kind == "lstm", "pretrain.freeze": True, "data.maxlen": 8}
    result = run_sweep(tiny_config(values, seeds=1), out=tmp_path)
    models = (load_run(result.folder).model, load_writer(result.folder).model.body)
    np.testing.assert_equal(*(model.get_layer("pooled").get_weights() for model in models))
    assert {"rebuilt_at_1", "rebuilt_at_5"} <= set(result.pretraining)
    assert (result.folder / "reconstruction.png").exists()
    said = cli("generate", result.folder, "great [mask] w1", "--to", tmp_path, "--temperature", 9)[
        2
    ]
    assert (tmp_path / "alignment.png").exists() == (attention != "none")
    assert ("no alignment picture" in said) == (attention == "none")


@pytest.mark.thorough
def test_attention_removes_the_bottleneck(tmp_path):
    """Random words can't be guessed, so all that a decoder gets right came from the encoder."""
    random = np.random.default_rng(0)
    rows = [" ".join(f"w{n}" for n in random.integers(16, size=100)) + f",{c}" for c in "ab" * 300]
    (tmp_path / "noise.csv").write_text("\n".join(["text,label", *rows]))
    values = {"data.source": str(tmp_path / "noise.csv"), "data.vocab_size": 20, "data.maxlen": 13}
    values |= {"pretrain.objective": "denoise", "model.kind": "gru", "model.embed_dim": 16}
    values |= {"model.units": 16, "pretrain.epochs": 12, "pretrain.learning_rate": 0.02}
    folders = [
        pretrained_folder(tmp_path, values | {"pretrain.attention": a}) for a in ("none", "dot")
    ]
    without, attending = (folder.read().pretraining.reconstruction for folder in folders)
    ceiling = 0.7 + 0.3 / 16  # every visible word, and a guess at the others
    assert attending == pytest.approx(dict.fromkeys([1, 2, 4, 10], ceiling), abs=0.03)
    assert without[1] > without[2] > without[4] > without[10] > 1 / 16
    assert without[10] < without[1] - 0.15 and without[10] < attending[10] - 0.1
    alignment = load_writer(folders[1].path).write("w3 w9 w1 w12 w7 w5").alignment
    assert alignment.written == alignment.source[1:-1]
    assert (np.diff(alignment.weights.argmax(axis=1)) >= 0).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"pretrain.objective": "elmo"}, "needs model.kind: lstm"),
        ({"pretrain.objective": "denoise", "model.kind": "cnn"}, "or a recurrent model"),
        (PAIRS | {"model.window": 8}, "to see both segments"),
        (PAIRS | {"data.maxlen": 4}, "passages of 5 tokens"),
        ({"sweep": {"pretrain.next_sentence": [False, True]}}, "the objective is not masked"),
    ],
)
def test_what_an_objective_cannot_use_is_refused(values, message):
    with pytest.raises(LabError, match=message):
        load_experiment(values)


def test_with_all_texts_every_size_shares_the_whole_sets_pretraining():
    whole, small = {"pretrain.objective": "causal"}, {"data.train_size": 4}
    sharing = whole | small | {"pretrain.all_texts": True}
    ids = [tiny_spec(values).pretraining.run_id for values in (whole, sharing, whole | small)]
    assert ids[0] == ids[1] != ids[2]
    data = [load_data(tiny_config(values)) for values in (whole, sharing, whole | small)]
    assert data[0].vocabulary == data[1].vocabulary != data[2].vocabulary
    assert len(data[1].train.labels) == 4


@pytest.mark.parametrize(
    "start",
    [
        {"pretrain.objective": "causal"},
        {"pretrain.model": str(ROOT / "tests/published/bert"), "pretrain.freeze": True},
    ],
)
def test_pretraining_keeps_to_a_validation_file(language, start, tmp_path):
    rows = [f"{ring}1 {ring}2 held{n},{ring}" for n, ring in enumerate("ab" * 20)]
    (held := tmp_path / "held.csv").write_text("\n".join(["text,label", *rows]))
    values = {"data.source": language["data.source"], "data.validation_source": str(held)}
    spec = tiny_spec(values | start)
    splits = (split(CachedCorpus(spec.data), s.settings) for s in (spec, spec.pretraining))
    np.testing.assert_equal(*([vars(chosen) for chosen in parts.values()] for parts in splits))
