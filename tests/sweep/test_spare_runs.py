"""While a sweep settles, idle workers begin the seeds that it is likely to ask for next."""

import shutil
from concurrent.futures import Future

import pytest
from helpers import stored_results, tiny_config

from imdb_lab import run_sweep
from imdb_lab.store.runs import RUNS_FOLDER, RunStore


class Workers:
    """Each time the runner waits, the oldest or the newest run ends, as a copy of a stored one."""

    def __init__(self, count, ends, stored):
        self.count, self.ends, self.stored, self.running, self.begun = count, ends, stored, [], []

    def capacity(self):
        return self.count

    def submit(self, spec, folder):
        self.running = [run for run in self.running if not run[0].cancelled()]
        self.running.append((future := Future(), spec, folder))
        self.begun.append(spec.run_id)
        assert len(self.running) <= self.count
        return future

    def wait(self, *arguments):
        self.running = [run for run in self.running if not run[0].cancelled()]
        future, spec, folder = self.running.pop(self.ends)
        shutil.copytree(self.stored.folder(spec.run_id).path, folder.path, dirs_exist_ok=True)
        future.set_result(None)

    def close(self):
        pass


@pytest.mark.parametrize(
    ("count", "ends", "begun"),
    [(1, 0, 11), (4, 0, 12), (4, -1, 12)],
    ids=["no idle worker", "still training", "already done"],
)
def test_they_change_no_result_and_leave_nothing_behind(tmp_path, monkeypatch, count, ends, begun):
    variants = {"usual": {}, "frozen": {"train.learning_rate": 1e-6}, "wide": {"model.ff_dim": 33}}
    config, out = tiny_config(seeds=3, variants=variants, max_seeds=4, margin=4), tmp_path / "out"
    accuracies = {"usual": 0.9, "frozen": 0.5, "wide": 0.86}
    stored_results(tmp_path, config | {"seeds": 4}, lambda job: accuracies[job.label])
    workers = Workers(count, ends, RunStore(tmp_path))
    monkeypatch.setattr("imdb_lab.workflow.running.LocalExecutor", lambda *arguments: workers)
    monkeypatch.setattr("imdb_lab.sweep.runner.wait", workers.wait)
    monkeypatch.setattr("imdb_lab.workflow.publishing.Publisher.tick", lambda *arguments: None)

    runs = run_sweep(config, out=out, settle=True, progress=False).runs
    assert runs.groupby("variant")["seed"].count().to_dict() == {"usual": 4, "frozen": 3, "wide": 4}
    # A twelfth is the frozen model's fourth seed, begun in vain.
    assert len(workers.begun) == len(set(workers.begun)) == begun
    assert {path.name for path in (out / RUNS_FOLDER).iterdir()} == set(runs["run_id"])
