"""The manual, as someone has it who installed the wheel."""

import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
import typer
import yaml
from hatchling.builders.wheel import WheelBuilder
from helpers import ROOT

import imdb_lab
from imdb_lab.cli.commands import app
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import is_setting

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = r"(?ms)^ *```(\w*)\n(.*?)^ *```"


def examples(language, without=None):
    """`without` is a heading, from which on a page is not read."""
    return [
        (page, code)
        for page in PAGES
        for kind, code in re.findall(FENCED, page.read_text("utf-8").split(f"## {without}")[0])
        if kind == language
    ]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(FENCED, "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def assert_links_work(page):
    prose = re.sub(r"`[^`]*`", "", re.sub(FENCED, "", page.read_text("utf-8")))
    for link in map(urlparse, re.findall(r"\]\(([^)]+)\)", prose)):
        if link.scheme != "https":
            target = page.parent / url2pathname(link.path) if link.path else page
            assert target.exists(), (page.name, link.path)
            assert not link.fragment or link.fragment in anchors(target), (page.name, link)


def test_the_wheel_brings_a_manual_whose_links_work(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    script = f"import sys; sys.path.insert(0, {str(site)!r}); from imdb_lab.cli import main; main()"
    (course := tmp_path / "course").mkdir()

    def run(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, cwd=course, capture_output=True, text=True)

    (course / "c.yaml").write_text("model.pooling: mine")
    page = Path(re.search(r"\S+own-parts.md", run("sweep", "c.yaml").stderr)[0])
    assert page.is_relative_to(site) and page.is_file()

    assert run("init").returncode == 0
    assert not (course / "results").exists()
    for page in PAGES:
        assert_links_work(course / page.relative_to(ROOT))


def test_the_pages_that_code_and_other_documents_name_exist():
    for page in ("CHANGELOG.md", "CONTRIBUTING.md", "benchmarks/README.md"):
        assert_links_work(ROOT / page)
    files = [*ROOT.glob("imdb_lab/**/*.py"), *ROOT.glob("configs/**/*.yaml")]
    text = "".join(path.read_text("utf-8") for path in files)
    named = set(re.findall(r"(?:docs/|manual\(.)([\w-]+\.md)", text))
    assert named and named <= {page.name for page in PAGES}


def test_the_reference_has_every_command_flag_and_python_name():
    commands = typer.main.get_command(app).commands
    flags = [flag for each in commands.values() for option in each.params for flag in option.opts]
    names = [*commands, *(flag for flag in flags if flag.startswith("--")), *imdb_lab.__all__]
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in names if not re.search(rf"`{name}[` (]", text)] == []


def test_the_manual_names_each_shipped_experiment():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    shipped = {path.stem for path in ROOT.glob("configs/*.yaml")}
    assert {name for name in shipped if not re.search(rf"`{name}`|/{name}.yaml", text)} == set()


def command_lines(code):
    lines = re.findall(r"(?m)^ *(?:uv run )?imdb-lab (.*)", code.replace("\\\n", ""))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.thorough
def test_a_students_path_runs_as_printed(tmp_path, monkeypatch, cli, inline):
    """On the made-up corpus, and with the configs cut down to a few steps."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    assert cli("init")[0] == 0
    for path in [*tmp_path.glob("configs/*.yaml"), *tmp_path.glob("sweeps/*.yaml")]:
        config = yaml.safe_load(path.read_text("utf-8"))
        config["data"] = config.get("data", {}) | {"train_size": 64, "test_size": 40, "maxlen": 16}
        if "sweep" in config:
            config["sweep"] = {key: values[:2] for key, values in config["sweep"].items()}
        path.write_text(yaml.safe_dump(config | {"seeds": 2, "max_seeds": 2}, sort_keys=False))
    Path("reviews.txt").write_text("Superb.\nDull.\n")
    Path("other_reviews.csv").write_text("text,label\nSuperb.,positive\nDull.,negative\n")

    ran = 0
    for name in ("assignment", "model", "results", "data"):
        for code in (code for page, code in examples("sh") if page.stem == name):
            for arguments in command_lines(code):
                status, _, errors = cli(*arguments)
                assert status == 0, (name, arguments, errors)
                ran += 1
    assert ran > 12
    names = {}
    for page, code in examples("python", without="Training on several machines"):
        if page.stem == "going-further":  # platforms/test_clusters.py runs the rest of it
            exec(code, names)
    assert Path("curves.svg").is_file() and names["model"].history.epoch == [0]


def test_every_command_has_the_flags_and_configs_that_it_is_printed_with():
    commands, checked = typer.main.get_command(app).commands, 0
    for page, code in examples("sh"):
        for name, *arguments in command_lines(code):
            given = commands[name].make_context(name, arguments).params
            assert name != "sweep" or (ROOT / given["config"]).is_file(), (page.name, arguments)
            checked += 1
    assert checked > 25


def test_every_setting_that_is_named_exists():
    for page in PAGES:
        named = re.findall(
            r"`((?:data|model|pretrain|train)\.[a-z_]+)[`:]", page.read_text("utf-8")
        )
        others = ("model.keras", "model.npz", "model.options")
        assert [key for key in named if not is_setting(key) and key not in others] == []


@pytest.mark.parametrize(
    "code",
    [code for _, code in examples("yaml") if re.search(r"(?m)^(sweep|search|variants):", code)],
)
def test_every_whole_experiment_loads(code, tmp_path):
    (tmp_path / "reviews.csv").write_text("text,label\n")
    own = [code for page, code in examples("python") if page.stem == "own-parts"]
    (tmp_path / "mine.py").write_text("\n".join(own))
    (config := tmp_path / "c.yaml").write_text(
        code.replace("configs/", f"{ROOT.as_posix()}/configs/")
    )
    experiment = load_experiment(config)
    assert experiment.search or len(experiment.variants) > 1
