"""What the paper holds, and what it leaves to the details."""

import re
import zipfile
from pathlib import Path

import keras
import pypdfium2
import pytest
from helpers import ROOT, stored_results
from matplotlib.figure import Figure

import imdb_lab
from imdb_lab.config.experiment import load_experiment
from imdb_lab.networks.build import build_classifier
from imdb_lab.report.document.cover import Cover
from imdb_lab.report.document.model import diagram
from imdb_lab.report.publish import write_report
from imdb_lab.training.outline import outline

HEADS = {"name": "heads", "question": "Heads?", "sweep": {"model.num_heads": [1, 2, 4]}}
POOLING = {
    "name": "pooling",
    "question": "Pooling?",
    "sweep": {"model.pooling": ["average", "max"]},
}


@pytest.fixture
def small_figures(monkeypatch):
    names = ("curves", "time", "comparison", "overfitting")
    drawn = {name: Figure((1, 1)) for name in names}
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda _: drawn)


@pytest.mark.painted
def test_two_experiments_and_400_words_fill_three_pages(tmp_path):
    experiments = [stored_results(tmp_path, config) for config in (HEADS, POOLING)]
    fifty = "More heads made little difference to how the model learned. " * 5
    for name in ("introduction.md", "conclusion.md"):
        (tmp_path / name).write_text(fifty)
    for results in experiments:
        (results.folder / "notes.md").write_text(f"## Why\n\n{fifty}\n\n" * 3)
    pages = pypdfium2.PdfDocument(
        write_report(experiments, "pdf", None, cover=Cover(authors=["A"]))
    )
    assert len(pages) == 3
    for page in pages:
        lowest = min(y for part in page.get_objects() if (y := part.get_bounds()[1]) > 60)
        assert lowest < page.get_height() / 2
    texts = [" ".join(page.get_textpage().get_text_range().split()) for page in pages]
    assert "360 texts for training" in texts[0] and "student" not in "".join(texts)
    assert "".join(texts).count("is tested once") == 1


def test_a_figure_is_shown_once_where_the_notes_want_it(tmp_path, small_figures):
    results = stored_results(tmp_path, HEADS)
    (results.folder / "notes.md").write_text(
        "See [the cost](time.png) and [](curves.png).\n\nThen\n\n![My *own* words](curves.png)\n\n"
        "Again [](time.png), and [](overfitting.png).\n\n![](overfitting.png)"
    )
    paper = write_report([results], "md", None).read_text("utf-8")
    assert re.findall(r"!\[(.{12}).*\]\((.*)\)", paper) == [
        ("Figure 2. Me", "time.png"),
        ("Figure 3. My", "curves.png"),
        ("Figure 4. Ea", "overfitting.png"),
    ]
    assert "See the cost (Figure 2) and Figure 3." in paper and "Figure 2, and Figure 4." in paper
    details = (results.folder / "details.md").read_text("utf-8")
    assert re.findall(r"\((\w+)\.png\)", details) == ["comparison"]
    assert "keras: 3.0" in details and "keras: 3.0" not in paper


def drawn(results):
    rows = diagram([results]).rows.values()
    return [[(box.name, box.shape) for box in boxes] for boxes in rows]


@pytest.mark.parametrize(
    "model",
    [
        {"num_blocks": 2, "norm": "pre", "pooling": "flatten", "output": "sigmoid"},
        {"kind": "mlp", "num_layers": 2, "evidence": 1},
        {"kind": "lstm", "num_layers": 2, "bidirectional": True},
        {"kind": "cnn", "hidden_dim": 0},
    ],
)
def test_a_run_without_recorded_layers_is_drawn_as_keras_builds_it(tmp_path, model):
    results = stored_results(tmp_path, {"seeds": 1, "model": model})
    by_settings, settings = drawn(results), results.baseline.settings
    results.baseline.done[0].layers = outline(build_classifier(settings), settings.maxlen)
    assert drawn(results) == by_settings


def test_the_diagram_shows_own_layers_and_marks_what_was_varied(tmp_path):
    def own(key, name):
        config = {key: f"{ROOT}/configs/my_model.py:{name}", "data.maxlen": 24}
        model = build_classifier(load_experiment(config).variants[0].settings)
        return [(layer.kind, layer.shape) for layer in outline(model, 24)]

    assert ("MeanAndMax", [64]) in own("model.pooling", "MeanAndMax")
    assert own("model.kind", "build_cnn")[:2] == [("Embedding", [24, 32]), ("Conv1D", [24, 64])]
    ids = keras.Input((None,))
    vectors = keras.layers.Embedding(9, 4)(ids)
    chain = keras.Model(ids, keras.layers.GRU(3)(vectors))
    forked = keras.Model(ids, keras.layers.Add()([vectors, keras.layers.Dense(4)(vectors)]))
    kinds = [[x.kind for x in outline(keras.Sequential([ids, m]), 24)] for m in (chain, forked)]
    assert kinds == [["Embedding", "GRU"], ["Functional"]]
    sweep = {"model.num_heads": [4, 2], "train.epochs": [1, 2]}
    found = diagram([stored_results(tmp_path, {"seeds": 1, "sweep": sweep})])
    marks = {box.name: box.varied for box in found.rows[""] if box.varied}
    assert marks == {"TransformerBlock": "num_heads: 2, 4"} and "train.epochs" in found.caption


def test_a_partners_prose_stays_theirs(tmp_path, monkeypatch, cli, small_figures):
    monkeypatch.chdir(tmp_path)
    (stored_results(Path("bobs"), HEADS).folder / "notes.md").write_text("Four words by Bob.")
    (stored_results(Path("results"), POOLING).folder / "notes.md").write_text("Mine alone.")
    cli("submit", "bobs/heads", "--author", "Bob", "--to", "bob.zip")
    Path("results/introduction.md").write_text("Hello.")

    def paper(name):
        with zipfile.ZipFile(name) as bundle:
            return bundle.read("report.md").decode()

    cli("submit", "bob.zip:heads", "results/pooling", "--author", "Carol")
    assert "is by Bob:\n\nFour words" in paper("Carol.zip") and "Hello." in paper("Carol.zip")
    assert paper("Carol.zip").count(" is by ") == 1
    (checked,) = imdb_lab.check_submissions("Carol.zip")
    assert (checked.result, checked.words) == ("passed", 3)
    joint = imdb_lab.report_results("Carol.zip", authors=["Carol", "Bob"])
    assert " is by " not in joint.read_text("utf-8")
