import csv
import shutil
from pathlib import Path

import pytest
from helpers import stored_results
from playwright.sync_api import expect

from imdb_lab import check_submissions, submit_results

MARKUP = "<b>x</b></script><img src=x onerror=alert(1)>"


@pytest.fixture
def check_class(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = {"name": "heads", "question": MARKUP, "seeds": 2, "sweep": {"model.num_heads": [1, 2]}}
    folder = stored_results(tmp_path / "results", config).folder
    (folder / "notes.md").write_text(f"One head is enough, as [](curves.png) shows. {MARKUP}")
    submit_results(folder, to="a.zip", authors=["Zoë Lee", "Bo Chen"])
    Path("b.zip").write_bytes(b"cut")
    Path("class.csv").write_text("id,name\n1,Zoë Lee\n2,Bo Chen\n3,=1+1", encoding="utf-8")
    Path("task.yaml").write_text("rubric: {Plots: 2, Why: 3}")
    return lambda *zips: check_submissions(zips, assignment="task.yaml", roster="class.csv")


def test_a_class_is_marked_by_keyboard_and_the_marks_outlive_the_tab(check_class, browser):
    check_class("a.zip", "b.zip")
    address, problems = Path("checks/marking.html").resolve().as_uri(), []
    context = browser.new_context()
    context.on("weberror", problems.append)
    context.on("dialog", problems.append)
    (page := context.new_page()).goto(address)
    page.keyboard.press("Enter")
    prose, curves = page.locator(".prose:visible"), page.locator(".evidence:visible img").first
    expect(prose).to_contain_text(f"shows. {MARKUP}")
    expect(curves).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator(".evidence:visible table")).to_contain_text("num_heads=1")
    assert prose.bounding_box()["x"] + prose.bounding_box()["width"] < curves.bounding_box()["x"]
    assert Path(
        "checks", page.locator(".paper").evaluate("a => decodeURI(a.getAttribute('href'))")
    ).exists()
    page.keyboard.type("1,5\n30\n")  # too many, so Enter stays in the box
    page.keyboard.press("Backspace")
    page.keyboard.type('\n=just "ok", sir\n1')
    expect(page.locator("#progress")).to_have_text("b.zip · zip 2 · 1 of 2 marked")
    page.close()

    shutil.copy("b.zip", "late.zip")
    check_class("late.zip", "a.zip", "b.zip")
    (page := context.new_page()).goto(address)
    page.keyboard.type("jjjk")
    expect(page.locator("#total")).to_have_text("4.5")
    with page.expect_download() as download:
        page.keyboard.press("s")
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
    marks = ["4.5", "1.5", "3", '\'=just "ok", sir', "passed", "a.zip"]
    assert rows == [
        ["id", "name", "total", "Plots", "Why", "comment", "result", "zip"],
        ["", "", "", "", "", "", "unreadable", "late.zip"],
        ["1", "Zoë Lee", *marks],
        ["2", "Bo Chen", *marks],
        ["", "", "", "1", "", "", "unreadable", "b.zip"],
        ["3", "'=1+1", "", "", "", "", "no zip", ""],
    ]
    context.close()
    assert not problems
