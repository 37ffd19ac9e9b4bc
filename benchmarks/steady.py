"""What steady scoring gains and costs, judged on held-out training movies, never on the test set.

Each run is trained once. A quarter of the training movies is held out: 2,500 of those reviews
choose the checkpoint, as validation does, and the others judge the choice.
"""

import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import arguments, choose_data

from imdb_lab.sweep.worker import worker_environment

os.environ.update(worker_environment())

BATCH_NORM = """
import keras

def build(vocab_size):
    return keras.Sequential([
        keras.layers.Embedding(vocab_size, 32, mask_zero=True),
        keras.layers.GlobalAveragePooling1D(),
        keras.layers.Dense(32), keras.layers.BatchNormalization(), keras.layers.ReLU(),
        keras.layers.Dense(1, activation="sigmoid"),
    ])
"""
SMALL = {"train.validations_per_epoch": 2, "data.maxlen": 100}
CASES = {
    "default": {},
    "short": {"data.train_size": 5000, **SMALL},
    "small data": {
        "data.train_size": 1500,
        "train.epochs": 8,
        **SMALL,
        "train.validations_per_epoch": 1,
    },
    "lstm": {"model.kind": "lstm", "data.train_size": 8000, **SMALL},
    "batch norm": {"model.kind": "{folder}/norm.py:build"},
    "fine-tuning": {
        **{"pretrain.model": "google/bert_uncased_L-2_H-128_A-2", "data.train_size": 6000},
        **{**SMALL, "data.maxlen": 48, "train.epochs": 2, "train.batch_size": 16},
    },
}


def one_run(spec, store):
    """The judged accuracy of each way of scoring, and the average's share of the training time."""
    from imdb_lab.store.records import Point
    from imdb_lab.training import neural
    from imdb_lab.training.loop import choose
    from imdb_lab.training.run import train_run
    from imdb_lab.training.schedule import learning_rate, validation_steps
    from imdb_lab.training.scoring import validation_scores

    folder, train = store.folder(spec.run_id), spec.settings.train
    folder.path.mkdir(parents=True)
    if spec.pretraining:
        train_run(spec.pretraining, start := store.folder(spec.pretraining.run_id))
        folder.adopt_pretrained(start)
    task = neural._untrained(neural._dataset(spec, folder), spec, folder)[1]
    steps, held_out = task.steps, task.dataset.validation
    chooses = np.arange(len(held_out.labels)) // 125 % 5 < 2  # in blocks, as movies are
    histories, judged, seconds, done = defaultdict(list), {}, np.zeros(2), 0

    def score(name, epoch):
        found = task.probabilities(held_out.ids)
        scores = validation_scores(found[chooses], held_out.labels[chooses])
        histories[name].append(Point(epoch=epoch, loss=0, accuracy=0, seconds=0, **scores))
        judged[name, epoch] = np.mean((found.argmax(axis=1) == held_out.labels)[~chooses])

    steps.warm_up(*task.batch(0))
    for stop in validation_steps(train, task.steps_per_epoch):
        for step in range(done, done := stop):
            times = [time.process_time()]
            steps.train(*task.batch(step), learning_rate(train, step, task.steps_per_epoch))
            times.append(time.process_time())
            steps.update_average(step + 1)
            seconds += np.diff([*times, time.process_time()])
        score("raw", stop)
        started = time.process_time()
        with steps.scored_weights(stop):
            seconds[1] += time.process_time() - started
            score("average", stop)
            started = time.process_time()
        seconds[1] += time.process_time() - started
    ways = {
        "raw, best": ("raw", {"checkpoint": "best"}),
        "average, best": ("average", {"checkpoint": "best"}),
        "average, loss": ("average", {"checkpoint": "best", "best_by": "loss"}),
        "average, steady": ("average", {}),
    }
    return {
        way: judged[name, choose(histories[name], train.model_copy(update=rule)).epoch]
        for way, (name, rule) in ways.items()
    } | {"cost": seconds[1] / seconds[0]}


def main():
    from imdb_lab.config.experiment import load_experiment
    from imdb_lab.data.sources import Sources
    from imdb_lab.store.runs import RunStore
    from imdb_lab.sweep.plan import Planner

    parser = arguments(__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--seeds", type=int, default=3)
    choose_data(options := parser.parse_args())
    print("In %, with the standard deviation over seeds. The target for the cost is under 5%.")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "norm.py").write_text(BATCH_NORM)
        for case in options.cases:
            values = {k: str(v).format(folder=folder) for k, v in CASES[case].items()}
            seeds = list(range(100, 100 + options.seeds))
            experiment = load_experiment(values | {"data.validation": 0.25, "seeds": seeds})
            jobs = Planner(experiment, Sources()).jobs(experiment.variants)
            runs = [one_run(job.spec, RunStore(Path(folder))) for job in jobs]
            columns = {way: 100 * np.array([run[way] for run in runs]) for way in runs[0]}
            cells = (f"{way}: {x.mean():.2f} ({x.std(ddof=1):.2f})" for way, x in columns.items())
            print(
                f"{case}, {jobs[0].sizes['validation']:,} held out | " + " | ".join(cells),
                flush=True,
            )


if __name__ == "__main__":
    main()
