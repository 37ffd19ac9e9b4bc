"""Students' code in a sweep."""

import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, curves_of, needs_gensim, tiny_config
from numpy.testing import assert_allclose
from ruamel.yaml import YAML

from imdb_lab import LabError, load_run, run_sweep
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.explain.explanation import explain_text
from imdb_lab.training import loop

CODE = Path(__file__).with_name("student_code")
SHORT = {"train.epochs": 1}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    """Drawing would take longer than these tiny runs do."""
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})


def part(name, file="parts.py"):
    return f"{CODE / file}:{name}"


def sweep(out, values, **options):
    top = {key: options.pop(key) for key in ("variants", "sweep", "search") if key in options}
    return run_sweep(tiny_config(SHORT, seeds=1, **top), overrides=values, out=out, **options)


def trained(out, values):
    result = sweep(out, values)
    assert list(result.runs["error"]) == [""]
    return load_run(result.folder)


@pytest.mark.parametrize(
    "values",
    [
        {"model.block": part("StockBlock"), "model.embedding": part("StockEmbedding")},
        {"model.block": part("Untidy"), "model.pooling": part("Branching")},
        {"model.kind": part("functional")},
        {"model.attention": part("Stock"), "train.schedule": part("falling")},
        pytest.param(
            {
                "model.kind": part("gives_logits"),
                "pretrain.objective": "cbow",
                "model.embed_dim": 4,
            },
            marks=needs_gensim,
        ),
        {"model.block": part("SharpBlock"), "pretrain.objective": "causal"},
    ],
    ids=["stock layers", "untidy", "sigmoid model", "attention", "logits model", "subclass"],
)
def test_a_stored_run_predicts_what_it_scored_whatever_its_batch(values, tmp_path, inline):
    run = trained(tmp_path, values)
    texts, stored = CachedCorpus(run.record.data).texts("test"), run.test_predictions()[0]
    assert_allclose(run.probabilities(texts[::20]), stored[::20], atol=1e-4)
    assert_allclose(run.probabilities(texts[7]), stored[7:8], atol=1e-4)
    assert run.record.history[-1].loss < run.record.history[0].loss

    patterns = explain_text(run, "w1 great w2").patterns
    assert bool(patterns) == any(str(v).endswith(("Block", "Stock")) for v in values.values())
    assert "## Own code" in (tmp_path / "experiment" / "details.md").read_text("utf-8")


def test_a_subclass_trains_with_its_override(tmp_path, inline):
    lab, sharp = (trained(tmp_path, v) for v in ({}, {"model.block": part("SharpBlock")}))
    steps = sharp.activations("w1 great w2")
    scores = 50 * steps["block_0.scores"][0, :, :4, :4].astype("float64")
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    expected = weights / weights.sum(-1, keepdims=True)
    assert_allclose(steps["block_0.pattern"][0, :, :4, :4], expected, atol=1e-4)
    assert_allclose(steps["probabilities"], sharp.probabilities("w1 great w2"), atol=1e-6)
    assert curves_of(lab.record) != curves_of(sharp.record)


def test_a_regulariser_acts_and_its_option_can_be_swept(tmp_path, inline):
    result = sweep(
        tmp_path, {"model.block": part("Untidy")}, sweep={"model.options.penalty": [0, 1]}
    )
    free, penalised = (
        np.abs(load_run(tmp_path / "_runs" / i).model.get_layer("block_0").inner.dense.kernel).sum()
        for i in result.runs["run_id"]
    )
    assert penalised < 0.7 * free
    assert list(result.summary["model.options.penalty"]) == [0, 1]


def test_an_option_can_be_searched(tmp_path, inline):
    space = {"model.options.smoothing": {"values": [0.1, 0.4]}}
    search = {"method": "random", "max_trials": 2, "finalists": 1, "parameters": space}
    trials = sweep(tmp_path, {"model.kind": "mlp", "train.loss": part("smoothed")}, search=search)
    assert sorted(trials.trials["model.options.smoothing"]) == [0.1, 0.4]
    assert trials.trials["val_loss"].nunique() == 2


def test_the_optimizer_the_loss_and_the_text_come_through_the_same_door(tmp_path, inline):
    def run(values):
        return trained(tmp_path, {"model.kind": "mlp"} | values)

    plain, unsmoothed = run({}), run({"train.loss": part("smoothed")})
    losses = [[point.loss for point in r.record.history] for r in (plain, unsmoothed)]
    assert_allclose(*losses, rtol=1e-3)

    stuck = run({"train.optimizer": part("frozen")}).record.history
    assert stuck[0].val_loss == pytest.approx(stuck[-1].val_loss, abs=1e-7)

    for kind in ("mlp", "nbsvm"):
        deaf = run({"data.preprocess": part("without_praise"), "model.kind": kind})
        assert deaf.reader.read("w1 great w2").words == ["w1", "w2"]


@pytest.mark.thorough
def test_an_interrupted_run_resumes_exactly_though_its_layer_draws_noise(
    tmp_path, inline, monkeypatch
):
    values = {"model.block": part("Untidy")}
    whole, save = trained(tmp_path / "whole", values), loop.save_checkpoint

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", save_and_stop)
        sweep(tmp_path / "cut", values)
    assert curves_of(trained(tmp_path / "cut", values).record) == curves_of(whole.record)


def test_a_block_that_looks_ahead_is_kept_from_causal_pretraining(tmp_path, inline):
    with pytest.raises(LabError, match="lets a token see later ones"):
        sweep(tmp_path, {"model.block": part("StockBlock"), "pretrain.objective": "causal"})


@pytest.fixture
def project(tmp_path):
    """A student's folder, whose config names a pooling that prints."""
    (tmp_path / "mine.py").write_text(
        "import keras\n"
        "class Mean(keras.layers.Layer):\n"
        "    def call(self, x):\n"
        "        print('largest:', float(keras.ops.max(x)) if DEBUGGING else 0)\n"
        "        return keras.ops.mean(x, axis=1)\n"
        "DEBUGGING = False\n"
        f"open({str(tmp_path / 'imported')!r}, 'w').close()\n"
    )
    variants = {"lab": {}, "mine": {"model.pooling": "mine.py:Mean"}}
    config = tiny_config(SHORT | {"model.kind": "mlp"}, seeds=1, variants=variants)
    YAML().dump(config, tmp_path / "mine.yaml")
    return tmp_path


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new))


def test_changed_code_trains_again_and_the_rest_is_kept(project, inline, cli):
    def newly_trained(*flags):
        inline.trained.clear()
        code, _, err = cli("sweep", project / "mine.yaml", "--out", project / "out", *flags)
        assert code == 0
        return [s.settings.has_own_layers for s in inline.trained if not s.only_tries_code], err

    assert sorted(newly_trained()[0]) == [False, True]
    edit(project / "mine.py", "import keras\n", "import keras  # a comment\r\n\r\n")
    assert newly_trained()[0] == []
    edit(project / "mine.py", "ops.mean", "ops.max")
    runs, err = newly_trained()
    assert runs == [True] and "mine.py has changed" in err
    kept = [path.read_text("utf-8") for path in (project / "out").glob("_runs/*/code/mine.py")]
    assert sorted("ops.mean" in text for text in kept) == [False, True]
    assert sorted(newly_trained("--retrain")[0]) == [False, True]


def test_code_from_elsewhere_runs_only_by_consent(project, inline, cli, monkeypatch):
    folder = run_sweep(project / "mine.yaml", out=project / "out").folder
    run = next(path.parent for path in (project / "out").glob("_runs/*/code"))
    assert cli("predict", run, "great")[0] == 0

    monkeypatch.setenv("IMDB_LAB_CACHE", str(project / "another user"))
    (project / "imported").unlink()
    for command in ("predict", "explain"):
        code, _, err = cli(command, run, "great")
        assert code == 2 and "--trust-code" in err and str(run / "code" / "mine.py") in err
    for command in (["report"], ["compare"], ["submit", "--to", project / "all.zip"]):
        assert cli(*command, folder)[0] == 0
    assert zipfile.is_zipfile(project / "all.zip") and not (project / "imported").exists()
    assert cli("predict", run, "great", "--trust-code")[0] == 0

    edit(run / "code" / "mine.py", "ops.mean", "ops.max")
    code, _, err = cli("predict", run, "great", "--trust-code")
    assert code == 2 and "not the code that this run was trained with" in err


def test_debug_shows_values_and_whole_tracebacks(project, cli):
    edit(project / "mine.py", "DEBUGGING = False", "DEBUGGING = True")
    command = ("sweep", project / "mine.yaml", "--out", project / "out", "--debug")
    code, out, _ = cli(*command)
    assert code == 0 and len(set(re.findall(r"largest: (.+)", out))) > 10
    assert not list((project / "out").glob("_runs/*"))

    edit(project / "mine.py", "axis=1", "axis=9")
    code, _, err = cli(*command)
    assert code == 1 and "Traceback" in err and 'mine.py", line 5' in err


@pytest.mark.thorough
def test_the_example_that_init_writes_is_sound(tmp_path, inline, cli):
    assert cli("init", tmp_path)[0] == 0
    shutil.rmtree(tmp_path / "sweeps")
    example = tmp_path / "configs" / "my_model.py"
    assert example.read_text("utf-8") == (ROOT / "configs" / "my_model.py").read_text("utf-8")
    small = {"data.maxlen": 24, "seeds": 1, "train.epochs": 1}
    result = run_sweep(example.with_name("own_parts.yaml"), overrides=small, out=tmp_path / "out")
    assert list(result.runs["status"]) == ["done"] * 4


def test_a_run_from_before_parts_were_fitted_predicts_as_it_did():
    """Its LSTM read the padding last and kept its own `embedding_dim`."""
    (folder,) = CODE.with_name("stored_run").iterdir()
    probabilities = load_run(folder, trust_code=True).probabilities(["good film", "bad film n1"])
    assert_allclose(probabilities[:, 0], [0.48287356, 0.483791], atol=1e-6)
