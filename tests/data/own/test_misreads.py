"""Files that could lose rows or gain classes without a word."""

import pytest

from imdb_lab import LabError
from imdb_lab.config.schema import DataSettings
from imdb_lab.data.own.dividing import read_own
from imdb_lab.data.own.text_files import read_to_classify

ROWS = "".join(f"{('bad', 'good')[n % 2]},take {n}\n" for n in range(8))
NUMBERED = {"header": False, "label_column": "1", "text_column": "2"}


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **settings):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_own(DataSettings(source=str(tmp_path / name), **settings))

    return read


def labelled(*labels):
    return "text;label\n" + "".join(f"take {n};{label}\n" for n, label in enumerate(labels * 3))


@pytest.mark.parametrize(
    "content",
    [
        f'label,text\nbad,"Worst ever\n{ROWS}bad,on a 12"\n{ROWS}',
        'id,label,text,n\n1,bad,"Oh, no,1\n2,good,a 12",1\n' + "3,bad,a,1\n4,good,b,1\n" * 3,
        'title,text,label\n"Heat,a,bad\nPi 2",b,good\n' + "c,d,bad\ne,f,good\n" * 3,
    ],
)
def test_rows_between_two_stray_quotes_are_refused(read, content):
    with pytest.raises(LabError, match=r"a.csv:2: a quote opens here and closes on line"):
        read(content)


@pytest.mark.parametrize("names", ["label\ttext", "label\ttext\tnote"])
@pytest.mark.parametrize("last", ['bad\ton a 12"\n', ""])
def test_stray_quotes_in_a_tsv_cost_no_row(read, names, last):
    rows = ROWS.replace(",", "\t")
    parts = read(f'{names}\nbad\t"Worst ever\n{rows}{last}', "a.tsv").parts.values()
    expected = ['"Worst ever', *(f"take {n}" for n in range(8)), *['on a 12"'] * bool(last)]
    assert sorted(text for part in parts for text in part.texts) == sorted(expected)


def test_a_tsv_is_cut_at_tabs_though_its_commas_are_more_regular(read):
    rows = ROWS.replace(",", "\t").replace("\n", ", really\n").replace("really", "really\t", 2)
    parts = read(rows, "a.tsv", **NUMBERED).parts.values()
    assert sorted(t for part in parts for t in part.texts) == [
        f"take {n}, really" for n in range(8)
    ]


def test_spaces_may_follow_a_closing_quote(read):
    parts = read(f'label,text\n"good" ,"So ""so"" , really"  \n{ROWS}').parts.values()
    assert 'So "so" , really' in [text for part in parts for text in part.texts]


@pytest.mark.parametrize("text", ["Who was number {} ?", "Was {0}, then, number {0} ?"])
@pytest.mark.parametrize(
    ("top", "line", "settings"),
    [
        ("", "{0} {1}", NUMBERED),
        ("", "{1}  {0}", NUMBERED | {"label_column": "2", "text_column": "1"}),
        ("label text\n", "{0} {1}", {}),
    ],
)
def test_a_space_may_part_the_label_from_the_text(read, tmp_path, text, top, line, settings):
    rows = [(("HUM:ind", "LOC:city", "NUM:date")[n % 3], text.format(n)) for n in range(18)]
    corpus = read(top + "\n".join(line.format(*row) for row in rows), "a.label", **settings)
    found = [
        (corpus.classes[label], text)
        for part in corpus.parts.values()
        for label, text in zip(part.labels, part.texts, strict=True)
    ]
    assert sorted(found) == sorted(rows)
    texts = read_to_classify(tmp_path / "a.label", DataSettings(**settings), corpus.classes)
    assert texts == [text for _, text in rows]


@pytest.mark.parametrize(
    "labels",
    [
        ("0", "2", "0,2"),
        ("0|1", "1|2", "2|0"),
        ("joy", "fear", "joy|fear"),
        ("joy", "fear", '"Fear; joy"'),
        ("joy", "fear", "joy fear"),
        ("joy", "fear", "joy/fear"),
        ("joy", "fear", "anger,shame"),
        ("喜", "怒", "喜、怒"),
        ("[0]", "[1]", "[0, 2]"),
        ("['joy']", "['fear']", "['joy', 'fear']"),
        ("__label__a", "__label__b", "__label__a __label__b"),
    ],
)
def test_several_labels_in_a_cell_are_refused(read, labels):
    with pytest.raises(LabError, match=r"a.csv:[24]: .* holds several labels"):
        read(labelled(*labels))


@pytest.mark.parametrize(
    "labels",
    [
        ("good", "bad", "good, not great"),
        ("good", "very good", "not good"),
        ("1", "1,5", "2", "4,5", "5"),
        ("Sci/Tech", "World", "Food & Drink"),
        ("bad, mildly", "bad, very", "good, mildly", "good, very"),
    ],
)
def test_a_class_may_have_a_long_name(read, labels):
    assert len(read(labelled(*labels)).classes) == len(labels)


def test_a_text_of_several_lines_is_not_taken_for_rows(read, said):
    read(f'label,text\ngood,"Well, fine.\nThen, sadly, dull."\n{ROWS}')
    assert said == ["a.csv: 4 bad, 5 good."]


@pytest.mark.parametrize("above", ["good,fun\n", "Title\nbad,dull\n", "meh,so so\n" * 3])
def test_labelled_rows_above_the_header_are_refused(read, above):
    with pytest.raises(LabError, match=r"a.csv:[12]: a labelled row appears above the column"):
        read(f"{above}label,text\n{ROWS}")


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (("+1", "-1"), ("-1", "+1")),
        (("1", "+1", "1.0", "\u22121"), ("\u22121", "1")),
        (("10", "9", "09", "9"), ("9", "10")),
        (("0,5", "0.5", ".50", "0.5", "1e1", "2"), ("0.5", "2", "1e1")),
        (("no", "no", "\uff4e\uff4f", "yes"), ("no", "yes")),
    ],
)
def test_labels_that_are_numbers_compare_as_numbers(read, written, classes):
    assert read(labelled(*written)).classes == classes


def test_control_codes_in_labels_and_messages_are_shown_as_text(read, said):
    assert read(labelled("\x1b[31mred", "nul\0")).classes == (r"\x1b[31mred", r"nul\x00")
    assert said[0].isprintable()
    with pytest.raises(LabError, match=r"among '\\x1b\[2Jwords'"):
        read("\x1b[2Jwords,label\na,1")


def test_a_nul_does_not_end_a_text(read):
    parts = read(f"label,text\n{ROWS}good,before\0after").parts.values()
    assert "before\0after" in [text for part in parts for text in part.texts]


def test_a_column_called_no_keeps_its_groups_together(read):
    rows = "".join(f"{n // 4},film {n // 4},{n // 4 % 2}\n" for n in range(40))
    parts = read(f"No,text,label\n{rows}", group_column="No").parts
    assert len(set(parts["test"].texts) - set(parts["train"].texts)) * 4 == len(parts["test"].texts)


def test_excels_hint_at_the_separator_is_no_row(read, said):
    read(f"sep=,\n{ROWS}", **NUMBERED)
    assert said == ["a.csv: 4 bad, 4 good."]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (ROWS, {}, r"a.csv:1: can't find a text column.*data\.header: false"),
        (ROWS, {"header": False}, r"set data\.text_column to a number from 1"),
        (ROWS, NUMBERED | {"header": True}, r"a.csv:1: this is a labelled row.*header: false"),
        (ROWS, NUMBERED | {"text_column": "3"}, "is 3, but the columns go from 1 to 2"),
        (ROWS, NUMBERED | {"text_column": "0"}, "is 0, but the columns go from 1 to 2"),
        (ROWS, NUMBERED | {"text_column": "1"}, "mean the same column"),
        (f"label,text\n{ROWS}", NUMBERED, r"a.csv:1: too few rows.*data\.header: true"),
        (f"{ROWS}good,fun, really", NUMBERED, "a.csv:9: 3 cells"),
        ("__label__a one\n\n__label__a __label__b two", {}, "a.csv:3: 2 labels"),
        ("label,text\n" + "good,\nbad,\n" * 3, {}, "a.csv: holds no labelled text"),
        ("__label__a,__label__b one", {}, "a.csv:1: 2 labels"),
        ("\n", NUMBERED, "a.csv: the file is empty"),
        ("__label__a one\ntwo", {}, "a.csv:2: no label"),
        ('[{"text": "a", "label": 1},\n{"text": "b", "label": [1]}]', {}, "a.csv:2: a list"),
        ('[{"text": "a", "label": 1},\n{"text": "b", "label": 0}', {}, "Is the file cut off"),
    ],
)
def test_a_wrong_layout_is_refused_with_its_fix(read, content, settings, message):
    with pytest.raises(LabError, match=message):
        read(content, **settings)
