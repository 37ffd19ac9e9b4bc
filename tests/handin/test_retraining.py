"""Hand-ins of runs that were really trained."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, needs_gensim, stored_results, tiny_config

from imdb_lab import machine, run_sweep
from imdb_lab.data.sources import Sources
from imdb_lab.handin.retrain import Retrainer
from imdb_lab.store.integrity import checksum
from imdb_lab.sweep.search import Tuner
from imdb_lab.training.scoring import loss_and_accuracy

OWN = """
import keras, os
from pathlib import Path

Path(os.environ["MARK"]).touch()

class Sum(keras.layers.Layer):
    def __init__(self, scale=1):
        super().__init__()
        self.scale = scale

    def call(self, x):
        return keras.ops.sum(x, axis=1) * self.scale
"""


def forge(run, **environment):
    """Better predictions, with a record that agrees with them."""
    with np.load(run / "predictions.npz") as arrays:
        labels = arrays["labels"]
    probabilities = (np.eye(2)[labels] * 0.8 + 0.1).astype("float32")
    np.savez(run / "predictions.npz", probabilities=probabilities, labels=labels)
    record = json.loads((run / "run.json").read_text("utf-8"))
    scores = zip(
        ("test_loss", "test_accuracy"), loss_and_accuracy(probabilities, labels), strict=True
    )
    record["scores"] |= dict(scores)
    record["checksums"]["predictions.npz"] = checksum(run / "predictions.npz")
    record["environment"] |= environment
    (run / "run.json").write_text(json.dumps(record))


@pytest.mark.thorough
def test_only_retraining_catches_forged_predictions(cli):
    run_sweep(tiny_config({"model.kind": "tfidf"}, name="linear"), workers=1)
    (run,) = Path("results/_runs").iterdir()
    cli("submit", "results/linear", "--to", "honest.zip")
    record = json.loads((run / "run.json").read_text("utf-8"))
    record["environment"]["processor"] = "another"
    (run / "run.json").write_text(json.dumps(record))
    cli("submit", "results/linear", "--to", "elsewhere.zip")
    forge(run)
    cli("submit", "results/linear", "--to", "forged-elsewhere.zip")
    forge(run, processor=machine.processor())
    cli("submit", "results/linear", "--to", "forged.zip")
    zips = ["honest.zip", "elsewhere.zip", "forged-elsewhere.zip", "forged.zip"]
    assert cli("check", *zips)[0] == 0
    code, out, err = cli("check", *zips, "--retrain", 1)
    assert code == 1 and err.count("Training") == 1
    assert list(pd.read_csv("checks/checks.csv")["result"]) == ["passed"] * 2 + ["mismatch"] * 2
    assert "3 points off" in out and "same kind of machine" in out


@pytest.mark.thorough
def test_own_code_and_data_travel_and_run_only_when_trusted(
    tmp_path, monkeypatch, inline, cli, check, unzip
):
    monkeypatch.setenv("MARK", str(tmp_path / "loaded"))
    Path("work").mkdir()
    Path("work/mine.py").write_text(OWN)
    rows = (f"{word} film {n},{word}" for n in range(60) for word in ("good", "bad"))
    Path("work/texts.csv").write_text("\n".join(["text,label", *rows]))
    own = {"data.source": "texts.csv", "model.pooling": "mine.py:Sum", "model.options.scale": 2}
    Path("work/own.yaml").write_text(json.dumps(tiny_config(own, seeds=1)))
    run_sweep("work/own.yaml")
    assert cli("submit", "results/own")[0] == 0
    shutil.rmtree("work")
    Path("loaded").unlink()

    code, row = check("submission.zip", "--retrain", 1)
    assert (code, row.result, row.retrained) == (0, "partly checked", 0), row.findings
    assert not Path("loaded").exists()
    code, row = check("submission.zip", "--retrain", 1, "--trust-code")
    assert (code, row.result, row.retrained) == (0, "passed", 1), row.findings
    assert Path("loaded").exists()

    root = unzip("submission.zip")
    report = (root / "details.md").read_text("utf-8")
    assert "class Sum(keras.layers.Layer)" in report
    (command,) = (line for line in report.splitlines() if line.startswith("    imdb-lab sweep"))
    with monkeypatch.context() as inside:
        inside.chdir(root)
        assert cli(*shlex.split(command)[1:])[0] == 0
    assert inline.trained[-1].run_id == inline.trained[-3].run_id
    shutil.rmtree(root / "results")
    (root / "own/code/mine.py").write_text(OWN.replace("sum", "max"))
    assert "is not the code that own trained" in check(root)[1].findings


@needs_gensim
def test_a_quick_search_and_pretraining_pass(inline, cli, check):
    search = {"method": "random", "max_trials": 2, "parameters": {"model.dropout": [0, 0.3]}}
    run_sweep(tiny_config({"model.kind": "mlp"}, name="s", seeds=1, search=search), quick=True)
    run_sweep(tiny_config({"pretrain.objective": "cbow"}, name="p", seeds=1))
    assert cli("submit", "results/s-quick", "results/p")[0] == 0
    code, row = check("submission.zip")
    assert (code, row.result) == (0, "passed") and "s-quick is a quick run" in row.findings


def test_a_tuned_variant_must_use_its_best_trial(inline, cli, check, monkeypatch):
    variants = {"tfidf": {"model.kind": "tfidf"}, "nbsvm": {"model.kind": "nbsvm"}}
    search = {"parameters": {"model.regularization": [0.1, 3]}}
    run_sweep(tiny_config(name="fair", variants=variants, search=search))
    ranked = Tuner.best_first
    monkeypatch.setattr(Tuner, "best_first", lambda tuner: ranked(tuner)[::-1])
    run_sweep(tiny_config(name="unfair", variants=variants, search=search))
    for name, code in {"fair": 0, "unfair": 1}.items():
        assert cli("submit", f"results/{name}", "--author", name)[0] == code
        found, row = check(f"{name}.zip")
        assert found == code and ("its best trial's" in row.findings) == bool(code)


@pytest.mark.thorough
def test_own_parts_are_tuned_on_a_cluster_and_handed_in(cli, check):
    from distributed import Client, LocalCluster

    shutil.copy(ROOT / "configs/my_model.py", ".")
    variants = {"mlp": {"model.kind": "mlp"}, "gated": {"model.block": "my_model.py:GatedBlock"}}
    search = {"parameters": {"train.learning_rate": [1e-6, 0.01]}}
    config = tiny_config(name="tuned", seeds=2, variants=variants, search=search)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **loopback) as jobs, Client(jobs) as client:
        result = run_sweep(config, scheduler=client)
    assert list(result.runs["status"]) == ["done"] * 4
    assert {v.settings.train.learning_rate for v in result.results.variants} == {0.01}
    assert cli("submit", "results/tuned")[0] == 0
    code, row = check("submission.zip", "--retrain", "1", "--trust-code")
    assert (code, row.result) == (0, "passed")


def test_a_claimed_spread_of_seeds_widens_no_tolerance(tmp_path):
    wide = stored_results(tmp_path / "a", {"seeds": 2}, lambda job: 0.9 - 0.3 * job.spec.seed)
    true = stored_results(tmp_path / "b", {"seeds": 2}, lambda job: 0.8)
    again = true.baseline.done[0].model_copy(update={"environment": {"keras": "4"}})
    retrainer = Retrainer(true.store, Sources(), trust_code=False)
    assert retrainer._compare(wide.baseline, wide.baseline.done[0], again)[0] == "mismatch"
