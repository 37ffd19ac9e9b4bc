import zipfile

import pytest
from helpers import tiny_config

from imdb_lab import run_sweep
from imdb_lab.config.experiment import load_experiment
from imdb_lab.report.figures import draw_figures
from imdb_lab.sweep.oracle import Oracle

SPACE = {
    "train.learning_rate": {"min": 1e-4, "max": 3e-2, "log": True},
    "train.early_stopping": {"values": [None, 5]},
}


@pytest.fixture(autouse=True)
def no_figures_unless_asked(monkeypatch):
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})


def search_config(method, max_trials, parameters=SPACE, values=None, **options):
    search = {"method": method, "max_trials": max_trials, "parameters": parameters}
    options = {"parallel_trials": 2, "finalists": 1} | options
    return tiny_config(values, name=method, seeds=2, search=search | options)


def trial_ids(result):
    return result.trials["run_id"].dropna().tolist()


@pytest.mark.parametrize(("method", "trials"), [("random", 3), ("bayesian", 6), ("hyperband", 9)])
@pytest.mark.thorough
def test_a_search_resumes_and_grows_to_the_same_trials(
    tmp_path, inline, monkeypatch, method, trials
):
    whole = run_sweep(search_config(method, trials), out=tmp_path / "whole")
    assert len(set(trial_ids(whole))) == trials
    assert whole.trials["continues"].notna().any() == (method == "hyperband")
    inline.trained.clear()
    submit = inline.submit

    def stop_at_the_last_trial(spec, folder):
        if len(inline.trained) == trials - 2:
            raise KeyboardInterrupt
        return submit(spec, folder)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(inline, "submit", stop_at_the_last_trial)
        run_sweep(search_config(method, trials - 1), out=tmp_path)
    resumed = run_sweep(search_config(method, trials), out=tmp_path)
    assert trial_ids(resumed) == trial_ids(whole)
    assert len({spec.run_id for spec in inline.trained}) == len(inline.trained)
    assert (resumed.folder / "best.yaml").read_text("utf-8") == (
        whole.folder / "best.yaml"
    ).read_text("utf-8")


@pytest.mark.thorough
def test_finalists_get_fresh_seeds_and_the_winner_is_an_ordinary_experiment(
    tmp_path, inline, cli, monkeypatch
):
    result = run_sweep(
        search_config("random", 3, values={"train.learning_rate": 1e-5}), out=tmp_path
    )
    best_trial = result.trials.loc[result.trials["val_accuracy"].idxmax(), "trial"]
    assert result.summary["variant"].tolist() == ["default", f"trial {best_trial}"]
    assert not {spec.seed for spec in inline.trained[:3]} & set(result.runs["seed"])
    assert not any("test" in column for column in result.trials)

    trained = len(inline.trained)
    with monkeypatch.context() as patch:
        patch.setattr(
            "imdb_lab.workflow.running.Searcher", None
        )  # a finished search needs no replay
        again = run_sweep(result.folder / "config.yaml", out=tmp_path)
    assert again.summary.equals(result.summary) and again.trials.equals(result.trials)
    best = run_sweep(result.folder / "best.yaml", out=tmp_path)
    assert best.runs["run_id"].tolist() == result.runs["run_id"].tolist()[2:]
    assert len(inline.trained) == trained

    with monkeypatch.context() as patch:
        patch.setattr("imdb_lab.report.publish.draw_figures", draw_figures)
        cli("submit", result.folder, "--to", tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        wanted = ["trials.csv", "best.yaml", "search_parallel.png", "search_progress.png"]
        assert {f"random/{name}" for name in wanted} <= set(bundle.namelist())
        assert b"fresh seeds" in bundle.read("details.md")

    narrowed = SPACE | {"train.learning_rate": {"min": 0.04, "max": 0.05}}
    edited = run_sweep(search_config("random", 2, narrowed), out=tmp_path)
    assert edited.trials["train.learning_rate"].between(0.04, 0.05).all()


@pytest.mark.parametrize("method", ["random", "bayesian", "hyperband"])
@pytest.mark.thorough
def test_invalid_and_failed_trials_neither_stall_nor_end_a_tiny_search(tmp_path, inline, method):
    space = {"model.num_heads": [2, 3], "train.learning_rate": [0.02, 1e12]}
    result = run_sweep(search_config(method, 10, space, {"model.head_dim": "split"}), out=tmp_path)
    assert set(result.trials["status"]) == {"done", "failed", "invalid"}
    assert load_experiment(result.folder / "best.yaml").base.train.learning_rate == 0.02


def test_the_bayesian_oracle_closes_in_on_a_maximum(tmp_path):
    config = search_config("bayesian", 9, {"model.dropout": {"min": 0, "max": 0.9}})
    oracle, proposed = Oracle(load_experiment(config).search, 1, str(tmp_path)), []
    for _ in range(9):
        proposal = oracle.ask()
        proposed.append(proposal.values["model.dropout"])
        oracle.tell(proposal, -((proposed[-1] - 0.3) ** 2))
    assert proposed[-1] == pytest.approx(0.3, abs=0.05)


def test_hyperband_reaches_full_length_within_its_first_trials_however_long_a_run_is(tmp_path):
    oracle, lengths = (
        Oracle(load_experiment(search_config("hyperband", 20)).search, 90, str(tmp_path)),
        [],
    )
    for score in range(13):
        proposal = oracle.ask()
        lengths.append(proposal.validations)
        oracle.tell(proposal, score)
    assert lengths == [10] * 9 + [30] * 3 + [90]
