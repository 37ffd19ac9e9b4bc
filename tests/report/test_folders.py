"""What commands leave in an experiment's folder, and what they take from it."""

import zipfile

import pandas as pd
import pytest
from helpers import needs_links, stored_results
from matplotlib.figure import Figure
from pypdf import PdfReader

from imdb_lab import LabError, load_run, run_sweep
from imdb_lab.analysis.results import Results
from imdb_lab.outputs import write_output
from imdb_lab.report.document.summary import readable_summary
from imdb_lab.report.publish import publish
from imdb_lab.workflow.planning import Options, plan_sweep

HEADS = {"name": "a", "seeds": 2, "sweep": {"model.num_heads": [2, 4]}}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})


@pytest.fixture
def results(tmp_path):
    return stored_results(tmp_path / "out", HEADS)


def write_table(path, classes=("cold", "warm")):
    rows = [f"{name} day number {n},{name}" for name in classes for n in range(30)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["text,label", *rows]))
    return path


def test_every_format_is_refreshed_together(tmp_path, cli, monkeypatch):
    early = stored_results(tmp_path, HEADS, lambda job: None if job.spec.seed else 0.8)
    for file_format in ("html", "pdf"):
        cli("report", early.folder, "--format", file_format)
    assert "diverged" in (early.folder / "report.html").read_text("utf-8")
    for name in ("curves.svg", "time.png"):
        write_output(early.folder / name, "old")
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda _: {"curves": Figure()})
    publish(stored_results(tmp_path, HEADS))
    assert "diverged" not in (early.folder / "report.html").read_text("utf-8")
    assert not any(
        "diverged" in p.extract_text() for p in PdfReader(early.folder / "report.pdf").pages
    )
    assert "<svg" in (early.folder / "curves.svg").read_text("utf-8")
    assert not (early.folder / "time.png").exists()


def test_a_report_on_several_experiments_is_refreshed_in_every_format(results, cli):
    other = stored_results(results.store.out, {"name": "b"})
    cli("report", results.folder, other.folder, "--format", "html")
    (other.folder / "notes.md").write_text("Afterthought.")
    cli("report", results.folder, other.folder)
    assert "Afterthought." in (results.store.out / "report-a-b.html").read_text("utf-8")


@pytest.mark.parametrize(
    "name", ["experiment.json", "config.yaml", "runs.csv", "curves.pdf", "../_runs/x/run.md"]
)
def test_a_report_never_lands_on_results(results, cli, name):
    publish(results)
    before = {p: p.read_bytes() for p in results.store.out.rglob("*") if p.is_file()}
    code, _, said = cli("report", results.folder, "--format", "md", "--to", results.folder / name)
    assert code == 2 and "--to" in said
    assert {p: p.read_bytes() for p in results.store.out.rglob("*") if p.is_file()} == before


def test_accents_get_the_mark_that_excel_needs(results, tmp_path):
    accented = stored_results(tmp_path, {"variants": {"déjà vu": {}}})
    for each in (results, accented):
        publish(each)
    for name in ("runs.csv", "history.csv", "summary.csv"):
        assert (accented.folder / name).read_bytes().startswith(b"\xef\xbb\xbf")
        assert set(pd.read_csv(accented.folder / name)["variant"]) == {"déjà vu"}
    assert (results.folder / "runs.csv").read_bytes().startswith(b"run_id,")


def test_submit_skips_what_is_no_experiment_but_not_a_typo(results, tmp_path, cli):
    out, to = results.store.out, tmp_path / "all.zip"
    (out / "report-a-b.md").touch()
    code, _, said = cli("submit", *out.iterdir(), "--to", to)
    assert code == 0 and "Skipped" in said and "_runs" in said
    assert cli("submit", results.folder, out / "b", "--to", to)[0] == 2
    assert cli("submit", out / "_runs", "--to", to)[0] == 2


@needs_links
def test_notes_that_link_outside_are_not_handed_in(results, tmp_path, cli):
    (tmp_path / "diary.md").write_text("Private thoughts.")
    (results.folder / "notes.md").symlink_to(tmp_path / "diary.md")
    code, _, said = cli("submit", results.folder, "--to", tmp_path / "a.zip")
    assert code == 0 and "notes.md is a link to a file outside" in said
    with zipfile.ZipFile(tmp_path / "a.zip") as bundle:
        assert not any(b"Private" in bundle.read(name) for name in bundle.namelist())


def test_submit_warns_of_data_and_code_that_changed_since(tmp_path, inline, cli):
    table, code = write_table(tmp_path / "days.csv"), tmp_path / "mine.py"
    code.write_text("def clean(text):\n    return text\n")
    config = {"model.kind": "tfidf", "data.source": table, "data.preprocess": f"{code}:clean"}
    command = ("submit", run_sweep(config, out=tmp_path).folder, "--to", tmp_path / "a.zip")
    write_table(table)
    assert "was trained" not in cli(*command)[2]
    table.write_text(table.read_text("utf-8").replace("day", "night"))
    code.write_text("def clean(text):\n    return text.lower()\n")
    said = cli(*command)[2]
    assert "days.csv changed after" in said and "mine.py:clean changed after" in said
    table.unlink()
    status, _, said = cli(*command)
    assert status == 0 and "days.csv was moved" in said


@pytest.mark.parametrize(
    "overrides",
    [
        lambda table: [f"data.source={table}"],
        lambda table: ["data.source=~/data/days.csv"],
        lambda table: ["data.source=../../alex/data/days.csv"],
        lambda table: [f"sweep.data.source=[{table}]"],
        lambda table: [f"data={{source: {table}}}"],
        lambda table: {"data.source": table},
    ],
)
def test_the_reports_command_names_no_home_folder(tmp_path, monkeypatch, overrides):
    home = tmp_path / "alex"
    table = write_table(home / "data" / "days.csv")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    (home / "lab").mkdir()
    monkeypatch.chdir(home / "lab")
    (home / "lab" / "e.yaml").write_text("seeds: 1")
    sweep = plan_sweep("e.yaml", Options(overrides=overrides(table)))
    assert sweep.command == "imdb-lab sweep results/e/config.yaml"
    assert "../../../data/days.csv" in str(sweep.record.config)


def test_unnamed_sweeps_get_a_folder_each_and_find_it_again(tmp_path, inline):
    configs = [{"model.kind": kind} for kind in ("tfidf", "nbsvm", "tfidf", "nbsvm")]
    folders = [run_sweep(config, out=tmp_path).folder for config in configs]
    assert [folder.name for folder in folders] == ["experiment", "experiment-2"] * 2
    assert [load_run(folder).settings.model.kind for folder in folders[:2]] == ["tfidf", "nbsvm"]
    assert run_sweep(folders[1] / "config.yaml", out=tmp_path).folder == folders[1]
    assert run_sweep(configs[1] | {"name": "experiment"}, out=tmp_path).folder == folders[0]


def test_a_clipped_interval_shows_its_ends(tmp_path):
    wide = stored_results(
        tmp_path / "wide", {"seeds": 2}, lambda job: 0.55 + 0.1475 * job.spec.seed
    )
    assert readable_summary(wide).rows[0][-1] == "62.50 (0.00 to 100.00)"
    narrow = stored_results(tmp_path / "narrow", {"seeds": 2})
    assert readable_summary(narrow).rows[0][-1].endswith(" ± 1.59")


def test_predict_names_its_run_and_says_when_others_are_gone(tmp_path, inline, cli):
    config = {"model.kind": "tfidf", "sweep": {"model.ngrams": [1, 2]}}
    folder = run_sweep(config, out=tmp_path).folder
    best = Results.load(folder).best_run().run_id
    code, _, said = cli("predict", folder, "great")
    assert code == 0 and f"Using run {best} (ngrams=" in said and "missing" not in said
    (tmp_path / "_runs" / best).rename(tmp_path / "bin")
    code, _, said = cli("predict", folder, "great")
    assert code == 0 and "1 of its 2 runs are missing" in said


@pytest.mark.parametrize("key", ["data.source", "data.fold"])
def test_runs_validated_on_different_texts_are_not_ranked(tmp_path, cli, key):
    values = {"data.source": ["imdb", str(write_table(tmp_path / "days.csv"))], "data.fold": [0, 1]}
    results = stored_results(tmp_path, {"seeds": 1, "sweep": {key: values[key]}})
    code, _, said = cli("predict", results.folder, "great")
    assert code == 2
    for variant in results.variants:
        assert f"{results.store.folder(variant.done[0].run_id).path}  ({variant.label})" in said
    (results.store.folder(results.baseline.done[0].run_id).path / "run.json").unlink()
    with pytest.raises(LabError, match="validated on different texts"):
        load_run(results.folder)


@pytest.mark.painted
def test_explaining_a_second_text_keeps_the_first(tmp_path, inline, cli):
    folder = run_sweep({"model.kind": "tfidf"}, out=tmp_path).folder
    pages = folder / "explain"
    cli("explain", folder, "awful w1")
    first = {path: path.read_bytes() for path in pages.glob("text-*")}
    for text in ("superb w2", "superb w2"):
        cli("explain", folder, text)
    assert len(first) == 2 and all(path.read_bytes() == old for path, old in first.items())
    assert {p.name for p in pages.glob("*.png")} == {"text-1-effects.png", "text-2-effects.png"}
    assert "superb" in (pages / "explain.html").read_text("utf-8")
