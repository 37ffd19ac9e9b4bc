"""A student's clone, edited and run in real processes."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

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
    attention.write_bytes(source.replace("ops.softmax(", "0 * ops.softmax(").encode())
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
        assert bundle.read("edited/edits/imdb_lab/models/attention.py") == attention.read_bytes()
        report = bundle.read("details.md").decode()
    assert "0 * ops.softmax(" in report and "def get_config" not in report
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


@pytest.mark.thorough
def test_an_edited_default_and_tokenizer_are_handed_in_and_train_again(tmp_path, cli):
    shutil.copytree(ROOT / "imdb_lab", tmp_path / "imdb_lab")
    for file, old, new in [
        ("config/schema.py", '2, "The longest phrase', '1, "The longest phrase'),
        ("data/text/tokenizer.py", ".lower()", ".upper()"),
    ]:
        source = (tmp_path / "imdb_lab" / file).read_text("utf-8")
        assert old in source
        (tmp_path / "imdb_lab" / file).write_text(source.replace(old, new), "utf-8")
    YAML().dump(tiny_config({"model.kind": "tfidf"}), tmp_path / "edited.yaml")
    sweep = [*IMDB_LAB, "sweep", "edited.yaml", "--workers", "1"]
    subprocess.run(sweep, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)

    assert cli("submit", tmp_path / "results/edited", "--to", tmp_path / "edited.zip")[0] == 0
    with zipfile.ZipFile(tmp_path / "edited.zip") as bundle:
        report = bundle.read("details.md").decode()
    assert '1, "The longest phrase' in report and ".upper()" in report
    checking = ["--retrain", 1, "--trust-code", "--to", tmp_path]
    code, out, _ = cli("check", tmp_path / "edited.zip", *checking)
    assert code == 0 and "the very same numbers" in out


def test_edits_that_a_release_stored_still_open(tmp_path, cli):
    released = Path(__file__).with_name("format1_edited.zip")  # written by 6e39970
    assert cli("check", released, "--to", tmp_path)[0] == 0
    shutil.unpack_archive(released, tmp_path / "results")
    assert cli("submit", tmp_path / "results/edited", "--to", tmp_path / "again.zip")[0] == 0
    with zipfile.ZipFile(tmp_path / "again.zip") as bundle:
        report = bundle.read("details.md").decode()
    assert "Edits to imdb_lab/data/tokenizer.py" in report.replace("\\", "")
    assert ".upper()" in report and "'model.ngrams': 1" in report
