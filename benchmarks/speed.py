"""Times imdb-lab, a stock Keras loop and a PyTorch loop on the same sweep, taking turns."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import IMDB_LAB, arguments, choose_data, timed

from imdb_lab.config.schema import Settings, nest
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import load_dataset
from imdb_lab.data.sources import Sources

HERE = Path(__file__).parent
HEADS, SEEDS = [1, 2, 4, 8], [0, 1]


def export(values, path):
    """The same reviews and vocabulary for the plain loops, padded in front as they expect."""
    settings = Settings.from_flat(values | {"model.mask_padding": False})
    dataset = load_dataset(CachedCorpus(Sources().open("imdb")), settings)
    arrays = {}
    for name in ("train", "validation", "test"):
        part = getattr(dataset, name)
        # The corpus is sorted by label, and a script's data arrives shuffled.
        order = np.random.default_rng(0).permutation(len(part.labels))
        arrays |= {f"{name}_ids": part.ids[order], f"{name}_labels": part.labels[order]}
    np.savez(path, **arrays)


def run_lab(config, scratch):
    out = Path(tempfile.mkdtemp(dir=scratch))  # empty, so that no run is reused
    seconds, _ = timed([*IMDB_LAB, "sweep", config, "--out", out])
    return seconds, pd.read_csv(out / config.stem / "runs.csv")["test_accuracy"].tolist()


def run_loop(python, script, arrays, epochs):
    work = json.dumps({"heads": HEADS, "seeds": SEEDS, "epochs": epochs})
    seconds, output = timed([python, HERE / script, arrays, work])
    return seconds, json.loads(output)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--torch-python", help="the Python of an environment that has PyTorch")
    parser.add_argument("--train-size", type=int, default=12_000)
    parser.add_argument("--test-size", type=int, default=2000)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    choose_data(options)
    values = {
        "data.train_size": options.train_size,
        "data.test_size": options.test_size,
        "data.validation": 0.04,
        "train.epochs": options.epochs,
        "train.validations_per_epoch": 1,  # as `fit` does
    }
    with tempfile.TemporaryDirectory() as scratch:
        config, arrays = Path(scratch, "speed.yaml"), Path(scratch, "reviews.npz")
        experiment = nest(values) | {"sweep": {"model.num_heads": HEADS}, "seeds": SEEDS}
        config.write_text(json.dumps(experiment))
        export(values, arrays)
        rivals = {"stock Keras": (sys.executable, "stock_keras.py")}
        if options.torch_python:
            rivals["PyTorch"] = (options.torch_python, "plain_torch.py")
        times = {}
        # imdb-lab runs before and after each rival, so a drift in the machine's speed shows.
        for name in ["imdb-lab", *[n for r in rivals for n in (r, "imdb-lab")] * options.rounds]:
            if name in rivals:
                seconds, accuracies = run_loop(*rivals[name], arrays, options.epochs)
            else:
                seconds, accuracies = run_lab(config, scratch)
            times.setdefault(name, []).append(seconds)
            print(
                f"{name}: {seconds:.1f} s, test accuracy {np.mean(accuracies):.2%} "
                f"(standard deviation {np.std(accuracies, ddof=1):.2%} over the runs)",
                flush=True,
            )
    ours = statistics.median(times.pop("imdb-lab"))
    for name, seconds in times.items():
        print(f"imdb-lab is {statistics.median(seconds) / ours:.2f} times as fast as {name}")


if __name__ == "__main__":
    main()
