"""What the user wrote or supplied, and what took training, outlasts every command."""

import csv
import io
import shutil
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
from helpers import stored_results, write_corpus_folder

from imdb_lab import LabError, load_result, load_run, report_results, run_sweep, submit_results
from imdb_lab.analysis.tables import to_csv
from imdb_lab.data.cache import corpus_path
from imdb_lab.outputs import discard, write_output
from imdb_lab.report.publish import publish
from imdb_lab.store.housekeeping import unused_runs
from imdb_lab.workflow.planning import Options, plan_sweep
from imdb_lab.workflow.publishing import Publisher

LINEAR = {"name": "a", "model.kind": "tfidf"}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return stored_results(tmp_path / "out", {"name": "a", "seeds": 2})


@pytest.fixture
def no_corpus(tmp_path, monkeypatch):
    """Stanford's corpus is out of reach, and a small made-up one stands in for the offline copy."""
    from imdb_lab.data import sources

    monkeypatch.delenv("IMDB_LAB_DATA")
    monkeypatch.setenv("IMDB_LAB_CACHE", str(tmp_path / "cache"))
    stand_in = write_corpus_folder(tmp_path / "stand-in", per_label=60, seed=1)

    def read_offline(path):
        return replace(sources.read_stanford(stand_in), source="imdb-offline")

    monkeypatch.setattr(sources, "read_offline", read_offline)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def corpus_of(result):
    return result.results.record.variants[0].data


def test_an_experiment_keeps_the_whole_corpus_or_stops(tmp_path, inline, corpus_folder, no_corpus):
    out = tmp_path / "out"
    first = run_sweep(LINEAR, out=out, data=corpus_folder)
    assert corpus_of(run_sweep(LINEAR | {"model.ngrams": 1}, out=out)) == corpus_of(first)
    corpus_path(corpus_of(first).fingerprint).unlink()
    before = contents(out)
    with pytest.raises(LabError, match="nothing was changed"):
        run_sweep(LINEAR, out=out)
    assert contents(out) == before and not unused_runs(out)


@pytest.mark.parametrize("source", ["", "data.source: imdb"])
def test_an_experiment_keeps_the_offline_copy_until_asked(
    tmp_path, inline, corpus_folder, no_corpus, monkeypatch, source
):
    out, config = tmp_path / "out", tmp_path / "e.yaml"
    config.write_text(f"model.kind: tfidf\n{source}")
    assert corpus_of(run_sweep(config, out=out)).source == "imdb-offline"
    monkeypatch.setattr("imdb_lab.data.sources.Sources.stanford_path", lambda _: corpus_folder)
    assert corpus_of(run_sweep(config, out=out)).source == "imdb-offline"
    asked = run_sweep(config, out=out, overrides=["data.source=imdb"])
    assert corpus_of(asked).source == "imdb" and len(inline.trained) == 2
    assert corpus_of(load_result(out / "e/_earlier/version")).source == "imdb-offline"


def test_a_changed_experiment_keeps_its_earlier_version_whole(tmp_path, inline):
    first = run_sweep(LINEAR, out=tmp_path)
    (first.folder / "notes.md").write_text("About the first.")
    pdf = report_results(first, format="pdf").read_bytes()
    run_sweep(LINEAR | {"model.ngrams": 1}, out=tmp_path)
    kept = first.folder / "_earlier" / "version"
    assert (kept / "report.pdf").read_bytes() == pdf and not (first.folder / "report.pdf").exists()
    assert {(f / "notes.md").read_text() for f in (kept, first.folder)} == {"About the first."}
    pd.testing.assert_frame_equal(load_result(kept).summary, first.summary)
    assert load_run(kept).predict(["great"]) and not unused_runs(tmp_path)
    shutil.rmtree(kept)
    assert list(unused_runs(tmp_path)) == list(first.runs["run_id"])


def test_an_experiment_with_no_results_yet_moves_to_the_whole_corpus(
    tmp_path, inline, corpus_folder, no_corpus, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("imdb_lab.training.run.train_run", lambda *_: 1 / 0)
        assert corpus_of(run_sweep(LINEAR, out=tmp_path / "out")).source == "imdb-offline"
    monkeypatch.setattr("imdb_lab.data.sources.Sources.stanford_path", lambda _: corpus_folder)
    assert corpus_of(run_sweep(LINEAR, out=tmp_path / "out")).source == "imdb"


@pytest.mark.parametrize("in_the_file", [True, False])
def test_settled_seeds_outlast_every_change_of_wording(tmp_path, monkeypatch, in_the_file):
    def sweep(text, **flags):
        config.write_text(f"seeds: 2\n{'settle: true' * in_the_file}\n{text}")
        return plan_sweep(config, Options(out=tmp_path, **flags))

    monkeypatch.chdir(tmp_path)
    config = tmp_path / "e.yaml"
    first = sweep("question: Tpyo?\nvariants: {a: {}, b: {model.ff_dim: 9}}", settle=True)
    first.planner.seed_counts = {"a": 5, "b": 4}
    first.plan(first.variants, "a")
    Publisher(first).begin()
    later = sweep("question: Typo?\nmargin: 2\nvariants: {c: {}, d: {model.ff_dim: 9}}")
    assert later.record.run_ids() == first.record.run_ids() and len(later.jobs) == 9
    assert later.record.settling and later.record.question == "Typo?"
    cut_short = sweep("variants: {a: {}, b: {model.ff_dim: 9}}", overrides=["max_seeds=4"])
    assert len(cut_short.jobs) == 8


def test_a_mistyped_number_of_seeds_does_not_stick(tmp_path):
    config = {"name": "a", "seeds": 3, "settle": True}
    Publisher(plan_sweep(config, Options(out=tmp_path, overrides=["seeds=30"]))).begin()
    assert len(plan_sweep(config, Options(out=tmp_path)).jobs) == 3
    assert not plan_sweep(config, Options(out=tmp_path, overrides=["quick=true"])).record.settling


def test_a_failed_retraining_leaves_the_stored_run(tmp_path, inline, monkeypatch):
    (run,) = run_sweep(LINEAR, out=tmp_path).runs["run_id"]
    folder = tmp_path / "_runs" / run
    before = contents(folder)
    with monkeypatch.context() as patch:
        patch.setattr("imdb_lab.training.run.train_run", lambda *_: 1 / 0)
        run_sweep(LINEAR, out=tmp_path, retrain=True)
    assert before.items() <= contents(folder).items()
    assert list(run_sweep(LINEAR, out=tmp_path, retrain=True).runs["status"]) == ["done"]
    assert contents(folder).keys() == before.keys() and len(inline.trained) == 3


def test_only_the_labs_own_files_are_replaced_or_deleted(tmp_path):
    table = tmp_path / "summary.csv"
    for text in ("one", "two"):
        write_output(table, text)
    assert table.read_text() == "two" and not (tmp_path / "_earlier").exists()
    table.write_text("my column")
    write_output(table, "three")
    table.write_text("my second column")
    discard(table)
    kept = {path.name: path.read_text() for path in (tmp_path / "_earlier").iterdir()}
    assert kept == {"summary.csv": "my column", "summary-2.csv": "my second column"}


def test_a_sweeps_folder_keeps_edits_and_files_of_the_users_own(results):
    publish(results)
    mine = {name: f"my {name}" for name in ("report.md", "runs.csv", "report.pdf", "curves.svg")}
    for name, text in mine.items():
        (results.folder / name).write_text(text)
    publish(results)
    assert "Results" in (results.folder / "report.md").read_text("utf-8")
    assert {text.encode() for text in mine.values()} <= {*contents(results.folder).values()}
    assert (results.folder / "report.pdf").read_text() == "my report.pdf"


@pytest.mark.parametrize(
    ("command", "to", "name"),
    [
        ("report", "essay.md", "essay.md"),
        ("compare", ".", "summary.csv"),
        ("submit", "x.zip", "x.zip"),
    ],
)
def test_no_command_writes_over_a_file_that_to_names(results, tmp_path, cli, command, to, name):
    other = stored_results(results.store.out, {"name": "b", "seeds": 2, "model.num_heads": 4})
    (tmp_path / name).write_text("Mine.")
    code, _, said = cli(command, results.folder, other.folder, "--to", to)
    assert code == 2 and "--to" in said and (tmp_path / name).read_text() == "Mine."


def test_submit_replaces_only_its_own_untouched_zip_for_the_same_authors(results, tmp_path):
    def submit(*places, author="Ada"):
        return submit_results(places or [results.folder], authors=[author]).path.name

    with zipfile.ZipFile("Ada.zip", "w") as data:
        data.writestr("reviews.csv", "text,label")
    assert [submit(), submit()] == ["Ada-2.zip"] * 2
    assert submit("Ada-2.zip") == "Ada-3.zip"  # an input
    assert not list(tmp_path.rglob("_earlier"))
    with zipfile.ZipFile("Ada-2.zip", "a") as added_to:
        added_to.writestr("letter.txt", "Dear grader")
    shutil.copy("Ada-3.zip", "Bo.zip")
    others = {name: (tmp_path / name).read_bytes() for name in ("Ada.zip", "Ada-2.zip", "Bo.zip")}
    assert [submit(), submit(author="Bo")] == ["Ada-3.zip", "Bo-2.zip"]
    assert all((tmp_path / name).read_bytes() == old for name, old in others.items())


def test_the_notebooks_cell_never_loses_notes(results):
    publish(results)
    result, notes = load_result(results.folder), results.folder / "notes.md"
    for text in ("## Why\nFirst thought.", "## Why\nSecond thought.", "## Why\n"):
        result.write_notes(text)
    assert notes.read_text() == "## Why\nSecond thought."
    assert [*contents(results.folder / "_earlier").values()] == [b"## Why\nFirst thought."]
    notes.write_text("Typed in an editor.")
    result.write_notes("## Why\nSecond thought.")
    assert notes.read_text() == "Typed in an editor."


def test_a_report_of_two_experiments_keeps_its_cover(results, cli):
    both = results.folder, stored_results(results.store.out, {"name": "b"}).folder
    cli("report", *both, "--author", "Ada Lovelace", "--title", "Two at once")
    cli("report", *both, "--format", "html")
    for suffix in ("md", "html"):
        text = (results.store.out / f"report-a-b.{suffix}").read_text("utf-8")
        assert "Ada Lovelace" in text and "Two at once" in text
    assert "Two at once" not in report_results(results.folder).read_text("utf-8")


def test_a_report_written_elsewhere_keeps_its_author(results):
    report_results(results.folder, to="paper.md", authors="Ada Lovelace")
    assert "Ada Lovelace" in report_results(results.folder, to="paper.md").read_text("utf-8")


@pytest.mark.parametrize("text", ["=1+1", " @SUM(A1)", "-2+3", "\t+1", "fine\r=1+1"])
def test_no_header_or_cell_becomes_a_formula(text):
    table = pd.DataFrame({text: [text], "kind": pd.Categorical([text]), "gap": [-0.5]})
    header, row = csv.reader(io.StringIO(to_csv(table), newline=""))
    assert row[2] == "-0.5"
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in (*header, *row[:2]))


def test_a_repeated_sweep_rewrites_no_table_and_progress_stays_off_the_drive(tmp_path, inline):
    result = run_sweep(LINEAR, out=tmp_path)
    files = [result.folder / name for name in ("runs.csv", "report.md", "config.yaml")]
    stamps = [path.stat().st_mtime_ns for path in files]
    run_sweep(LINEAR, out=tmp_path)
    assert [path.stat().st_mtime_ns for path in files] == stamps
    before, run = contents(tmp_path), result.results.store.folder(result.runs["run_id"][0])
    run.write_progress(0.25)
    assert run.progress() == 0.25 and contents(tmp_path) == before
