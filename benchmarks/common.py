"""Timing whole processes."""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from imdb_lab import machine

IMDB_LAB = [sys.executable, "-m", "imdb_lab"]


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", help="the IMDB archive or folder")
    parser.add_argument("--offline", action="store_true")
    return parser


def choose_data(options):
    """Through the environment, so that every child process reads the same corpus."""
    if options.data:
        os.environ["IMDB_LAB_DATA"] = os.fspath(Path(options.data).resolve())
    if options.offline:
        os.environ["IMDB_LAB_OFFLINE"] = "1"
    print(f"{machine.processor()}, {machine.cores()} cores", flush=True)


def timed(command, expect=0, **options):
    """Seconds from start to exit, and stdout."""
    started = time.perf_counter()
    process = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    seconds = time.perf_counter() - started
    if process.returncode != expect:
        sys.exit(f"{command} ended with {process.returncode}:\n{process.stderr}")
    return seconds, process.stdout


@dataclass
class SweepTimes:
    clock: float
    processor: float  # of the sweep and its workers together; Windows doesn't tell
    in_runs: float  # training and scoring, in the runs that the answer uses
    runs: int
    answers: list[str]

    def outside_runs(self, workers):
        """The share of the workers' time that went to anything else, idling included."""
        text = f"{1 - self.in_runs / (workers * self.clock):.1%} of the clock's time"
        if self.processor:
            text += f" and {1 - self.in_runs / self.processor:.1%} of the processor's"
        return f"{text} outside training and scoring"


def timed_sweep(command, out, **options):
    """`out` must be empty, so that no run is reused."""
    before = sum(os.times()[2:4])
    clock, _ = timed([*command, "--out", out], **options)
    processor = sum(os.times()[2:4]) - before
    runs = [json.loads(path.read_text("utf-8")) for path in out.glob("_runs/*/run.json")]
    (summary,) = out.glob("*/summary.csv")
    answers = [row["answer"] for row in csv.DictReader(summary.read_text("utf-8").splitlines())]
    in_runs = sum(run["total_seconds"] for run in runs)
    return SweepTimes(clock, processor, in_runs, len(runs), answers)
