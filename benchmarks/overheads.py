"""Start-up times, and how time grows with reviews and stored runs."""

import json
import shutil
import statistics
import tempfile
from pathlib import Path

from common import IMDB_LAB, arguments, choose_data, timed

from imdb_lab.data.sources import Sources

SMALL = {"train_size": 192, "test_size": 64, "validation": 0.004}


def sweep(scratch, name, **config):
    path = scratch / f"{name}.yaml"
    path.write_text(json.dumps(config))
    return [*IMDB_LAB, "sweep", path, "--out", scratch / name]


def median_seconds(command, expect=0):
    return statistics.median(timed(command, expect)[0] for _ in range(3))


def main():
    choose_data(arguments(__doc__).parse_args())
    Sources().open("imdb")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        print(f"--help: {median_seconds([*IMDB_LAB, '--help']):.2f} s")
        print(f"config error: {median_seconds(sweep(scratch, 'typo', sedes=3), expect=2):.2f} s")

        heads = {"sweep": {"model.num_heads": [1, 2, 4, 8]}, "data": SMALL}
        command = sweep(scratch, "heads", seeds=10, train={"validations_per_epoch": 1}, **heads)
        store = scratch / "heads" / "_runs"
        timed(command)

        again = [*command, "--set", "seeds=3"]
        print(f"finished sweep of 12 runs, 40 in the store: {median_seconds(again):.2f} s")
        for number, run in enumerate(sorted(store.iterdir()) * 9):
            shutil.copytree(
                run, store / f"{number:016x}", copy_function=lambda a, b: Path(b).hardlink_to(a)
            )
        print(f"the same with 400 in the store: {median_seconds(again):.2f} s")

        for size in (1600, 16_000):
            data = {"train_size": size, "test_size": size // 4, "validation": size / 160_000}
            command = sweep(scratch, f"size{size}", seeds=1, data=data, train={"epochs": 1})
            print(f"one run on {size:,} reviews: {timed(command)[0]:.1f} s")


if __name__ == "__main__":
    main()
