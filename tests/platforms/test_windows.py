"""What Windows is documented to do, simulated on any system."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import stored_results, tiny_config
from hypothesis import given
from hypothesis import strategies as st

from imdb_lab import LabError, files, run_sweep
from imdb_lab.messages import collected
from imdb_lab.shell import command_line
from imdb_lab.workflow.planning import Options, plan_sweep


@pytest.fixture
def held(monkeypatch):
    """By a file's name, how many more times replacing or deleting it is refused."""
    refusals, replace, unlink = {}, Path.replace, Path.unlink

    def refuse(path):
        if refusals.get(path.name):
            refusals[path.name] -= 1
            raise PermissionError(13, "Access is denied", str(path))

    monkeypatch.setattr(Path, "replace", lambda path, to: refuse(to) or replace(path, to))
    monkeypatch.setattr(Path, "unlink", lambda path, **how: refuse(path) or unlink(path, **how))
    monkeypatch.setattr(files, "PAUSES", (0, 0, 0))
    return refusals


def test_a_virus_scanner_costs_only_a_moment(tmp_path, inline, held):
    held.update(dict.fromkeys(["run.json", "checkpoint.npz", "summary.csv"], 3))
    assert list(run_sweep(tiny_config(seeds=1), out=tmp_path).runs["status"]) == ["done"]
    assert not any(held.values())


def test_a_table_open_in_excel_ends_no_sweep_and_is_named(tmp_path, inline, held, cli):
    folder = run_sweep(tiny_config(name="e", seeds=1), out=tmp_path).folder
    before, held["runs.csv"] = (folder / "runs.csv").read_bytes(), 10**6
    with collected() as warnings:
        result = run_sweep(tiny_config(name="e", seeds=2), out=tmp_path, progress=False)
    assert len(warnings) == 1 and "runs.csv: not updated" in warnings[0]
    assert list(result.runs["status"]) == ["done", "done"] and (folder / "report.md").exists()
    assert (folder / "runs.csv").read_bytes() == before and not list(folder.glob(".partial*"))
    code, _, said = cli("report", folder)
    assert code == 2 and "runs.csv: not updated" in said

    held.clear()
    run_sweep(tiny_config(name="e", seeds=2), out=tmp_path)
    assert len((folder / "runs.csv").read_bytes().splitlines()) == 3 and len(inline.trained) == 2


def test_a_file_held_inside_one_run_fails_that_run_alone(tmp_path, inline, held):
    held["predictions.npz"] = 4
    runs = run_sweep(tiny_config(seeds=2), out=tmp_path).runs
    assert list(runs["status"]) == ["failed", "done"] and "Close it" in runs["error"][0]


def test_a_held_file_keeps_its_content(tmp_path, held):
    files.write_text(tmp_path / "a.csv", "old")
    held["a.csv"] = 99
    with pytest.raises(LabError, match=r"a\.csv: not updated"):
        files.write_text(tmp_path / "a.csv", "new")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["old"]


CONSOLE = """
import io, os, sys, types

class Console(io.TextIOBase):
    original = os.fstat(2)
    def write(self, text):
        if not os.path.samestat(os.fstat(2), self.original):
            raise OSError(6, "The handle is invalid")
        return os.write(2, text.encode())

sys.stdout = sys.stderr = Console()
"""


@pytest.mark.parametrize(
    "code",
    [
        "from imdb_lab.quiet import import_keras; import_keras()",
        "from imdb_lab.sweep.worker import start_worker; start_worker(os.getpid()); import keras",
    ],
)
def test_printing_works_while_the_consoles_descriptors_are_diverted(tmp_path, code):
    (tmp_path / "keras.py").write_text(
        "import sys, types\nprint('noise', file=sys.stderr)\nops = types.SimpleNamespace(zeros=int)"
    )
    done = subprocess.run([sys.executable, "-c", CONSOLE + code], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_tensorflows_log_is_heard_again_after_the_quiet_import(tmp_path):
    (tmp_path / "keras.py").write_text(
        "import logging, types\nlog = logging.getLogger('tensorflow')\n"
        "log.addHandler(logging.StreamHandler())\nlog.error('noise')\n"
        "ops = types.SimpleNamespace(zeros=int)"
    )
    code = "import imdb_lab.quiet as q; q.import_keras(); import keras; keras.log.error('news')"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.stderr.split() == [b"news"]


def test_wildcards_reach_paths_and_never_text(cli, tmp_path, monkeypatch):
    for name in ("one", "two"):
        stored_results(tmp_path, {"name": name, "seeds": 2})
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    as_on_windows = type(os)("os")
    vars(as_on_windows).update(vars(os), name="nt")
    monkeypatch.setattr("typer.core.os", as_on_windows)
    assert cli("report", "???", "--title", "*", "--to", "~/both.md")[0] == 0
    assert (tmp_path / "both.md").read_text(encoding="utf-8").startswith("# \\*\n")
    assert cli("sweep", "on*/config.yaml", "--dry-run")[0] == 0


@pytest.mark.skipif(os.name == "nt", reason="compares with a POSIX shell's rules")
@given(st.lists(st.text("ab é'\"$%\\,[]*&;=@(", max_size=6), min_size=1, max_size=3))
def test_a_posix_shell_reads_a_command_back(words):
    assert shlex.split(command_line(*words)) == words


def test_a_reports_command_suits_cmd_and_powershell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my first.yaml").write_text("name: e\nseeds: 1")

    def command(*changes):
        return plan_sweep("my first.yaml", Options(overrides=changes)).command

    # cmd knows no single quotes, and PowerShell makes a list of a word with a bare comma.
    assert command("seeds=[1,2]") == 'imdb-lab sweep "my first.yaml" --set "seeds=[1,2]"'
    assert command("question=Is 90% worth $5?") == "imdb-lab sweep results/e/config.yaml"
