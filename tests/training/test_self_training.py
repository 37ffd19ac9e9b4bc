import shutil

import numpy as np
import pytest
from helpers import curves_of, stored_results, tiny_config, tiny_spec, trained_folder
from numpy.testing import assert_allclose, assert_array_equal

from imdb_lab import LabError, load_run, run_sweep
from imdb_lab.analysis.caveats import caveats
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import Examples, load_dataset
from imdb_lab.data.pretraining.unlabelled import load_unlabelled, with_guessed
from imdb_lab.models.evidence import EvidenceTable
from imdb_lab.store.runs import RunStore
from imdb_lab.training import loop
from imdb_lab.training.evidence import Evidence

SELF_TRAINED = {"train.self_training": 400, "model.evidence": 2, "data.punctuation": True}


@pytest.fixture(scope="module", autouse=True)
def with_unlabelled(corpus_folder, tmp_path_factory):
    """Only the unlabelled reviews show that w1 goes with praise, and w2 with blame."""
    root = shutil.copytree(corpus_folder, tmp_path_factory.mktemp("more") / "aclImdb")
    originals = (root / part / "pos/0_8.txt" for part in ("train", "test"))
    texts = [path.read_text("utf-8").upper().replace("!", "?") for path in originals]
    texts += ["Great w1 superb w1 loved w1!", "Awful w2 dull w2 worst w2!"] * 200
    (root / "train/unsup").mkdir()
    for number, text in enumerate(texts):
        (root / f"train/unsup/{number}_0.txt").write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IMDB_LAB_DATA", str(root))
        yield


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory, with_unlabelled):
    return trained_folder(tmp_path_factory.mktemp("self_trained"), SELF_TRAINED)


def test_the_model_learns_what_only_unlabelled_reviews_show(uninterrupted, tmp_path):
    def gap(folder):
        praise, blame = load_run(folder.path).probabilities(["w1 w1 w1", "w2 w2 w2"])[:, 1]
        return praise - blame

    plain = trained_folder(tmp_path, SELF_TRAINED | {"train.self_training": 0})
    assert gap(uninterrupted) > max(gap(plain), 0) + 0.5
    assert uninterrupted.read().scores.test_accuracy > 0.85


def test_a_stored_model_reads_punctuation_as_in_training(uninterrupted):
    run = load_run(uninterrupted.path)
    assert run.token_ids(["great!"]).size == run.token_ids(["great"]).size + 1
    texts, stored = CachedCorpus(tiny_spec().data).texts("test")[::20], run.test_predictions()[0]
    assert_allclose(run.probabilities(texts), stored[::20], atol=1e-4)


@pytest.mark.parametrize(("asked", "given"), [(50_000, 400), (7, 7)])
def test_no_labelled_review_is_guessed(asked, given):
    spec = tiny_spec(SELF_TRAINED | {"train.self_training": asked})
    corpus = CachedCorpus(spec.data)
    vocabulary = load_dataset(corpus, spec.settings).vocabulary
    found = load_unlabelled(corpus, spec.pretraining_data, spec.settings, vocabulary)
    assert len(found.ids) == given and len(np.unique(found.ids, axis=0)) == 2


def test_a_guess_is_drawn_and_counted_by_its_probabilities():
    train = Examples(np.array([[4], [5]], "int32"), np.array([2, 0], "int32"))
    guesses = np.array([[0.2, 0.5, 0.3], [0.9, 0, 0.1]], "float32")
    both = with_guessed(train, Examples(np.array([[4], [4]], "int32"), np.zeros(0)), guesses)
    assert len(set(both.groups)) == 4
    for row, expected in enumerate([[0, 0, 1], [1, 0, 0], *guesses]):
        drawn = both.drawn_labels(np.full(20_000, row), [0])
        assert_allclose(np.bincount(drawn, minlength=3) / 20_000, expected, atol=0.01)

    layer = EvidenceTable(1, 11, 3)
    layer.build(both.ids.shape)
    Evidence(layer, both)
    counts, totals = np.array([1.1, 0.5, 1.4]), np.array([2.1, 0.5, 1.4])
    shares = np.log((1 + counts) / (1 + totals))
    assert_allclose(layer(both.ids[:1])[0, 0, 0, :2], shares[1:] - shares[0], atol=2e-3)


@pytest.mark.parametrize("saves", [2, 4, 5])  # in the first model, after it, and in the second
def test_a_resumed_run_ends_identically(tmp_path, monkeypatch, uninterrupted, saves):
    saved, save = [], loop.save_checkpoint

    def save_then_stop(path, state):
        save(path, state)
        saved.append(state.step)
        if len(saved) == saves:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "save_checkpoint", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        trained_folder(tmp_path, SELF_TRAINED)
    resumed = trained_folder(tmp_path, SELF_TRAINED)
    assert saved == [6, 12, 18, 24, 12, 24, 36, 48]
    assert_array_equal(resumed.predictions()[0], uninterrupted.predictions()[0])


def test_a_promoted_run_equals_a_fresh_one(tmp_path, uninterrupted):
    short = trained_folder(tmp_path, SELF_TRAINED | {"train.stop_epoch": 0.5})
    RunStore(tmp_path).folder(tiny_spec(SELF_TRAINED).run_id).adopt_checkpoint(short)
    promoted = trained_folder(tmp_path, SELF_TRAINED)
    assert curves_of(promoted.read()) == curves_of(uninterrupted.read())


def test_a_report_says_which_variants_trained_on_guesses(tmp_path):
    results = stored_results(tmp_path, {"sweep": {"train.self_training": [0, 400]}})
    (caveat,) = caveats(results)
    assert caveat.startswith("self_training=400 also trained on unlabelled reviews")


def test_the_first_models_time_counts(tmp_path, monkeypatch):
    monkeypatch.setattr("imdb_lab.machine.Stopwatch.seconds", lambda watch: 1)
    seconds = [point.seconds for point in trained_folder(tmp_path, SELF_TRAINED).read().history]
    assert seconds == [7, 8, 9, 10]  # building, four stretches and guessing come first


@pytest.mark.parametrize(
    ("values", "message"),
    [({}, "needs unlabelled reviews"), ({"pretrain.vectors": __file__}, "can't be used with")],
)
def test_it_is_refused_where_it_cannot_act(corpus_folder, tmp_path, values, message):
    with pytest.raises(LabError, match=f"train.self_training {message}"):
        run_sweep(tiny_config(SELF_TRAINED | values), out=tmp_path, data=corpus_folder)


def test_evaluate_names_the_unlabelled_reviews_that_were_read(uninterrupted, tmp_path, cli):
    (tmp_path / "a.csv").write_text("text,label\nNew,neg\ngreat w1 superb w1 loved w1,pos\n")
    code, out, _ = cli("evaluate", uninterrupted.path, tmp_path / "a.csv")
    assert code == 0 and "training set: 1 of 2" in out and "a.csv:3" in "".join(out.split())
