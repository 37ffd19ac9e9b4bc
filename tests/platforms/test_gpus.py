"""GPUs, simulated: no test here needs one."""

import inspect
import subprocess
import sys
from concurrent.futures import Future
from unittest.mock import Mock, call

import numpy as np
import pytest
from helpers import tiny_config, tiny_settings, tiny_spec

from imdb_lab import machine, run_sweep
from imdb_lab.data.text.vocabulary import START
from imdb_lab.sweep import worker
from imdb_lab.sweep.worker import execute
from imdb_lab.workflow.planning import Options, plan_sweep
from imdb_lab.workflow.running import _executor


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
    run_sweep(config, out=tmp_path)
    assert together == [[("-1", "nbsvm"), ("-1", "tfidf"), ("5", "mlp")], [("5", "mlp")]]


def test_a_linear_sweep_never_asks_for_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "gpus", lambda: pytest.fail("asked"))
    _executor(plan_sweep({"model.kind": "tfidf"}, Options(out=tmp_path))).close()


def test_no_process_of_the_lab_takes_a_whole_gpu(monkeypatch):
    monkeypatch.delenv("TF_FORCE_GPU_ALLOW_GROWTH")
    code = "import imdb_lab, os; print(os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"true"


@pytest.mark.parametrize(("device", "count"), [("", 1), ("cpu", 0)])
def test_apples_gpu_counts_under_torch(monkeypatch, device, count):
    torch = Mock(**{"cuda.device_count.return_value": 0})
    torch.backends.mps.is_available.return_value = True
    monkeypatch.setitem(sys.modules, "keras", Mock(**{"backend.backend.return_value": "torch"}))
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setenv("KERAS_TORCH_DEVICE", device)
    assert machine.gpu_count.__wrapped__() == count


@pytest.mark.parametrize("count", [0, 1])
def test_a_worker_makes_its_gpu_exact_before_it_trains(tmp_path, monkeypatch, count):
    import keras  # noqa: F401

    switches = Mock()
    monkeypatch.setattr("tensorflow.config.experimental", switches)
    monkeypatch.setattr(machine, "gpu_count", lambda: count)
    monkeypatch.setattr(worker, "execute", switches.train)
    worker.execute_in_worker(spec := tiny_spec(), tmp_path)
    exact = [call.enable_op_determinism(), call.enable_tensor_float_32_execution(False)]
    assert switches.mock_calls == [*exact * count, call.train(spec, tmp_path)]


@pytest.mark.parametrize(
    "values",
    [
        {"model.kind": "lstm", "pretrain.objective": "elmo"},
        {"model.kind": "lstm", "model.bidirectional": True},
        {"model.kind": "gru", "model.mask_padding": False},
    ],
)
def test_cudnn_gets_only_masks_that_it_accepts(monkeypatch, values):
    from keras.src.backend.tensorflow import rnn

    from imdb_lab.networks.build import build_classifier

    masks = []

    def cudnn(*arguments):
        masks.append(inspect.signature(real).bind(*arguments).arguments["mask"])
        raise NotImplementedError  # so that Keras goes on without it

    model = build_classifier(tiny_settings(values))
    real = getattr(rnn, name := f"_cudnn_{values['model.kind']}")
    monkeypatch.setattr(rnn, name, cudnn)
    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    ids = np.zeros((2, 24), "int32")
    ids[0, :3], ids[1, 0] = [START, 5, 6], START  # the second text is empty
    model(ids)
    assert masks
    for mask in (mask for mask in masks if mask is not None):
        rnn._assert_valid_mask(mask)
