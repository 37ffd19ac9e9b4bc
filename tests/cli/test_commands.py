import ast
import subprocess
import sys

import pytest
from helpers import ROOT, stored_results

STAGES = [
    *(
        "errors",
        "files",
        "machine",
        "quiet",
        "shell",
        "shipped_files",
        "code",
        "config",
        "data",
        "models",
        "store",
    ),
    *("training", "sweep", "analysis", "explain", "report", "diagnosis", "grading"),
    *("workflow", "doctor", "api", "cli", "__main__"),
]


def test_imports_point_only_to_earlier_stages():
    for path in (ROOT / "imdb_lab").rglob("*.py"):
        stage = path.relative_to(ROOT / "imdb_lab").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            module = node.module if isinstance(node, ast.ImportFrom) else ""
            if module.startswith("imdb_lab.") and stage != "__init__":
                assert STAGES.index(module.split(".")[1]) <= STAGES.index(stage), (path, module)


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
        ["sweep", str(folder / "config.yaml"), "--dry-run"],
        ["sweep", str(folder / "config.yaml"), "--out", str(tmp_path)],
        ["report", str(folder)],
        ["compare", str(folder)],
    ]
    script = (
        "import sys\nfrom imdb_lab.cli import app\n"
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
