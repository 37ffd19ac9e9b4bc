"""Which changes to code make another run, without running any."""

import pytest
from helpers import tiny_config
from hypothesis import given
from hypothesis import strategies as st

from imdb_lab import LabError
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import Settings
from imdb_lab.store.identity import edits_for
from imdb_lab.usercode import edits, syntax
from imdb_lab.usercode.reference import read_reference

SOURCE = """\
import helper
SIZE = 3
OTHER = 4
def first(x):
    return helper.twice(x) + SIZE
def second(x):
    return f"{x!r:>{OTHER}}"
"""


@pytest.fixture
def digests(tmp_path):
    def digests(source=SOURCE, helper="def twice(x):\n    return 2 * x\n"):
        (tmp_path / "mine.py").write_bytes(source.encode())
        (tmp_path / "helper.py").write_text(helper)
        return [read_reference(tmp_path / "mine.py", n).digests for n in ("first", "second")]

    return digests


def test_a_change_reaches_only_the_parts_that_use_it(digests):
    def changed(*arguments, **options):
        return [
            old != new for old, new in zip(digests(), digests(*arguments, **options), strict=True)
        ]

    assert changed(SOURCE.replace("SIZE = 3", "SIZE = 3.0")) == [True, False]
    assert changed(SOURCE.replace("OTHER = 4", "OTHER = 5")) == [False, True]
    assert changed(helper="def twice(x):\n    return x + x\n") == [True, False]
    assert changed(SOURCE + "print(1)\n") == [True, True]
    assert changed(SOURCE + "if __name__ == '__main__':\n    first(1)\n") == [False, False]
    assert changed("\ufeff" + SOURCE.replace("\n", "\r\n")) == [False, False]


@given(st.lists(st.sampled_from(["", "  # why", "\n", "\n# note", "  "]), min_size=7, max_size=7))
def test_layout_never_counts(endings):
    lines = (line + end for line, end in zip(SOURCE.splitlines(), endings, strict=True))
    laid_out = '"""A docstring."""\n' + "\n".join(lines)
    # The same on every version of Python, or ids would differ between machines.
    assert syntax.digest(syntax.parse(laid_out, "mine.py")) == "da4e4f1eef2b30abafaa0f5a34cfb85e"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class Block:\n    def call(self)\n", r"mine.py:2: not valid Python"),
        ("!pip install keras\n", r"mine.py:1: .*notebook"),
        ("class block: ...\n", r"Did you mean 'block'"),
        ("class Block: ...\nmodel.fit(x, y, epochs=2)\n", r"mine.py:2: this trains a model"),
        (None, r"mine.py"),
    ],
)
def test_a_bad_file_is_refused_with_the_config(source, message, tmp_path):
    if source:
        (tmp_path / "mine.py").write_text(source)
    with pytest.raises(LabError, match=message):
        load_experiment(tiny_config({"model.block": f"{tmp_path / 'mine.py'}:Block"}))


def test_the_shipped_digests_are_current():
    """If the change keeps every number, run `python -m imdb_lab.usercode.edits`."""
    assert edits.SHIPPED.read_text("utf-8") == edits.current_state()


@pytest.mark.parametrize(
    ("file", "users"),
    [
        ("models/attention.py", {"transformer"}),
        ("networks/a/new_folder.py", {"transformer"}),
        ("kernels/new.py", {"transformer"}),
        ("config/schema.py", {"transformer", "tfidf"}),
        ("data/text/tokenizer.py", {"transformer", "tfidf"}),
        ("training/new.py", {"transformer", "tfidf"}),
        ("models/.ipynb_checkpoints/attention-checkpoint.py", set()),
        ("report/publish.py", set()),
    ],
)
def test_an_edit_to_the_package_bears_on_its_folders_runs(file, users, monkeypatch, tmp_path):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("EDITED = True")
    monkeypatch.setattr(edits, "ROOT", tmp_path)
    monkeypatch.setattr(edits, "edited_files", edits.edited_files.__wrapped__)
    kinds = ("transformer", "tfidf")
    assert {kind for kind in kinds if edits_for(Settings.from_flat({"model.kind": kind}))} == users


def test_an_edit_is_shown_as_the_parts_that_changed():
    text = (edits.ROOT / edits.SCHEMA).read_text("utf-8")
    edited = "# Mine.\n" + text.replace("SHORTEST_PASSAGE = 4", "SHORTEST_PASSAGE = 5  # why")
    edited = edited.replace("return self.model.kind_row.linear", "return False")
    shown = edits.changed_parts(edits.SCHEMA, edited).splitlines()
    assert [line.strip() for line in shown if line and not line.startswith("# line")] == [
        "SHORTEST_PASSAGE = 5  # why",
        "def is_linear(self) -> bool:",
        "return False",
    ]
    assert edited.splitlines()[int(shown[0].split()[-1]) - 1] == shown[1]
    assert edits.changed_parts("models/new.py", edited) == edited
