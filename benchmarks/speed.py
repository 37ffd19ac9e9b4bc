"""Times imdb-lab against plain loops at equal work, or to a settled answer with `--settled`.

The contenders take turns. Each round starts with another one, and has new seeds. README.md beside
this file describes both comparisons.
"""

import json
import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import IMDB_LAB, arguments, choose_data, timed, timed_sweep

from imdb_lab import machine
from imdb_lab.config.schema import Settings, nest
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import load_dataset
from imdb_lab.data.sources import Sources
from imdb_lab.sweep.cost import default_workers

HERE = Path(__file__).parent
HEADS, SEEDS_PER_ROUND = [1, 2, 4, 8], 2
LAB, STOCK, TORCH = "imdb-lab", "stock Keras", "PyTorch"


def export(values, path):
    """The same reviews and vocabulary for the plain loops, padded in front as they expect."""
    settings = Settings.from_flat(values | {"model.mask_padding": False})
    dataset = load_dataset(CachedCorpus(Sources().open("imdb")), settings)
    arrays = {}
    for name in ("train", "validation", "test"):
        part = getattr(dataset, name)
        arrays |= {f"{name}_ids": part.ids, f"{name}_labels": part.labels}
    np.savez(path, **arrays)


def run_lab(values, scratch, seeds, precision):
    out = Path(tempfile.mkdtemp(dir=scratch))  # empty, so that no run is reused
    experiment = nest(values | {"train.precision": precision})
    config = out / "speed.yaml"
    config.write_text(
        json.dumps(experiment | {"sweep": {"model.num_heads": HEADS}, "seeds": seeds})
    )
    seconds, _ = timed([*IMDB_LAB, "sweep", config, "--out", out])
    return seconds, pd.read_csv(out / "speed" / "runs.csv")["test_accuracy"].tolist()


def run_loop(python, script, arrays, epochs, seeds, precision):
    work = json.dumps({"heads": HEADS, "seeds": seeds, "epochs": epochs, "precision": precision})
    seconds, output = timed([python, HERE / script, arrays, work])
    return seconds, json.loads(output)


def summary(timings):
    """A row for each contender. A ratio is the median of those within a round."""
    seconds = timings.pivot(index="round", columns=["name", "precision"], values="seconds")
    for (name, precision), rows in timings.groupby(["name", "precision"], sort=False):
        accuracies = 100 * np.concatenate(rows["accuracies"].tolist())
        row = {
            "contender": f"{name}, {precision}",
            "seconds": ", ".join(f"{value:.0f}" for value in rows["seconds"]),
            "accuracy": f"{accuracies.mean():.1f} (sd {accuracies.std(ddof=1):.1f})",
        }
        for ours in seconds[LAB]:
            ratios = seconds[name, precision] / seconds[LAB, ours]
            row[f"the lab's speed in {ours}"] = f"{ratios.median():.2f}"
        yield row


def settled_answers(options):
    """Each checkout answers the heads question with its own code, config and defaults."""
    checkouts = {"this version": HERE.resolve().parent}
    if options.release:
        checkouts["the release"] = options.release.resolve()
    workers, ratios = options.workers or default_workers([Settings()], threads=1), []
    for number in range(options.rounds or 1):
        seeds, times = [100 * number + index for index in range(3)], {}
        flags = [word for change in (f"seeds={seeds}", *options.set) for word in ("--set", change)]
        for name, checkout in [*checkouts.items()][:: -1 if number % 2 else 1]:
            command = [*IMDB_LAB, "sweep", checkout / "configs/heads.yaml", "--settle", *flags]
            with tempfile.TemporaryDirectory() as scratch:
                place = {"cwd": scratch, "env": os.environ | {"PYTHONPATH": str(checkout)}}
                timed([*command, "--dry-run"], **place)  # so that the corpus is in its cache
                took = timed_sweep([*command, "--workers", workers], Path(scratch, "out"), **place)
            print(
                f"{name}: {took.clock:.0f} s ({took.processor:.0f} s of processor time) for "
                f"{took.runs} runs, {workers} at a time; {', '.join(took.answers)}; "
                f"{took.outside_runs(workers)}",
                flush=True,
            )
            times[name] = took
        if options.release:
            ours, theirs = (times[name] for name in checkouts)
            ratios.append(theirs.clock / ours.clock)
    if ratios:
        print(f"This version is {statistics.median(ratios):.2f} times as fast as the release.")


def main():
    parser = arguments(__doc__)
    settled = parser.add_argument_group("the time to a settled answer")
    settled.add_argument("--settled", action="store_true")
    settled.add_argument("--release", type=Path, help="a checkout of a release to compare with")
    settled.add_argument("--workers", type=int)
    settled.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--torch-python", help="the Python of an environment that has PyTorch")
    parser.add_argument("--train-size", type=int, default=12_000)
    parser.add_argument("--test-size", type=int, default=2000)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rounds", type=int, help="3 by default, or 1 with --settled")
    options = parser.parse_args()
    choose_data(options)
    if options.settled or options.release:
        return settled_answers(options)
    values = {
        "data.train_size": options.train_size,
        "data.test_size": options.test_size,
        "data.validation": 0.04,
        "train.epochs": options.epochs,
        "train.validations_per_epoch": 1,  # as `fit` does
    }
    precisions = ["float32", "mixed_bfloat16"] if machine.has_bfloat16() else ["float32"]
    with tempfile.TemporaryDirectory() as scratch:
        arrays = Path(scratch, "reviews.npz")
        export(values, arrays)
        runs = {
            LAB: partial(run_lab, values, scratch),
            STOCK: partial(run_loop, sys.executable, "stock_keras.py", arrays, options.epochs),
            TORCH: partial(
                run_loop, options.torch_python, "plain_torch.py", arrays, options.epochs
            ),
        }
        # The stock loop stays at its defaults, as students run it.
        contenders = [(LAB, precision) for precision in precisions] + [(STOCK, "float32")]
        contenders += [(TORCH, precision) for precision in precisions if options.torch_python]
        timings = []
        for number in range(options.rounds or 3):
            seeds = [number * SEEDS_PER_ROUND + index for index in range(SEEDS_PER_ROUND)]
            first = 2 * number % len(contenders)
            for name, precision in contenders[first:] + contenders[:first]:
                seconds, accuracies = runs[name](seeds, precision)
                timings.append((number, name, precision, seconds, accuracies))
                print(
                    f"{name}, {precision}: {seconds:.1f} s, {np.mean(accuracies):.2%}", flush=True
                )
    columns = ["round", "name", "precision", "seconds", "accuracies"]
    print(pd.DataFrame(summary(pd.DataFrame(timings, columns=columns))).to_string(index=False))


if __name__ == "__main__":
    main()
