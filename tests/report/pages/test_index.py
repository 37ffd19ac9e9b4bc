import re

import numpy as np
import pandas as pd
import pytest
from helpers import stored_results, tiny_config
from PIL import Image
from playwright.sync_api import expect

from imdb_lab import list_results, run_sweep, view_results
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.results import Results
from imdb_lab.files import write_json
from imdb_lab.messages import collected
from imdb_lab.report.document.summary import readable_summary
from imdb_lab.report.publish import publish, write_tables

COLOURS = "chart.data.map(({name, line}) => [name, line.color])"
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
    expect(page.locator("fieldset").first).to_contain_text("finished: 6 of 6 runs done")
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
    expect(page.locator(".gtitle")).to_contain_text(re.compile("Data:.*IMDB.*Toy|Data:.*Toy.*IMDB"))
    colours = dict(page.evaluate(COLOURS))
    page.get_by_label("num_heads=1", exact=True).uncheck()
    assert dict(page.evaluate(COLOURS)).items() < colours.items()

    page.set_viewport_size({"width": 340, "height": 800})
    with page.expect_download() as download:
        page.click("#save")
    picture = np.array(Image.open(download.value.path()).convert("L"))
    assert picture.shape[1] == 1800 and picture.min() < 100
    assert picture[:, -6:].min() == picture[-6:].min() == 255  # nothing runs over an edge


def test_runs_are_filtered_sorted_and_compared_by_keyboard(out, visit):
    page = visit(view_results(out).path)
    page.keyboard.press("Tab")
    expect(page.locator("#metric")).to_be_focused()
    counts = {"heads": 6, "seed=0": 4, "learning_rate=1e-3": 10, "num_heads=1": 3, "heads=1": 0}
    for words, count in counts.items():
        page.fill("#filter", words)
        expect(page.locator("#count")).to_have_text(f"{count} of 10 runs")
    page.fill("#filter", "")
    page.focus("#filter")
    page.keyboard.type("HEADS pooling=average imdb")
    expect(page.locator("#count")).to_have_text("6 of 10 runs")
    for key in [*["Tab"] * 6, "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("[aria-sort=descending]")).to_have_text("Test")
    scores = [float(t[:-1]) for t in page.locator("#list td:nth-child(7)").all_text_contents()]
    assert scores == sorted(scores, reverse=True) and len(set(scores)) == 6
    for key in [*["Tab"] * 5, "Space", *["Tab"] * 3, "Space"]:
        page.keyboard.press(key)
    assert page.locator("#difference td").all_text_contents() == ["model.num_heads", "2", "1"]
    page.fill("#filter", "")
    assert page.locator("#list tbody th").last.text_content().endswith("apart: Toy strings")
    expect(page.locator("#list tr").last).to_contain_text("toy")


def test_the_page_says_what_the_report_says(tmp_path, visit):
    variants = {"plain": {}, "fold": {"data.fold": 1}, "wild": {"train.learning_rate": 0.9}}
    variants["pretrained"] = {"pretrain.objective": "cbow"}
    config = {"variants": variants, "seeds": 2}
    results = stored_results(tmp_path, config, lambda job: None if job.label == "wild" else 0.8)
    short = results.store.folder(results.baseline.done[0].run_id)
    record = short.unchecked_record().model_dump()
    write_json(short.path / "run.json", 1, record | {"history": record["history"][:2]})
    cbow = results.store.folder(pretrained := results.variants[-1].record.pretrained)
    fields = {"run_id": pretrained, "pretraining": {"train_seconds": 269}, "scores": None}
    write_json(cbow.path / "run.json", 1, record | fields | {"files": {}, "history": []})
    publish(results := Results.load(results.folder))

    (results.folder / "report.html").unlink()  # as in results from earlier releases
    page, table = visit(view_results(tmp_path).path), readable_summary(results)
    shown = [row.locator("th, td").all_text_contents() for row in page.locator("#answers tr").all()]
    assert shown == [table.header, *table.rows] and "269 + 3 s" in shown[-1]
    expect(page.locator("#answers p").first).to_have_text(headline(results)[0])
    expect(page.locator("#list tr").last).to_contain_text("269 + 3")
    page.select_option("#axis", "seconds")
    assert traces(page)[-1]["x"] == [270, 271, 272]
    assert page.evaluate("chart.data[0].text") == [*["mean of 2 seeds"] * 2, "one seed"]
    expect(page.locator("#warning")).to_contain_text("validated on different texts")
    for part in (".gtitle", "#experiments"):
        expect(page.locator(part)).to_contain_text(
            re.compile(r"wild.*2 of 2 runs\s*failed\s*\(diverged")
        )
    report = visit(tmp_path / page.get_by_role("link", name="report").get_attribute("href"))
    assert report.locator("table").count() and report.locator("img[src^=data]").count()


def test_a_search_shows_its_trials_and_the_terminals_total(tmp_path, visit, inline, monkeypatch):
    search = {
        "max_trials": 5,
        "finalists": 1,
        "parameters": {"model.regularization": [2, 3, 4, 5, 6, 7]},
    }
    totals, submit = [], inline.submit

    def looking(spec, folder):
        totals.append(list_results(tmp_path)["runs"][0])
        return submit(spec, folder)

    monkeypatch.setattr(inline, "submit", looking)
    with collected() as said:
        run_sweep(tiny_config({"model.kind": "tfidf"}, seeds=1, search=search), out=tmp_path)
    assert totals == [*map(int, re.findall(r"\[\d/(\d)\]", " ".join(said)))] == [6] * 6
    page = visit(tmp_path / "index.html")
    expect(page.locator("fieldset")).to_contain_text("finished: 6 of 6 runs")
    trials = page.locator("#list tr", has_text="regularization=")
    assert trials.locator("td:nth-child(7)").all_text_contents() == ["–"] * 5
    assert len(traces(page)) == 7
    expect(page.get_by_role("link", name="report")).to_be_visible()


def test_it_works_inside_a_notebook_and_beside_a_damaged_experiment(out, visit):
    (out / "toy/experiment.json").write_text("{")
    (out / "cell.html").write_text(
        f"<meta charset=utf-8>{view_results(out)._repr_html_()}", "utf-8"
    )
    frame = visit(out / "cell.html").frame_locator("iframe")
    expect(frame.locator("fieldset").last).to_contain_text("can't be read")
    frame.get_by_label("marked", exact=True).check()
    expect(frame.locator(".legendtext")).to_have_count(3)
