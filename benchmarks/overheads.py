"""Start-up times, a worker's memory, and how time grows with reviews and stored runs."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import IMDB_LAB, arguments, choose_data, timed

from imdb_lab.data.sources import Sources

SMALL = {"train_size": 192, "test_size": 64, "validation": 0.004}


def sweep(scratch, name, **config):
    path = scratch / f"{name}.yaml"
    path.write_text(json.dumps(config))
    return [*IMDB_LAB, "sweep", path, "--out", scratch / name]


def median_seconds(command, expect=0):
    return statistics.median(timed(command, expect)[0] for _ in range(3))


def peak_memory_by_runs(command, store):
    """The highest resident size of any worker, by the number of runs finished at the time."""
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peaks, peak = {}, 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max([peak, *(child.memory_info().rss for child in process.children())])
        peaks[len(list(store.glob("*/run.json")))] = peak
        time.sleep(0.05)
    return peaks


def main():
    parser = arguments(__doc__)
    parser.add_argument("--memory-of", help="measure only a worker's peak through this config")
    options = parser.parse_args()
    choose_data(options)
    Sources().open("imdb")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.memory_of:
            command = [*IMDB_LAB, "sweep", options.memory_of, "--out", scratch, "--workers", "1"]
            for runs, peak in peak_memory_by_runs(command, scratch / "_runs").items():
                print(f"worker's peak with {runs} runs done: {peak / 1e9:.2f} GB")
            return
        print(f"--help: {median_seconds([*IMDB_LAB, '--help']):.2f} s")
        print(f"config error: {median_seconds(sweep(scratch, 'typo', sedes=3), expect=2):.2f} s")

        heads = {"sweep": {"model.num_heads": [1, 2, 4, 8]}, "data": SMALL}
        command = sweep(scratch, "heads", seeds=10, train={"validations_per_epoch": 1}, **heads)
        store = scratch / "heads" / "_runs"
        peaks = peak_memory_by_runs([*command, "--workers", "1"], store)
        print(
            f"worker's peak: {peaks[4] / 1e9:.2f} GB after 4 runs, {peaks[40] / 1e9:.2f} after 40"
        )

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
