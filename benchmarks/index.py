"""Times index.html with 1,000 runs in the folder: opening it, and keeping it current in a sweep."""

import os
import shutil
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import arguments, choose_data
from playwright.sync_api import sync_playwright

import imdb_lab
from imdb_lab.report import publish
from imdb_lab.report.pages import index

ROOT = Path(__file__).parents[1]


def fill(out, runs):
    """The page reads tables alone, so copies of a reference result cost what real runs would."""
    source = ROOT / "results/reference/heads"
    each = len(pd.read_csv(source / "runs.csv"))
    copies = -(-runs // each)
    for number in range(copies):
        shutil.copytree(source, out / f"heads-{number}")
    return copies * each


def browser_seconds():
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def opening_seconds(path):
    """By the clock, and the processor time of all the browser's processes."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(5):
            page = browser.new_page()  # with a cache of its own
            started, used = time.perf_counter(), browser_seconds()
            page.goto(path.as_uri())
            page.wait_for_selector(".point")
            page.wait_for_selector("#list tbody tr")
            yield time.perf_counter() - started, browser_seconds() - used
            page.close()


def share_of_a_sweep(out):
    """In processor time, and from inside: two sweeps differ by more than the share sought."""
    spent = []

    def timed(function):
        def inside(*arguments):
            started = time.thread_time()
            result = function(*arguments)
            spent.append(time.thread_time() - started)
            return result

        return inside

    update = index.Feed.update  # the main thread calls it only within write_index
    index.Feed.update = lambda feed: (
        update if threading.current_thread() is threading.main_thread() else timed(update)
    )(feed)
    index.write_index = timed(index.write_index)
    publish.write_summary = timed(publish.write_summary)
    started = sum(os.times()[:4])
    imdb_lab.run_sweep(ROOT / "configs/heads.yaml", quick=True, out=out, progress=False)
    return sum(spent), sum(os.times()[:4]) - started


def main():
    parser = arguments(__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    options = parser.parse_args()
    choose_data(options)
    with tempfile.TemporaryDirectory() as scratch:
        runs = fill(out := Path(scratch), options.runs)
        spent, total = share_of_a_sweep(out)
        print(f"It took {spent:.2f} of a sweep's {total:.0f} s: {spent / total:.1%} (target: 2%)")
        seconds, used = np.median([*opening_seconds(out / "index.html")], axis=0)
        print(f"With {runs:,} runs it opens in {seconds:.2f} s (target: 2 s)")
        print(f"That takes {used:.2f} s of processor time")


if __name__ == "__main__":
    main()
