import csv
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import TINY
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

from imdb_lab import LabError, load_run, run_sweep
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import DataSettings, Settings
from imdb_lab.data.copies import copy_key
from imdb_lab.data.own.dividing import read_own
from imdb_lab.data.own.text_files import read_to_classify
from imdb_lab.data.sources import Sources
from imdb_lab.data.text.tokenizer import tokenize_for
from imdb_lab.messages import only_warnings

ODD = ["NA", "null", "10", 'Said "no"; twice,\nthen\tleft', "Très émouvant, 好看", "=1+1"]
ROWS = [[text, ("negative", "positive")[n % 2]] for n, text in enumerate([*ODD, *"abcdefghijklmn"])]
HEADER = ["review", "sentiment"]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def read(path, content=None, **settings):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_own(DataSettings(source=str(path), **settings))


def texts_in(path, column=None):
    return read_to_classify(path, DataSettings(), (), column)


def contents(corpus):
    parts = corpus.parts.values()
    return sorted(
        [t, corpus.classes[n]] for p in parts for t, n in zip(p.texts, p.labels, strict=True)
    )


CLEAN = table([HEADER, *ROWS])
SAVED = {
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.CSV": CLEAN.replace("\n", "\r\n"),
    "semicolons.csv": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "stops.csv": table([HEADER, *([a, b + "."] for a, b in ROWS[:6]), *ROWS[6:]]),
    "tabs.tsv": table([HEADER, *ROWS], delimiter="\t"),
    "blank.csv": table([[], HEADER, ["", ""], *ROWS[:5], [], [" "], *ROWS[5:], ["", "", ""]]),
    "title.csv": 'My "reviews, 2024\nText\n\n' + CLEAN,
    "case.csv": table([[" Review ", "SENTIMENT "], [ODD[0], " NEGATIVE "], *ROWS[1:]]),
    "index.csv": table([["", "Label", "text", "rating"], *([1, b, a, 5] for a, b in ROWS)]),
    "lines.jsonl": "\n\n".join(
        json.dumps({"Text": 10 if a == "10" else a, "label": b}) for a, b in ROWS
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    clean, saved = read(tmp_path / "clean.csv", CLEAN), read(tmp_path / name, SAVED[name])
    assert contents(saved) == sorted(ROWS)
    assert saved.info().fingerprint == clean.info().fingerprint
    assert texts_in(tmp_path / name) == [text for text, _ in ROWS]


@given(
    st.lists(
        st.text('a é",;\t\n\u2028'),
        min_size=6,
        max_size=6,
        unique_by=lambda text: copy_key(text.strip()),
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_survives_a_csv_writer(tmp_path_factory, texts, separator, quoting):
    assume(separator != "\t" or not any({"\t", "\n"} <= set(text) for text in texts))  # ambiguous
    rows = [[text, "xy"[n % 2]] for n, text in enumerate(texts)]
    content = table([HEADER, *rows], delimiter=separator, quoting=quoting)
    corpus = read(tmp_path_factory.mktemp("any") / "any.csv", content)
    assert contents(corpus) == sorted([text.strip(), label] for text, label in rows)


def test_a_stray_quote_in_an_unquoted_tsv_swallows_no_row(tmp_path):
    rows = [['"Open', "1"], ['shut"', "0"], *([text, str(n % 2)] for n, text in enumerate("abcd"))]
    corpus = read(tmp_path / "a.tsv", "\n".join(map("\t".join, [HEADER, *rows])) + "\t")
    assert contents(corpus) == sorted(rows)


def test_what_may_be_lost_is_said_on_every_read(tmp_path, said):
    (tmp_path / "a.csv").write_text(f"Title\n{CLEAN}", "utf-8")
    for _ in range(2):
        said.clear()
        Sources().open_for(Settings.from_flat({"data.source": f"{tmp_path}/a.csv"}))
        assert "a.csv:2: the column names" in said[-2]


def test_remarks_on_a_file_are_stored_even_if_nobody_heard_them(tmp_path, said):
    (tmp_path / "a.csv").write_text(f"Title\n{CLEAN}", "utf-8")
    settings = Settings.from_flat({"data.source": f"{tmp_path}/a.csv"})
    with only_warnings():
        Sources().open_for(settings)
    assert said == []
    Sources().open_for(settings)
    assert "a.csv:2: the column names" in said[0]


def test_own_texts_are_split_at_any_scripts_punctuation():
    text = "\u201cGreat\u201d\u2014don\u2019t «cafe\u0301»… 好看。"
    assert tokenize_for("a.csv", text) == ["great", "don't", "café", "好看"]
    assert len(tokenize_for("imdb", text)) == 3


def test_folders_and_a_separate_test_set(tmp_path):
    for number, (text, label) in enumerate(ROWS):
        file = tmp_path / "d" / ("train" if number < 16 else "Test") / label / f"{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        (file.parent / ".DS_Store").write_bytes(b"\xff")
    both = read(tmp_path / "d")
    assert contents(both) == sorted(ROWS)
    assert sorted(both.parts["test"].texts) == list("klmn")
    named = read(tmp_path / "d/train", test_source=str(tmp_path / "d/Test"))
    assert named.info().fingerprint == both.info().fingerprint
    (tmp_path / "d/Test").rename(tmp_path / "d/val")
    with pytest.raises(LabError, match="a part of the data, not a class"):
        read(tmp_path / "d")


def test_named_columns_groups_and_other_encodings(tmp_path):
    rows = [[f"film {n // 3}", f"é {n // 3}", ("2.0", "10")[n % 2]] for n in range(60)]
    content = table([["Film", "Avis", "Note"], *rows]).encode("cp1252")
    columns = {"text_column": "avis", "label_column": "note", "group_column": "film"}
    corpus = read(tmp_path / "a.csv", content, encoding="cp1252", **columns)
    train, test = (set(part.texts) for part in corpus.parts.values())
    assert (len(train), len(test), train & test) == (16, 4, set())
    assert corpus.classes == ("2", "10")
    assert "é 0" in train | test


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.encode("utf-16"), r"a.csv:1: .*data\.encoding"),
        ("a.csv", b"text,label\nok,1\ncaf\xe9,0", r"a.csv:3: .*data\.encoding"),
        ("a.csv", CLEAN + "so-so,\nmeh\n", r"a.csv:23: no label.* 2 of 22, on lines 23, 24"),
        ("a.csv", CLEAN + "a,NA\n" * 3, r"a.csv:23: no label"),
        ("a.csv", CLEAN * 3, r"a.csv:23: the column names again"),
        ("a.csv", "text,label\na,x\nb,X", "all 2 texts have the label 'x'"),
        ("a.csv", CLEAN + "c,positve", r"a.csv:23: too few rows.*'positve' has 1"),
        ("a.csv", CLEAN + "good, very good,positive", r"a.csv:23: 3 cells"),
        ("a.csv", CLEAN + '"open,positive\nb,negative', r"a.csv:23: a quoted text"),
        ("a.csv", "Title\nwords,label\na,1", r"a.csv:2: .*'words', 'label'.*data\.text_column"),
        ("a.csv", "text,review,label\na,b,1", "both 'text' and 'review'"),
        ("a.csv", "text,label\n", "holds no labelled text"),
        ("a.csv", "text,label\n" + "".join(f"a,{n}\n" for n in range(101)), "limit is 100"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": "b"', "a.jsonl:2: not a whole JSON"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": "b"}', "a.jsonl:2: no label"),
        ("a.xlsx", "PK", "save it as CSV"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_data_names_the_place_and_the_fix(tmp_path, name, content, message):
    with pytest.raises(LabError, match=message):
        read(tmp_path / name, content)


def test_a_label_that_only_the_test_set_has_is_refused(tmp_path):
    (tmp_path / "test.csv").write_text("text,label\na,Positive\nb,neutral")
    with pytest.raises(LabError, match=r"test.csv:3: the label 'neutral'"):
        read(tmp_path / "a.csv", CLEAN, test_source=str(tmp_path / "test.csv"))


def test_paths_are_relative_to_the_file_that_names_them(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/a.csv").touch()
    (tmp_path / "base/base.yaml").write_text("data.source: a.csv")
    (tmp_path / "child.yaml").write_text("extends: base/base.yaml")
    source = load_experiment(tmp_path / "child.yaml").base.data.source
    assert source == (tmp_path / "base/a.csv").resolve().as_posix()
    (tmp_path / "typo.yaml").write_text("seeds: 1\ndata.source: imbd")
    with pytest.raises(LabError, match=r"typo.yaml:2: .*Did you mean 'imdb'"):
        load_experiment(tmp_path / "typo.yaml")


def test_three_unbalanced_classes_from_sweep_to_explain(tmp_path, inline, cli):
    project, random = tmp_path / "mon été", np.random.default_rng(0)
    cues = {"=Bad": "awful", "Good": "great", "Médiocre 中": "meh"}
    labels = random.choice(list(cues), 400, p=[0.15, 0.7, 0.15])
    rows = [[f"w{n} {cues[label] if n % 7 else 'so'}", label] for n, label in enumerate(labels)]
    project.mkdir()
    (project / "=avis.csv").write_text(table([HEADER, *rows]), encoding="utf-8")
    variants = {
        "=net": TINY | {"model.kind": "mlp", "train.epochs": 8},
        "nb": {"model.kind": "nbsvm"},
    }
    config = {"data.source": "=avis.csv", "seeds": 1, "variants": variants}
    (project / "own.yaml").write_text(json.dumps(config))
    result = run_sweep(project / "own.yaml", out=project / "results")

    for row in result.runs.itertuples():
        probabilities, truth = load_run(project / "results/_runs" / row.run_id).test_predictions()
        expected = f1_score(truth, probabilities.argmax(axis=1), average="macro")
        assert row.test_macro_f1 == pytest.approx(expected) and expected > 0.7
        assert row.majority_accuracy == DummyClassifier().fit(truth, truth).score(truth, truth)
    report = (result.folder / "report.md").read_text(encoding="utf-8")
    assert "Macro F1" in report and "Maas" not in report
    assert "Médiocre 中" in (result.folder / "details.md").read_text(encoding="utf-8")
    cells = pd.read_csv(result.folder / "summary.csv")
    assert (cells["variant"][0], cells["data"][0]) == ("'=net", "'=avis.csv")
    assert cli("predict", result.folder, "meh")[1].startswith("Médiocre 中")
    assert cli("explain", result.folder, "awful")[0] == 0

    # Nothing stored names this machine's folders, so the project can move.
    for file in (project / "results").rglob("*.*"):
        assert tmp_path.name.encode() not in file.read_bytes(), file
    moved = shutil.move(project, tmp_path / "moved")
    assert cli("sweep", moved / "results/own/config.yaml", "--out", moved / "results")[0] == 0
    assert len(inline.trained) == 2
    with pytest.raises(LabError, match=r"has 3\. Use softmax"):
        run_sweep({"data.source": moved / "=avis.csv", "model.output": "sigmoid"}, out=moved)


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("Fine, really\nDull\n", ["Fine, really", "Dull"]),
        ('"Fine,\nreally"\n\nDull', ["Fine,\nreally", "Dull"]),
        ('"Wow" is all\nDull', ['"Wow" is all', "Dull"]),
        ("review\nFine, really", ["Fine, really"]),
        ("Review,\nid,text\n1,Fine", ["Fine"]),
        (",text\n0,Fine", ["Fine"]),
        ("Fun\nActing, content, music\nSo, no", ["Fun", "Acting, content, music", "So, no"]),
    ],
)
def test_texts_to_predict_lose_no_row(tmp_path, content, texts):
    (tmp_path / "a.csv").write_text(content)
    assert texts_in(tmp_path / "a.csv") == texts


@pytest.mark.parametrize("title", ["", "My reviews\n"])
def test_an_unusual_column_to_predict_must_be_named(tmp_path, title):
    (tmp_path / "a.csv").write_text(f"{title}id,avis\n1,Bien\n")
    assert texts_in(tmp_path / "a.csv", "Avis") == ["Bien"]
    with pytest.raises(LabError, match="--column"):
        texts_in(tmp_path / "a.csv")


def test_two_files_of_one_name_need_labels(tmp_path):
    files = [tmp_path / folder / "a.csv" for folder in "xy"]
    for file in files:
        file.parent.mkdir()
        file.touch()
    with pytest.raises(LabError, match="two variants would be called"):
        load_experiment({"sweep": {"data.source": files}})
