"""Times `imdb-lab check` on a class's zips, and the opening of their marking page.

The zips hold the given results, and each has a name and 400 made-up words of its own.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
from common import IMDB_LAB, arguments, choose_data, timed
from playwright.sync_api import sync_playwright

WORDS = [f"{first}{second}" for first in "bdfgklmnprst" for second in ("a", "en", "ity", "ore")]


def write_copy(first, path):
    """`check` reuses nothing that it computed or drew for one zip for the next."""
    with zipfile.ZipFile(first) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        prose = [name for name in old.namelist() if name.endswith(".md") and name != "report.md"]
        for name in old.namelist():
            content = old.read(name)
            if name in prose:
                content = " ".join(random.choices(WORDS, k=400 // len(prose)))
            elif name == "submission.json":
                content = json.dumps(json.loads(content) | {"cover": {"authors": [path.stem]}})
            new.writestr(name, content)
    return path


def time_check(command):
    """Seconds on the clock, and each process's seconds of CPU time."""
    started, cpu = time.perf_counter(), {}
    check = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    while check.poll() is None:
        with suppress(psutil.Error):
            for process in (check, *check.children(recursive=True)):
                cpu[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(0.5)
    if check.returncode:
        sys.exit("A zip failed its check.")
    return time.perf_counter() - started, [seconds for seconds in cpu.values() if seconds > 1]


def time_page(path):
    """Until the first student's figures are there."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.keyboard.press("Enter")
        page.wait_for_function("document.querySelector('section:not([hidden]) img').naturalWidth")
        return time.perf_counter() - started


def main():
    parser = arguments(__doc__)
    parser.add_argument("results", nargs="+", help="experiments' folders, such as results/heads")
    parser.add_argument("--zips", type=int, default=100)
    options = parser.parse_args()
    choose_data(options)
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        first = Path(scratch, "first.zip")
        timed([*IMDB_LAB, "submit", *options.results, "--to", first])
        zips = [write_copy(first, Path(scratch, f"{n}.zip")) for n in range(options.zips)]
        seconds, cpu = time_check([*IMDB_LAB, "check", *zips, "--to", scratch])
        opening, size = time_page(Path(scratch, "marking.html")), first.stat().st_size / 1e6
    print(f"{len(zips)} zips of {size:.1f} MB in {seconds:.0f} s; the target is 100 in 120 s")
    print(f"CPU time by process: {', '.join(f'{used:.0f} s' for used in cpu)}")
    print(f"Their page opens in {opening:.1f} s; the target is 2 s")


if __name__ == "__main__":
    main()
