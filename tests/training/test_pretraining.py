"""Pretraining on a made-up language, whose texts walk round one of two rings of ten words."""

import re
import shutil

import keras
import numpy as np
import pandas as pd
import pytest
from helpers import (
    needs_gensim,
    pretrained_folder,
    tiny_config,
    tiny_settings,
    tiny_spec,
    trained_folder,
)
from numpy.testing import assert_allclose, assert_array_equal

from imdb_lab import LabError, load_run, run_sweep
from imdb_lab.config.schema import TrainSettings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.pretraining.exercises import as_source, make_exercise, translation
from imdb_lab.data.pretraining.texts import load_pretraining_text
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.data.text.tokenizer import tokenize
from imdb_lab.data.text.vocabulary import FIRST_WORD, MASK, START, Vocabulary
from imdb_lab.explain.generation import decode, load_writer
from imdb_lab.files import read_arrays
from imdb_lab.networks.language_model import LanguageModel
from imdb_lab.store.identity import RunSpec
from imdb_lab.training import loop, word_vectors
from imdb_lab.training.steps import build_steps


@pytest.mark.parametrize("objective", ["skipgram", "cbow"])
@needs_gensim
def test_word_vectors_put_a_topics_words_together(tmp_path, objective):
    random, topics = np.random.default_rng(0), {t: [f"{t}{n}" for n in range(50)] for t in "ab"}
    rows = [f"{' '.join(random.choice(topics[topic], 20))},{topic}" for topic in "ab" * 400]
    (tmp_path / "topics.csv").write_text("\n".join(["text,label", *rows]))
    values = {"data.source": str(tmp_path / "topics.csv"), "data.vocab_size": 104}
    folder = pretrained_folder(tmp_path, values | {"pretrain.objective": objective})
    ids = Vocabulary.load(folder.path / "vocabulary.json").ids(topics["a"] + topics["b"])
    alike = np.corrcoef(read_arrays(folder.path / "encoder.npz")["word_vectors"][ids])
    assert min(alike[:50, :50].min(), alike[50:, 50:].min()) > alike[:50, 50:].max()


def test_ids_without_a_word_do_not_flatter_the_model(language, out):
    values = {"pretrain.objective": "masked", "pretrain.epochs": 1, "data.vocab_size": 20_000}
    scores = pretrained_folder(out, language | values).read().pretraining
    assert scores.unigram_loss < 3.8  # smoothing 20,000 ids over 9,400 tokens would add about 1


@pytest.mark.parametrize(
    "values",
    [
        {"pretrain.objective": "masked"},
        {"pretrain.objective": "causal"},
        {"pretrain.objective": "causal", "model.kind": "lstm"},
        {"pretrain.objective": "denoise"},
        {"pretrain.objective": "elmo", "model.kind": "lstm"},
    ],
    ids=str,
)
@pytest.mark.thorough
def test_language_models_learn_the_order_of_words(language, out, values):
    scores = pretrained_folder(out, language | values).read().pretraining
    assert scores.unigram_loss == pytest.approx(np.log(21), abs=0.25)
    # Knowing the ring but not the order would cost log(10) for each hidden word.
    assert scores.held_out_loss < (0.4 if values["pretrain.objective"] == "denoise" else 1.2)


@pytest.mark.thorough
def test_generate_continues_and_rebuilds(language, out, cli):
    causal, denoise = (
        pretrained_folder(out, language | {"pretrain.objective": objective}).path
        for objective in ("causal", "denoise")
    )
    code, text, said = cli("generate", causal, "B2, b3", "--max-tokens", 4)
    assert (code, text) == (0, "b2 b3 b4 b5 b6 b7\n")
    assert "limit of 4" in said
    assert cli("generate", denoise, "a1 a2 [mask] a4 a5")[1] == "a1 a2 a3 a4 a5\n"
    writer = load_writer(causal)
    hot = [writer.write("a1", temperature=5, seed=seed).text for seed in (0, 0, 1)]
    assert hot[0] == hot[1] != hot[2]
    for arguments, message in [
        (["generate", denoise, "a1 " * 11], "rebuilds 1 to 10"),
        (["generate", causal, "a1", "--objective", "denoise"], "no finished denoise model"),
        (["predict", causal, "a1"], "no classifier"),
    ]:
        code, _, said = cli(*arguments)
        assert code == 2 and message in said


def test_decoding_draws_from_the_tempered_softmax_and_stops_at_the_end():
    logits = np.array([9, 9, 9, 9, 0, 2 * np.log(3), -np.inf])
    drawn = decode(lambda written: logits, temperature=2, limit=4000)
    assert np.bincount(drawn)[FIRST_WORD:] / 4000 == pytest.approx([0.25, 0.75], abs=0.02)
    assert decode(lambda written: np.array([0, 0, 0, 0, 2.5, len(written)]), 0, 99) == [4, 4, 4]


def test_the_encoder_decoder_reverses_unseen_strings():
    keras.utils.set_random_seed(0)
    values = {"pretrain.objective": "denoise", "data.vocab_size": 10, "model.embed_dim": 24}
    model = LanguageModel(tiny_settings(values | {"model.norm": "pre"}).used())
    steps, random = build_steps(model, TrainSettings()), np.random.default_rng(0)
    strings = np.unique(random.integers(FIRST_WORD, 10, (4000, 5), dtype="int32"), axis=0)
    unseen, seen = np.split(random.permutation(strings), [20])
    for step in range(400):
        batch = random.choice(seen, 32)
        inputs, targets = translation(as_source(batch), batch[:, ::-1], 10)
        steps.train(inputs, targets, 0.01 * min(step / 20, 1 - step / 400))
    for string in unseen:

        def next_logits(written, string=string):
            inputs = {"ids": np.array([[START, *written]]), "places": np.array([len(written)])}
            return steps.logits(inputs | {"source": as_source(string[None])})[0]

        assert decode(next_logits, temperature=0, limit=9) == string[::-1].tolist()


def test_masking_follows_berts_shares():
    passages = np.random.RandomState(0).randint(FIRST_WORD, 9000, (400, 101))
    inputs, targets = make_exercise("masked", passages, 9000, np.random.RandomState(1))
    original, shown = passages[:, :-1].ravel(), inputs["ids"].ravel()
    assert_array_equal(targets, original[inputs["places"]])
    assert_array_equal(np.delete(shown, inputs["places"]), np.delete(original, inputs["places"]))
    at_places = shown[inputs["places"]]
    shares = [len(targets) / len(shown), np.mean(at_places == MASK), np.mean(at_places == targets)]
    assert shares == pytest.approx([0.15, 0.8, 0.1], abs=0.015)


@pytest.mark.parametrize(
    ("objective", "module"),
    [pytest.param("cbow", word_vectors, marks=needs_gensim), ("masked", loop)],
)
def test_resumed_pretraining_ends_identically(
    language, out, tmp_path, monkeypatch, objective, module
):
    values, saved, save = language | {"pretrain.objective": objective}, [], loop.save_checkpoint
    expected = read_arrays(pretrained_folder(out, values).path / "encoder.npz")

    def save_then_stop(path, state):
        save(path, state)
        saved.append(state.step)
        if len(saved) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(module, "save_checkpoint", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        pretrained_folder(tmp_path, values)
    np.testing.assert_equal(
        read_arrays(pretrained_folder(tmp_path, values).path / "encoder.npz"), expected
    )
    assert saved == sorted(set(saved))


@pytest.mark.parametrize("freeze", [True, False])
def test_the_classifier_starts_from_the_encoder_and_keeps_it_if_frozen(language, out, freeze):
    values = language | {"pretrain.objective": "denoise", "pretrain.freeze": freeze}
    run = load_run(trained_folder(out, values | {"train.learning_rate": 1e-4}).path)
    pretrained = load_writer(run.folder).model.body
    for name in ("embeddings", "block_0", "final_norm"):
        now, then = (model.get_layer(name).get_weights()[0] for model in (run.model, pretrained))
        assert_allclose(now, then, atol=0.01)
        assert np.array_equal(now, then) == freeze


@pytest.mark.parametrize("punctuation", [False, True])
def test_held_out_reviews_are_never_pretrained_on(corpus_folder, tmp_path, punctuation):
    root = tmp_path / "aclImdb"
    settings = tiny_settings({"pretrain.objective": "cbow", "data.punctuation": punctuation})
    shutil.copytree(corpus_folder, root)
    shutil.copy(root / "test/pos/0_8.txt", root / "train/pos/9_8.txt")
    corpus = CachedCorpus(Sources(root).open("imdb"))
    parts = {name: corpus.texts(s.part, s.rows) for name, s in split(corpus, settings).items()}
    assert parts["test"][200] in parts["train"]
    (root / "train/unsup").mkdir()
    extra = [parts["test"][3] + "?", parts["validation"][0].upper(), "Dull w1, but a novelty."]
    for number, text in enumerate(extra):
        (root / f"train/unsup/{number}_0.txt").write_text(text)

    text = load_pretraining_text(corpus, Sources(root).pretraining_data(settings), settings)
    allowed = [review for review in parts["train"] if review != parts["test"][200]] + extra[2:]
    spaced = (re.sub("([,.!])", r" \1", review.lower()).split() for review in allowed)
    expected = [
        text.vocabulary.ids(t).tolist() for t in (spaced if punctuation else map(tokenize, allowed))
    ]
    assert sorted(review.tolist() for review in text.reviews) == sorted(expected)
    assert text.removed == 3


@needs_gensim
def test_runs_share_what_they_can(inline, tmp_path):
    variants = {
        "plain": {},
        "tuned": {"pretrain.objective": "cbow"},
        "mlp": {"pretrain.objective": "cbow", "pretrain.freeze": True, "model.kind": "mlp"},
    }
    config = tiny_config(seeds=2, variants=variants)
    result = run_sweep(config, out=tmp_path)
    assert [spec.is_pretraining for spec in inline.trained] == [True] * 2 + [False] * 6
    assert (result.summary["pretrain_seconds"] > 0).tolist() == [False, True, True]
    assert len(pd.read_csv(result.folder / "pretraining.csv")["run_id"].unique()) == 1
    assert "Whether pretraining helped is still open: tuned." in result.findings

    (tmp_path / "_runs" / inline.trained[0].run_id / "encoder.npz").write_bytes(b"PK")
    run_sweep(config, out=tmp_path)
    assert inline.trained[8:] == inline.trained[:1]


def test_the_pretraining_id_follows_what_shapes_its_weights():
    def run_id(objective, **values):
        dotted = {key.replace("_", ".", 1): value for key, value in values.items()}
        return tiny_spec(dotted | {"pretrain.objective": objective}).pretraining.run_id

    assert run_id("masked") == run_id("masked", model_pooling="cls", train_epochs=7)
    assert run_id("cbow") == run_id("cbow", model_num_heads=4, data_maxlen=9)
    different = [{}, {"model_num_heads": 4}, {"data_fold": 1}, {"pretrain_seed": 1}]
    assert len({run_id("masked", **values) for values in different}) == len(different)
    spec = tiny_spec({"pretrain.objective": "cbow"})
    assert RunSpec(spec.settings, 0, spec.data, "1" * 16).run_id != spec.run_id


def test_a_failed_pretraining_fails_its_classifiers(inline, tmp_path):
    values = {"pretrain.objective": "masked", "pretrain.learning_rate": 1e6}
    runs = run_sweep(tiny_config(values, seeds=1), out=tmp_path).runs
    assert len(inline.trained) == 1
    assert "its pretraining failed: diverged" in runs["error"][0]
    assert "Lower pretrain.learning_rate" in runs["error"][0]


GLOVE = "the 9 9\nGreat 1 0\ngreat 7 7\n. . . 5 5\nawful -1 0\n"


def test_a_vector_file_starts_the_embedding(tmp_path):
    values = {"model.embed_dim": 2, "model.kind": "mlp", "pretrain.freeze": True}
    files = {"glove.txt": GLOVE, "w2v.vec": "\ufeff5 2\r\n" + GLOVE.replace("\n", " \r\n\r\n")}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode())
    glove, word2vec = (values | {"pretrain.vectors": str(tmp_path / name)} for name in files)
    assert tiny_spec(glove).run_id == tiny_spec(word2vec).run_id
    run = load_run(trained_folder(tmp_path, glove).path)
    expected = np.array([[1, 0], [-1, 0]]) * word_vectors.SPREAD * np.sqrt(2)
    assert_allclose(run.activations("great awful")["embeddings"][0, 1:], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"great 1 0\nawful 1\n", "v.txt:2: 1 numbers"),
        (b"great 1 0\nawful nan 1\n", "v.txt:2: can't read"),
        (b"great 1 0 3\nawful 1 1 1\n", "Set model.embed_dim to 3"),
        (b"zebra 1 0\n", "none of the data's words"),
        (b"2 2\ngreat \xff\x80\x00", "binary word2vec"),
    ],
)
def test_a_bad_vector_file_is_explained(tmp_path, content, message):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(LabError, match=message):
        tiny_spec({"pretrain.vectors": str(tmp_path / "v.txt"), "model.embed_dim": 2})
