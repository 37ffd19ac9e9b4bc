from collections import Counter

import keras
import numpy as np
import pytest
from helpers import tiny_spec, trained_folder
from numpy.testing import assert_allclose

from imdb_lab import load_run
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import Examples
from imdb_lab.models.evidence import EvidenceTable
from imdb_lab.training.evidence import PARTS, Evidence

RECIPE = {
    "model.evidence": 3,
    "model.window": 5,
    "model.positional": "rotary",
    "model.pooling": "attention",
    "model.norm": "pre",
}


def counted(examples, num_classes):
    layer = EvidenceTable(2, 500_009, num_classes)
    layer.build(examples.ids.shape)
    return layer, Evidence(layer, examples)


@pytest.mark.parametrize("num_classes", [2, 3])
def test_the_table_holds_naive_bayes_ratios(num_classes):
    random = np.random.default_rng(0)
    ids = random.integers(4, 12, (30, 6), dtype="int32") * (np.arange(6) < 5)
    labels = np.arange(30) % num_classes
    layer, evidence = counted(Examples(ids, labels), num_classes)
    counts = [Counter() for _ in range(num_classes)]
    for row, label in zip(ids[:, :5].tolist(), labels, strict=True):
        counts[label].update({*row, *zip([0, *row], row, strict=False)})
    found = np.array(layer(ids[:1]))[0]
    for length, run in enumerate([ids[0, 3], tuple(ids[0, 2:4])]):
        shares = np.log([(1 + count[run]) / (1 + count.total()) for count in counts])
        common = np.log(1 + sum(count[run] for count in counts)) / 5
        assert_allclose(found[3, length], [*(shares[1:] - shares[0]), common], atol=2e-3)
    assert not found[5].any()
    assert_allclose(evidence.look_up(ids, None), layer(ids))


def test_a_review_gets_no_evidence_from_its_own_movie():
    movies = np.arange(4 * PARTS) // 2
    ids = np.stack([10 + movies, 4 + movies % 2], axis=1).astype("int32")  # a title, a verdict
    _, evidence = counted(Examples(ids, movies % 2, movies), 2)
    own, new = evidence.look_up(ids, np.arange(len(ids))), evidence.look_up(ids, None)
    assert not own[:, 0].any() and new[:, 0].all()
    assert ((own[:, 1, 0, 0] > 0) == movies % 2).all()


def test_the_stored_model_carries_its_table(tmp_path, cli):
    run = load_run(trained_folder(tmp_path, RECIPE).path)
    assert run.record.scores.test_accuracy > 0.85
    texts, stored = CachedCorpus(tiny_spec().data).texts("test")[::20], run.test_predictions()[0]
    plain = keras.saving.load_model(run.folder / "model.keras")(run.token_ids(texts))
    for found in (run.probabilities(texts), run.activations(texts)["probabilities"], plain):
        assert_allclose(found, stored[::20], atol=1e-4)
    assert cli("explain", run.folder, "w1 w2 w3 w4 w5 was great")[0] == 0
