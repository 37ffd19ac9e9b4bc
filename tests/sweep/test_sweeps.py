import json
import sys

import pytest
from helpers import tiny_config

from imdb_lab import LabError, run_sweep
from imdb_lab.config.experiment import load_experiment
from imdb_lab.data.sources import Sources
from imdb_lab.sweep.cost import ending_together, makespan
from imdb_lab.sweep.plan import Planner


def test_first_seeds_come_first_longest_first_and_linear_models_run_once():
    variants = {
        "1": {"model.num_heads": 1},
        "8": {"model.num_heads": 8},
        "nb": {"model.kind": "nbsvm"},
    }
    experiment = load_experiment({"variants": variants, "seeds": 2})
    jobs = Planner(experiment, Sources()).jobs(experiment.variants)
    assert [job.spec.seed for job in jobs] == [0, 0, 0, 1, 1]
    assert [job.label for job in jobs if job.label != "nb"] == ["8", "1", "8", "1"]


def test_makespan_gives_each_run_to_the_first_free_worker():
    assert makespan([5, 2, 2, 2], workers=2) == 6


def test_the_last_runs_are_reordered_only_if_that_ends_sooner():
    durations = [8, 4, 2, 1] * 3
    assert ending_together(durations, workers=1) == list(range(12))
    for workers, given, best in [(4, 14, 12), (8, 9, 8)]:
        order = ending_together(durations, workers)
        assert sorted(order) == list(range(12)) and makespan(durations, workers) == given
        assert makespan([durations[index] for index in order], workers) == best


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"data.train_size": 5000}, "only 360"),
        ({"model.num_heads": 256, "data.maxlen": 10_000}, "GB of memory"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_before_anything_trains(
    tmp_path, inline, values, message
):
    with pytest.raises(LabError, match=message):
        run_sweep({"variants": {"fine": {}, "not": values}}, out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_runs_are_shared_and_a_changed_config_keeps_the_earlier_results(tmp_path, inline, capsys):
    config = tiny_config(name="a", seeds=1, sweep={"model.num_heads": [1, 2]})
    first = run_sweep(config, out=tmp_path)
    assert first.runs["status"].tolist() == ["done", "done"]
    assert first.history["epoch"].tolist() == [0.5, 1, 1.5, 2] * 2
    assert set(first.figures) == {"curves", "overfitting", "comparison", "time"}

    other = run_sweep(tiny_config(name="b", seeds=1), out=tmp_path)
    assert len(inline.trained) == 2
    assert other.runs["run_id"][0] == first.runs["run_id"][1]

    (first.folder / "notes.md").write_text("Mine.")
    capsys.readouterr()
    changed = run_sweep(config, overrides={"model.num_heads": 2, "train.epochs": 1}, out=tmp_path)
    assert len(inline.trained) == 3
    assert changed.history["epoch"].tolist() == [0.5, 1]
    assert "are kept in" in capsys.readouterr().err
    assert (first.folder / "notes.md").read_text("utf-8") == "Mine."
    assert not (first.folder / "time.png").exists()
    assert len(list(tmp_path.glob("_runs/*/model.keras"))) == 3


def test_a_diverged_run_fails_alone_and_is_retried(tmp_path, inline, cli):
    config = tmp_path / "rates.yaml"
    config.write_text(json.dumps(tiny_config(seeds=1, sweep={"train.learning_rate": [1e12, 0.02]})))
    code, out, _ = cli("sweep", config, "--out", tmp_path)
    assert code == 1
    assert "diverged" in out
    assert str(tmp_path / "rates" / "curves.png") in out

    _, listing, _ = cli("sweep", config, "--out", tmp_path, "--dry-run")
    assert [line.split()[-1] for line in listing.splitlines()[3:5]] == ["failed", "done"]
    assert "Estimated time" in listing
    assert cli("sweep", config, "--out", tmp_path)[0] == 1
    assert [spec.settings.train.learning_rate for spec in inline.trained] == [1e12, 0.02, 1e12]


def test_tables_are_refreshed_while_runs_are_pending(tmp_path, inline, monkeypatch):
    seen, submit = [], inline.submit

    def look_then_submit(spec, folder):
        table = tmp_path / "experiment" / "runs.csv"
        seen.append(table.read_text("utf-8").count(",done,") if table.exists() else 0)
        return submit(spec, folder)

    monkeypatch.setattr(inline, "submit", look_then_submit)
    run_sweep(tiny_config(seeds=3), out=tmp_path)
    assert seen == [0, 1, 2]


def test_gpus_get_a_worker_each(monkeypatch):
    from imdb_lab.config.schema import Settings
    from imdb_lab.sweep.cost import default_workers
    from imdb_lab.sweep.local import LocalExecutor

    monkeypatch.setattr("imdb_lab.machine.gpus", lambda: ["0", "3", "5"])
    monkeypatch.setattr("imdb_lab.machine.free_memory", lambda: 10**12)
    assert default_workers([Settings()], threads=1) == 3
    environments = [slot.environment for slot in LocalExecutor(3)._slots]
    assert [environment["CUDA_VISIBLE_DEVICES"] for environment in environments] == ["0", "3", "5"]
    monkeypatch.setattr("imdb_lab.machine.free_memory", lambda: 10**9)
    assert default_workers([Settings()], threads=1) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it takes the folder for an open file")
def test_a_table_that_cannot_be_replaced_does_not_stop_the_training(tmp_path, inline):
    (tmp_path / "experiment" / "runs.csv").mkdir(parents=True)
    with pytest.raises(OSError, match=r"runs\.csv"):
        run_sweep(tiny_config(seeds=2), out=tmp_path)
    assert len(list(tmp_path.glob("_runs/*/run.json"))) == 2
