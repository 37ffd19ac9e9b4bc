"""Whole sweeps as real processes, on a machine that misbehaves."""

import json
import os
import random
import re
import shutil
import subprocess
import tarfile
import time
from contextlib import suppress

import pytest
from helpers import IMDB_LAB, curves_of, is_gone, tiny_config, wait_until

from imdb_lab.analysis.results import Results

VARIANTS = {
    "plain": {},
    "cbow": {"pretrain.objective": "cbow", "pretrain.epochs": 100, "model.evidence": 2},
    "masked": {"pretrain.objective": "masked", "pretrain.epochs": 20},
}
LONG = tiny_config({"train.epochs": 60}, seeds=2, variants=VARIANTS)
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


def assert_clear_refusal(done, reason):
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    assert re.search(f"ö 2.*{reason}.*finished runs are kept", done.stderr), done.stderr


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    assert subprocess.run(command(folder, LONG), capture_output=True).returncode == 0
    assert len(numbers(folder)) == 6
    return numbers(folder)


@pytest.mark.slow
def test_twenty_kills_change_no_number(tmp_path, start, uninterrupted):
    chance = random.Random(0)

    def checkpoints():
        with suppress(FileNotFoundError):
            return {p.stat().st_mtime_ns for p in tmp_path.glob("*/_runs/*/checkpoint.npz")}
        return set()

    for kill in range(20):
        before, process = checkpoints(), start(*command(tmp_path, LONG, "--workers", "1"))
        if kill % 4:  # mostly in training; else in start-up, planning or the first writes
            wait_until(lambda before=before: checkpoints() - before)
        time.sleep(chance.uniform(0, 2))
        assert process.poll() is None, "the sweep ended before its twenty kills"
        children = process.children(recursive=True)
        if children and chance.random() < 0.5:
            max(children, key=lambda child: child.memory_info().rss).kill()
            time.sleep(chance.uniform(0, 1))
            children += process.children(recursive=True)
        process.kill()
        process.wait()
        wait_until(lambda children=children: all(map(is_gone, children)), seconds=30)
    assert sweep(tmp_path, LONG).returncode == 0
    assert numbers(tmp_path) == uninterrupted


@pytest.mark.slow
def test_two_sweeps_share_a_folder_and_train_nothing_twice(tmp_path, start, uninterrupted):
    words = command(tmp_path, LONG, "--workers", "1")
    pair = [start(*words, stderr=subprocess.PIPE) for _ in range(2)]
    started = [re.findall("^started (.*)", p.communicate()[1], re.MULTILINE) for p in pair]
    assert [process.wait() for process in pair] == [0, 0] and all(started)
    assert len(started[0] + started[1]) == len({*started[0], *started[1]}) == 8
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
@pytest.mark.parametrize("limit", [100, 9000, 30_000])  # stops a record, a checkpoint, a model
def test_a_full_disk_gives_a_message_and_loses_nothing(folder, limit):
    import resource

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    kept, config = finished_files(folder), tiny_config(seeds=1)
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
    ["run.json", "predictions.npz", "model.npz", "experiment.json", "corpus-*", "source-*"],
)
def test_a_truncated_file_is_redone_alone(folder, pattern):
    cache = shutil.copytree(os.environ["IMDB_LAB_CACHE"], folder / "cache")
    expected, cut = numbers(folder), sorted(folder.rglob(pattern))
    in_a_run = "_runs" in cut[0].parts
    for path in cut[:1] if in_a_run else cut:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    done = sweep(folder, LINEAR, env=os.environ | {"IMDB_LAB_CACHE": str(cache)})
    assert (done.returncode, done.stderr.count("started")) == (0, in_a_run)
    assert ("tokenizing" in done.stderr) == (cut[0].parent == cache)
    assert numbers(folder) == expected


@pytest.mark.slow
def test_a_truncated_checkpoint_or_model_is_redone_alone(tmp_path, start, uninterrupted):
    def cut(path):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    config = LONG | {"variants": {"plain": {}}}
    process = start(*command(tmp_path, config, "--workers", "1"))
    wait_until(lambda: list(tmp_path.glob("*/_runs/*/checkpoint.npz")))
    children = process.children(recursive=True)
    process.kill()
    wait_until(lambda: all(map(is_gone, children)), seconds=30)
    for name, redone in [("checkpoint.npz", 2), ("model.keras", 1), ("vocabulary.json", 1)]:
        cut(next(tmp_path.glob(f"*/_runs/*/{name}")))
        assert sweep(tmp_path, config).stderr.count("started") == redone
        assert numbers(tmp_path) == uninterrupted[:2]


def test_an_archive_member_that_points_outside_is_refused(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("aclImdb/../../outside.txt"))
    words = command(tmp_path, LINEAR, "--data", str(tmp_path / "a.tar"))
    done = subprocess.run(words, capture_output=True, encoding="utf-8")
    assert done.returncode == 2 and re.search("a.tar: .*points outside", done.stderr)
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
