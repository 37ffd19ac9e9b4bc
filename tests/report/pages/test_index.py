import numpy as np
import pandas as pd
import pytest
from helpers import stored_results
from PIL import Image
from playwright.sync_api import expect

from imdb_lab import view_results
from imdb_lab.report.publish import write_tables
from imdb_lab.store.activity import announced

MARKUP = "<b>x</b></script><img src=x onerror=alert(1)> %{y} $a$"


def accuracy(job):
    return 0.6 + job.spec.settings.model.num_heads / 20 + job.spec.seed / 100


@pytest.fixture
def out(tmp_path):
    configs = [
        {"name": "toy", "data": {"source": "toy"}, "seeds": 1},
        {"name": "marked", "question": MARKUP, "variants": {MARKUP: {"model.pooling": "max"}}},
        {"name": "heads", "question": "Do heads help?", "sweep": {"model.num_heads": [1, 2]}},
    ]
    for config in configs:
        write_tables(stored_results(tmp_path, config, accuracy))
    return tmp_path


def traces(page):
    return page.evaluate("chart.data.map(({x, y, name}) => ({x, y, name}))")


def test_curves_are_chosen_read_and_saved_by_mouse(out, visit, width):
    page = visit(view_results(out).path, width)
    expect(page.locator("fieldset").first).to_contain_text("finished: 6 of 6 runs")
    history = pd.read_csv(out / "heads/history.csv")
    means = history.groupby(["model.num_heads", "epoch"])["val_accuracy"].mean().unstack()
    np.testing.assert_allclose([trace["y"] for trace in traces(page)], means)

    page.locator(".variant", has_text="<b>x</b>").click()
    expect(page.locator("#warning")).to_be_hidden()
    legend = page.locator(".legendtext").last.text_content()
    assert legend.replace(" ", "") == f"marked: {MARKUP}".replace(" ", "")
    page.select_option("#metric", "val_loss")
    page.check("#seeds")
    assert len(traces(page)) == 3 * 4 and traces(page)[0]["y"] == [0.6, 0.4, 0.41]
    page.locator(".point").last.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("0.4100")

    page.get_by_label("toy", exact=True).check()
    expect(page.locator("#warning")).to_contain_text("different data")
    expect(page.locator(".gtitle")).to_contain_text("different data")
    with page.expect_download() as download:
        page.click("#save")
    picture = Image.open(download.value.path())
    assert picture.format == "PNG" and len(picture.getcolors(10**6)) > 20


def test_runs_are_filtered_sorted_and_compared_by_keyboard(out, visit, width):
    page = visit(view_results(out).path, width)
    page.focus("#filter")
    page.keyboard.type("HEADS pooling=average imdb")
    expect(page.locator("#count")).to_have_text("6 of 10 runs")
    for key in [*["Tab"] * 6, "Enter", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("[aria-sort=descending]")).to_have_text("Test")
    scores = [float(t[:-1]) for t in page.locator("#list td:nth-child(7)").all_text_contents()]
    assert scores == sorted(scores, reverse=True) and len(set(scores)) == 6
    for key in [*["Tab"] * 5, "Space", *["Tab"] * 3, "Space"]:
        page.keyboard.press(key)
    assert page.locator("#difference td").all_text_contents() == ["model.num_heads", "2", "1"]


def test_the_page_follows_a_sweep_and_keeps_the_choices(out, visit):
    running = stored_results(out, {"name": "new", "seeds": [7]})
    folder = running.store.folder(running.baseline.done[0].run_id)
    with announced(out, "new") as hold:
        hold({folder.path.name: "default, seed 7"})
        folder.write_progress(0.5)
        page = visit(view_results(out).path)
        expect(page.locator("fieldset", has=page.locator("progress"))).to_contain_text(
            "running: 0 of 1"
        )
        page.get_by_label("num_heads=2").first.check()
        page.select_option("#axis", "seconds")
        page.fill("#filter", "seed=7")
        assert len(traces(page)) == 1
    write_tables(running)
    view_results(out)
    expect(page.locator("progress")).to_have_count(0, timeout=60_000)
    expect(page.locator("#count")).to_have_text("1 of 11 runs")
    assert len(traces(page)) == 2 and page.input_value("#axis") == "seconds"
    expect(page.locator("#filter")).to_be_focused()


def test_it_works_inside_a_notebook_and_beside_a_damaged_experiment(out, visit):
    (out / "toy/experiment.json").write_text("{")
    (out / "cell.html").write_text(
        f"<meta charset=utf-8>{view_results(out)._repr_html_()}", "utf-8"
    )
    frame = visit(out / "cell.html").frame_locator("iframe")
    expect(frame.locator("fieldset").last).to_contain_text("can't be read")
    frame.get_by_label("marked", exact=True).check()
    expect(frame.locator(".legendtext")).to_have_count(3)
