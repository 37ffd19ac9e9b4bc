"""A longer run carries on from a shorter one that was still improving."""

import numpy as np
import pytest
from helpers import curves_of, tiny_config, trained_folder

from imdb_lab import clean_results, run_sweep
from imdb_lab.config.schema import TrainSettings
from imdb_lab.store.records import Point
from imdb_lab.store.runs import RunStore
from imdb_lab.training.checkpoint import may_go_on
from imdb_lab.training.steps import Steps

# So many steps that the weight average is under way when the shorter run ends.
SLOW = {"train.learning_rate": 3e-4, "train.batch_size": 4, "train.min_epoch_size": 400}


def test_a_third_epoch_is_all_that_trains_and_gives_a_fresh_runs_numbers(
    tmp_path, inline, monkeypatch, cli
):
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})
    steps, update = [], Steps.update_average
    monkeypatch.setattr(Steps, "update_average", lambda self, n: (steps.append(n), update(self, n)))
    config = tiny_config(SLOW, name="short", seeds=1)
    run_sweep(config, out=tmp_path)
    first = len(steps)
    longer = run_sweep(config | {"name": "long"}, overrides=["train.epochs=3"], out=tmp_path)
    assert first > 300 and steps == list(range(1, first * 3 // 2 + 1))

    folder = RunStore(tmp_path).folder(longer.runs["run_id"][0])
    fresh = trained_folder(tmp_path / "fresh", SLOW | {"train.epochs": 3})
    assert curves_of(folder.read()) == curves_of(fresh.read())
    np.testing.assert_array_equal(folder.predictions()[0], fresh.predictions()[0])

    assert "train on for more epochs" in cli("list", "--out", tmp_path)[1]
    kept = {f"{p.parent.name}/{p.name}": p.stat().st_size for p in tmp_path.glob("_runs/*/check*")}
    assert kept and clean_results(tmp_path, yes=True) == kept
    assert folder.is_done() and not list(tmp_path.glob("_runs/*/check*"))


@pytest.mark.parametrize(
    ("values", "losses", "is_kept"),
    [
        ({}, [5, 4, 3], True),
        ({}, [5, 3, 4], True),
        ({}, [3, 4, 5], False),
        ({"schedule": "cosine"}, [5, 4, 3], False),
        ({"warmup": 0.1}, [5, 4, 3], False),
        ({"self_training": 100}, [5, 4, 3], False),
        ({"schedule": "cosine", "stop_epoch": 1}, [3, 4, 5], True),
    ],
)
def test_state_is_kept_only_where_a_longer_run_could_use_it(values, losses, is_kept):
    same = {"loss": 1, "accuracy": 1, "val_accuracy": 1, "seconds": 1}
    history = [Point(epoch=n / 4, val_loss=loss, **same) for n, loss in enumerate(losses, 1)]
    assert may_go_on(TrainSettings(**values), history) == is_kept
