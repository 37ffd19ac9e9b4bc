"""GPUs, simulated: no test here needs one."""

import subprocess
import sys
from concurrent.futures import Future

import pytest
from helpers import tiny_config

from imdb_lab import machine
from imdb_lab.config.experiment import load_experiment
from imdb_lab.sweep.worker import execute
from imdb_lab.workflow import Options, Sweep


@pytest.fixture
def driver(monkeypatch):
    monkeypatch.setattr(machine, "has_nvidia_driver", lambda: True)
    machine.gpus.cache_clear()
    yield
    machine.gpus.cache_clear()


@pytest.mark.thorough
def test_a_gpu_that_tensorflow_cannot_use_is_none(driver, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    answers, run = [], subprocess.run
    monkeypatch.setattr(
        subprocess, "run", lambda *a, **k: answers.append(run(*a, **k)) or answers[0]
    )
    assert machine.gpus() == [] and answers[0].stdout.split() == [b"0"]


@pytest.mark.parametrize(
    ("visible", "count", "ids"),
    [("", 2, ["0", "1"]), ("3, 1", 2, ["3", "1"]), ("2,9,0", 1, ["2"]), ("0", "crash", [])],
)
def test_gpus_are_those_that_tensorflow_counts(driver, monkeypatch, visible, count, ids):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    run = subprocess.run
    answer = [sys.executable, "-c", f"print({count})"]
    monkeypatch.setattr(subprocess, "run", lambda _, **options: run(answer, **options))
    assert machine.gpus() == ids


def test_one_gpu_trains_one_network_while_linear_models_use_the_cores(tmp_path, monkeypatch):
    started, together = [], []

    class Pool:
        """Runs end only when the runner has started all that it can."""

        def __init__(self, workers, env, **options):
            self.gpu = env["CUDA_VISIBLE_DEVICES"]

        def submit(self, function, spec, folder):
            started.append((self.gpu, spec, folder, Future()))
            return started[-1][-1]

        def shutdown(self, kill_workers):
            pass

    def wait(*arguments):
        together.append(sorted((gpu, spec.settings.model.kind) for gpu, spec, *_ in started))
        while started:
            _, spec, folder, future = started.pop()
            future.set_result(execute(spec, folder))

    monkeypatch.setattr("imdb_lab.sweep.local.ProcessPoolExecutor", Pool)
    monkeypatch.setattr("imdb_lab.sweep.runner.wait", wait)
    for name, value in {"gpus": ["5"], "cores": 4, "free_memory": 10**12}.items():
        monkeypatch.setattr(machine, name, lambda value=value: value)
    config = tiny_config(
        seeds=2, variants={k: {"model.kind": k} for k in ("mlp", "tfidf", "nbsvm")}
    )
    Sweep(load_experiment(config), config, (), Options(tmp_path)).run()
    assert together == [[("-1", "nbsvm"), ("-1", "tfidf"), ("5", "mlp")], [("5", "mlp")]]
