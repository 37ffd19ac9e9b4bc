"""Time and memory to load a large table, here and in another checkout of the project.

It fails if this checkout takes over 1.2 times the other's processor time or memory.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from imdb_lab import machine

LIMIT = 1.2
SETUP = """
import sys
from imdb_lab.config.schema import Settings
from imdb_lab.data.own.dividing import read_own
from imdb_lab.data.sources import Sources
settings = Settings.from_flat({"data.source": sys.argv[1]})
"""
STEPS = {
    "read": "read_own(settings.data, str)",
    "read, tokenize and cache": "print(Sources().open_for(settings).fingerprint)",
}


def write_tables(folder, count):
    """Made-up reviews of 10 to 70 words. Some have commas and quotes."""
    draw, words = random.Random(0), [f"word{n}" for n in range(5000)] + ["so,", '"fun"'] * 50
    paths = [folder / name for name in ("a.csv", "a.tsv", "a.jsonl")]
    with ExitStack() as stack:
        commas, tabs, lines = (stack.enter_context(path.open("w", newline="")) for path in paths)
        writers, names = (
            [csv.writer(commas), csv.writer(tabs, "excel-tab")],
            ["id", "text", "label"],
        )
        for writer in writers:
            writer.writerow(names)
        for number in range(count):
            text = " ".join(draw.choices(words, k=draw.randint(10, 70)))
            row = [number, text, draw.choice(["negative", "positive"])]
            for writer in writers:
                writer.writerow(row)
            print(json.dumps(dict(zip(names, row, strict=True))), file=lines)
    return paths


def measure(checkout, step, table):
    """CPU seconds and peak MB of a new process with an empty cache, and its output."""
    with tempfile.TemporaryDirectory() as cache:
        process = subprocess.Popen(
            [sys.executable, "-c", SETUP + step, table],
            cwd=checkout,  # which Python searches first
            env=os.environ | {"IMDB_LAB_CACHE": cache},
            stdout=subprocess.PIPE,
            text=True,
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{checkout} failed on {table}.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return usage.ru_utime + usage.ru_stime, megabytes, process.stdout.read().strip()


def medians(step, table, repeats, checkout):
    runs = [measure(checkout, step, table) for _ in range(repeats)]
    *figures, outputs = zip(*runs, strict=True)
    return *map(statistics.median, figures), outputs[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not (options.other / "imdb_lab").is_dir():
        parser.error(f"{options.other} holds no imdb_lab folder")
    checkouts = [Path(__file__).resolve().parents[1], options.other]
    print(f"{machine.processor()}, {options.rows:,} rows, medians of {options.repeats}")
    print("| Table | Step | CPU seconds (other) | Peak MB (other) | Ratios | Same data |")
    print("|---" * 6 + "|")
    worst = 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        for table in write_tables(Path(scratch), options.rows):
            for title, step in STEPS.items():
                # Side by side, so that whatever else the machine does slows both alike.
                (*this, data), (*other, other_data) = pool.map(
                    partial(medians, step, table, options.repeats), checkouts
                )
                pairs = [*zip(this, other, strict=True)]
                worst = max(worst, *(a / b for a, b in pairs))
                cells = [table.suffix, title, *(f"{a:.1f} ({b:.1f})" for a, b in pairs)]
                cells += [", ".join(f"{a / b:.2f}" for a, b in pairs)]
                cells += [("yes" if data == other_data else "no") if data else ""]
                print(f"| {' | '.join(cells)} |", flush=True)
    if worst > LIMIT:
        sys.exit(f"A ratio is {worst:.2f}, and the limit is {LIMIT}.")


if __name__ == "__main__":
    main()
