"""What people try in a config is either understood, or answered with the right next step."""

import numpy as np
import pandas as pd
import pytest

from imdb_lab import LabError
from imdb_lab.config.experiment import load_experiment


def searching(parameters, **settings):
    return {"search": {"parameters": parameters}, **settings}


def refusal(config):
    with pytest.raises(LabError) as error:
        load_experiment(config)
    return str(error.value)


def rate_from(distribution):
    return searching({"train.learning_rate": {"min": 0.1, "max": 1, "distribution": distribution}})


@pytest.mark.parametrize(
    ("config", "hint"),
    [
        (rate_from("log_uniform_values"), "write `log: true`"),
        ({"search": {"method": "bayes", "parameters": {}}}, "Did you mean 'bayesian'?"),
        ({"model.pooling": "avg"}, "Did you mean 'average'?"),
        (rate_from("int_uniform"), "needs whole numbers"),
        ({"model.pooling": "none"}, "Did you mean 'flatten'?"),
        ({"model.pooling": None}, "Did you mean 'flatten'?"),
        ({"sweep": {"model.pooling": ["max", "off"]}}, "Did you mean 'flatten'?"),
        ({"model.skip_connections": False}, "Did you mean 'model.residual'?"),
        ({"activation": "gelu"}, "Did you mean 'model.activation'?"),
    ],
)
def test_a_near_miss_points_to_what_exists(config, hint):
    assert hint in refusal(config)


@pytest.mark.parametrize(
    "config",
    [
        {"model.kind": "mamba"},
        {"model.kind": "gnn"},
        {"model.pooling": "min"},
        {"model.num_experts": 4},
        {"model.gate": True},
        {"model.positional": "alibi"},
        {"model.activation": "mish"},
        {"model.norm": "rms"},
    ],
)
def test_what_the_lab_lacks_points_to_writing_your_own(config):
    message = refusal(config)
    assert "docs/own-parts.md" in message and "Did you mean" not in message


def test_activation_residual_and_cnn_are_settings():
    model = load_experiment({"model.activation": "gelu", "model.residual": False}).base.model
    assert (model.activation, model.residual) == ("gelu", False)
    assert load_experiment({"model.kind": "cnn"}).base.model.kind == "cnn"


@pytest.mark.parametrize(
    "config",
    [
        {"sweep": {"model.positional": ["rotary", "none"]}},
        {"variants": {"a": {"model.positional": "none"}, "b": {"model.positional": "rotary"}}},
        searching({"model.positional": ["rotary", "none"]}),
    ],
)
def test_rotary_without_blocks_would_repeat_a_run(config):
    assert "has no effect when model.num_blocks is 0" in refusal(config | {"model.num_blocks": 0})
    assert load_experiment(config).varied == ["model.positional"]


@pytest.mark.parametrize(
    "values", [np.array([1, 2]), np.arange(1, 3), pd.Series([1, 2]), range(1, 3)]
)
def test_arrays_are_lists(values):
    listed = load_experiment({"sweep": {"model.num_heads": [1, 2]}, "seeds": [1, 2]})
    assert load_experiment({"sweep": {"model.num_heads": values}, "seeds": values}) == listed
    search = load_experiment(searching({"model.num_heads": values})).search
    assert search.parameters["model.num_heads"].values == [1, 2]
    overridden = load_experiment({}, {"sweep.model.num_heads": values})
    assert overridden.variants == listed.variants
