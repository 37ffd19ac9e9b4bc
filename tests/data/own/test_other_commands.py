"""Reading texts for a model that is already trained."""

import pytest

from imdb_lab import LabError
from imdb_lab.config.schema import DataSettings
from imdb_lab.data.corpus import IMDB_CLASSES
from imdb_lab.data.own.labelled import read_with_classes
from imdb_lab.data.own.text_files import read_to_classify

CLASSES = ("bad", "good")
TEXTS = ["Fine, really", "Dull"]
HEADERLESS = DataSettings(header=False, label_column="1", text_column="2")
USUAL = DataSettings()


def file(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("name", "content", "data", "column"),
    [
        ("a.tsv", "good\tFine, really\nbad\tDull", HEADERLESS, None),
        ("a.txt", 'good,"Fine, really"\nbad,Dull', HEADERLESS, None),
        ("a.txt", "Fine, really\nDull", HEADERLESS, None),
        ("a.tsv", "1\tFine, really\n2\tDull", HEADERLESS, None),
        ("a.csv", 'text,id\n"Fine, really",1\nDull,2', HEADERLESS, None),
        ("a.tsv", "good\tFine, really\nbad\tDull", USUAL, "2"),
        ("a.tsv", "label\tavis\ngood\tFine, really\nbad\tDull", USUAL, "2"),
        ("a.csv", '0,1\n"Fine, really",a\nDull,b', USUAL, "0"),
        ("a.txt", "My reviews\nlabel;text\ngood;Fine, really\n;Dull", USUAL, None),
        ("a.txt", "id\tavis\n1\tFine, really\n2\tDull", DataSettings(text_column="avis"), None),
        ("a.csv", "text;short\na;Fine, really\nb;Dull", DataSettings(text_column="2"), None),
        ("a.txt", "__label__good Fine, really\nDull", USUAL, None),
    ],
)
def test_only_the_text_is_classified(tmp_path, name, content, data, column):
    assert read_to_classify(file(tmp_path, name, content), data, CLASSES, column) == TEXTS


@pytest.mark.parametrize(
    "lines",
    [["Great,loved it", "Bad, really"], ["Cost 1,000 or so", "Paid 2,500"], ['"Wow"', "Dull"]],
)
def test_sentences_are_not_cut_into_columns(tmp_path, lines):
    path = file(tmp_path, "a.txt", "\n".join(lines))
    assert read_to_classify(path, USUAL, CLASSES) == lines


@pytest.mark.parametrize(
    ("name", "content", "data"),
    [
        ("a.tsv", "Fine, really\t1\nDull\t0", USUAL),
        ("a.txt", "Fine, really\t1\nDull\t0", USUAL),
        ("a.csv", '"Fine, really", good', USUAL),
        ("a.csv", '3,"Fine, really"\n4,Dull', USUAL),
        ("a.tsv", "Fine\tgood\nDull\tbad", HEADERLESS),
    ],
)
def test_a_table_whose_text_column_is_unknown_asks_for_it(tmp_path, name, content, data):
    with pytest.raises(LabError, match="--column"):
        read_to_classify(file(tmp_path, name, content), data, CLASSES)


def test_a_labelled_row_is_not_taken_for_the_header(tmp_path):
    path = file(tmp_path, "a.tsv", "good\tFine\nbad\tDull\ngood\tFun")
    with pytest.raises(LabError, match=r"a.tsv:1: this is a labelled row"):
        read_to_classify(path, HEADERLESS.model_copy(update={"header": True}), CLASSES)


def test_labels_are_matched_to_a_models_classes(tmp_path, said):
    path = file(tmp_path, "a.csv", "text,label\na,+1\nb, MAYBE\nc,1.0")
    data = DataSettings(group_column="author")
    rows, labels = read_with_classes(path, data, ("-1", "1", "Maybe"))
    assert (rows.texts, labels.tolist()) == (["a", "b", "c"], [1, 2, 1])
    rows, labels = read_with_classes(path, data, ("-1", "1"))
    assert (rows.texts, labels.tolist(), rows.where(1)) == (["a", "c"], [1, 1], f"{path}:4")
    assert "a.csv:3: the model knows -1, 1, but not 'MAYBE' (1)" in said[0]
    with pytest.raises(LabError, match="no such file"):
        read_with_classes(tmp_path / "b.csv", data, CLASSES)


@pytest.mark.parametrize(("bad", "good"), [("neg", "pos"), ("0", "1"), ("-1", "+1")])
def test_other_spellings_of_imdbs_classes_are_matched_aloud(tmp_path, said, bad, good):
    path = file(tmp_path, "a.csv", f"text,label\na,{good}\nb,{bad}")
    assert read_with_classes(path, USUAL, IMDB_CLASSES)[1].tolist() == [1, 0]
    assert f"{bad} is taken for negative" in said[0]


def test_stars_are_not_taken_for_imdbs_classes(tmp_path):
    with pytest.raises(LabError, match="but not '1' \\(1\\), '2'"):
        read_with_classes(file(tmp_path, "a.csv", "text,stars\na,1\nb,2"), USUAL, IMDB_CLASSES)
