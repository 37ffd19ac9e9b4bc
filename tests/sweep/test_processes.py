"""Sweeps as real processes: interrupted, killed, shared, and on a Dask cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from helpers import IMDB_LAB, ROOT, curves_of, is_gone, needs_gensim, tiny_config, wait_until

from imdb_lab import LabError, run_sweep
from imdb_lab.analysis.results import Results

CONFIG = tiny_config({"train.epochs": 30}, name="long", seeds=3)


def numbers(out):
    results = Results.load(out / "long")
    return [(run.run_id, curves_of(run), run.scores.test_loss) for run in results.baseline.done]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """From a plain script, without a `__main__` guard."""
    out = tmp_path_factory.mktemp("whole")
    (out / "script.py").write_text(
        f"import imdb_lab\nimdb_lab.run_sweep({CONFIG}, out='.', workers=1)"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=out, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    ours = ("long: 3 runs", "started", "[", "Reading", "0 of", "1 of", "2 of")
    assert all(line.startswith(ours) for line in done.stderr.splitlines()), done.stderr
    assert len(numbers(out)) == 3
    return numbers(out)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "long.yaml").write_text(json.dumps(CONFIG))
    return tmp_path / "résultats 1"


def sweep(start, out, *flags):
    config = out.parent / "long.yaml"
    return start(*IMDB_LAB, "sweep", config, "--out", out, *flags, stderr=subprocess.PIPE)


def wait_for_a_new_checkpoint(out):
    def stamps():
        with suppress(FileNotFoundError):
            return {path.stat().st_mtime_ns for path in out.glob("_runs/*/checkpoint.npz")}
        return set()

    before = stamps()
    wait_until(lambda: stamps() - before)


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
@pytest.mark.thorough
def test_interruptions_and_worker_counts_change_no_number(start, out, expected):
    for stop, code in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        process = sweep(start, out, "--workers", 1)
        wait_for_a_new_checkpoint(out)
        children = process.children(recursive=True)
        process.send_signal(stop)
        assert process.wait() == code
        wait_until(lambda children=children: all(map(is_gone, children)), seconds=20)
        assert "Traceback" not in process.stderr.read()

    process = sweep(start, out, "--workers", 1)
    wait_for_a_new_checkpoint(out)
    max(process.children(), key=lambda child: child.memory_info().rss).kill()
    assert process.wait() == 1
    cause = "its process died" + " with SIGKILL" * (sys.platform != "win32")
    assert cause in (out / "long" / "runs.csv").read_text(encoding="utf-8")
    assert len(numbers(out)) == 2

    # Two sweeps at once, of which only one may train the failed run.
    pair = [sweep(start, out, "--workers", 2) for _ in range(2)]
    assert [process.wait() for process in pair] == [0, 0]
    assert sum(process.stderr.read().count("started") for process in pair) == 1
    assert numbers(out) == expected


@pytest.fixture
def scheduler(start, tmp_path):
    pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--port", 0, "--dashboard-address", "127.0.0.1:0"]
    start(sys.executable, "-m", "dask", "scheduler", *loopback, "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_text("utf-8").endswith("}"))
    return json.loads(file.read_text("utf-8"))["address"]


def start_worker(start, scheduler, folder, **environment):
    folder.mkdir(exist_ok=True)
    flags = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-nanny"]
    flags += ["--nthreads", 1, "--local-directory", folder]
    environment = os.environ | {"IMDB_LAB_CACHE": str(folder), "IMDB_LAB_DATA": ""} | environment
    return start(
        sys.executable, "-m", "dask", "worker", scheduler, *flags, cwd=folder, env=environment
    )


@pytest.mark.thorough
@needs_gensim
def test_a_cluster_survives_a_dead_worker_and_gives_the_local_numbers(
    start, out, scheduler, expected, tmp_path
):
    from distributed import Client

    workers = [start_worker(start, scheduler, tmp_path / name) for name in ("one", "two")]
    with Client(scheduler) as client:
        client.wait_for_workers(2, timeout=60)
        process = sweep(start, out, "--scheduler", scheduler)
        wait_until(lambda: any((tmp_path / "one").glob("*/*/*/checkpoint.npz")))
        workers[0].kill()
        assert process.wait() == 0
        said = process.stderr.read()
        assert (said.count("Sending the data"), said.count("Lost Dask worker")) == (2, 1)
        assert numbers(out) == expected

        # A checkpoint travels with the run that continues it: the first point keeps its clock.
        search = {"method": "hyperband", "max_trials": 8, "finalists": 1, "parallel_trials": 2}
        search["parameters"] = {"train.learning_rate": {"min": 0.001, "max": 0.02}}
        own = {"model.block": f"{ROOT}/tests/usercode/student_code/parts.py:StockBlock"}
        config = tiny_config({"pretrain.objective": "cbow"}, seeds=1, search=search)
        with_own_code = run_sweep(tiny_config(own, seeds=1), out=tmp_path / "own", scheduler=client)
        assert list(with_own_code.runs["status"]) == ["done"]
        result = run_sweep(config, out=out, scheduler=client)
    assert len(result.pretraining) == 2  # pretrained weights travel too
    store = Results.load(result.folder).store
    promoted = result.trials.dropna(subset="continues").iloc[0]
    child, parent = (store.folder(promoted[name]).read() for name in ("run_id", "continues"))
    assert len(child.history) > len(parent.history)
    assert child.history[0] == parent.history[0]


def test_a_worker_with_another_version_is_refused(start, scheduler, tmp_path):
    from distributed import Client

    metadata = tmp_path / "old" / "imdb_lab-0.0.1.dist-info" / "METADATA"
    metadata.parent.mkdir(parents=True)
    metadata.write_text("Metadata-Version: 2.1\nName: imdb-lab\nVersion: 0.0.1\n")
    start_worker(start, scheduler, tmp_path / "old", PYTHONPATH=str(tmp_path / "old"))
    with Client(scheduler) as client:
        client.wait_for_workers(1, timeout=60)
    with pytest.raises(LabError, match=r"its imdb-lab version is 0\.0\.1"):
        run_sweep(CONFIG, out=tmp_path, scheduler=scheduler)


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("imdb_lab.sweep.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed, pytest.raises(LabError, match="can't reach a Dask scheduler"):
        closed.bind(("127.0.0.1", 0))
        run_sweep(CONFIG, out=tmp_path, scheduler=f"127.0.0.1:{closed.getsockname()[1]}")
