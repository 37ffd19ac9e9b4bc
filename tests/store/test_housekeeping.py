import io
import shutil

import pytest
from helpers import needs_gensim, stored_results, tiny_config

from imdb_lab import LabError, clean_results, list_results, run_sweep, view_results
from imdb_lab.report.publish import write_tables
from imdb_lab.store.activity import announced, running_sweeps
from imdb_lab.store.housekeeping import remove_runs


@pytest.fixture
def unused(tmp_path):
    """The folders of three runs that an experiment used before its config changed."""
    old = stored_results(tmp_path, {"name": "heads", "seeds": [5, 6, 7]})
    write_tables(stored_results(tmp_path, {"name": "heads", "question": "Why?", "seeds": 2}))
    (old.folder / "notes.md").write_text("Mine.")
    return [old.store.folder(run.run_id) for run in old.baseline.done]


def test_list_gives_state_and_disk_use(unused, tmp_path, cli):
    (row,) = list_results(tmp_path).itertuples()
    kept = (f for f in tmp_path.rglob("*") if f.parent not in [run.path for run in unused])
    assert (row.state, row.done, row.runs) == ("finished", 2, 2)
    assert row.bytes == sum(file.stat().st_size for file in kept if file.is_file())
    shutil.rmtree(tmp_path / "_runs")
    assert "finished, runs missing" in cli("list", "--out", tmp_path)[1]
    assert cli("list", "--out", tmp_path / "nowhere")[0] == 2


def test_clean_asks_first_and_keeps_the_users_files(unused, tmp_path, cli, monkeypatch):
    (unused[0].path / "notes.md").write_text("Mine too.")
    for typed in ("", "n\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        code, out, _ = cli("clean", "--out", tmp_path)
        assert code == 0 and "default, seed 5" in out and all(run.is_done() for run in unused)
    monkeypatch.setattr("sys.stdin", io.StringIO("Y\n"))
    assert "Removed 3" in cli("clean", "--out", tmp_path)[1]
    assert [path.name for path in unused[0].path.iterdir()] == ["notes.md"]
    assert not unused[1].path.exists() and list_results(tmp_path)["state"][0] == "finished"
    assert "Nothing to remove" in cli("clean", "--yes", "--out", tmp_path)[1]


def test_clean_leaves_what_a_sweep_holds_even_if_it_began_meanwhile(unused, tmp_path):
    lock = unused[0].try_lock()
    with announced(tmp_path, "other") as hold:
        found = clean_results(tmp_path)
        hold({unused[1].path.name: "a run"})
        assert len(found) == 2 and list(remove_runs(tmp_path, found)) == [unused[2].path.name]
    lock.release()
    assert unused[0].is_done() and unused[1].is_done() and not list(tmp_path.glob(".sweep*"))


@pytest.mark.parametrize("content", ["{", '{"format": 99}', None])
def test_clean_stops_at_a_record_that_it_cannot_read(unused, tmp_path, content):
    record = tmp_path / "heads/experiment.json"
    record.write_text(content) if content else record.unlink()
    with pytest.raises(LabError, match=r"experiment\.json"):
        clean_results(tmp_path, yes=True)
    assert len(list((tmp_path / "_runs").glob("*/run.json"))) == 5


def test_an_experiment_that_was_tidied_away_keeps_its_runs(unused, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "heads").rename(tmp_path / "old/heads")
    assert clean_results(tmp_path).keys() == {run.path.name for run in unused}


@needs_gensim
def test_a_search_keeps_its_trials_and_their_pretraining(tmp_path, inline, monkeypatch):
    search = {
        "method": "random",
        "max_trials": 3,
        "finalists": 1,
        "parameters": {"pretrain.seed": [1, 2, 3]},
    }
    config = tiny_config(
        {"pretrain.objective": "cbow", "model.kind": "mlp"}, seeds=1, search=search
    )
    submit, seen = inline.submit, []

    def cleaning_all_the_while(spec, folder):
        seen.append((running_sweeps(tmp_path)[0].experiment, clean_results(tmp_path, yes=True)))
        return submit(spec, folder)

    monkeypatch.setattr(inline, "submit", cleaning_all_the_while)
    run_sweep(config, out=tmp_path)
    assert '"state":"finished"' in (tmp_path / "index.html").read_text(encoding="utf-8")
    assert seen == [("experiment", {})] * len(inline.trained)
    assert all(name.endswith("/checkpoint.npz") for name in clean_results(tmp_path))
    shutil.rmtree(tmp_path / "experiment")
    assert len(clean_results(tmp_path)) == len(inline.trained)


def test_a_killed_sweep_is_not_running(tmp_path):
    (tmp_path / ".sweep-1.json").write_text('{"format": 1, "experiment": "x"}')
    assert running_sweeps(tmp_path) == []


def test_view_opens_the_page_but_never_replaces_another(unused, tmp_path, cli, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert cli("view", "--out", tmp_path)[0] == 0 and opened == [(tmp_path / "index.html").as_uri()]
    (tmp_path / "index.html").write_text("Mine.")
    with pytest.raises(LabError, match="Rename it"):
        view_results(tmp_path)
