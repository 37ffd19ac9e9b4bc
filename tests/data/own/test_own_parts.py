"""The user's files from the cache to the split, and what the census says of them."""

import os

import numpy as np
import pytest
from helpers import stored_results

from imdb_lab import LabError
from imdb_lab.analysis.caveats import caveats
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import Settings
from imdb_lab.data import sources
from imdb_lab.data.cache import CachedArrays, CachedCorpus
from imdb_lab.data.own.census import take_census
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.messages import collected
from imdb_lab.store.identity import RunSpec
from imdb_lab.sweep.plan import Planner


def table(path, labels="ab" * 10, text="take {}"):
    rows = (f"{text.format(number)},{label}\n" for number, label in enumerate(labels))
    path.write_text("text,label\n" + "".join(rows), encoding="utf-8")
    return str(path)


def opened(source, **data):
    settings = Settings.from_flat({f"data.{k}": v for k, v in (data | {"source": source}).items()})
    return CachedCorpus(Sources().open_for(settings)), settings


def edit_unnoticed(path, old, new):
    """Keeps the file's size and time."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.mark.parametrize("has_test_file", [True, False])
def test_a_validation_file_is_the_validation_set(tmp_path, has_test_file):
    corpus, settings = opened(
        table(tmp_path / "train.csv"),
        validation_source=table(tmp_path / "dev.csv", "bab", "dev {}"),
        test_source=table(tmp_path / "test.csv", "ab", "test {}") if has_test_file else None,
    )
    texts = {name: corpus.texts(s.part, s.rows) for name, s in split(corpus, settings).items()}
    assert texts["validation"] == ["dev 0", "dev 1", "dev 2"]
    assert corpus.labels("validation").tolist() == [1, 0, 1]
    assert (len(texts["train"]), len(texts["test"])) == ((20, 2) if has_test_file else (16, 4))


@pytest.mark.parametrize("part", ["source", "test_source", "validation_source"])
def test_an_edit_that_keeps_size_and_time_is_new_data(tmp_path, part):
    keys = ("source", "test_source", "validation_source")
    files = {key: table(tmp_path / key, text=key + " take {}") for key in keys}
    before = opened(**files)[0].info
    edit_unnoticed(tmp_path / part, b"take 3", b"tape 3")
    after = opened(**files)[0].info
    assert after.fingerprint != before.fingerprint
    assert (after.test_fingerprint != before.test_fingerprint) == (part == "test_source")


def test_a_file_is_read_once_by_each_version_of_the_reader(tmp_path, monkeypatch):
    reads, read = [], sources.read_own
    monkeypatch.setattr(sources, "read_own", lambda *given: reads.append(1) or read(*given))
    source = table(tmp_path / "a.csv")
    assert (opened(source)[0] == opened(source)[0], len(reads)) == (True, 1)
    monkeypatch.setattr(sources, "READER_VERSION", sources.READER_VERSION + 1)
    opened(source)
    assert len(reads) == 2


def test_two_training_files_share_their_test_files_fingerprint(tmp_path):
    test = table(tmp_path / "test.csv", "bcbc", "test {}")
    few = opened(table(tmp_path / "few.csv", "bc" * 3), test_source=test)[0].info
    many = opened(table(tmp_path / "many.csv", "ABC" * 9), test_source=test)[0].info
    assert few.fingerprint != many.fingerprint
    assert few.test_fingerprint == many.test_fingerprint != ""
    other = table(tmp_path / "t.csv", "cbcb", "test {}")
    relabelled = opened(str(tmp_path / "few.csv"), test_source=other)
    assert relabelled[0].info.test_fingerprint != few.test_fingerprint


def test_broken_lines_of_a_vector_file_are_counted_and_edits_noticed(tmp_path):
    vectors = tmp_path / "a.vec"
    vectors.write_bytes(b"4 2\n\xe5\xa5 9 9\ntake 1 2\n3 5 6\ncut 7")
    settings = Settings.from_flat(
        {
            "data.source": table(tmp_path / "a.csv"),
            "model.embed_dim": 2,
            "pretrain.vectors": str(vectors),
        }
    )
    for _ in range(2):
        with collected() as said:
            first = Sources().pretraining_data(settings)
        assert "a.vec:2: skipped" in said[-1] and "Lines skipped: 2." in said[-1]
    assert CachedArrays(first).vectors().tolist() == [[1, 2], [5, 6]]
    edit_unnoticed(vectors, b"take 1", b"take 8")
    assert Sources().pretraining_data(settings) != first
    edit_unnoticed(vectors, b"3 5 6", b"3 556")
    with pytest.raises(LabError, match=r"a.vec:4: 1 numbers, where earlier lines have 2"):
        Sources().pretraining_data(settings)


@pytest.mark.parametrize("key", ["train_size", "test_size"])
def test_a_subset_without_room_for_every_class_is_refused_in_the_plan(tmp_path, key):
    table(tmp_path / "a.csv", "abc" * 10)
    (tmp_path / "a.yaml").write_text(f"data:\n  source: a.csv\n  {key}: 2")
    experiment = load_experiment(tmp_path / "a.yaml")
    with pytest.raises(LabError, match=rf"a.yaml:3: data.{key} is 2, .* Raise it to 3"):
        Planner(experiment, Sources()).jobs(experiment.variants)


@pytest.mark.parametrize("labels", ["a" * 19 + "b", "aaaaaabbbc", "a" * 11 + "b" * 9])
def test_subsets_keep_the_classes_shares_and_lie_within_each_other(tmp_path, labels):
    source, smaller = table(tmp_path / "a.csv", labels * 100), {"train": set(), "test": set()}
    shares = np.unique(list(labels), return_counts=True)[1] / len(labels)
    for size in (3, 40, 180):
        corpus, settings = opened(source, train_size=size, test_size=size)
        for part in smaller:
            rows = split(corpus, settings)[part].rows
            counts = np.bincount(corpus.labels(part)[rows], minlength=len(shares))
            assert counts.min() > 0 and counts.sum() == size and smaller[part] <= set(rows)
            assert size == 3 or np.abs(counts - shares * size).max() <= 1
            smaller[part] = set(rows)


@pytest.mark.parametrize(
    ("labels", "size", "is_new"), [("aaab", 20, True), ("aaab", None, False), ("ab", 20, False)]
)
def test_only_subsets_that_were_evened_out_get_new_ids(tmp_path, labels, size, is_new):
    corpus, settings = opened(table(tmp_path / "a.csv", labels * 30), train_size=size)
    released = Sources().open_for(settings, corpus.info.model_copy(update={"checked": False}))
    assert (
        len({RunSpec(settings, 0, data).run_id for data in (corpus.info, released)}) == 1 + is_new
    )


@pytest.mark.parametrize(
    ("text", "unspaced"),
    [
        ("这部电影的故事非常好看{}", True),
        ("หนังเรื่องนี้สนุกมากและน่าติดตาม {}", True),
        ("とても\u3000いい\u3000映画{}", False),
        ("यह फ़िल्म अच्छी है {}", False),
        ("Elokuva oli käsittämättömän mielenkiintoinen{}", False),
    ],
)
def test_the_census_tells_when_texts_have_hardly_any_spaces(tmp_path, text, unspaced):
    assert take_census(*opened(table(tmp_path / "a.csv", text=text))).unspaced == unspaced


@pytest.mark.parametrize("tokens", ["auto", "words", "characters"])
def test_texts_without_spaces_get_a_remark_that_names_the_setting(tmp_path, tokens):
    source = table(tmp_path / "a.csv", "ab" * 50, "这部电影的故事非常好看{}")
    results = stored_results(tmp_path, {"data": {"source": source, "tokens": tokens}, "seeds": 1})
    assert any("Set data.tokens: characters" in s for s in caveats(results)) == (tokens == "words")
