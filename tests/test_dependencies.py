"""What the lab relies on though its libraries don't promise it. These fail when it moves."""

import os
import subprocess
import sys
import time
import warnings
from contextlib import closing

import numpy as np
import psutil
import pytest
from helpers import ROOT, is_gone, tiny_config, tiny_settings, tiny_spec, wait_until

from imdb_lab import LabError
from imdb_lab.config.experiment import load_experiment
from imdb_lab.diagnosis import heads
from imdb_lab.networks.build import build_classifier
from imdb_lab.networks.intermediates import activations
from imdb_lab.sweep.local import LocalExecutor

IDS = np.array([[1, 5, 6, 7, *[0] * 20]], dtype="int32")


def with_block(reference):
    return build_classifier(
        load_experiment(tiny_config({"model.block": reference})).variants[0].settings
    )


def test_the_probes_reach_the_weights_of_stock_attention():
    model = with_block(f"{ROOT / 'tests/usercode/student_code/parts.py'}:StockBlock")
    (layer,) = heads.attention_layers(model)
    assert tuple(layer.output_kernel.shape) == (2, 8, 8)
    for weight in layer.queries:
        weight.assign(100 * np.ones(weight.shape))
    assert not heads.is_uniform(activations(model, IDS)["block_0.pattern"])
    with heads.zeroed(layer.queries):
        assert heads.is_uniform(activations(model, IDS)["block_0.pattern"])


def test_a_students_layer_is_first_called_with_real_values(tmp_path):
    (tmp_path / "peek.py").write_text(
        "import keras\n"
        "class Peek(keras.layers.Layer):\n"
        "    def __init__(self, embed_dim):\n"
        "        super().__init__()\n"
        "        self.unbuilt = keras.layers.Dense(embed_dim)\n"
        "        self.seen = []\n"
        "    def call(self, x):\n"
        "        self.seen.append(type(x).__name__)\n"
        "        return self.unbuilt(x)\n"
    )
    block = with_block(f"{tmp_path / 'peek.py'}:Peek").get_layer("block_0")
    assert block.inner.seen[0] == "EagerTensor"


@pytest.mark.parametrize("values", [{"model.bidirectional": True}, {"pretrain.objective": "elmo"}])
def test_recurrent_layers_take_a_mask_without_a_warning(values):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        model = build_classifier(tiny_settings(values | {"model.kind": "lstm"}))
        np.testing.assert_allclose(model(IDS), model(IDS[:, :4]), atol=1e-6)


@pytest.mark.parametrize(("free", "is_replaced"), [(1_500_000_000, True), (8_000_000_000, False)])
def test_a_worker_that_has_grown_is_replaced_only_if_memory_is_short(
    tmp_path, monkeypatch, recwarn, free, is_replaced
):
    def grow(spec, path):
        path.write_text(str(os.getpid()))
        if path.name == "grown":  # on the other side of loky's own limit, 300 MB
            sys.leaked = b"x" * (250_000_000 if is_replaced else 350_000_000)
            time.sleep(1.1)  # loky looks at most once a second

    monkeypatch.setattr("imdb_lab.machine.free_memory", lambda: free)
    monkeypatch.setattr("imdb_lab.sweep.local.execute_in_worker", grow)
    paths = [tmp_path / name for name in ("first", "grown", "next")]
    with closing(LocalExecutor(workers=1, networks=False)) as executor:
        for path in paths:
            executor.submit(tiny_spec(), path).result()
    first, grown, following = (path.read_text() for path in paths)
    assert first == grown and (grown != following) == is_replaced
    assert not [warning for warning in recwarn if "loky" in warning.filename]


def test_cancelling_a_run_ends_its_process_and_frees_its_worker(tmp_path, monkeypatch):
    def work(spec, path):
        path.write_text(str(os.getpid()))
        time.sleep(600 * (path.name == "long"))

    monkeypatch.setattr("imdb_lab.sweep.local.execute_in_worker", work)
    with closing(LocalExecutor(workers=1, networks=False)) as executor:
        future = executor.submit(tiny_spec(), long := tmp_path / "long")
        wait_until(lambda: long.exists() and long.read_text())
        process = psutil.Process(int(long.read_text()))
        assert future.cancel() and is_gone(process)
        executor.submit(tiny_spec(), tmp_path / "short").result(timeout=60)


def test_a_badly_indented_line_is_the_one_named(tmp_path):
    (config := tmp_path / "c.yaml").write_text("seeds: 2\nmodel:\n    norm: pre\n  pooling: max\n")
    with pytest.raises(LabError, match=r"c\.yaml:4: not valid YAML"):
        load_experiment(config)


@pytest.mark.thorough
def test_a_worker_trains_without_the_extras_of_keras_and_can_still_import_them(tmp_path):
    script = f"""
import sys
from pathlib import Path
from helpers import tiny_spec
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep.worker import KERAS_EXTRAS, execute_in_worker

spec, folder, before = tiny_spec(), RunFolder(Path({str(tmp_path)!r})), set(sys.modules)
execute_in_worker(spec, folder)
assert folder.is_done() and not (sys.modules.keys() - before) & set(KERAS_EXTRAS)
import sklearn
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", check=True)
