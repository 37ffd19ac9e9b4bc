"""The `format1*/` folders were written by releases and are never regenerated: they must open."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import OLD_WAY
from numpy.testing import assert_allclose

from imdb_lab import load_run, run_sweep
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.sources import Sources
from imdb_lab.explain.generation import load_writer
from imdb_lab.store.identity import StoredSpec
from imdb_lab.store.records import stored_settings

STORES = sorted(Path(__file__).parent.glob("format1*"))
CLASSIFIERS = sorted(file.parent for s in STORES for file in s.glob("_runs/*/predictions.npz"))
each_store = pytest.mark.parametrize("stored", STORES, ids=lambda path: path.name)


@each_store
def test_the_experiment_rebuilds_its_folder(stored, tmp_path, cli):
    folder = shutil.copytree(stored, tmp_path / "results") / "tiny"
    assert cli("report", folder)[0] == 0
    released = pd.read_csv(stored / "tiny" / "runs.csv")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "runs.csv")[released.columns], released)


def test_settled_results_keep_their_answers(tmp_path, cli):
    stored = Path(__file__).with_name("format1_settled")
    folder = shutil.copytree(stored, tmp_path / "results") / "tiny"
    assert cli("report", folder)[0] == 0
    no_longer_written = [
        "verdict",
        "p_holm",
        "could_hide",
        "difference_ci_low",
        "difference_ci_high",
    ]
    released = pd.read_csv(stored / "tiny" / "summary.csv").drop(columns=no_longer_written)
    pd.testing.assert_frame_equal(pd.read_csv(folder / "summary.csv")[released.columns], released)


@pytest.mark.parametrize("stored", STORES[:2], ids=lambda path: path.name)
def test_its_config_with_the_old_way_trains_nothing(stored, tmp_path, inline):
    folder = shutil.copytree(stored, tmp_path / "results") / "tiny"
    config = json.loads((folder / "experiment.json").read_text("utf-8"))["config"]
    run_sweep(config, out=folder.parent, overrides=OLD_WAY)
    assert not inline.trained


@pytest.mark.parametrize("folder", CLASSIFIERS, ids=lambda path: path.name)
def test_a_run_keeps_its_id_and_its_predictions(folder):
    run = load_run(folder)
    record = run.record
    settings = stored_settings(record.settings)
    spec = StoredSpec(settings, record.seed, record.data, record.pretraining_data)
    assert spec.has_id(folder.name)
    assert (spec.run_id == folder.name) != (settings.used_value("model.pooling") == "flatten")
    texts = CachedCorpus(Sources().open("imdb")).texts("test")
    assert_allclose(run.probabilities(texts), run.test_predictions()[0], atol=1e-4)


@pytest.mark.parametrize(
    ("objective", "text"), [("causal", "w1 [MASK] great w29"), ("denoise", "w29")]
)
def test_a_language_model_writes_what_it_wrote_when_it_was_stored(objective, text):
    writer = load_writer(Path(__file__).parent / "format1_pretrained" / "tiny", objective)
    assert writer.write("w1 [mask] great", temperature=1, max_tokens=6).text == text
