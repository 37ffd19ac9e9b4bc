"""A stored run is believed only while its files agree with each other."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import needs_links, stored_results

from imdb_lab import LabError, load_run, run_sweep
from imdb_lab.analysis.caveats import caveats
from imdb_lab.analysis.results import Results
from imdb_lab.store.runs import RunFolder

RELEASED = Path(__file__).parent / "format1"
LINEAR = "6121e5b01acff3c6"
NEURAL = "09c96425b32f24bd"


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})


@pytest.fixture
def results(tmp_path):
    return stored_results(tmp_path / "out", {"name": "a", "sweep": {"model.num_heads": [2, 4]}})


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def folders_of(results):
    return [results.store.folder(run.run_id) for v in results.variants for run in v.done]


def edit(path, *keys, to):
    content = inner = json.loads(path.read_bytes())
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = to
    path.write_text(json.dumps(content))


def swap(first, second):
    aside = first.rename(first.with_name("aside"))
    second.rename(first)
    aside.rename(second)


def flip_a_bit(path, place=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if place is None else place] ^= 1
    path.write_bytes(content)


def test_swapped_folders_are_left_out_and_named(results, cli):
    first, *_, last = folders_of(results)
    swap(first.path, last.path)
    assert first.status() == last.status() == "pending"
    code, _, said = cli("report", results.folder)
    assert code == 0
    assert f"{first.path} is left out: its folder holds another run, {last.path.name}" in said
    assert f"Run {last.path.name} is left out" in (results.folder / "report.md").read_text("utf-8")
    assert not any("not finished" in line for line in caveats(Results.load(results.folder)))


@pytest.mark.parametrize(
    ("keys", "value", "reason"),
    [
        (("scores", "test_accuracy"), 0.123, "test accuracy of 12.30%"),
        (("scores", "test_loss"), 0.001, "test loss of 0.0010"),
        (("scores", "val_accuracy"), 0.9991, "history never reached"),
        (("scores",), None, "lost its scores"),
        (("history",), [], "history never reached"),
        (("sizes", "test"), 10**9, "counts other test texts"),
        (("sizes", "train"), 10**400, "run.json is damaged"),
        (("scores", "params"), 10**30, "run.json is damaged"),
        (("scores", "train_seconds"), float("inf"), "run.json is damaged"),
        (("files", "model.npz"), 10**400, "doesn't have the size"),
        (("files", "../elsewhere"), 1, "run.json is damaged"),
        (("data", "classes"), ["one"], "other test texts or classes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_edited_record_is_noticed(released, cli, keys, value, reason):
    folder = released / "_runs" / LINEAR
    edit(folder / "run.json", *keys, to=value)
    code, _, said = cli("predict", folder, "great")
    assert code == 2 and reason in said
    assert reason in Results.load(released / "tiny").damaged[LINEAR]


def test_sizes_edited_upwards_are_refused_before_a_model_is_built(released):
    folder = released / "_runs" / NEURAL
    edit(folder / "run.json", "settings", "data.vocab_size", to=500_000)
    edit(folder / "run.json", "settings", "model.embed_dim", to=1024)
    with pytest.raises(LabError, match=r"run\.json: its settings describe a far larger model"):
        load_run(folder).predict("great")


@pytest.mark.parametrize(
    ("keys", "value", "reason"),
    [
        (("variants", 0, "label"), "mine", "no variant has the baseline's label"),
        (("variants", 1, "label"), "num_heads=2", "two variants have the same label"),
        (("variants",), [], "damaged"),
        (("variants", 0, "runs"), {}, "damaged"),
        (("variants", 0, "sizes"), {}, "lacks the sizes"),
        (("variants", 1, "settings", "model.num_heads"), 8, "other settings, data or seeds"),
        (("variants", 1, "data", "classes"), ["positive", "negative"], "other settings, data"),
    ],
)
def test_an_edited_experiment_gets_a_message(results, cli, keys, value, reason):
    edit(results.folder / "experiment.json", *keys, to=value)
    code, _, said = cli("report", results.folder)
    assert code == 2 and "experiment.json" in said and reason in said


def test_no_flipped_bit_changes_released_predictions_unnoticed(released):
    folder = RunFolder(released / "_runs" / LINEAR)
    path, original = folder.path / "predictions.npz", folder.predictions()
    size = path.stat().st_size
    for place in [*range(0, 200, 3), *range(200, size - 150, 97), *range(size - 150, size)]:
        flip_a_bit(path, place)
        copy = RunFolder(shutil.copytree(folder.path, released / f"copy{place}"))
        assert not copy.read() or all(map(np.array_equal, copy.predictions(), original))
        flip_a_bit(path, place)


@pytest.mark.parametrize("name", ["predictions.npz", "model.npz", "vocabulary.json"])
def test_a_file_damaged_at_the_same_size_is_made_again(tmp_path, inline, capsys, name):
    config = {"model.kind": "tfidf"}
    before = run_sweep(config, out=tmp_path).runs
    flip_a_bit(tmp_path / "_runs" / before["run_id"][0] / name)
    after = run_sweep(config, out=tmp_path).runs
    assert len(inline.trained) == 2
    assert after["test_loss"].tolist() == before["test_loss"].tolist()
    assert re.search(f"{name} .*, so it is trained again", capsys.readouterr().err)


def test_probabilities_that_round_to_a_tie_contradict_nothing(results):
    folder = folders_of(results)[0]
    probabilities, labels = folder.predictions()
    row = np.flatnonzero((labels == 1) & (probabilities[:, 1] == 1))[0]
    probabilities[row] = 0.5
    folder.write_predictions(probabilities, labels)
    loss = -np.log(np.maximum(probabilities[np.arange(len(labels)), labels], 1e-30)).mean()
    edit(folder.path / "run.json", "scores", "test_loss", to=float(loss))
    edit(folder.path / "run.json", "checksums", to={})
    assert folder.is_done()


def test_runs_without_their_models_still_make_a_report(released, cli):
    for name in ("model.keras", "model.npz", "vocabulary.json"):
        for path in released.glob(f"_runs/*/{name}"):
            path.unlink()
    assert cli("report", released / "tiny")[::2] == (0, "")
    assert len(Results.load(released / "tiny").finished) == 3
    code, _, said = cli("predict", released / "_runs" / LINEAR, "great")
    assert code == 2 and "model.npz is missing" in said
    assert RunFolder(released / "_runs" / LINEAR).status() == "pending"


def test_a_windows_checkout_opens(released, inline):
    fresh = run_sweep({"model.kind": "nbsvm"}, out=released).runs["run_id"][0]
    before = [load_run(released / "_runs" / run).predict("great") for run in (LINEAR, fresh)]
    for path in released.rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert all(RunFolder(path).is_done() for path in released.glob("_runs/*"))
    assert len(Results.load(released / "tiny").finished) == 3
    assert [
        load_run(released / "_runs" / run).predict("great") for run in (LINEAR, fresh)
    ] == before


@needs_links
def test_runs_are_found_beside_either_end_of_a_link(results, tmp_path):
    (tmp_path / "latest").symlink_to(results.folder)
    assert len(Results.load(tmp_path / "latest").finished) == 2
    results.folder.symlink_to(results.folder.rename(tmp_path / "moved"))
    assert len(Results.load(results.folder).finished) == 2
