import html
import json
import re
import zipfile

import pytest
from helpers import stored_results
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pypdf import PdfReader

from imdb_lab.config.experiment import load_experiment
from imdb_lab.data.sources import Sources
from imdb_lab.report.figures import draw_figures
from imdb_lab.report.figures.heatmap import grid_scores
from imdb_lab.report.figures.style import render
from imdb_lab.report.formats.markdown import escape
from imdb_lab.report.notes.writing import create_notes, read_discussion
from imdb_lab.sweep.plan import Planner

MARKUP = r'<b>x</b> *y* $\z$ #read("a") [l](u) a|b'
NOTES = """\
# Mine

**Heads** hardly matter <i>here</i>. <!-- hidden -->

1. `code` and [a link](https://example.org)

| a | b |
|---|---|
| 1 | 2 |

![again](curves.png) ![gone](../outside.png)
"""


@pytest.fixture
def results(tmp_path):
    config = {
        "name": "odd",
        "question": MARKUP,
        "variants": {MARKUP: {}, "b": {"model.norm": "pre"}},
    }
    results = stored_results(tmp_path, config, text=f"Review {MARKUP}")
    (results.folder / "notes.md").write_text(NOTES)
    return results


@given(st.text(r"ab1 .-+_*`<>[]()!#|&~\$;", min_size=1).filter(str.strip))
def test_escaped_text_renders_as_itself(text):
    rendered = MarkdownIt().enable(["table", "strikethrough"]).render(escape(text))
    assert rendered == f"<p>{html.escape(' '.join(text.split()))}</p>\n"


def text_of(path):
    if path.suffix == ".pdf":
        return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())
    page = path.read_text(encoding="utf-8")
    assert set(re.findall(r'src="([^;]*)', page)) <= {"data:image/png"}
    page = MarkdownIt().enable("table").render(page) if path.suffix == ".md" else page
    return " ".join(html.unescape(re.sub("<.*?>", "", page)).split())


@pytest.mark.parametrize("file_format", ["md", "html", "pdf"])
def test_a_report_holds_everything_and_text_stays_text(results, cli, file_format):
    code, out, _ = cli("report", results.folder, "--format", file_format, "--figures", "svg")
    path = results.folder / f"report.{file_format}"
    assert (code, out.strip()) == (0, str(path))
    text, details = map(text_of, (path, path.with_stem("details")))
    for phrase in ["(best)", "Heads hardly matter", "Maas", "Figure 2. again"]:
        assert phrase in text and phrase not in details
    for phrase in [f"Review {MARKUP}", "Predicted negative", "sweep config.yaml", "keras: 3.0"]:
        assert phrase in details and phrase not in text
    assert MARKUP in text and "hidden" not in text
    assert (results.folder / "curves.svg").exists()
    assert (results.folder / "notes.md").read_text("utf-8") == NOTES


def test_a_report_never_lands_on_the_notes(results, cli):
    assert cli("report", results.folder, "--to", results.folder / "notes.md")[0] == 2
    assert (results.folder / "notes.md").read_text("utf-8") == NOTES


def test_unanswered_prompts_are_no_discussion(tmp_path):
    create_notes(tmp_path)
    assert read_discussion(tmp_path, 3) == ""
    with (tmp_path / "notes.md").open("a") as notes:
        notes.write("Because.\n")
    assert read_discussion(tmp_path, 3) == "### Why\n\nBecause."


def test_a_bundles_configs_give_the_same_run_ids(results, tmp_path, cli):
    quick = stored_results(
        tmp_path, {"name": "q", "quick": True, "sweep": {"data.maxlen": [8, 20]}}
    )
    bundle = tmp_path / "hand in.zip"
    _, _, warnings = cli("submit", results.folder, "--to", bundle)
    assert "Fewer than two" in warnings and "discussion" not in warnings
    code, _, warnings = cli("submit", results.folder, quick.folder, "--to", bundle)
    assert "Fewer than two" not in warnings and "discussion is still empty" in warnings
    assert code == 0

    with zipfile.ZipFile(bundle) as packed:
        packed.extractall(tmp_path / "elsewhere")
    for name in ("report.pdf", "details.pdf", "odd/curves.png", "odd/runs.csv", "odd/notes.md"):
        assert (tmp_path / "elsewhere" / name).stat().st_size
    assert json.loads((tmp_path / "elsewhere/versions.json").read_text("utf-8")) == {
        "keras": ["3.0"]
    }
    for original in (results, quick):
        experiment = load_experiment(tmp_path / "elsewhere" / original.record.name / "config.yaml")
        jobs = Planner(experiment, Sources()).jobs(experiment.variants)
        assert {job.run_id for job in jobs} == {r.run_id for v in original.variants for r in v.done}


def test_an_oversized_bundle_is_refused(results, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("imdb_lab.handin.bundle.MAX_BYTES", 1000)
    code, _, message = cli("submit", results.folder, "--to", tmp_path / "big.zip")
    assert (code, (tmp_path / "big.zip").exists()) == (2, False)
    assert "the limit is" in message


@pytest.mark.painted
def test_compare_writes_one_table_and_two_figures(results, tmp_path, cli):
    other = stored_results(tmp_path, {"name": "max", "model.pooling": "max"})
    code, out, _ = cli("compare", results.folder, other.folder)
    assert code == 0
    assert "max: default" in out
    written = {path.name for path in (tmp_path / "compare-odd-max").glob("[!.]*")}
    assert written == {"summary.csv", "comparison.png", "time.png"}


@pytest.mark.painted
@pytest.mark.thorough
def test_figures_of_a_24_cell_grid_plot_its_numbers_inside_the_frame(tmp_path):
    def accuracy(job):
        return 0.5 + job.spec.settings.model.num_heads / 20 + job.spec.settings.model.dropout / 4

    sweep = {"model.num_heads": [1, 2, 3, 4, 5, 6], "model.dropout": [0, 0.1, 0.2, 0.4]}
    results = stored_results(tmp_path, {"sweep": sweep, "seeds": 1}, accuracy)
    assert grid_scores(results)[2][2, 3] == pytest.approx(0.5 + 3 / 20 + 0.4 / 4)
    figures = draw_figures(results)
    assert figures["curves"].axes[0].lines[-1].get_ydata().tolist() == [0.6, 0.4, 0.41]
    means = [line for line in figures["comparison"].axes[0].lines if line.get_marker() == "D"]
    assert [line.get_xdata()[0] for line in means[:3]] == pytest.approx([55, 57.5, 60])
    for figure in figures.values():
        render(figure)
        drawn, frame = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
        assert frame.contains(drawn.x0, drawn.y0) and frame.contains(drawn.x1, drawn.y1)
        assert "Data: IMDB" in figure.texts[1].get_text()
