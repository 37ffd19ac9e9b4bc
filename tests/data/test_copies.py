"""No text stands on two sides of a split."""

import numpy as np
import pandas as pd
import pytest

from imdb_lab import LabError, load_data, run_sweep
from imdb_lab.data.sources import Sources

SPELLINGS = (str, str.upper, lambda text: f"“{text.replace(' ', ',  ')}…”<br />")
TEXTS = [f"word{n} café{n * 7} more{n * 3}" for n in range(300)]


def table(path, texts, labels=None, **columns):
    labels = np.arange(len(texts)) % 2 if labels is None else labels
    frame = pd.DataFrame({"text": texts, "label": labels, **columns})
    frame.to_json(path, orient="records") if path.suffix == ".json" else frame.to_csv(path)
    return str(path)


def parts(**data):
    """Which of TEXTS the training, validation and test parts hold."""
    found = load_data({"data": data})
    return [
        [int(text.lower().strip("“").split()[0].strip(",")[4:]) for text in part.texts]
        for part in (found.train, found.validation, found.test)
    ]


def are_apart(found):
    return sum(len(set(part)) for part in found) == len(set().union(*found))


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
@pytest.mark.parametrize("fold", [0, 3])
def test_copies_stay_together_whatever_their_spelling_and_label(tmp_path, name, fold):
    texts = [spell(text) for text in TEXTS for spell in SPELLINGS]
    found = parts(source=table(tmp_path / name, texts), fold=fold)
    assert are_apart(found) and [len(part) for part in found] == [648, 72, 180]


def test_random_labels_cannot_be_learned_from_copies(tmp_path, inline):
    labels = np.tile(np.random.default_rng(0).integers(2, size=300), 3)
    config = {"data.source": table(tmp_path / "a.csv", TEXTS * 3, labels), "model.kind": "tfidf"}
    assert run_sweep(config, out=tmp_path).runs["test_accuracy"][0] < 0.65


def test_given_parts_are_kept_apart_and_the_loss_is_counted(tmp_path, inline):
    data = {
        "source": table(tmp_path / "train.csv", TEXTS[:100]),
        "validation_source": table(tmp_path / "dev.csv", [t.upper() for t in TEXTS[90:120]]),
        "test_source": table(tmp_path / "test.json", TEXTS[:5] + TEXTS[110:130]),
    }
    expected = [[*range(5, 90)], [*range(90, 110)], [*range(5), *range(110, 130)]]
    assert parts(**data) == expected
    result = run_sweep({"data": data, "model.kind": "tfidf"}, out=tmp_path)
    assert "test parts: 25." in (result.folder / "details.md").read_text("utf-8")
    assert are_apart(parts(**data | {"test_source": None}))
    with pytest.raises(LabError, match=r"train.csv: all rows would be left out"):
        parts(**data | {"test_source": data["source"]})


@pytest.mark.parametrize(("linked", "kept"), [(2, 300), (100, 201)])
def test_groups_and_copies_both_stay_together(tmp_path, linked, kept):
    texts = [TEXTS[0] if n % 3 == 0 and n < 3 * linked else t for n, t in enumerate(TEXTS)]
    source = table(tmp_path / "a.csv", texts, author=np.arange(300) // 3)
    found = parts(source=source, group_column="author")
    assert are_apart([[n // 3 for n in part] for part in found])
    assert sum(map(len, found)) == kept and 0.15 < len(found[2]) / kept < 0.25


def test_a_group_of_the_test_file_is_not_trained_on(tmp_path):
    train = table(tmp_path / "a.csv", TEXTS[:100], author=np.arange(100) // 4)
    test = table(tmp_path / "b.csv", TEXTS[100:104], author=[0, 1, 50, 51])
    found = parts(source=train, test_source=test, group_column="author")
    assert sorted(found[0] + found[1]) == [*range(8, 100)]


def test_a_zip_from_when_copies_crossed_still_passes(tmp_path, inline, cli, monkeypatch):
    config = {"data.source": table(tmp_path / "a.csv", TEXTS * 3), "model.kind": "tfidf"}
    with monkeypatch.context() as patch:
        open_own = Sources._open_own
        patch.setattr(Sources, "_open_own", lambda s, data, how, _: open_own(s, data, "old", False))
        old = run_sweep(config, out=tmp_path / "old")
        assert cli("submit", old.folder, "--to", tmp_path / "old.zip")[0] == 0
    monkeypatch.setenv("IMDB_LAB_CACHE", str(tmp_path / "empty"))
    assert cli("check", tmp_path / "old.zip", "--to", tmp_path / "checks")[0] == 0
    assert not are_apart(
        [part.texts for old in [load_data(old.folder)] for part in (old.train, old.test)]
    )
    assert run_sweep(config, out=tmp_path).runs["run_id"][0] != old.runs["run_id"][0]
