import io
import json
import re
import shutil

import numpy as np
import pytest
from helpers import tiny_spec, trained_folder
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose

from imdb_lab import load_run
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.explain.explanation import explain_text, word_effects

KINDS = {
    "transformer": {"model.num_blocks": 2},
    "unmasked cls": {"model.mask_padding": False, "model.pooling": "cls", "data.keep": "both"},
    "mlp": {"model.kind": "mlp"},
    "rnn": {"model.kind": "rnn"},
    "lstm": {"model.kind": "lstm"},
    "tfidf": {"model.kind": "tfidf"},
    "nbsvm": {"model.kind": "nbsvm"},
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs")
    return {
        name: trained_folder(out, values | {"train.epochs": 4}).path
        for name, values in KINDS.items()
    }


@pytest.mark.parametrize("kind", KINDS)
def test_a_copied_run_reproduces_its_test_predictions_without_the_corpus(
    folders, kind, tmp_path, monkeypatch
):
    texts = CachedCorpus(tiny_spec().data).texts("test")
    monkeypatch.setenv("IMDB_LAB_CACHE", str(tmp_path / "nothing"))
    monkeypatch.delenv("IMDB_LAB_DATA")
    run = load_run(shutil.copytree(folders[kind], tmp_path / "copy"))
    assert_allclose(run.probabilities(texts), run.test_predictions()[0], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_words_effect_is_the_change_in_log_odds_when_it_is_unknown(folders, kind):
    run, words = load_run(folders[kind]), ["w1", "superb", "w2", "dull"]
    hidden = [" ".join([*words[:n], "zzz", *words[n + 1 :]]) for n in range(4)]
    probabilities = run.probabilities([" ".join(words), *hidden])
    odds = np.log(probabilities[:, 1] / probabilities[:, 0])
    assert_allclose(word_effects(run, " ".join(words), 1), odds[0] - odds[1:], atol=1e-4)


def test_effects_and_axes_line_up_with_the_words_that_survive_cutting(folders):
    explanation = explain_text(
        load_run(folders["transformer"]), "awful " + "w1 " * 30 + "superb zzz"
    )
    assert explanation.tokens == explanation.reading.words == ["w1"] * 22 + ["superb", "zzz"]
    assert explanation.effects.argmax() == 22
    assert explanation.prediction.warnings == ["cut to its last 24 of 33 words"]


def test_predict_reads_arguments_files_and_stdin_alike(folders, cli, tmp_path, monkeypatch):
    texts, run = ["Superb, great!", "qué\x85tal amigo"], folders["nbsvm"]
    code, out, said = cli("predict", run, *texts, "--json")
    first, _ = predictions = json.loads(out)
    assert (code, first["text"], first["label"]) == (0, texts[0], "positive")
    assert first["probability"] == first["probabilities"]["positive"] > 0.5
    assert said == (
        "Text 1: far shorter than the training texts, of which 99% have 6 words or more, so don't "
        "trust the percentage.\nText 2: mostly unknown words (3 of 3).\n"
    )
    assert cli("predict", run, "superb great " * 3)[2] == ""

    saved = b"\xef\xbb\xbf" + "\r\n\r\n".join(texts).encode()
    (tmp_path / "texts.txt").write_bytes(saved)
    assert (
        json.loads(cli("predict", run, "--file", tmp_path / "texts.txt", "--json")[1])
        == predictions
    )
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(saved)))
    assert json.loads(cli("predict", run, "--json")[1]) == predictions


@pytest.mark.parametrize(("kind", "pictures"), [("transformer", 11), ("nbsvm", 2)])
def test_explain_writes_a_self_contained_page(folders, cli, tmp_path, kind, pictures):
    code, _, _ = cli("explain", folders[kind], "superb </script><b>w1", "", "--to", tmp_path)
    page = (tmp_path / "explain.html").read_text(encoding="utf-8")
    assert code == 0
    assert len(list(tmp_path.glob("*.png"))) == pictures
    assert "<b>" not in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert ("Where each head looks" in page) == (kind == "transformer")


def test_texts_are_numbered_as_their_files_and_share_a_scale(folders, cli, tmp_path):
    cli("explain", folders["nbsvm"], "great", "--to", tmp_path)
    cli("explain", folders["nbsvm"], "w1", "awful", "--against", folders["tfidf"], "--to", tmp_path)
    page = (tmp_path / "text-2-to-5.html").read_text(encoding="utf-8")
    assert re.findall(r"<h2>Text (\d)", page) == ["2", "3", "4", "5"]
    assert (tmp_path / "text-5-effects.png").exists()

    [limit] = set(re.findall(r"<span>\+(\d+)</span>", page))
    words = re.findall(r'background: (#\w+)" title="(.*?)"', page)
    assert len(words) == 4
    for colour, effect in words:
        end = np.array(to_rgb("#5aaee6" if float(effect) > 0 else "#f08a3c"))
        share = abs(float(effect)) / int(limit)
        assert_allclose(to_rgb(colour), 1 + share * (end - 1), atol=0.02)


def test_a_damaged_model_is_a_clear_error(folders, cli, tmp_path):
    model = shutil.copytree(folders["mlp"], tmp_path / "copy") / "model.keras"
    model.write_bytes(bytes(model.stat().st_size))
    code, _, said = cli("predict", model.parent, "great")
    assert (code, "damaged" in said) == (2, True)


@pytest.mark.painted
@pytest.mark.thorough
def test_the_walkthrough_solves_the_toy_task_and_is_reused(inline, cli, tmp_path):
    code, out, _ = cli("walkthrough", "aac", "baac", "ac{300}b", "", "--out", tmp_path)
    assert code == 0
    for string, label in (("aac", "negative"), ("baac", "positive"), (r"ac\{300\}b", "positive")):
        assert re.search(rf"^{string} .* {label} +{label}", out, re.MULTILINE)
    assert (tmp_path / "walkthrough/walkthrough.html").read_text(encoding="utf-8").count(
        "<img"
    ) == 5

    assert "CLS looks at itself" in out

    run = load_run(tmp_path / "walkthrough")
    assert run.record.scores.test_accuracy >= 0.99

    trained = len(inline.trained)
    assert cli("walkthrough", "--out", tmp_path)[0] == 0
    assert len(inline.trained) == trained


def test_a_text_far_shorter_than_the_training_texts_is_warned_of(tmp_path):
    run = load_run(trained_folder(tmp_path, {"model.kind": "nbsvm"}).path)
    assert run.record.fewest_words == 6  # the made-up reviews have 3 cues, and 3 words or more
    short, usual = run.predict(["so great", "w1 so great"])
    assert "99% have 6 words or more" in short.warnings[0] and not usual.warnings
