"""The manual's recipes as printed, on loopback, and what else differs on a cluster."""

import errno
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from helpers import ROOT, curves_of, tiny_config, tiny_spec, wait_until

from imdb_lab import LabError, load_result, run_sweep
from imdb_lab.files import read_arrays
from imdb_lab.store.activity import announced, running_sweeps
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep import cluster
from imdb_lab.sweep.cluster import refuse_unencrypted

pytestmark = pytest.mark.skipif(os.name == "nt", reason="clusters run Linux")
_, MANUAL = (ROOT / "docs/going-further.md").read_text("utf-8").split("## Training on several")


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "work/configs").mkdir(parents=True)
    (tmp_path / "work/configs/heads.yaml").write_text(json.dumps(tiny_config(seeds=2)))
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return tmp_path


@pytest.mark.thorough
def test_the_job_queue_recipe_runs_from_no_workers_with_tls(home):
    (recipe,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    for printed, here in {
        "SLURMCluster": "LocalCluster",
        "from dask_jobqueue ": "from dask_jobqueue.local ",
        "minimum_jobs=12": "minimum_jobs=0",
        'options={"': 'options={"host": "127.0.0.1", "',
        "=client)": "=client)\n    print(client.scheduler.address, *keys.iterdir())",
    }.items():
        assert printed in recipe
        recipe = recipe.replace(printed, here)
    done = subprocess.run(
        [sys.executable, "-c", recipe], capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("tls://") and ".key." in done.stdout
    assert list(load_result("results/heads").runs["status"]) == ["done", "done"]
    assert sorted(os.listdir()) == ["configs", "results"]  # noqa: PTH208


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_tls_recipe_runs_and_refuses_a_client_without_the_key(home, start):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        text = MANUAL.replace("8786", str(free.getsockname()[1])).replace("HEAD", "127.0.0.1")
    make_key, exports, commands = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    scheduler, worker, sweep = commands.replace("--nworkers 4", "--no-nanny").splitlines()
    subprocess.run(["bash", "-ec", make_key], check=True, capture_output=True)
    start("bash", "-c", f"{exports}exec {scheduler}")
    log = start("bash", "-c", f"{exports}exec {worker}", stderr=subprocess.PIPE).stderr
    assert any("Registered to" in line for line in log)
    assert start("bash", "-c", sweep).wait(60) == 2
    assert start("bash", "-c", exports + sweep).wait(200) == 0
    assert list(load_result("results/heads").runs["status"]) == ["done", "done"]


@pytest.mark.thorough
def test_a_long_queue_and_a_time_limit_lose_nothing(tmp_path, monkeypatch, capsys, inline):
    from distributed import Client, LocalCluster

    config = tiny_config({"train.epochs": 20}, seeds=1)
    (unbroken,) = run_sweep(config, out=tmp_path / "here").results.baseline.done
    monkeypatch.setattr(cluster, "REMINDER_SECONDS", 0.1)
    monkeypatch.setattr(cluster, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(cluster, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(cluster, "ATTEMPTS", 1)  # a death after progress doesn't count
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        ThreadPoolExecutor() as thread,
        LocalCluster(n_workers=0, **loopback) as jobs,
        Client(jobs) as client,
    ):
        sweep = thread.submit(run_sweep, config, out=tmp_path / "there", scheduler=client)
        for _ in range(3):
            wait_until(lambda: "waiting for one" in capsys.readouterr().err)
        jobs.scale(1)
        checkpoint = wait_until(lambda: next(tmp_path.glob("there/*/*/checkpoint.npz"), None))
        first = json.loads(str(read_arrays(checkpoint)["state"]))["history"][0]
        psutil.Process(*client.run(os.getpid).values()).kill()  # its nanny starts another
        (run,) = sweep.result(200).results.baseline.done
    assert "Lost Dask worker" in capsys.readouterr().err
    assert curves_of(run) == curves_of(unbroken) and run.history[0].seconds == first["seconds"]


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_drive_without_locks_is_named_and_still_trains(
    tmp_path, monkeypatch, inline, said, number
):
    def flock(descriptor, operation):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    killed = RunFolder(tmp_path / "_runs" / tiny_spec().run_id).path
    killed.mkdir(parents=True)
    (killed / ".lock").write_text("4242\nanother-host\n")
    result = run_sweep(tiny_config(seeds=1), out=tmp_path, progress=False)
    assert len(said) == 1 and "without file locks" in said[0]
    assert list(result.runs["status"]) == ["done"] and not running_sweeps(tmp_path)
    with announced(tmp_path, "other"):  # `clean` must still keep off its runs
        assert [sweep.experiment for sweep in running_sweeps(tmp_path)] == ["other"]


def test_a_held_run_stays_held_while_its_holder_tidies_up(tmp_path, monkeypatch):
    import fcntl

    folder, flock = RunFolder(tmp_path), fcntl.flock
    held = folder.try_lock()
    monkeypatch.setattr(fcntl, "flock", lambda *how: folder.clear_for_training() or flock(*how))
    assert folder.try_lock() is None
    held.release()


def test_without_locks_a_killed_sweep_stops_counting_as_running(tmp_path, monkeypatch):
    def flock(descriptor, operation):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr("fcntl.flock", flock)
    with announced(tmp_path, "killed"):
        assert running_sweeps(tmp_path)
        monkeypatch.setattr("psutil.pid_exists", lambda process: False)
        assert not running_sweeps(tmp_path)


@pytest.mark.parametrize(
    "address",
    ["tcp://192.0.2.1:8786", "head.test:8786", "ws://head.test", "tcp://127.0.0.1.test:1"],
)
def test_another_machine_is_refused_without_tls(address):
    with pytest.raises(LabError, match="unencrypted"):
        refuse_unencrypted(address)
    for allowed in ("tls://head.test:8786", "tcp://127.0.0.1:1", "localhost:1", "tcp://[::1]:1"):
        refuse_unencrypted(allowed)
