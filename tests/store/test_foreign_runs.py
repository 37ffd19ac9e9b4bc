"""Opening a run folder from someone else runs none of its content."""

import io
import json
import pickle
import shutil
import zipfile
from pathlib import Path

import keras
import numpy as np
import pytest

from imdb_lab import LabError, load_run

RUNS = Path(__file__).parent / "format1" / "_runs"


class Touch:
    """Creates a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def doctored(tmp_path, name, content):
    """A stored run with one file replaced, and its record made to agree."""
    folder = shutil.copytree(next(RUNS.glob(f"*/{name}")).parent, tmp_path / "run")
    (folder / name).write_bytes(content((folder / name).read_bytes()))
    record = json.loads((folder / "run.json").read_bytes())
    record["files"][name] = (folder / name).stat().st_size
    (folder / "run.json").write_text(json.dumps(record))
    return load_run(folder)


def pickled_arrays(marker):
    content = io.BytesIO()
    np.savez(content, **dict.fromkeys(["weights", "labels", "__root__"], np.array([Touch(marker)])))
    return content.getvalue()


def rezipped(archive, drop, name, content):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(result, "w") as new:
        for member in set(old.namelist()) - {drop}:
            new.writestr(member, old.read(member))
        new.writestr(name, content)
    return result.getvalue()


@pytest.mark.parametrize("name", ["model.npz", "predictions.npz", "model.keras"])
@pytest.mark.parametrize("wrapped", [True, False])
def test_a_pickle_is_refused(tmp_path, name, wrapped):
    marker = tmp_path / "ran"

    def content(old):
        if wrapped and name == "model.keras":
            return rezipped(old, "model.weights.h5", "model.weights.npz", pickled_arrays(marker))
        return pickled_arrays(marker) if wrapped else pickle.dumps(Touch(marker))

    run = doctored(tmp_path, name, content)
    with pytest.raises(LabError, match="damaged"):
        run.test_predictions()
        run.predict("great")
    assert not marker.exists()
    pickle.loads(pickle.dumps(Touch(marker)))
    assert marker.exists()  # so the trap does work


def test_the_layers_that_a_model_file_names_are_never_built(tmp_path):
    trap = keras.layers.Lambda(lambda ids: 1 / 0, output_shape=(2,))
    config = json.dumps(keras.saving.serialize_keras_object(keras.Sequential([trap])))
    run = doctored(
        tmp_path, "model.keras", lambda old: rezipped(old, "config.json", "config.json", config)
    )
    assert run.predict("great") == load_run(RUNS / run.record.run_id).predict("great")
