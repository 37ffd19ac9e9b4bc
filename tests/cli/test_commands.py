import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest
from helpers import ROOT, stored_results

from imdb_lab import list_settings
from imdb_lab.config.schema import FIELDS

STAGES = [
    *("errors", "messages", "files", "outputs", "machine", "quiet"),
    *("shell", "shipped_files", "hub"),
    *("kernels", "models", "usercode", "config", "data", "networks", "store"),
    *("training", "sweep", "analysis", "explain", "report", "diagnosis", "handin"),
    *("workflow", "doctor", "api", "cli", "__main__", "__init__"),
]


def names_imported(source, package):
    """By statement, or by `import_module`."""
    names = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom():
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{module}.{alias.name}" for alias in node.names]
            case ast.Call(args=[first, *_]):
                text = "".join(
                    c.value for c in ast.walk(first) if type(getattr(c, "value", 0)) is str
                )
                called = ast.unparse(node.func).rpartition(".")[2]
                if called in ("import_module", "__import__"):
                    names.append(resolve_name(text, package))
    return names


def stages_imported(source, package):
    paths = [[*name.split("."), ""] for name in names_imported(source, package)]
    # Anything else of `imdb_lab` itself is one of its functions, which come last.
    return {p[1] if p[1] in STAGES else "__init__" for p in paths if p[0] == "imdb_lab"}


@pytest.mark.parametrize(
    ("source", "stage"),
    [
        ("import os, imdb_lab.report.formats.pdf as pdf", "report"),
        ("from imdb_lab import workflow", "workflow"),
        ("from imdb_lab import run_sweep", "__init__"),
        ("import imdb_lab", "__init__"),
        ("def later():\n  from imdb_lab.cli.terminal import *", "cli"),
        ("from .. import sweep", "sweep"),
        ("from ..store.runs import MODEL", "store"),
        ("from . import cache", "data"),
        ("importlib.import_module(f'imdb_lab.api.{name}')", "api"),
        ("import_module('..api', __package__)", "api"),
        ("__import__('imdb_lab.doctor')", "doctor"),
    ],
)
def test_every_form_of_import_is_seen(source, stage):
    assert stages_imported(source, "imdb_lab.data") == {stage}


def test_imports_point_only_to_earlier_stages():
    for path in (ROOT / "imdb_lab").rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        imported = stages_imported(path.read_text(encoding="utf-8"), ".".join(parts[:-1]))
        assert imported <= set(STAGES[: STAGES.index(parts[1]) + 1]), path


def test_no_files_import_each_other():
    """Not even inside a function, for types alone, or by way of a third."""
    names = {}
    for path in (ROOT / "imdb_lab").rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        names[module] = names_imported(path.read_text(encoding="utf-8"), ".".join(parts[:-1]))
    files = {
        module: {name if name in names else name.rpartition(".")[0] for name in imported}
        for module, imported in names.items()
    }
    assert "imdb_lab.config.choices" in files["imdb_lab.config.schema"]
    TopologicalSorter(files).prepare()  # its error lists the files of a circle


def test_nothing_depends_on_posix():
    modules = {"fcntl", "resource", "pwd", "grp", "termios", "pty", "posix"}
    names = {"fork", "setsid", "killpg", "getuid", "symlink", "SIGKILL", "SIGALRM", "SIGHUP"}
    for path in (ROOT / "imdb_lab").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            used = {getattr(node, field, None) for field in ("name", "module", "attr")}
            assert not used & (modules | names), (path, node.lineno)


def test_commands_that_do_not_train_never_import_keras(tmp_path):
    folder = stored_results(tmp_path, {"seeds": 2}).folder
    commands = [
        ["--help"],
        ["settings"],
        ["sweep", str(folder / "config.yaml"), "--dry-run"],
        ["sweep", str(folder / "config.yaml"), "--out", str(tmp_path)],
        ["report", str(folder)],
        ["compare", str(folder)],
    ]
    script = (
        "import sys\nfrom imdb_lab.cli.commands import app\n"
        f"for command in {commands}: assert not app(command, standalone_mode=False)\n"
        "assert not {'keras', 'tensorflow'} & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "results").exists()  # the dry run's


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep", "missing.yaml"], "imdb-lab init"),
        (["sweep", ROOT / "configs/heads.yaml", "--set", "seeds"], "KEY=VALUE"),
        (["sweep", ROOT / "configs/heads.yaml", "--data", "nowhere"], "no such file"),
        (["sweep", ROOT / "configs/heads.yaml", "--out", "file"], "Check the path"),
        (["report", "nowhere"], "not an experiment's results"),
        (["predict", "nowhere", "text"], "not a finished run"),
        (["settings", "dropuot"], "Did you mean 'dropout'?"),
        (["walkthrough", "abx"], "Use only a, b and c"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    code, out, said = cli(*arguments)
    assert (code, out) == (2, "")
    assert message in said.splitlines()[-1]


def test_init_copies_the_shipped_files_and_keeps_edits(cli, tmp_path):
    assert cli("init", tmp_path)[0] == 0
    assert (tmp_path / "sweeps/random.yaml").read_bytes() == (
        ROOT / "sweeps/random.yaml"
    ).read_bytes()
    (tmp_path / "configs/heads.yaml").write_text("seeds: 1")
    cli("init", tmp_path)
    assert (tmp_path / "configs/heads.yaml").read_text("utf-8") == "seeds: 1"


def test_settings_lists_every_setting_or_those_that_mention_a_word(cli):
    listed = {line.split()[0] for line in cli("settings")[1].splitlines()}
    assert {*FIELDS, "margin", "search.max_trials"} <= listed
    code, found, _ = cli("settings", "LR")
    assert code == 0 and found.strip().startswith("train.learning_rate (default: 0.001)")
    assert [entry.key for entry in list_settings("sinusoidal")] == ["model.positional"]
