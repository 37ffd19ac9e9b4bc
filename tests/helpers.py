"""Made-up data and results for the tests."""

import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

from imdb_lab.analysis.results import Results
from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.schema import Settings, nest
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import labels_of
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.store.experiments import write_experiment
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import Mistake, Point, Scores
from imdb_lab.store.runs import RunStore
from imdb_lab.sweep.plan import Planner

ROOT = Path(__file__).parents[1]
IMDB_LAB = [sys.executable, "-m", "imdb_lab"]
needs_gensim = pytest.mark.skipif(not find_spec("gensim"), reason="none for Python 3.14")
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need an administrator")
CUES = {"neg": ["awful", "dull", "worst"], "pos": ["great", "superb", "loved"]}
TINY = {
    "data.vocab_size": 60,
    "data.maxlen": 24,
    "model.embed_dim": 8,
    "train.learning_rate": 0.02,
    "train.validations_per_epoch": 2,
}

# What CHANGELOG.md gives for the numbers of earlier releases.
OLD_WAY = {"train.average": False, "train.checkpoint": "best", "pretrain.seed": 0}


def write_corpus_folder(root, per_label=200, seed=0):
    random = np.random.RandomState(seed)  # its stream never changes, and stored fixtures rely on it
    for part in ("train", "test"):
        for label, cues in CUES.items():
            (root / part / label).mkdir(parents=True)
            for number in range(per_label):
                words = [f"w{n}" for n in random.randint(40, size=random.randint(3, 30))]
                words += list(random.choice(cues if random.random() < 0.93 else ["so"], 3))
                text = " ".join(random.permutation(words)).capitalize() + "!"
                (root / part / label / f"{number}_{3 if label == 'neg' else 8}.txt").write_text(
                    text
                )
            urls = [f"http://movies.test/{part}{label}{n // 5}\n" for n in range(per_label)]
            (root / part / f"urls_{label}.txt").write_text("".join(urls))
    return root


def tiny_settings(values=None):
    return Settings.from_flat(TINY | (values or {}))


def tiny_config(values=None, **top):
    return nest(TINY | (values or {})) | top


def tiny_spec(values=None, seed=0):
    settings, sources = tiny_settings(values), Sources()
    return RunSpec(settings, seed, sources.open_for(settings), sources.pretraining_data(settings))


def trained_folder(out, values=None, seed=0):
    from imdb_lab.training.run import train_run

    spec = tiny_spec(values, seed)
    folder = RunStore(out).folder(spec.run_id)
    if spec.pretraining:
        folder.adopt_pretrained(pretrained_folder(out, values, seed))
    train_run(spec, folder)
    return folder


def pretrained_folder(out, values, seed=0):
    from imdb_lab.training.run import train_run

    spec = tiny_spec(values, seed).pretraining
    folder = RunStore(out).folder(spec.run_id)
    if not folder.is_done():
        train_run(spec, folder)
    return folder


def curves_of(record):
    """A run's numbers, without its clock."""
    return [point.model_dump(exclude={"seconds"}) for point in record.history]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def stored_results(out, config, accuracy=lambda job: 0.8, val_losses=(0.6, 0.4, 0.41), text="Bad."):
    """An experiment whose runs are written straight to the store. `accuracy` None fails the run."""
    experiment = load_experiment(config)
    planner, random = Planner(experiment, Sources()), np.random.default_rng(0)
    for job in planner.jobs(experiment.variants):
        folder, chance = RunStore(out).folder(job.run_id), accuracy(job)
        if folder.is_done():
            continue
        if chance is None:
            folder.write(job.spec, status="failed", error="diverged")
            continue
        corpus = CachedCorpus(job.spec.data)
        labels = labels_of(corpus, split(corpus, job.spec.settings)["test"])
        right = random.permutation(len(labels)) < round(chance * len(labels)) + job.spec.seed
        folder.write_predictions(np.eye(2)[np.where(right, labels, 1 - labels)], labels)
        history = [
            Point(
                epoch=n,
                loss=0.7 / n,
                accuracy=chance,
                val_loss=loss,
                val_accuracy=chance,
                seconds=n,
            )
            for n, loss in enumerate(val_losses, 1)
        ]
        scores = Scores(
            params=1000 * job.spec.settings.model.num_heads,
            best_epoch=2,
            val_loss=0.4,
            val_accuracy=chance,
            test_loss=0.4,
            test_accuracy=right.mean(),
            train_seconds=3,
        )
        folder.write(
            job.spec,
            status="done",
            scores=scores,
            history=history,
            mistakes=[
                Mistake(excerpt=text, label="negative", predicted="positive", confidence=0.9)
            ],
            environment={"keras": "3.0"},
            sizes=job.sizes,
        )
    record = planner.record(experiment.variants, experiment.baseline, "imdb-lab sweep config.yaml")
    write_experiment(out / experiment.name, record)
    return Results.of(record, out / experiment.name)
