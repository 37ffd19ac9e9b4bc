"""Times a block of stock layers as a student's part, and in the same model under plain `fit`."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from common import IMDB_LAB, arguments, choose_data, timed
from speed import HERE, export

from imdb_lab.config.schema import nest


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    choose_data(options)
    values = {
        "data.train_size": 12_000,
        "data.test_size": 2000,
        "data.validation": 0.04,
        "train.epochs": 1,
        "train.validations_per_epoch": 1,  # as `fit` does
    }
    seeds, times = list(range(options.seeds)), {"imdb-lab": [], "fit": []}
    with tempfile.TemporaryDirectory() as scratch:
        config, arrays = Path(scratch, "own.yaml"), Path(scratch, "reviews.npz")
        own = {"model.block": f"{(HERE / 'stock_keras.py').resolve()}:StockBlock"}
        config.write_text(json.dumps(nest(values | own) | {"seeds": seeds}))
        export(values, arrays)
        work = json.dumps({"heads": [2], "seeds": seeds, "epochs": 1})
        for _ in range(options.rounds):
            commands = {
                "imdb-lab": [*IMDB_LAB, "sweep", config, "--out", tempfile.mkdtemp(dir=scratch)],
                "fit": [sys.executable, HERE / "stock_keras.py", arrays, work],
            }
            for name, command in commands.items():
                times[name].append(timed(command)[0])
                print(f"{name}: {times[name][-1]:.1f} s", flush=True)
    ratio = statistics.median(times["fit"]) / statistics.median(times["imdb-lab"])
    print(f"imdb-lab is {ratio:.2f} times as fast as fit")


if __name__ == "__main__":
    main()
