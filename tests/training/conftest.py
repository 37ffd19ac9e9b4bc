import numpy as np
import pytest


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    """A text starts anywhere on its ring, goes round at least once, and ends after word 9."""
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("language") / "rings.csv"
    rows = [
        " ".join(f"{ring}{n % 10}" for n in range(random.integers(10), 20))
        + f" end{random.integers(5000)},{ring}"
        for ring in "ab" * 400
    ]
    path.write_text("\n".join(["text,label", *rows]))
    return {
        "data.source": str(path),
        "data.vocab_size": 24,
        "model.embed_dim": 16,
        "model.positional": "rotary",
        "model.norm": "pre",
        "pretrain.length": 12,
        "pretrain.epochs": 12,
        "pretrain.learning_rate": 0.02,
    }


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("pretrained")
