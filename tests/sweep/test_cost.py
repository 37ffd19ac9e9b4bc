import pytest

from imdb_lab import LabError
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import Settings
from imdb_lab.sweep import cost
from imdb_lab.workflow import Options, Sweep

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
        return Sweep(load_experiment(LONG_TEXTS), LONG_TEXTS, (), Options(tmp_path)).workers

    monkeypatch.setattr("imdb_lab.machine.cores", lambda: 4)
    assert workers(8 * 10**9) == 4
    monkeypatch.setattr(cost, "data_memory", lambda *arguments: 35 * 10**8)
    assert workers(8 * 10**9) == 1
    with pytest.raises(LabError, match=r"needs about 5 GB.*data\.train_size"):
        workers(4 * 10**9)
