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

from imdb_lab.cli.commands import app
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import is_setting

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = r"(?ms)^ *```(\w*)\n(.*?)^ *```"


def examples(language):
    return [
        (page, code)
        for page in PAGES
        for kind, code in re.findall(FENCED, page.read_text("utf-8"))
        if kind == language
    ]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(FENCED, "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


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
    assert (course / "notebooks/first_sweep.ipynb").is_file()
    for page in (course / page.relative_to(ROOT) for page in PAGES):
        prose = re.sub(r"`[^`]*`", "", re.sub(FENCED, "", page.read_text("utf-8")))
        for link in map(urlparse, re.findall(r"\]\(([^)]+)\)", prose)):
            if link.scheme != "https":
                target = page.parent / url2pathname(link.path) if link.path else page
                assert target.exists(), (page.name, link.path)
                assert not link.fragment or link.fragment in anchors(target), (page.name, link)


def command_lines(code):
    lines = re.findall(r"(?m)^ *(?:uv run )?imdb-lab (.*)", code.replace("\\\n", ""))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.thorough
def test_a_students_path_runs_as_printed(tmp_path, monkeypatch, cli, inline):
    """On the made-up corpus, and with the configs cut down to a few steps."""
    monkeypatch.chdir(tmp_path)
    assert cli("init")[0] == 0
    for path in [*tmp_path.glob("configs/*.yaml"), *tmp_path.glob("sweeps/*.yaml")]:
        config = yaml.safe_load(path.read_text("utf-8"))
        config["data"] = config.get("data", {}) | {"train_size": 64, "test_size": 40, "maxlen": 16}
        path.write_text(yaml.safe_dump(config | {"seeds": 2}, sort_keys=False))
    Path("reviews.txt").write_text("Superb.\nDull.\n")
    Path("other_reviews.csv").write_text("text,label\nSuperb.,positive\nDull.,negative\n")
    assert cli("sweep", "configs/pooling.yaml")[0] == 0  # reports.md takes it as given

    ran = 0
    for name in ("assignment", "diagnosing", "inspecting", "reports"):
        for code in (code for page, code in examples("sh") if page.stem == name):
            for arguments in command_lines(code):
                status, _, errors = cli(*arguments)
                assert status == 0, (name, arguments, errors)
                ran += 1
    assert ran > 12
    names = {}
    for code in (code for page, code in examples("python") if page.stem in ("python", "search")):
        exec(code, names)
    assert Path("curves.svg").is_file() and Path("results/tuner").is_dir()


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
        files = ("model.keras", "model.npz", "model.options", "model.safetensors")
        attributes = ("data.train", "data.test")  # of what `load_data` returns
        assert [key for key in named if not is_setting(key) and key not in files + attributes] == []


@pytest.mark.parametrize(
    "code", [code for _, code in examples("yaml") if re.search(r"(?m)^(sweep|search):", code)]
)
def test_every_whole_experiment_loads(code, tmp_path):
    (tmp_path / "reviews.csv").write_text("text,label\n")
    (config := tmp_path / "c.yaml").write_text(
        code.replace("configs/", f"{ROOT.as_posix()}/configs/")
    )
    experiment = load_experiment(config)
    assert experiment.search or len(experiment.variants) > 1
