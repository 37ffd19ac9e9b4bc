import numpy as np
import pytest
from helpers import stored_results
from playwright.sync_api import expect

from imdb_lab import report_results
from imdb_lab.explain.explanation import Explanation
from imdb_lab.explain.readers import Reading
from imdb_lab.explain.trained_run import Prediction, TrainedRun
from imdb_lab.report.pages.explain_page import Explained, write_explanations

WORDS = ["<i>a</i>", "fine", "film", "indeed"]


def page_of(folder, words, patterns):
    record = stored_results(folder, {"seeds": 1, "model": {"pooling": "max"}}).best_run()
    prediction = Prediction("", "positive", {"positive": 0.9}, [])
    reading, effects = Reading(words, [True] * len(words), 4), np.arange(len(words)) % 4.0
    explanation = Explanation(prediction, reading, "positive", effects, words, patterns, False)
    return write_explanations([Explained(TrainedRun(folder, record), [explanation], None)], folder)


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    """Head 0 is almost even, and in head 1 each word looks only at the next."""
    even = np.full((4, 4), 0.25) + np.array([0.001, -0.001, 0, 0])
    patterns = {"block 0, head 0": even, "block 0, head 1": np.roll(np.eye(4), 1, axis=1)}
    return page_of(tmp_path_factory.mktemp("explained"), WORDS, patterns)


def shades(page):
    script = "words => words.map(word => parseInt(word.style.background.slice(4)))"
    return page.locator(".attention button").evaluate_all(script)


def test_attention_is_shown_honestly_and_by_keyboard(explained, visit, width):
    page = visit(explained, width)
    readout, words = page.locator(".attention .readout"), page.locator(".attention button")
    expect(page.locator("h1")).to_contain_text("pooling=max")
    expect(page.locator(".remark")).to_contain_text("almost evenly")
    assert np.ptp(shades(page)) <= 2

    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".effects .readout")).to_have_text("“fine” changes the log-odds by +1.000.")
    for key in ("Tab", "ArrowDown", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(readout).to_contain_text("“fine” gives 100.0% of its attention to “film”")
    expect(page.locator(".remark")).to_be_empty()

    words.first.click()
    words.last.hover()
    expect(readout).to_contain_text("“<i>a</i>” gives")
    page.keyboard.press("ArrowRight")  # takes the pin along
    expect(readout).to_contain_text("“fine” gives")
    expect(page.locator(".queries .chosen")).to_have_text("fine")
    page.keyboard.press("Escape")
    words.nth(2).hover()
    expect(readout).to_contain_text("“film” gives")


def test_back_keeps_the_head_and_the_pin(explained, visit):
    page = visit(explained)
    page.select_option("select", index=1)
    page.locator(".attention button").nth(2).click()
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("select")).to_have_value("block 0, head 1")
    expect(page.locator(".attention .readout")).to_contain_text("“film” gives 100.0%")
    expect(page.locator(".effects button").last).to_have_css("print-color-adjust", "exact")


def test_a_tapped_words_number_is_on_a_phones_screen(tmp_path, visit):
    page = visit(page_of(tmp_path, WORDS * 150, {}), 390)
    page.locator(".effects button").nth(1).click()
    expect(page.locator(".effects .readout")).to_be_in_viewport(ratio=0.9)


@pytest.mark.painted
def test_a_report_is_legible_at_any_width(tmp_path, visit, width):
    variants = {"<b>plain</b>": {}, "a rather long label " * 3: {"model.num_heads": 1}}
    results = stored_results(tmp_path, {"variants": variants})
    wide = [" | ".join(cell for _ in range(30)) for cell in ("heading", "---", "0.12345")]
    (results.folder / "notes.md").write_text("\n".join([*wide, "", "$" + "x + " * 60 + "y$"]))
    page = visit(report_results(results.folder, format="html"), width)
    assert page.locator("table b").count() == 0
    for cell in page.locator("table").first.locator("td:visible").all():
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= width
    for part in page.locator("figure img, .diagram li").all():
        assert part.bounding_box()["x"] + part.bounding_box()["width"] <= width
    assert page.locator(".display img").bounding_box()["height"] >= 12
