"""`diagnose` and `evaluate`, on small models whose answers are known."""

import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import InlineExecutor
from helpers import ROOT, tiny_config
from scipy.stats import binomtest

from imdb_lab import evaluate_run, load_run, run_sweep
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.statistics import share_interval
from imdb_lab.data.cache import CachedCorpus, corpus_path
from imdb_lab.diagnosis import behaviour, heads
from imdb_lab.diagnosis.probes import shuffled
from imdb_lab.files import write_arrays

VARIANTS = {
    "lab": {},
    "orderless": {"model.positional": "none"},
    "tfidf": {"model.kind": "tfidf"},
    "own": {"model.block": f"{ROOT / 'configs' / 'my_model.py'}:GatedBlock"},
}


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "imdb_lab.workflow.running.LocalExecutor", lambda *arguments: InlineExecutor()
        )
        config = tiny_config(name="a", seeds=2, variants=VARIANTS)
        return run_sweep(config, out=tmp_path_factory.mktemp("swept"), progress=False).folder


@pytest.fixture
def folder(swept, tmp_path):
    return shutil.copytree(swept.parent, tmp_path / "results") / "a"


def test_a_diagnosis_agrees_with_what_is_known_of_the_models(folder, cli):
    data = Results.load(folder).baseline.record.data
    with np.load(corpus_path(data.fingerprint)) as arrays:  # as a release without ratings left it
        older = {name: arrays[name] for name in arrays if not name.endswith("_stars")}
    write_arrays(corpus_path(data.fingerprint), older)
    for entry in corpus_path(data.fingerprint).parent.glob("source-*.json"):
        entry.unlink()

    code, out, _ = cli("diagnose", folder)
    assert code == 0 and "Shuffling each text's words" in out
    table = pd.read_csv(folder / "diagnosis.csv", keep_default_na=False, na_values={"value": ""})
    rows = dict(iter(table.groupby(["variant", "probe"])))
    assert rows["orderless", "words shuffled"]["change"].astype(float).item() == 0
    assert rows["tfidf", "attention uniform"]["note"].item() == "it has no attention"
    assert rows["lab", "head off"]["case"].tolist() == ["head 0", "head 1"]
    assert "English words" in rows["lab", "behaviour"]["note"].iloc[0]

    summary = pd.read_csv(folder / "summary.csv").set_index("variant")
    for probe in ("stars", "length"):
        slices = rows["lab", probe]
        overall = np.average(slices["value"], weights=slices["texts"])
        assert overall == pytest.approx(summary.loc["lab", "test_accuracy_mean"], abs=1e-5)
    assert rows["lab", "stars"]["case"].tolist() == ["3", "8"]

    predictions = pd.read_csv(folder / "predictions.csv")
    assert list(predictions) == ["text", "label", *VARIANTS]
    assert predictions["text"].tolist() == CachedCorpus(data).texts("test")
    linear = Results.load(folder).variants[2].done[0].run_id
    fresh = load_run(folder.parent / "_runs" / linear).probabilities(predictions["text"][:20])
    assert predictions["tfidf"][:20].tolist() == pytest.approx(fresh[:, 1], abs=1e-4)
    assert "diagnosis.png" in (folder / "details.md").read_text(encoding="utf-8")

    # It describes these runs alone, so it goes when one of them does.
    shutil.rmtree(folder.parent / "_runs" / Results.load(folder).baseline.done[0].run_id)
    assert cli("report", folder)[0] == 0
    assert not [*folder.glob("diagnosis.*"), *folder.glob("predictions.*")]
    assert "diagnosis.png" not in (folder / "details.md").read_text(encoding="utf-8")


def test_uniform_attention_is_the_mean_of_the_values_and_is_undone(swept):
    run = load_run(swept.parent / "_runs" / Results.load(swept).baseline.done[0].run_id)
    text, (layer,) = "w1 great w2 awful w3", heads.attention_layers(run.model)
    before = run.probabilities(text)
    with heads.zeroed(layer.queries):
        (pattern,) = (v for name, v in run.activations(text).items() if name.endswith(".pattern"))
    assert pattern == pytest.approx(np.full((1, 2, 6, 6), 1 / 6), abs=1e-3)
    assert np.array_equal(run.probabilities(text), before)


def test_evenness_and_likeness_of_known_patterns():
    uniform, picky = np.full((4, 4), 0.25), np.eye(4)
    both = np.array([uniform, picky])
    assert heads.evenness(both, np.array([uniform] * 2)) == pytest.approx([1, 0.25])
    assert heads.likeness(both) == 0.25
    assert heads.likeness(np.array([picky, picky])) == 1
    assert heads.likeness(np.array([picky, picky[::-1]])) == 0


def test_shuffling_keeps_the_words_the_start_and_the_padding():
    ids = np.array([[1, *range(5, 25), 0, 0]])
    (row,) = shuffled(ids, np.random.RandomState(0))
    assert (row[0], row[-2:].tolist(), sorted(row)) == (1, [0, 0], sorted(ids[0]))
    assert row.tolist() != ids[0].tolist()


def test_a_word_counter_passes_the_plain_tests_and_fails_on_negation():
    def count_words(texts):
        return np.array([any(word in text for word in behaviour.WORDS[1]) for text in texts])

    cases = behaviour.readable_cases(lambda text: True)
    shares = {skill: behaviour.passes(each, count_words).mean() for skill, each in cases.items()}
    assert shares == {"plain": 1, "negated": 0, "X, but Y": 0.5, "changed name": 1, "typo": 1}
    assert all(case.text != case.changed for case in cases["typo"] + cases["changed name"])


@pytest.mark.parametrize(("right", "count"), [(0, 10), (7, 10), (530, 1000), (40, 40)])
def test_the_interval_of_a_share_is_wilsons(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert share_interval(right / count, count) == pytest.approx(tuple(expected), abs=1e-9)


def test_evaluating_on_the_test_set_gives_the_stored_scores(swept, tmp_path, cli):
    results = Results.load(swept)
    corpus, file = CachedCorpus(results.baseline.record.data), tmp_path / "again.tsv"
    labels = np.array(["Neg", "Pos"])[corpus.labels("test")]
    pd.DataFrame({"Sentiment": labels, "Text": corpus.texts("test")}).to_csv(
        file, sep="\t", index=False
    )
    code, out, _ = cli("evaluate", swept, file)
    assert code == 0 and "appeared in the training set" not in out
    for variant in results.variants:
        row = next(line.split() for line in out.splitlines() if line.startswith(variant.label))
        assert row[1:4] == [
            str(len(variant.done)),
            "400",
            f"{100 * variant.mean('test_accuracy'):.2f}",
        ]
    assert out.count("Predicted negative") == len(VARIANTS)


def test_evaluate_names_strange_labels_and_texts_from_training(swept, tmp_path, cli):
    results, file = Results.load(swept), tmp_path / "a.csv"
    run = swept.parent / "_runs" / results.variants[2].done[0].run_id
    trained = CachedCorpus(results.baseline.record.data).texts("train")[:40:5]
    lines = ["body,label", "so so,neutral", "great superb loved,positive"]
    file.write_text("\n".join([*lines, *(f"{text.upper()},negative" for text in trained)]))
    code, out, err = cli("evaluate", run, file, "--set", "data.text_column=body")
    assert code == 0
    assert "a.csv:2: the model knows negative, positive, but not 'neutral' (1)" in err
    assert "appeared in the training set" in out and "a.csv:4" in out and "a.csv:3" not in out
    (row,) = evaluate_run(run, file, overrides={"data.text_column": "body"}).summary.itertuples()
    assert row.seen_in_training > 0 and row.texts == 1 + len(trained) - row.seen_in_training

    code, _, err = cli("evaluate", run, file, "--set", "train.epochs=3")
    assert code == 2 and "takes only data.text_column" in err
