"""Whole sweeps as real processes, on a machine that misbehaves."""

import json
import os
import random
import re
import shutil
import subprocess
import tarfile
import time
from functools import partial

import pytest
from helpers import IMDB_LAB, curves_of, is_gone, tiny_config, wait_until

from imdb_lab.analysis.results import Results

VARIANTS = {
    "plain": {},
    "cbow": {"pretrain.objective": "cbow", "pretrain.epochs": 20, "model.evidence": 2},
    "masked": {"pretrain.objective": "masked", "pretrain.epochs": 10},
}
LONG = tiny_config({"train.epochs": 15}, seeds=1, variants=VARIANTS)
LINEAR = {"sweep": {"model.kind": ["tfidf", "nbsvm"]}}
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX way to make writes fail")


def command(folder, config, *flags):
    (folder / "é 1.yaml").write_text(json.dumps(config))
    return [*IMDB_LAB, "sweep", str(folder / "é 1.yaml"), "--out", str(folder / "ö 2"), *flags]


def sweep(folder, config, before=(), **options):
    words = [*before, *command(folder, config, "--workers", "1")]
    return subprocess.run(words, capture_output=True, encoding="utf-8", **options)


def numbers(folder):
    variants = Results.load(folder / "ö 2" / "é 1").variants
    return [(r.run_id, curves_of(r), r.scores.test_loss) for v in variants for r in v.done]


def finished_files(folder):
    runs = [path.parent for path in folder.glob("*/_runs/*/run.json")]
    return {path: path.read_bytes() for run in runs for path in run.glob("[!.]*")}


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def assert_clear_refusal(done, reason):
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    assert re.search(f"ö 2.*{reason}.*finished runs are kept", done.stderr), done.stderr


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    assert sweep(folder, LONG).returncode == 0
    assert len(numbers(folder)) == 3
    return numbers(folder)


@pytest.mark.slow
def test_kills_in_every_run_change_no_number(tmp_path, monkeypatch, start, uninterrupted):
    # Each new process reads this, and then saves at every validation, so that kills can hit a save.
    (tmp_path / "sitecustomize.py").write_text(
        "from imdb_lab.training import checkpoint\ncheckpoint.SECONDS_BETWEEN = 0"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    chance, words, hit = random.Random(0), command(tmp_path, LONG, "--workers", "1"), set()

    def checkpoints():
        return set(tmp_path.glob("*/_runs/*/checkpoint.npz"))

    def kill(process, worker_first=False):
        children = process.children(recursive=True)
        if worker_first:
            max(children, key=lambda child: child.memory_info().rss).kill()
            time.sleep(chance.uniform(0, 1))
            children += process.children(recursive=True)
        process.kill()
        process.wait()
        wait_until(lambda: all(map(is_gone, children)), seconds=30)

    for _ in range(3):  # in start-up, planning or the first writes
        process = start(*words)
        time.sleep(chance.uniform(0.5, 3))
        kill(process)
    while True:  # once in each run that saves checkpoints
        process = start(*words)
        wait_until(lambda process=process: checkpoints() - hit or process.poll() is not None)
        if process.poll() is not None:
            break
        time.sleep(chance.uniform(0, 0.3))
        kill(process, worker_first=len(hit) % 2 == 1)
        hit.update(checkpoints())
        if len(hit) == 2:  # that run has to begin again
            cut_in_half(max(checkpoints(), key=os.path.getmtime))
    assert process.returncode == 0 and len(hit) >= 3
    assert numbers(tmp_path) == uninterrupted


@pytest.mark.slow
def test_two_sweeps_share_a_folder_and_train_nothing_twice(tmp_path, start, uninterrupted):
    words = command(tmp_path, LONG, "--workers", "1")
    pair = [start(*words, stderr=subprocess.PIPE) for _ in range(2)]
    started = [re.findall("^started (.*)", p.communicate()[1], re.MULTILINE) for p in pair]
    assert [process.wait() for process in pair] == [0, 0] and all(started)
    assert len(started[0] + started[1]) == len({*started[0], *started[1]}) == 5
    assert numbers(tmp_path) == uninterrupted


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linear")
    assert sweep(folder, LINEAR).returncode == 0
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


@pytest.mark.slow
@posix_only
def test_a_full_disk_gives_a_message_and_loses_nothing(folder):
    import resource

    kept, config = finished_files(folder), tiny_config(seeds=1)
    for limit in (100, 9000, 30_000):  # stops a record, a checkpoint, a model
        no_room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
        assert_clear_refusal(sweep(folder, config, preexec_fn=no_room), "File too large")
        assert finished_files(folder) == kept
    assert sweep(folder, config).returncode == 0
    assert not list(folder.rglob(".partial-*"))


@posix_only
def test_a_read_only_folder_gives_a_message_and_loses_nothing(folder):
    # Permissions bind root only once it gives up the right to override them.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if bound and (not shutil.which("setpriv") or subprocess.call([*bound, "true"])):
        pytest.skip("permissions don't bind this user")
    kept, folders = finished_files(folder), [p for p in folder.rglob("*") if p.is_dir()]
    for path in folders:
        path.chmod(0o555)
    done = sweep(folder, {"model.kind": "tfidf", "model.ngrams": 1}, before=bound)
    for path in folders:
        path.chmod(0o755)
    assert_clear_refusal(done, "Permission denied")
    assert finished_files(folder) == kept


@pytest.mark.slow
@pytest.mark.parametrize(
    "pattern",
    ["run.json", "predictions.npz", "model.keras", "experiment.json", "corpus-*", "source-*"],
)
def test_a_truncated_file_is_redone_alone(tmp_path, monkeypatch, inline, cli, pattern):
    monkeypatch.setenv("IMDB_LAB_CACHE", str(tmp_path / "cache"))
    config = tiny_config({"train.epochs": 1}, seeds=1, sweep={"model.kind": ["mlp", "tfidf"]})
    words = command(tmp_path, config)[len(IMDB_LAB) :]
    assert cli(*words)[0] == 0
    expected, path = numbers(tmp_path), min(tmp_path.rglob(pattern))
    cut_in_half(path)
    code, _, said = cli(*words)
    assert (code, len(inline.trained)) == (0, 2 + ("_runs" in path.parts))
    assert ("tokenizing" in said) == (path.parent.name == "cache")
    assert numbers(tmp_path) == expected


def test_an_archive_member_that_points_outside_is_never_written(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("aclImdb/../../outside.txt"))
    words = command(tmp_path, LINEAR, "--data", str(tmp_path / "a.tar"))
    done = subprocess.run(words, capture_output=True, encoding="utf-8")
    assert done.returncode == 2 and re.search("a.tar: no IMDB reviews", done.stderr)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tar", "é 1.yaml"]


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)
)
SIZES = ("model.ff_dim", "model.embed_dim", "train.epochs")
GRID = json.dumps({"sweep": {key: [*range(1, 101)] for key in SIZES}})


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("name: ../outside", "can't name a results folder"),
        ("extends: a.yaml", "goes in a circle"),
        (BOMB, "once aliases are expanded"),
        (GRID, "1,000,000 variants"),
        ("model: {embed_dim: 8192, num_heads: 256, num_blocks: 100}", "GB of memory"),
    ],
    ids=lambda value: value[:12],
)
def test_input_past_a_limit_is_refused_before_anything_is_written(tmp_path, config, message):
    (tmp_path / "a.yaml").write_text(config)
    done = subprocess.run(
        [*IMDB_LAB, "sweep", "a.yaml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert re.fullmatch(f"a.yaml:\\d+: .*{message}.*\n", done.stderr)
    assert [path.name for path in tmp_path.iterdir()] == ["a.yaml"]
