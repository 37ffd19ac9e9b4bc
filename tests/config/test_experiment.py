import re

import pytest
from describe_settings import generated_files
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from imdb_lab import LabError
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import FIELDS


@pytest.fixture
def load(tmp_path):
    def load(text, *arguments, name="exp.yaml", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_experiment(tmp_path / name, *arguments, **options)

    return load


def labels(experiment):
    return [variant.label for variant in experiment.variants]


def test_several_keys_make_a_grid_whose_baseline_is_the_defaults_cell(load):
    experiment = load("sweep:\n  model.num_heads: [1, 2]\n  model:\n    norm: [pre, post]\n")
    assert labels(experiment) == [
        f"num_heads={heads}, norm={norm}" for heads in (1, 2) for norm in ("pre", "post")
    ]
    assert experiment.baseline == "num_heads=2, norm=post"
    assert (experiment.name, experiment.seeds) == ("exp", [0, 1, 2])


@pytest.mark.parametrize("written", ["4", "num_heads=4", "{model.num_heads: 4}"])
def test_a_baseline_is_a_value_a_label_or_settings(load, written):
    assert (
        load(f"sweep: {{model.num_heads: [1, 4]}}\nbaseline: {written}").baseline == "num_heads=4"
    )


@pytest.mark.parametrize("word", ["none", "None", "null", "off", "no", "OFF", "false"])
def test_words_for_nothing_mean_what_fits_the_setting(load, word):
    keys = ["model.positional", "model.dropout", "model.mask_padding", "train.early_stopping"]
    keys.append("train.schedule")
    values = load("".join(f"{key}: {word}\n" for key in keys)).variants[0].settings.flat()
    assert [values[key] for key in keys] == ["none", 0, False, None, "constant"]


def test_numbers_and_case_are_read_as_meant(load):
    experiment = load(
        "Train: {Learning_Rate: 1e-3}\nmodel.pooling: ' MAX'\n"
        "sweep: {model.dropout: [0, 0.0, -0.0]}"
    )
    assert [variant.settings.changed() for variant in experiment.variants] == [
        {"model.pooling": "max", "model.dropout": 0}
    ]


def test_a_file_saved_on_windows_reads_the_same(load):
    text = "question: Café?\nsweep:\n\n  model.num_heads:\t[1, 2]  \n"
    assert load(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()).config == load(text).config


def test_pasted_spaces_and_quoted_numbers_read_the_same(load):
    pasted = load('seeds:\u00a0"2"\nsweep:\n\u00a0\u00a0model.num_heads: ["1", "4"]')
    assert pasted.config == load("seeds: 2\nsweep:\n  model.num_heads: [1, 4]").config


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
MILLION = "sweep:\n" + "".join(
    f"  model.{key}: {list(range(1, 101))}\n" for key in ("embed_dim", "ff_dim", "num_heads")
)


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("seeds: 3\nsweep:\n  model.num_head: [1]", 3, "Did you mean 'model.num_heads'"),
        ("sweep:\n  dropout: [0]", 2, "Did you mean 'model.dropout'"),
        ("sweeps: {}", 1, "Did you mean 'sweep'"),
        ("model:\n  pooling: avrage", 2, "Did you mean 'average'"),
        ("sweep:\n  model.dropout:\n    - 0\n    - 1.5", 4, "below 1"),
        ("model.num_heads: true", 1, "a whole number"),
        ("model.num_heads: 2.5", 1, "a whole number"),
        ("train.learning_rate: .nan", 1, "a number above 0"),
        ("model.dropout:", 1, "has no value"),
        ("model.num_heads: [1, 2]", 1, "under `sweep:`"),
        ("sweep:\n  model.num_heads: 1, 2", 2, "brackets"),
        ("seeds: 1\nquestion: x\nseeds: 2", 3, "duplicate key"),
        ("model.norm: pre\nmodel:\n  norm: post", 3, "duplicate key"),
        ("sweep:\n\tmodel.num_heads: [1]", 2, "tab"),
        ("seeds: 1\nquestion: heads: good?", 2, "quotes"),
        ("seeds: 1\nsweep: {model.num_heads: [1, 2}", 2, "brackets"),
        ("model.head_dim: split\nsweep:\n  model.num_heads: [2, 3]", 3, "Use 1, 2, 4, 8, 16, 32"),
        ("model.positional: rotary\nmodel.head_dim: 3", 2, "even"),
        ("model.pooling: cls\nmodel.window: 8", 2, "first window"),
        ("seeds: 1\nmodel.window: 201", 2, "more than the 200 tokens"),
        ("search:\n  parameters:\n    data.fold: [0, 1]", 3, "same reviews"),
        ("data.source: ~old.csv", 1, "can't find"),
        ('data.source: "C:\\Users\\a.csv"', 1, "single quotes"),
        ("data.validation: 0.2\ndata.fold: 5", 2, "from 0 to 4"),
        ("model.kind: mlp\npretrain.objective: masked", 2, "needs a transformer"),
        ("pretrain.objective: causal\npretrain.length: 16", 2, "rotary"),
        ("model: {kind: lstm, bidirectional: true}\npretrain.objective: causal", 1, "would see"),
        ("sweep:\n  pretrain.freeze: [true, false]", 2, "nothing is pretrained"),
        ("data.validation: test\ntrain.early_stopping: 1", 2, "test set"),
        ("model.kind: lstm\nsweep:\n  model.num_heads: [1, 2]", 3, "model.kind is lstm"),
        ("model.kind: tfidf\nsweep:\n  data.maxlen: [9, 99]", 3, "no effect"),
        ("variants:\n  a: {}\n  b: {model.num_heads: 2}", 3, "same settings as 'a'"),
        ("variants: {small: {}}\nbaseline: smal", 2, "Did you mean 'small'"),
        ("seeds: 0", 1, "a count"),
        ("name: ../elsewhere", 1, "can't name"),
        ("name: Reference", 1, "reserved"),
        ("extends: exp.yaml", 1, "circle"),
        ("extends: missing.yaml", 1, "can't find"),
        ("", 1, "key: value"),
        (b"seeds: 1\nquestion: caf\xe9", 2, "UTF-8"),
        (ALIAS_BOMB, 1, "aliases"),
        (MILLION, 1, "1,000,000 variants"),
        ("search:\n  method: bayesain\n  parameters: {}", 2, "Did you mean 'bayesian'"),
        ("search:\n  parameters:\n    model.dropout: {min: 0, max: .5, log: true}", 3, "above 0"),
        ("search:\n  parameters:\n    model.units: [1, 2]", 3, "no effect"),
        ("data.validation: test\nsearch: {parameters: {model.ff_dim: [1]}}", 1, "test set"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_the_file_the_line_and_the_fix(load, text, line, advice):
    with pytest.raises(LabError, match=rf"exp\.yaml:{line}: .*{re.escape(advice)}"):
        load(text)


@given(
    st.sampled_from([*FIELDS, "seeds", "name", "sweep", "variants", "baseline", "search", "quick"]),
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
        max_leaves=3,
    ),
)
def test_any_value_is_accepted_or_explained(key, value):
    try:
        assert load_experiment({key: value}).variants
    except LabError as error:
        assert str(error).startswith("config: ")


def test_extends_takes_settings_but_not_the_name_or_a_replaced_sweep(load):
    load("name: mum\nmodel.ff_dim: 5\nseeds: 2\nsweep: {model.norm: [pre]}", name="base.yaml")
    child = load("extends: base.yaml\nsweep: {model.num_heads: [4]}")
    assert (child.name, child.seeds) == ("exp", [0, 1])
    assert child.variants[0].settings.changed() == {"model.ff_dim": 5, "model.num_heads": 4}


def test_setting_a_key_that_the_parent_sweeps_narrows_the_sweep(load):
    load("sweep: {model.num_heads: [1, 2], model.norm: [pre, post]}", name="base.yaml")
    child = load("extends: base.yaml\nmodel.num_heads: 4")
    assert labels(child) == ["norm=pre", "norm=post"]
    assert child.variants[1].settings.changed() == {"model.num_heads": 4}


def test_set_pins_a_swept_key_and_can_add_one(load):
    sets = ["model.num_heads=4", "sweep.model.norm=[pre, none]", "seeds=[7]"]
    experiment = load("sweep: {model.num_heads: [1, 2]}", sets)
    assert (labels(experiment), experiment.seeds) == (["norm=pre", "norm=none"], [7])
    assert {variant.settings.model.num_heads for variant in experiment.variants} == {4}
    with pytest.raises(LabError, match=r"--set train\.epoch=1: .*'train\.epochs'"):
        load("seeds: 1", ["train.epoch=1"])


def test_quick_shrinks_what_is_not_swept(load):
    experiment = load("sweep: {data.maxlen: [200, 400]}\nseeds: 5", quick=True)
    assert (experiment.name, experiment.seeds) == ("exp-quick", [0, 1])
    sizes = [(v.settings.data.maxlen, v.settings.data.train_size) for v in experiment.variants]
    assert sizes == [(200, 8000), (400, 8000)]
    assert load("seeds: 1", quick=True).variants[0].settings.data.maxlen == 100


def test_a_shared_setting_that_no_variant_uses_is_pointed_out(load):
    assert "model.num_heads has no effect" in load("model: {kind: gru, num_heads: 4}").remarks[0]


SHIPPED = [
    pytest.param(path, id=path.stem, marks=[pytest.mark.hub] * needs_the_hub)
    for path in [*ROOT.glob("configs/*.yaml"), *ROOT.glob("sweeps/*.yaml")]
    for needs_the_hub in [bool(re.search(r"model: [\w-]+/", path.read_text("utf-8")))]
]


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("path", SHIPPED)
def test_a_shipped_file_resolves_to_a_config_for_the_same_experiment(path, quick):
    experiment = load_experiment(path, quick=quick)
    again = load_experiment(experiment.config)
    assert not [notice for notice in experiment.remarks if "Set to suit it" not in notice]
    for field in ("name", "seeds", "variants", "baseline", "search"):
        assert getattr(again, field) == getattr(experiment, field)


def test_the_ladder_ends_at_the_best_recipe_which_can_be_extended():
    best = ROOT / "configs/best.yaml"
    recipe = load_experiment(best).variants[-1].settings
    rungs = [rung.settings for rung in load_experiment(ROOT / "configs/ladder.yaml").variants]
    assert [rung for rung in rungs if not rung.is_linear][-1] == recipe
    deeper = load_experiment({"extends": str(best), "sweep": {"model.num_blocks": [1, 2]}})
    assert deeper.variants[0].settings == recipe


def test_the_generated_reference_is_current():
    for path, content in generated_files().items():
        assert (ROOT / path).read_text(encoding="utf-8") == content


def test_a_config_may_be_pasted_with_its_markdown_fence(tmp_path):
    (path := tmp_path / "e.yaml").write_text("```yaml\nseeds: 2\n```\n")
    assert list(load_experiment(path).seeds) == [0, 1]
