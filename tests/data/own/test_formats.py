"""The same rows, saved in any format, are the same corpus and the same texts to classify."""

import csv
import gzip
import json
import zipfile

import hypothesis
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from imdb_lab import LabError
from imdb_lab.config.schema import DataSettings
from imdb_lab.data.copies import copy_key
from imdb_lab.data.own import unpacking
from imdb_lab.data.own.dividing import read_own
from imdb_lab.data.own.text_files import read_to_classify

TEXTS = ['A so-called "classic"', "NA", "007", "Très émouvant, 好看", 'Seen at 12"', *"abcdefg"]
FRAME = pd.DataFrame({"id": range(12), "text": TEXTS, "label": ["bad", "good"] * 6})
FINGERPRINT = "834b03821edb82c0"  # of FRAME in version 0.1.0, so its run ids stand
NUMBERED = {"header": False, "text_column": "2", "label_column": "3"}


def as_csv(**options):
    return lambda frame, path: frame.to_csv(path, **{"index": False} | options)


def as_json(**options):
    return lambda frame, path: frame.to_json(path, **options)


def as_excel(**options):
    return lambda frame, path: frame.to_excel(path, index=False, **options)


def as_r(separator, row_names):
    """R's write.table puts a backslash before a quote, and no name above its row numbers."""

    def write(frame, path):
        rows = [[*row][not row_names :] for row in frame.astype(str).to_numpy()]
        quoted = [['"{}"'.format(c.replace('"', r"\"")) for c in row] for row in rows]
        lines = map(separator.join, [['"text"', '"label"'], *quoted])
        path.write_text("\n".join(lines), encoding="utf-8")

    return write


def as_fasttext(line):
    return lambda frame, path: path.write_text(
        "".join(line.format(**row) for row in frame.to_dict("records")), encoding="utf-8"
    )


def as_wrapped_json(frame, path):
    path.write_text(json.dumps({"version": 2, "reviews": frame.to_dict("records")}))


WAYS = {
    "plain.csv": (as_csv(), {}),
    "indexed.csv": (as_csv(index=True, lineterminator="\r\n"), {}),
    "semicolons.csv": (as_csv(sep=";", quoting=csv.QUOTE_ALL, encoding="utf-8-sig"), {}),
    "no_suffix": (as_csv(sep="\t"), {}),
    "unicode.txt": (as_csv(sep="\t", encoding="utf-16"), {"encoding": "utf-16"}),
    "numbered.csv": (as_csv(), NUMBERED | {"header": True}),
    "headerless.csv": (as_csv(header=False, quoting=csv.QUOTE_NONNUMERIC), NUMBERED),
    "headerless.txt": (as_csv(header=False, sep="\t"), NUMBERED),
    **{f"packed.csv.{kind}": (as_csv(), {}) for kind in ("gz", "bz2", "xz", "zip")},
    "lines.jsonl": (as_json(orient="records", lines=True), {}),
    "lines.jsonl.gz": (as_json(orient="records", lines=True), {}),
    "lines_without_suffix": (as_json(orient="records", lines=True), {}),
    **{
        f"{orient}.json": (as_json(orient=orient, indent=1), {})
        for orient in ("records", "columns", "index", "split", "table")
    },
    "values.json": (as_json(orient="values"), NUMBERED),
    "wrapped.json": (as_wrapped_json, {}),
    "sheet.xlsx": (as_excel(), {}),
    "lowered.xlsx": (as_excel(startrow=2, startcol=1), {}),
    "headerless.xlsx": (as_excel(header=False), NUMBERED),
    "table.parquet": (lambda frame, path: frame.to_parquet(path), {}),
    "by_label.parquet": (lambda frame, path: frame.set_index("label").to_parquet(path), {}),
    "categories.parquet": (lambda frame, path: frame.astype("category").to_parquet(path), {}),
}
WAYS_FOR_ONE_LINE = {
    "r.tsv": (as_r("\t", row_names=False), {}),
    "r.csv": (as_r(",", row_names=False), {}),
    "r_row_names.tsv": (as_r("\t", row_names=True), {}),
    "fasttext.txt": (as_fasttext("__label__{label} {text}\n"), {}),
    "fasttext.train": (as_fasttext("{text} __label__{label}\r\n"), {}),
}


def read(path, **settings):
    return read_own(DataSettings(source=str(path), **settings))


def saved(folder, name, frame):
    """The corpus and the texts to classify, from `frame` saved in one of the ways."""
    write, settings = (WAYS | WAYS_FOR_ONE_LINE)[name]
    write(frame, folder / name)
    corpus = read(folder / name, **settings)
    return corpus, read_to_classify(folder / name, DataSettings(**settings), corpus.classes)


@pytest.mark.parametrize("name", WAYS | WAYS_FOR_ONE_LINE)
def test_every_format_gives_the_same_corpus(tmp_path, name):
    corpus, texts = saved(tmp_path, name, FRAME)
    assert (corpus.classes, texts) == (("bad", "good"), TEXTS)
    assert corpus.info().fingerprint == FINGERPRINT


@hypothesis.settings(max_examples=200)
@given(
    name=st.sampled_from(list(WAYS)),
    texts=st.lists(
        st.text("a é好'\",;|\\\t\n\u2028", max_size=8),
        min_size=6,
        max_size=6,
        unique_by=lambda text: copy_key(text.strip()),
    ),
    labels=st.sampled_from([("no", "yes"), (-1, 1), (0.5, 10.0), ("so, so", "très bon")]),
)
def test_any_rows_come_back(tmp_path_factory, name, texts, labels):
    if name in ("no_suffix", "unicode.txt", "headerless.txt"):
        assume(not any({"\t", "\n"} <= set(text) for text in texts))  # ambiguous
    assume(texts[-1].strip())  # or it is taken for a row of totals
    frame = pd.DataFrame({"id": range(6), "text": texts, "label": labels * 3})
    corpus, to_classify = saved(tmp_path_factory.mktemp("any"), name, frame)
    assert to_classify == [text.strip() for text in texts]
    parts = corpus.parts.values()
    found = [row for part in parts for row in zip(part.texts, part.labels, strict=True)]
    assert sorted(found) == sorted(zip(to_classify, [0, 1] * 3, strict=True))


def test_a_row_of_totals_is_no_text_to_classify(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,stars\n1,Fine.,4\n2,Dull.,1\nTotal,,5\n")
    assert read_to_classify(tmp_path / "a.csv", DataSettings(), ()) == ["Fine.", "Dull."]


def test_a_zip_may_hold_notes_but_only_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        for name in ("data/Reviews.csv", "__MACOSX/data/._Reviews.csv", "README.md"):
            archive.writestr(name, FRAME.to_csv())
    assert read(tmp_path / "archive.zip").info().fingerprint == FINGERPRINT
    with zipfile.ZipFile(tmp_path / "archive.zip", "a") as archive:
        archive.writestr("more.csv", FRAME.to_csv())
    with pytest.raises(LabError, match=r"holds data/Reviews.csv, more.csv.* Unpack it"):
        read(tmp_path / "archive.zip")


def test_the_limit_on_size_counts_the_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"text,label\n" + b"a,1\n" * 1000))
    with pytest.raises(LabError, match="over 1,000 bytes"):
        read(tmp_path / "a.csv.gz")


@pytest.mark.parametrize("name", ["packed.csv.gz", "packed.csv.zip", "sheet.xlsx", "table.parquet"])
def test_a_cut_download_is_refused(tmp_path, name):
    WAYS[name][0](FRAME, path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(LabError, match=r"can't be opened as .* Download it again"):
        read(path)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("packed.csv.gz", ":5"),
        ("headerless.csv", ":4"),
        ("lines.jsonl", ":4"),
        ("records.json", ":17"),
        ("columns.json", ", row 4"),
        ("lowered.xlsx", ":7"),
        ("table.parquet", ", row 4"),
    ],
)
def test_every_format_names_the_place_of_a_missing_label(tmp_path, name, place):
    with pytest.raises(LabError, match=f"{name}{place}: no label"):
        saved(tmp_path, name, FRAME.assign(label=FRAME["label"].where(FRAME["id"] != 3)))


def test_the_sheet_with_the_columns_is_read_and_named(tmp_path, said):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Our survey"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Answers")
    assert read(tmp_path / "a.xlsx").info().fingerprint == FINGERPRINT
    assert "the sheet 'Answers' is read, and not Notes" in said[0]


def test_long_ids_in_parquet_stay_apart(tmp_path):
    authors = pd.array([None, *(2**60 + n for n in range(11))], dtype="Int64")
    FRAME.assign(author=authors).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", group_column="author").info().fingerprint == FINGERPRINT


@pytest.mark.parametrize("names", ["reviews.{}", "{}.txt", "{}.csv", "{}", "{}.txt.gz"])
def test_a_file_for_each_class(tmp_path, names):
    (tmp_path / "README").write_text("About these files")
    for label, rows in FRAME.groupby("label"):
        content = "\n".join(rows["text"]).encode()
        packed = gzip.compress(content) if names.endswith(".gz") else content
        (tmp_path / names.format(label)).write_bytes(packed)
    corpus = read(tmp_path)
    found = {
        text: corpus.classes[label]
        for part in corpus.parts.values()
        for text, label in zip(part.texts, part.labels, strict=True)
    }
    assert found == dict(zip(FRAME["text"], FRAME["label"], strict=True))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.txt": "a\nb\nc", "dev.txt": "d\ne\nf"}, "parts of the data.*validation_source"),
        ({"a.csv": FRAME.to_csv(), "b.csv": FRAME.to_csv()}, "a.csv: has labels of its own"),
        ({"shop.txt": "a\t0\nb\t1\nc\t0", "cafe.txt": "d\t1\ne\t0"}, "can't find a text column"),
        ({"1.txt": "a", "2.txt": "b", "3.txt": "c"}, "nothing gives its class"),
        ({"good.txt": "a\nb\nc", "bad.txt": "\n"}, "bad.txt: a class without texts"),
    ],
)
def test_files_that_are_no_classes_are_refused(tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(LabError, match=message):
        read(tmp_path)


def test_lines_are_counted_through_a_long_file(tmp_path):
    rows = '"Two\nlines, and a few more words é",bad\nOne,good\n' * 15_000
    (tmp_path / "a.csv").write_text(f"text,label\n{rows}Last,", encoding="utf-8")
    with pytest.raises(LabError, match=r"a.csv:45002: no label.* 1 of 30,001"):
        read(tmp_path / "a.csv")


def test_a_quoted_text_may_run_over_the_pieces_that_a_file_is_read_in(tmp_path):
    long = "A line, and more of it.\n" * 10_000 + "End"
    FRAME.assign(text=[long, *TEXTS[1:]]).to_csv(tmp_path / "a.csv")
    assert read_to_classify(tmp_path / "a.csv", DataSettings(), ()) == [long, *TEXTS[1:]]
