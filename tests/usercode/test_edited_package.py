"""A student's clone, edited and run in real processes."""

import json
import os
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from helpers import IMDB_LAB, ROOT, tiny_config, trained_folder
from ruamel.yaml import YAML


@pytest.mark.thorough
def test_editing_the_softmax_line_changes_the_model_that_trains(tmp_path, cli):
    shutil.copytree(ROOT / "imdb_lab", tmp_path / "imdb_lab")
    attention = tmp_path / "imdb_lab" / "models" / "attention.py"
    source = attention.read_text("utf-8")
    assert source.count("ops.softmax(") == 1
    attention.write_text(source.replace("ops.softmax(", "0 * ops.softmax("))
    YAML().dump(tiny_config(seeds=1), tmp_path / "edited.yaml")
    unedited = trained_folder(tmp_path / "results")

    sweep = subprocess.run(
        [*IMDB_LAB, "sweep", "edited.yaml"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "imdb_lab/models/attention.py is edited" in sweep.stderr
    folder = tmp_path / "results" / "edited"
    assert "The package was edited" in (folder / "report.md").read_text("utf-8")
    run_id = json.loads((folder / "experiment.json").read_text("utf-8"))["variants"][0]["runs"]["0"]
    run = unedited.path.with_name(run_id)
    assert "0 * ops.softmax(" in (run / "code/imdb_lab/models/attention.py").read_text("utf-8")

    assert cli("submit", folder, "--to", tmp_path / "edited.zip")[0] == 0
    with zipfile.ZipFile(tmp_path / "edited.zip") as bundle:
        diff = bundle.read("edited/edits.diff").decode()
        assert "0 * ops.softmax(" in bundle.read("report.md").decode()
    changed = [line for line in diff.splitlines()[2:] if line[0] in "+-"]
    assert len(changed) == 2 and changed[1][1:].replace("0 * ", "") == changed[0][1:]
    checking = ["--retrain", 1, "--trust-code", "--to", tmp_path]
    assert "the very same numbers" in cli("check", tmp_path / "edited.zip", *checking)[1]

    # With a pattern of zeros, no gradient reaches the queries, whose bias starts at 0.
    import keras

    def query_bias(path):
        block = keras.models.load_model(path / "model.keras").get_layer("block_0")
        return np.abs(block.attention.query_bias).max()

    assert query_bias(run) == 0 < query_bias(unedited.path)
    code, _, err = cli("predict", run, "great")
    assert code == 2 and "trained with another imdb_lab/models/attention.py" in err
