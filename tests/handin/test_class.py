"""What only the whole class, its list or Gradescope can tell about a zip."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, stored_results

from imdb_lab import LabError, check_submissions, submit_results
from imdb_lab.handin.likeness import compare_zips
from imdb_lab.handin.outcome import Checked
from imdb_lab.handin.roster import Student, identify, read_roster
from imdb_lab.report.document.cover import Cover

PROSE = (
    "I expected more heads to help, because each can attend to another word. The curves lie on top "
    "of each other, so one head already finds the few words that give a review's mood away."
)
REWORDED = PROSE.replace("I expected", "We thought").replace("few", "FEW rare").replace(",", ";")
OTHER = (
    "I expected more heads to help a little. They did not: all four variants end within half a "
    "point, which is less than the gap between two seeds, and eight heads took twice as long."
)
CLASS = [Student("José Ruiz", "007"), Student("Ann Lee", "12"), Student("Bo Chen", "13")]


@pytest.fixture
def hand_in(tmp_path):
    folder = stored_results(tmp_path / "results", {"name": "one", "seeds": 1}).folder
    return lambda to, **cover: submit_results(folder, to=to, **cover).path


def test_copies_and_shared_ids_are_named(hand_in):
    first, second = hand_in("a.zip", student="S 1"), hand_in("b.zip", student="s1")
    third = hand_in("c.zip", authors="C")
    shutil.unpack_archive(third, "copy")
    a, b, c, copy = check_submissions([first, second, third, "copy"])
    assert a.result == b.result == "mismatch" and "b.zip" in a.findings[0].text
    assert c.result == copy.result == "passed"
    assert [f.text for f in c.findings] == ["It holds the very same files as copy."]


def test_reworded_prose_is_shown_beside_its_like_and_other_prose_is_not():
    chinese = "我以为更多的头会有帮助，但是所有的曲线几乎都重合在一起。"  # noqa: RUF001
    texts = [PROSE, f"{REWORDED} {'Then I tried more things. ' * 20}", OTHER, "No.", "No."]
    texts += [chinese, chinese.replace("我", "我们")]
    checked = [
        Checked(Path(f"{n}.zip"), fingerprint=str(n), writing={"notes.md": text})
        for n, text in enumerate(texts)
    ]
    compare_zips(checked)
    assert [len(one.findings) for one in checked] == [1, 1, 0, 0, 0, 1, 1]
    assert checked[0].result == "passed" and "1.zip" in checked[0].findings[0].text
    mine, theirs = checked[0].alike[0].sides.values()
    assert ["".join(text for text, _ in side) for side in (mine, theirs)] == texts[:2]
    assert "".join(text for text, is_shared in mine if not is_shared).split() == [
        "I",
        "expected",
        ".",
    ]


def test_several_processes_find_what_one_does(hand_in, monkeypatch):
    zips = [hand_in("a.zip", authors="A"), "gone.zip", hand_in("b.zip", authors="B")]
    alone = check_submissions(zips)
    monkeypatch.setattr("imdb_lab.handin.check.ZIPS_PER_WORKER", 1)
    monkeypatch.setattr("imdb_lab.machine.cores", lambda: 2)
    together = check_submissions(zips, to="together")
    assert [(c.paper, c.findings) for c in together] == [(c.paper, c.findings) for c in alone]
    assert Path("together", together[2].paper).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,José Ruiz\n12,Ann Lee\n",
        "\ufeffML 1\r\n\r\nSurname;First name;ID number\r\nRuiz;José;007\r\n;;\r\nLee;Ann;12\r\n",
        'Student,ID,SIS User ID\n    Points Possible,,\n"Ruiz, José",1,007\n"Lee, Ann",2,12\n',
        "Student ID\n7.0\n12.0\n",
        "name\nRUIZ Jose\nAnn Lee\n",
    ],
)
def test_a_class_list_is_read_as_gradebooks_save_it(text):
    Path("class.csv").write_text(text, encoding="utf-8", newline="")
    roster = read_roster(Path("class.csv"))
    assert len(roster) == 2
    assert identify(Cover(authors=["José Ruiz"], student="007"), roster) == (roster[:1], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [("7,Ann\n8,Bo", "class.csv:1: .*id,name"), ("id,name\n7,A\n7,B", "class.csv:3: .*same id")],
)
def test_a_class_list_with_a_mistake_is_refused(text, message):
    Path("class.csv").write_text(text)
    with pytest.raises(LabError, match=message):
        read_roster(Path("class.csv"))


def test_partners_count_and_a_friends_id_is_pointed_out():
    assert identify(Cover(authors=["Ann Lee", "Bo Chen"], student="12"), CLASS) == (CLASS[1:], [])
    found, (problem,) = identify(Cover(authors=["Bo Chen"], student="12"), CLASS)
    assert found == CLASS[2:] and "id of Ann Lee" in problem
    assert identify(Cover(authors=["Annie"], student="12"), CLASS)[0] == CLASS[1:2]


def test_the_missing_and_the_unknown_are_named(hand_in, cli):
    Path("class.csv").write_text("id,name\n12,Ann Lee\n13,Bo Chen")
    zips = [hand_in("a.zip", student="12"), hand_in("x.zip", authors="Xu")]
    code, out, _ = cli("check", *zips, "--roster", "class.csv")
    missing, unknown = out.split("No zip from")[1].split("From nobody on the class list")
    assert code == 0 and "Bo Chen (13)" in missing and "Ann" not in missing
    assert "x.zip: Xu" in unknown and "a.zip" not in unknown


def test_gradescope_gives_points_only_to_a_checked_zip_of_the_submitter(hand_in, monkeypatch):
    shutil.unpack_archive(hand_in("a.zip", authors="Ann Lee", student="12"), "submission")

    def graded(asked="", **user):
        Path("task.yaml").write_text(f"points: 5\n{asked}")
        Path("submission_metadata.json").write_text(json.dumps({"users": [user]}))
        check_submissions("submission", assignment="task.yaml", gradescope="results.json")
        written = json.loads(Path("results.json").read_text("utf-8"))
        assert written["test_output_format"] == "text"
        failed = [test["status"] == "failed" for test in written["tests"]]
        return written["score"], written["output"].split("\n")[0], failed

    none = [False] * 3
    assert graded(name="A. Lee", sid="12") == (5, "Result: passed", none)
    assert graded(name="Lee, Ann", sid=None) == (5, "Result: passed", none)
    assert graded("seeds: 4", sid=12) == (0, "Result: incomplete", [False, False, True])
    assert graded(name="Bo Chen", sid="13") == (0, "Result: mismatch", [False, True, False])
    assert graded(name="Bo Chen") == (0, "Result: partly checked", none)
    monkeypatch.delenv("IMDB_LAB_DATA")
    assert graded(sid="12") == (0, "Result: partly checked", none)


@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs Linux")
def test_the_autograder_reports_a_zip_that_fails(tmp_path):
    for folder in ("source", "submission"):
        Path(folder).mkdir()
    Path("venv").symlink_to(Path(sys.executable).parents[1])
    script = ["bash", ROOT / "configs/assignments/gradescope/run_autograder"]
    environment = os.environ | {"AUTOGRADER": str(tmp_path)}
    Path("source/assignment.yaml").write_text("points: 5")
    assert subprocess.run(script, env=environment).returncode == 0
    assert "unreadable" in json.loads(Path("results/results.json").read_text("utf-8"))["output"]


def test_a_partners_writing_is_credited_and_not_counted(hand_in):
    Path("results/one/notes.md").write_text(PROSE)
    theirs = hand_in("bob.zip", authors="Bob")
    mine = submit_results("bob.zip:one", to="carol.zip", authors="Carol").path
    Path("task.yaml").write_text("discussion: true")
    bob, carol = check_submissions([theirs, mine], assignment="task.yaml")
    assert (bob.result, bob.findings) == ("passed", [])
    assert (carol.result, carol.words) == ("incomplete", 0) and "By Bob" in carol.sheet
