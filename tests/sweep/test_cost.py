import pytest
from helpers import tiny_config

from imdb_lab import LabError, run_sweep
from imdb_lab.config.schema import Settings
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep import cost
from imdb_lab.workflow.planning import Options, plan_sweep

LONG_TEXTS = {"model.kind": "mlp", "data.maxlen": 1024}


@pytest.mark.parametrize(
    ("texts", "cached_bytes", "measured"), [(150_000, 34e6, 1.8e9), (500_000, 115e6, 4.1e9)]
)
def test_the_estimate_lies_a_little_above_measured_peaks(texts, cached_bytes, measured):
    settings = Settings.from_flat(LONG_TEXTS)
    estimate = cost.memory(settings) + cost.data_memory(settings, texts, cached_bytes)
    assert measured < estimate < 1.3 * measured


def test_the_data_decides_how_many_workers_fit(tmp_path, monkeypatch):
    def workers(memory):
        for name in ("total_memory", "free_memory"):
            monkeypatch.setattr(f"imdb_lab.machine.{name}", lambda: memory)
        return plan_sweep(LONG_TEXTS, Options(out=tmp_path)).workers[0]

    monkeypatch.setattr("imdb_lab.machine.cores", lambda: 4)
    assert workers(8 * 10**9) == 4
    monkeypatch.setattr(cost, "data_memory", lambda *arguments: 35 * 10**8)
    assert workers(8 * 10**9) == 1
    with pytest.raises(LabError, match=r"needs about 5 GB.*data\.train_size"):
        workers(4 * 10**9)


def test_progress_goes_on_while_the_test_set_is_scored(inline, tmp_path, monkeypatch):
    shares = []
    monkeypatch.setattr("imdb_lab.training.progress.PROGRESS_SECONDS", 0)
    monkeypatch.setattr("imdb_lab.data.batches.PREDICTION_SCORES", 5000)
    monkeypatch.setattr(RunFolder, "write_progress", lambda folder, share: shares.append(share))
    # Training on 16 reviews costs as much as scoring 48, and 40 are validated twice: 128 in all.
    sizes = {"data.train_size": 16, "data.test_size": 128, "train.batch_size": 4, "train.epochs": 1}
    run_sweep(tiny_config(sizes, seeds=1), out=tmp_path)
    assert shares[:5] == [0, 0.125, 0.25, 0.375, 0.5]
    assert shares == sorted(shares) and 0.9 < shares[-1] < 1
