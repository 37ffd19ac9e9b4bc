import os
import signal
import subprocess
from concurrent.futures import Future
from contextlib import suppress

import psutil
import pytest
from helpers import write_corpus_folder
from hypothesis import settings
from matplotlib.figure import Figure

from imdb_lab.messages import collected
from imdb_lab.report.figures import style
from imdb_lab.sweep.worker import execute, worker_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
os.environ.update(worker_environment())  # so that runs in this process equal a worker's


@pytest.fixture(scope="session", autouse=True)
def corpus_folder(tmp_path_factory):
    """A made-up corpus in Stanford's layout, which every test reads unless it says otherwise."""
    root = tmp_path_factory.mktemp("corpus")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IMDB_LAB_CACHE", str(root / "cache"))
        patch.setenv("HF_HUB_CACHE", str(root / "hub"))
        patch.setenv("IMDB_LAB_OFFLINE", "1")
        patch.setenv("IMDB_LAB_DATA", str(write_corpus_folder(root / "aclImdb")))
        yield root / "aclImdb"


@pytest.fixture(autouse=True)
def blank_pictures(request, monkeypatch):
    """Figures are built but not painted, which takes seconds, unless a test is marked `painted`."""
    if not request.node.get_closest_marker("painted"):
        render, blank = style.render, style.render(Figure((0.2, 0.2)))
        monkeypatch.setattr(
            style,
            "render",
            lambda figure, kind="png": blank if kind == "png" else render(figure, kind),
        )


@pytest.fixture(autouse=True)
def every_checkpoint(monkeypatch):
    """A test's runs are too short to reach a second one otherwise."""
    monkeypatch.setattr("imdb_lab.training.checkpoint.SECONDS_BETWEEN", 0)


@pytest.fixture(autouse=True)
def no_trials_on_stalled_runs(monkeypatch):
    """Many a test's run is too short to learn, and the trials would take longer than it does."""
    monkeypatch.setattr("imdb_lab.training.schedule.TRIAL_STEPS", 0)


@pytest.fixture(autouse=True)
def online_if_marked(request, monkeypatch):
    if request.node.get_closest_marker("hub"):
        monkeypatch.delenv("IMDB_LAB_OFFLINE")


@pytest.fixture
def said():
    """The messages that the test's calls give."""
    with collected() as messages:
        yield messages


class InlineExecutor:
    """Trains in the test's own process, which has already paid for importing TensorFlow."""

    def __init__(self):
        self.trained = []

    def capacity(self):
        return 1

    def submit(self, spec, folder):
        self.trained.append(spec)
        future = Future()
        future.set_result(execute(spec, folder))
        return future

    def close(self):
        pass


@pytest.fixture
def inline(monkeypatch):
    executor = InlineExecutor()
    monkeypatch.setattr("imdb_lab.workflow.running.LocalExecutor", lambda *arguments: executor)
    return executor


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process, and returns (exit code, stdout, stderr)."""
    from imdb_lab.cli import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["imdb-lab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def start():
    started = []
    # A shell's background job ignores Ctrl-C, and would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(*command, **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
        started.append(psutil.Popen([*map(str, command)], text=True, **options))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()
