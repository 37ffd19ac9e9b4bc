import subprocess
import sys

import keras
import numpy as np
import pytest
from helpers import ROOT, tiny_settings
from numpy.testing import assert_allclose

from imdb_lab.config.experiment import load_experiment
from imdb_lab.models import TokenAndPositionEmbedding, TransformerBlock
from imdb_lab.networks.build import build_classifier, logits_model
from imdb_lab.networks.intermediates import activations
from imdb_lab.training.steps import build_steps

POOLINGS = ["average", "max", "flatten", "cls", "attention"]
POSITIONALS = ["learned", "sinusoidal", "rotary", "none"]
IDS = np.array([[1, 5, 9, 7, 22, 8], [1, 30, 6, 0, 0, 0], [1, 0, 0, 0, 0, 0]], "int32")

# Every pooling with every encoding, while the other settings take turns.
COMBINATIONS = [
    {
        "pooling": POOLINGS[n % 5],
        "positional": POSITIONALS[n % 4],
        "norm": ["post", "pre", "none"][n % 3],
        "head_dim": ["full", "split", 2][n // 2 % 3],
        "num_blocks": [1, 2, 1, 1, 0, 1, 2][n % 7],
        "mask_padding": n % 6 != 5,
        "dropout": [0.1, 0][n // 10],
        "output": ["softmax", "sigmoid"][n // 3 % 2],
    }
    for n in range(20)
] + [
    {"kind": "mlp", "num_layers": 2},
    {"kind": "rnn", "mask_padding": False},
    {"kind": "lstm", "bidirectional": True},
    {"kind": "gru", "num_layers": 2},
]


def settings_for(**model):
    return tiny_settings({f"model.{name}": value for name, value in model.items()})


def random_model(**model):
    classifier = build_classifier(settings_for(**model))
    random = np.random.default_rng(0)
    classifier.set_weights([random.normal(0, 0.4, weight.shape) for weight in classifier.weights])
    return classifier


def test_the_starter_has_the_examples_parameter_count():
    settings = load_experiment(ROOT / "configs/starter.yaml").variants[0].settings
    assert build_classifier(settings).count_params() == 657_758


@pytest.mark.parametrize("model", [{}, {"hidden_dim": 0}, {"kind": "mlp"}])
def test_flatten_starts_as_the_same_function_as_the_average(model):
    flat, average = (
        build_classifier(settings_for(pooling=name, **model)) for name in ("flatten", "average")
    )
    pairs = zip(flat.get_weights(), average.get_weights(), strict=True)
    average.set_weights([weight[: len(other)] for weight, other in pairs])
    assert abs(average.predict_on_batch(IDS) - 0.5).max() > 1e-4
    assert_allclose(flat.predict_on_batch(IDS), average.predict_on_batch(IDS), atol=1e-6)


def test_split_heads_keep_the_size_and_no_dropout_leaves_no_layer():
    sizes = {random_model(head_dim="split", num_heads=heads).count_params() for heads in (1, 2, 8)}
    assert len(sizes) == 1
    assert "Dropout" not in random_model(dropout=0).to_json()
    assert TransformerBlock(8, 2, 8, rate=0).attention_dropout is None


@pytest.mark.parametrize(
    "model",
    [{"pooling": pooling, "num_blocks": 2} for pooling in POOLINGS]
    + [{"positional": "rotary"}, {"pooling": "cls", "cls_attends_to_self": False}]
    + [{"kind": "mlp"}, {"kind": "lstm", "bidirectional": True, "num_layers": 2}],
    ids=str,
)
def test_extra_padding_changes_nothing_and_an_empty_review_is_finite(model):
    logits = logits_model(random_model(**model))
    assert_allclose(logits(np.pad(IDS, [(0, 0), (0, 9)])), logits(IDS), atol=1e-5)
    assert np.isfinite(logits(np.zeros((1, 6), "int32"))).all()


def test_unmasked_padding_does_count():
    logits = logits_model(random_model(mask_padding=False))
    assert np.abs(logits(np.pad(IDS, [(0, 0), (0, 9)])) - logits(IDS)).max() > 1e-3


@pytest.mark.parametrize("positional", POSITIONALS)
def test_word_order_matters_only_with_positions(positional):
    model = random_model(positional=positional)
    straight, shuffled = activations(model, np.stack([IDS[0], IDS[0, [0, 3, 5, 1, 2, 4]]]))[
        "pooled"
    ]
    change = np.abs(straight - shuffled).max()
    assert change < 1e-6 if positional == "none" else change > 1e-4


@pytest.mark.thorough
def test_every_combination_trains_shows_its_activations_and_loads_in_a_fresh_process(tmp_path):
    ids, expected = np.vstack([IDS, np.zeros((1, 6), "int32")]), []
    for number, model in enumerate(COMBINATIONS):
        classifier = random_model(**model)
        steps = build_steps(logits_model(classifier), settings_for(**model).train)
        before = classifier.get_layer("embeddings").get_weights()[-1]
        for _ in range(2):
            loss, _ = steps.train(ids, np.array([1, 0, 1, 0], "int32"), 0.01)
        assert np.isfinite(loss), model
        assert not np.allclose(classifier.get_layer("embeddings").get_weights()[-1], before), model

        inside, logits = activations(classifier, IDS), steps.logits(IDS)
        assert_allclose(inside["logits"], logits[:, -inside["logits"].shape[1] :], atol=2e-4)
        expected.append(classifier(ids))
        classifier.save(tmp_path / f"{number}.keras")

    script = (
        "import keras, numpy as np, imdb_lab.models\n"
        f"models = [keras.saving.load_model(f'{{n}}.keras') for n in range({len(expected)})]\n"
        f"np.save('loaded', [model(np.array({ids.tolist()})) for model in models])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert_allclose(np.load(tmp_path / "loaded.npy"), expected, atol=1e-6)


def test_activations_have_stable_names_and_shapes():
    inside = activations(random_model(head_dim=3, pooling="cls"), IDS)
    assert {name: value.shape[1:] for name, value in inside.items()} == {
        "embeddings": (6, 8),
        **{f"block_0.{name}": (6, 2, 3) for name in ("queries", "keys", "values")},
        **{f"block_0.{name}": (2, 6, 6) for name in ("scores", "pattern")},
        **{f"block_0.{name}": (6, 8) for name in ("attention_output", "after_attention", "output")},
        "pooled": (8,),
        "logits": (2,),
        "probabilities": (2,),
    }
    assert_allclose(inside["block_0.pattern"][1, :, :, :3].sum(-1), 1, atol=1e-6)


def test_the_layers_drop_into_a_students_own_model():
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((6,)),
            TokenAndPositionEmbedding(6, 40, 8),
            TransformerBlock(8, 2, 16, 0.1),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(2, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy")
    model.fit(IDS, np.array([1, 0, 1]), epochs=25, verbose=0)
    assert model.predict(IDS, verbose=0).argmax(1).tolist() == [1, 0, 1]
