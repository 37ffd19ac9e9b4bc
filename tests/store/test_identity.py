import json

import pytest
from helpers import OLD_WAY, stored_results, tiny_spec

from imdb_lab import LabError
from imdb_lab.config.schema import FIELDS, Settings
from imdb_lab.config.spelling import alternatives
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.store.identity import FINGERPRINTED, RunSpec

DATA = CorpusInfo(source="imdb", title="IMDB", classes=("no", "yes"), fingerprint="0" * 16)
ONLY_OWN_CODE = ("model.embedding", "model.block", "model.attention", "train.loss")
ONLY_OWN_CODE += ("data.preprocess",)
OBJECTIVE_FOR = {
    "pretrain.context": "cbow",
    "pretrain.attention": "denoise",
    "pretrain.next_sentence": "masked",
}


def run_id(values, seed=0, data=DATA):
    return RunSpec(Settings.from_flat(values), seed, data).run_id


def another_value(key):
    default, words = FIELDS[key].default, alternatives(FIELDS[key].annotation)
    if isinstance(default, bool):
        return not default
    if default == 0 and isinstance(default, int):
        return 1
    if key == "model.classifier_dropout":
        return 0.3
    if key == "data.tokens":
        return "characters"
    if isinstance(default, str):
        return next(word for word in words if word != default)
    return 4 if default is None else default + type(default)(1 if default >= 1 else 0.1)


@pytest.mark.parametrize("key", sorted(FIELDS.keys() - {*FINGERPRINTED, *ONLY_OWN_CODE}))
def test_a_setting_changes_the_id_exactly_where_it_has_an_effect(key):
    for kind in ("transformer", "mlp", "lstm", "cnn", "nbsvm"):
        base = {"model.kind": kind}
        if key.startswith("pretrain.") and key != "pretrain.objective":
            base["pretrain.objective"] = OBJECTIVE_FOR.get(key, "causal")
        if (changed := base | {key: another_value(key)}) != base:
            used = kind in FIELDS[key].json_schema_extra["kinds"]
            assert (run_id(changed) != run_id(base)) == used


def test_seed_and_data_count_but_spelling_does_not():
    other = DATA.model_copy(update={"fingerprint": "1" * 16})
    assert len({run_id({}), run_id({}, seed=1), run_id({}, data=other)}) == 3
    assert run_id({"model.dropout": 0}) == run_id({"model.dropout": 0.0})
    assert run_id({"model.num_heads": 2, "train.stop_epoch": 2}) == run_id({})
    assert run_id({"model.kind": "tfidf"}, seed=1) == run_id({"model.kind": "tfidf"})


def test_only_the_offline_folds_that_overlapped_have_left_their_released_ids():
    offline = DATA.model_copy(update={"source": "imdb-offline"})
    assert run_id({"data.fold": 0}, data=offline) == run_id({})
    assert run_id({"data.fold": 1}, data=offline) != run_id({"data.fold": 1})


def test_released_settings_keep_their_ids():
    old_way = OLD_WAY | {"train.batch_by_length": True}
    assert run_id(old_way | {"model.num_heads": 4}) == "d31b4667f126dc3a"
    released = {
        "data.source": "imdb",
        "data.vocab_size": 20000,
        "data.maxlen": 200,
        "data.keep": "last",
        "data.validation": 0.1,
        "data.train_size": None,
        "data.test_size": None,
        "model.kind": "transformer",
        "model.embed_dim": 32,
        "model.num_blocks": 1,
        "model.num_heads": 2,
        "model.head_dim": "full",
        "model.ff_dim": 32,
        "model.norm": "post",
        "model.cls_attends_to_self": True,
        "model.positional": "learned",
        "model.pooling": "average",
        "model.dropout": 0.1,
        "model.mask_padding": True,
        "model.hidden_dim": 20,
        "model.output": "softmax",
        "model.units": 32,
        "model.num_layers": 1,
        "model.bidirectional": False,
        "model.ngrams": 2,
        "model.regularization": 1.0,
        "train.epochs": 2,
        "train.batch_size": 32,
        "train.learning_rate": 0.001,
        "train.optimizer": "adam",
        "train.weight_decay": 0.0,
        "train.schedule": "constant",
        "train.warmup": 0.0,
        "train.early_stopping": None,
        "train.stop_epoch": None,
        "train.validations_per_epoch": 4,
        "train.precision": "float32",
        "data.test_source": None,
        "data.test_share": 0.2,
        "data.text_column": None,
        "data.label_column": None,
        "data.group_column": None,
        "data.encoding": "utf-8",
        "data.fold": 0,
        "model.window": None,
        "model.evidence": 0,
        "pretrain.objective": "none",
        "pretrain.vectors": None,
        "pretrain.freeze": False,
        "pretrain.epochs": 1,
        "pretrain.size": None,
        "pretrain.context": 10,
        "pretrain.length": None,
        "pretrain.batch_size": 32,
        "pretrain.learning_rate": 0.005,
    }
    assert released.items() <= Settings().flat().items()


def test_a_cut_file_makes_a_run_pending_and_a_newer_format_is_refused(tmp_path):
    results = stored_results(tmp_path, {"seeds": 2})
    cut, newer = (results.store.folder(run.run_id) for run in results.baseline.done)
    (cut.path / "predictions.npz").write_bytes(b"PK")
    assert (cut.status(), newer.status()) == ("pending", "done")
    (newer.path / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(LabError, match="newer imdb-lab"):
        newer.read()


def test_a_run_has_one_owner_at_a_time(tmp_path):
    folder = stored_results(tmp_path, {"seeds": 1}).store.folder(tiny_spec().run_id)
    lock = folder.try_lock()
    assert folder.try_lock() is None
    lock.release()
    assert folder.try_lock() is not None
