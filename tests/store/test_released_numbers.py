"""released_numbers.json was written by commit 7c7f39f, and is never regenerated."""

import json
import sys
from pathlib import Path

import pytest
from helpers import OLD_WAY, needs_gensim, trained_folder

RELEASED = json.loads(Path(__file__).with_name("released_numbers.json").read_text("utf-8"))


def is_kept(run):
    return run["settings"].get("model.pooling") != "flatten"  # which often failed to learn


def case(run):
    is_word2vec = run["settings"].get("pretrain.objective") in ("cbow", "skipgram")
    return pytest.param(run, id=run["run_id"], marks=[needs_gensim] * is_word2vec)


@pytest.mark.parametrize("released", [case(run) for run in RELEASED if is_kept(run)])
def test_released_settings_train_to_their_id_and_numbers(released, tmp_path):
    is_masked = released["settings"].get("model.mask_padding", True)
    values = OLD_WAY | {"train.batch_by_length": is_masked} | released["settings"]
    run = trained_folder(tmp_path, values).read()
    assert run.run_id == released["run_id"]
    # Another processor rounds differently. Another seed or dropout mask moves these by over 1%.
    assert run.history[0].loss == pytest.approx(released["losses"][0], rel=3e-3)
    if sys.platform != "linux":  # another build of TensorFlow drifts further in later steps
        return
    assert [point.loss for point in run.history] == pytest.approx(released["losses"], rel=3e-3)
    assert run.scores.test_loss == pytest.approx(released["test_loss"], rel=3e-3)
