"""Searches whose runs are made up, so that only the choice of trials takes time."""

from concurrent.futures import Future

import numpy as np
import pytest
from helpers import needs_gensim

from imdb_lab import run_sweep
from imdb_lab.store.records import Point, PretrainingScores, Scores

CELLS = {"model.num_heads": [1, 2, 4], "model.dropout": [0, 0.1, 0.2, 0.3]}


def make_up(spec, folder):
    if spec.is_pretraining:
        (folder.path / "encoder.npz").touch()
        return folder.write(spec, status="done", pretraining=PretrainingScores(train_seconds=1))
    score = 0.9 - abs(spec.settings.model.dropout - 0.2) / 2 - spec.settings.model.num_heads / 100
    folder.write_predictions(np.eye(2), np.arange(2))
    shared = {"val_loss": 0.4, "val_accuracy": score}
    return folder.write(
        spec,
        status="done",
        history=[Point(epoch=1, loss=0.5, accuracy=0.8, seconds=1, **shared)],
        scores=Scores(
            params=1, best_epoch=1, test_loss=0, test_accuracy=1, train_seconds=1, **shared
        ),
    )


@pytest.fixture
def search(tmp_path, inline, monkeypatch):
    def submit(spec, folder):
        future = Future()
        future.set_result(make_up(spec, folder))
        return future

    monkeypatch.setattr(inline, "submit", submit)
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})

    def search(method, max_trials, parameters=CELLS, values=None, **options):
        block = {"method": method, "max_trials": max_trials, "parameters": parameters, **options}
        return run_sweep({"seeds": 1, "search": block, **(values or {})}, out=tmp_path)

    return search


def cells(result, parameters=CELLS):
    tried = result.trials[result.trials["status"] == "done"]
    return list(tried[list(parameters)].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("method", "trials"), [("random", 12), ("bayesian", 12), ("hyperband", 30)]
)
@pytest.mark.thorough
def test_every_cell_is_tried(search, monkeypatch, method, trials):
    monkeypatch.setattr("imdb_lab.sweep.search.MAX_WASTED_PROPOSALS", 3)  # each takes a second
    assert len(set(cells(search(method, trials)))) == 12


@pytest.mark.thorough
def test_filling_up_only_appends_to_what_the_oracle_proposed(search, monkeypatch):
    space = {
        "model.num_heads": {"min": 1, "max": 8, "log": True},
        "model.dropout": [0, 0.1, 0.2, 0.3],
    }
    with monkeypatch.context() as patch:
        patch.setattr("imdb_lab.sweep.search.Tuner._fill_up", lambda tuner: ())
        proposed = cells(search("random", 33, space), space)
    fewer, filled = (cells(search("random", trials, space), space) for trials in (31, 32))
    assert len(proposed) < len(set(filled)) == 32
    assert filled[: len(proposed)] == proposed and filled[:31] == fewer


def test_a_stalled_oracle_in_an_endless_space_still_uses_its_trials(search, monkeypatch):
    monkeypatch.setattr("imdb_lab.sweep.oracle.Oracle.ask", lambda oracle: None)
    space = {"model.dropout": {"min": 0.1, "max": 0.5}, "model.num_heads": [1, 2]}
    tried = cells(search("bayesian", 5, space), space)
    assert len(set(tried)) == 5
    assert all(0.1 <= dropout <= 0.5 and heads in (1, 2) for dropout, heads in tried)


def test_invalid_cells_are_listed_and_the_valid_ones_all_run(search):
    space = {"model.num_heads": {"min": 1, "max": 32}}
    result = search("random", 20, space, {"model.head_dim": "split"})
    assert sorted(cells(result, space)) == [(1,), (2,), (4,), (8,), (16,), (32,)]
    assert (result.trials["status"] == "invalid").sum() == 26


def test_int_uniform_gives_whole_numbers_for_a_setting_that_takes_any(search):
    space = {"model.regularization": {"distribution": "int_uniform", "min": 1, "max": 5}}
    result = search("random", 5, space, {"model.kind": "tfidf"})
    assert sorted(cells(result, space)) == [(1,), (2,), (3,), (4,), (5,)]
    again = run_sweep(result.folder / "config.yaml", out=result.folder.parent / "again")
    assert again.trials["run_id"].tolist() == result.trials["run_id"].tolist()


@needs_gensim
def test_the_report_lists_each_searched_setting_once(search):
    space = {
        "model.positional": ["learned", "none"],
        "pretrain.epochs": [1, 2],
        "train.epochs": {"min": 1, "max": 3},
    }
    result = search("random", 2, space, {"pretrain.objective": "skipgram"})
    lines = (result.folder / "details.md").read_text("utf-8").splitlines()
    assert [line for line in lines if line.startswith("- Searched")] == [
        "- Searched model.positional: learned, none.",
        "- Searched pretrain.epochs: 1, 2.",
        "- Searched train.epochs: 1 to 3.",
    ]
    others = " ".join(line for line in lines if line.startswith(("- Shared", "- Varied")))
    assert "model.pooling" in others and not any(key in others for key in space)
