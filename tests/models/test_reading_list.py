"""models/ stays short, and apart from the rest of the lab."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from helpers import ROOT, tiny_settings

from imdb_lab.config import choices
from imdb_lab.models import embedding, pooling
from imdb_lab.networks.build import NETWORKS, build_classifier

MODELS = ROOT / "imdb_lab" / "models"
SCRIPT = """
import sys
import keras, numpy as np
from classifier import classifier_head
from embedding import TokenAndPositionEmbedding
from pooling import Pooling
from transformer_block import TransformerBlock

ids = keras.Input((4,), dtype="int32")
x = TransformerBlock(8, 2, 8)(TokenAndPositionEmbedding(4, 9, 8)(ids))
assert keras.Model(ids, classifier_head(Pooling()(x), [5], 3))(np.ones((2, 4))).shape == (2, 3)
assert "imdb_lab" not in sys.modules

import imdb_lab.models.classifier
loaded = {name.split(".")[1] for name in sys.modules if name.startswith("imdb_lab.")}
assert loaded == {"models", "kernels"}, loaded
"""


def test_copies_run_without_the_lab_and_the_originals_load_only_its_kernels(tmp_path):
    for path in MODELS.glob("*.py"):
        source = path.read_text("utf-8").replace("imdb_lab.kernels.layers", "keras.layers")
        (tmp_path / path.name).write_text(source.replace("imdb_lab.models.", ""), "utf-8")
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_default_forward_pass_is_read_in_one_sitting():
    model, files = build_classifier(tiny_settings()), set()
    model.get_layer("block_0").attention.fast_route = None
    sys.setprofile(lambda frame, *_: files.add(Path(frame.f_code.co_filename)))
    try:
        model(np.ones((1, 4), "int32"))
    finally:
        sys.setprofile(None)
    read = [file for file in files if file.parent == MODELS]
    lines = [line for file in read for line in file.read_text("utf-8").splitlines() if line]
    assert MODELS / "attention.py" in read
    assert len(read) <= 6 and len(lines) < 500


def test_the_settings_offer_what_the_layers_have():
    assert set(choices.POOLINGS) == set(pooling.METHODS)
    assert set(choices.POSITIONS) == set(embedding.POSITIONALS)
    assert {kind for kind, row in choices.KINDS.items() if not row.linear} == set(NETWORKS)
