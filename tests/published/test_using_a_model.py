"""`pretrain.model` as a student meets it, on the tiny random checkpoints beside this file."""

import json
import shutil
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

import imdb_lab
from imdb_lab import LabError, load_data, load_run, run_sweep
from imdb_lab.config.experiment import load_experiment
from imdb_lab.data.sources import Sources
from imdb_lab.sweep import cost
from imdb_lab.sweep.plan import Planner
from imdb_lab.training import features
from imdb_lab.workflow.planning import Options, plan_sweep

HERE = Path(__file__).parent


@pytest.fixture
def model(tmp_path):
    return Path(shutil.copytree(HERE / "bert", tmp_path / "my_bert"))


def settings_of(model, **values):
    return load_experiment({"pretrain.model": model, **values}).variants[0].settings


def spec_of(model, **values):
    experiment = load_experiment({"pretrain.model": model, **values})
    return Planner(experiment, Sources()).job(experiment.variants[0], 0).spec


def edit_config(model, **changes):
    path = model / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_it_brings_sizes_and_says_which_training_settings_it_chose(model):
    experiment = load_experiment({"pretrain.model": model, "train.epochs": 5})
    settings, (notice,) = experiment.variants[0].settings, experiment.remarks
    assert (settings.model.embed_dim, settings.model.head_size, settings.maxlen) == (12, 6, 48)
    assert (settings.train.epochs, settings.train.schedule) == (5, "linear")
    assert "train.schedule=linear" in notice and "train.epochs" not in notice
    assert settings_of(model, **{"pretrain.freeze": True}).train.learning_rate == 0.01


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model.embed_dim: 32", "model.embed_dim is 32, but .*my_bert needs 12"),
        ("model.num_blocks: 3", "needs 2 or less"),
        ("data.maxlen: 200", "needs 48 or less"),
        ("data.maxlen: 2", "no room for words"),
        ("data.vocab_size: 20000", "needs 37"),
        ("model.head_dim: full", "needs split"),
        ("model.norm: pre", "needs post"),
        ("model.kind: lstm", "needs transformer"),
        ("pretrain.objective: masked", "would both set the first weights"),
        ("sweep: {model.num_heads: [2, 4]}", "model.num_heads is 4"),
        ("search: {parameters: {pretrain.freeze: [true, false]}}", "Compare them with `sweep`"),
        ("search: {parameters: {model.ff_dim: [20, 64]}}", "model.ff_dim is 64"),
    ],
)
def test_a_contradiction_names_its_line(model, line, message):
    (config := model.parent / "c.yaml").write_text(f"pretrain.model: my_bert\n{line}\n")
    with pytest.raises(LabError, match=f"c.yaml:2: .*{message}"):
        load_experiment(config)


def test_agreeing_settings_are_the_same_run(model):
    agreeing = {"model.embed_dim": 12, "model.norm": "post", "model.num_blocks": 2}
    assert spec_of(model, **agreeing).run_id == spec_of(model).run_id


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: edit_config(m, model_type="roberta"), "its architecture is roberta"),
        (lambda m: edit_config(m, position_embedding_type="relative_key"), "not supported"),
        (lambda m: edit_config(m, hidden_act="gelu_new"), "'gelu_new', an activation that"),
        (lambda m: edit_config(m, hidden_size=12.0), "hidden_size 12.0"),
        (lambda m: edit_config(m, num_attention_heads=0), "num_attention_heads 0"),
        (lambda m: edit_config(m, num_hidden_layers=3), "layer.2.* is missing"),
        (lambda m: edit_config(m, hidden_size=16), "isn't what config.json describes"),
        (lambda m: edit_config(m, intermediate_size=21), "isn't what config.json describes"),
        (lambda m: (m / "config.json").write_text('{\n"a": '), "config.json:2: damaged"),
        (lambda m: (m / "config.json").unlink(), "has no config.json"),
        (lambda m: (m / "vocab.txt").unlink(), "no tokenizer.json or vocab.txt"),
        (lambda m: (m / "vocab.txt").write_text("a\nb\n"), "not a BERT's tokenizer"),
        (lambda m: (m / "model.safetensors").write_bytes(b"version https://git"), "can't be read"),
        (lambda m: (m / "model.safetensors").rename(m / "pytorch_model.bin"), "never opened"),
        (shutil.rmtree, "can't find"),
    ],
)
def test_a_model_that_cannot_be_used_is_explained(model, damage, message):
    damage(model)
    with pytest.raises(LabError, match=message):
        spec_of(model)


def test_the_id_follows_the_content_and_not_the_name(model):
    first = spec_of(HERE / "bert").run_id
    weights = load_file(model / "model.safetensors")
    old_names = {k.replace("Norm.weight", "Norm.gamma"): v for k, v in weights.items()}
    save_file(old_names, model / "model.safetensors")
    untidy = (model / "vocab.txt").read_bytes().replace(b"\n", b" \r\n") + b"\r\n"
    (model / "vocab.txt").write_bytes(b"\xef\xbb\xbf" + untidy)
    assert spec_of(model).run_id == first

    (model / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    cased = spec_of(model).run_id
    weights["bert.encoder.layer.1.output.dense.bias"][0] += 1e-3
    save_file(weights, model / "model.safetensors")
    assert len({first, cased, spec_of(model).run_id}) == 3


def test_case_follows_the_options_or_else_the_vocabulary(model, tmp_path):
    def pieces(folder):
        return load_data({"pretrain.model": folder}).vocabulary.pieces("Great")

    assert pieces(model) == ["great"]
    vocabulary = (model / "vocab.txt").read_text("utf-8")
    (model / "vocab.txt").write_text(vocabulary.replace("\ns", "\nS"), "utf-8")
    assert pieces(model) == ["Great"]
    with_json = shutil.copytree(HERE / "minilm", tmp_path / "minilm")
    for folder in (model, with_json):
        for lower, expected in ((True, "great"), (False, "Great")):
            (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lower}))
            assert pieces(folder) == [expected]


def test_weights_may_come_in_shards(model):
    whole, weights = spec_of(model).run_id, [*load_file(model / "model.safetensors").items()]
    (model / "model.safetensors").unlink()
    save_file(dict(weights[::2]), model / "model-00001-of-00002.safetensors")
    with pytest.raises(LabError, match="some of its files of weights are missing"):
        spec_of(model)
    save_file(dict(weights[1::2]), model / "model-00002-of-00002.safetensors")
    assert spec_of(model).run_id == whole


def test_special_tokens_in_a_review_stay_text(model):
    vocabulary = load_data({"pretrain.model": model}).vocabulary
    pieces = vocabulary.pieces("great [SEP] [PAD]<br />dull \ud83d")
    assert not {"[SEP]", "[PAD]"} & set(pieces)
    assert [piece for piece in pieces if piece != "[UNK]"] == ["great", "dull"]


@pytest.mark.thorough
def test_a_fine_tuned_run_does_everything_without_its_source(model, inline, cli, monkeypatch):
    monkeypatch.chdir(model.parent)
    Path("tuned.yaml").write_text(
        "sweep: {pretrain.model: [none, my_bert]}\nbaseline: none\nseeds: 1\n"
        "train: {learning_rate: 0.01, epochs: 3, validations_per_epoch: 1}\ndata.maxlen: 48\n"
    )
    result = run_sweep("tuned.yaml")
    assert result.runs["test_accuracy"].min() > 0.85
    report = (result.folder / "report.md").read_text()
    assert "Outside data was used" in report and str(model.parent) not in report
    again = run_sweep(result.folder / "config.yaml")
    assert list(again.runs["run_id"]) == list(result.runs["run_id"]) and len(inline.trained) == 3
    assert cli("submit", result.folder, "--to", "work.zip")[0] == 0

    shutil.rmtree(model)
    code, findings, _ = cli("check", "work.zip")
    assert code == 0, findings
    run = load_run(f"{result.folder}:{result.runs['variant'][1]}")
    test = load_data(result.folder, variant=result.runs["variant"][1]).test
    assert_allclose(run.probabilities(test.texts), run.test_predictions()[0], atol=1e-5)
    assert run.reader.read("Superbly dull").words == ["superb", "##ly", "dull"]
    assert imdb_lab.explain_run(run, "Superbly dull").path.exists()
    assert cli("diagnose", result.folder)[0] == 0


def test_frozen_features_are_computed_once_and_equal_the_whole_model(model, inline, tmp_path):
    sweep = {"model.pooling": ["average", "max", "cls"], "data.train_size": [50, 200]}
    values = {"pretrain.model": model, "pretrain.freeze": True, "data.test_size": 200}
    result = run_sweep({"sweep": sweep, "seeds": 1, "train.epochs": 1, **values}, out=tmp_path)
    assert [spec.is_pretraining for spec in inline.trained] == [True] + [False] * 6
    assert (result.folder / "lines.png").exists()
    texts, table = load_data(values).test.texts, load_file(model / "model.safetensors")
    for run_id in result.runs["run_id"][::2]:
        run = load_run(tmp_path / "_runs" / run_id)
        assert_allclose(run.probabilities(texts), run.test_predictions()[0], atol=1e-5)
        kept = run.model.get_layer("block_1").expand.bias.numpy()
        assert_array_equal(kept, table["bert.encoder.layer.1.intermediate.dense.bias"])


@pytest.mark.parametrize("pooling", ["attention", "flatten"])
def test_other_poolings_train_on_top_of_a_frozen_encoder(model, inline, tmp_path, pooling):
    values = {"pretrain.model": model, "pretrain.freeze": True, "model.pooling": pooling}
    run = load_run(run_sweep(values | {"seeds": 1, "train.epochs": 1}, out=tmp_path).folder)
    kept = run.model.get_layer("block_0").contract.bias.numpy()
    original = load_file(model / "model.safetensors")["bert.encoder.layer.0.output.dense.bias"]
    assert_array_equal(kept, original)
    assert pooling == "flatten" or run.model.get_layer("pooled").query.numpy().any()


def test_interrupted_feature_extraction_carries_on(model, inline, tmp_path, monkeypatch):
    values, batches = {"pretrain.model": model, "pretrain.freeze": True, "seeds": 1}, []
    monkeypatch.setattr(features, "CHUNK", 50)
    whole, predict = run_sweep(values, out=tmp_path / "whole"), features.predict_in_batches

    def stop_once(*arguments):
        batches.append(arguments)
        if len(batches) == features.CHUNKS_PER_CHECKPOINT + 1:
            raise KeyboardInterrupt
        return predict(*arguments)

    monkeypatch.setattr(features, "predict_in_batches", stop_once)
    with pytest.raises(KeyboardInterrupt):
        run_sweep(values, out=tmp_path)
    resumed = run_sweep(values, out=tmp_path)
    assert resumed.runs["val_loss"][0] == whole.runs["val_loss"][0]
    assert len({ids.tobytes() for _, ids, _ in batches}) == len(batches) - 1


def test_hours_of_work_are_announced_before_the_first_step(
    model, inline, tmp_path, monkeypatch, said
):
    monkeypatch.setattr("imdb_lab.machine.gpus", list)
    config = {"pretrain.model": model, "seeds": 1}
    seconds, is_whole = plan_sweep(config, Options(out=tmp_path)).estimate()
    assert is_whole and seconds < 60
    config = {"sweep": {"pretrain.model": [None, model]}}  # the first has no estimate yet
    monkeypatch.setattr(cost, "PUBLISHED_SECONDS_PER_WORK", 1e-6)
    monkeypatch.setattr(inline, "submit", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        run_sweep(config, out=tmp_path, progress=False)
    assert " h without a GPU" in said[-1]


def test_only_what_the_student_varied_counts_as_varied(model):
    freezing = load_experiment({"pretrain.model": model, "sweep": {"pretrain.freeze": [1, 0]}})
    assert (freezing.varied, freezing.baseline) == (["pretrain.freeze"], "freeze=false")
    pooling = load_experiment(
        {"pretrain.model": model, "sweep": {"model.pooling": ["cls", "average"]}}
    )
    assert pooling.baseline == "pooling=average"


def test_features_follow_an_edit_to_any_pooling_that_shares_them(model, monkeypatch):
    def features_id():
        return spec_of(
            model, **{"pretrain.freeze": True, "model.pooling": "max"}
        ).pretraining.run_id

    before = features_id()
    edited = cache(lambda: {"models/pooling.py": "changed = True"})
    monkeypatch.setattr("imdb_lab.usercode.edits.edited_files", edited)
    assert features_id() != before
