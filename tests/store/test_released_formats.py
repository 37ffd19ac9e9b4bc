"""`format1/` was written by the first release and is never regenerated: it must always open."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from imdb_lab import load_run, run_sweep
from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.sources import Sources
from imdb_lab.store.identity import RunSpec

STORED = Path(__file__).parent / "format1"


def test_the_experiment_rebuilds_its_folder(tmp_path, cli):
    folder = shutil.copytree(STORED, tmp_path / "results") / "tiny"
    assert cli("report", folder)[0] == 0
    released = pd.read_csv(STORED / "tiny" / "runs.csv")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "runs.csv")[released.columns], released)


def test_its_config_still_describes_the_same_experiment(tmp_path, inline):
    folder = shutil.copytree(STORED, tmp_path / "results") / "tiny"
    config = json.loads((folder / "experiment.json").read_text())["config"]
    (folder / "report.pdf").touch()
    run_sweep(config, out=folder.parent)
    assert (folder / "report.pdf").exists() and not inline.trained


@pytest.mark.parametrize("folder", sorted(STORED.glob("_runs/*")), ids=lambda path: path.name)
def test_a_run_keeps_its_id_and_its_predictions(folder):
    run = load_run(folder)
    spec = RunSpec(Settings.from_flat(run.record.settings), run.record.seed, run.record.data)
    assert spec.run_id == folder.name
    texts = CachedCorpus(Sources().open("imdb")).texts("test")
    assert_allclose(run.probabilities(texts), run.test_predictions()[0], atol=1e-4)
