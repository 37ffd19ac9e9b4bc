"""Colab's versions, and the notebook beside a stand-in for its `google.colab`."""

import shutil
import tomllib
import zipfile

import pytest
from helpers import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

COLAB = """
import pathlib, sys, types
colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
colab.drive = types.SimpleNamespace(mount=lambda path: None)
colab.files = types.SimpleNamespace(download=lambda path: print("downloads", path))
"""


def test_installing_replaces_none_of_colabs_packages():
    lines = (ROOT / ".ci/colab.txt").read_text("utf-8").splitlines()
    theirs = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ours = {canonicalize_name(r.name): r for r in map(Requirement, project["dependencies"])}
    assert {"keras", "tensorflow", "rich", "psutil"} <= ours.keys() & theirs.keys()
    assert not [n for n in ours.keys() & theirs.keys() if theirs[n] not in ours[n].specifier]


def run_notebook(disk, drive):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "notebooks/first_sweep.ipynb", as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(COLAB))
    for cell in notebook.cells:
        cell.source = cell.source.replace("/content/drive", drive.as_posix())
        cell.source = cell.source.replace("## Why\n", "## Why\nIt keeps the strongest word.\n")
    disk.mkdir()
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": disk}}).execute()
    assert not list(disk.iterdir())
    shutil.rmtree(disk)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(o.get("text") or "\n".join(o.data.values()) for o in outputs)


@pytest.mark.thorough
def test_the_notebook_goes_from_an_own_layer_to_a_zip_and_outlasts_a_disconnect(tmp_path):
    shown = run_notebook(tmp_path / "disk", tmp_path / "drive")
    assert "<table" in shown and "data:image/png" in shown and shown.count("Prediction(") == 2
    assert "<th>val_accuracy</th>" in shown and "<td>mine</td>" in shown
    assert "0 already done" in shown and "WRONG" not in shown
    (path,) = (tmp_path / "drive/MyDrive/imdb-lab").glob("*.zip")
    assert f"downloads {path.name}" in shown
    with zipfile.ZipFile(path) as handed_in:
        files = {name.split("/")[-1]: handed_in.read(name) for name in handed_in.namelist()}
    assert b"class MeanAndMax" in files["my_pooling.py"] and b"strongest" in files["notes.md"]

    again = run_notebook(tmp_path / "disk", tmp_path / "drive")
    assert "4 already done" in again and "started" not in again
