"""Timing whole processes."""

import argparse
import os
import subprocess
import sys
import time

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
        os.environ["IMDB_LAB_DATA"] = os.fspath(options.data)
    if options.offline:
        os.environ["IMDB_LAB_OFFLINE"] = "1"
    print(f"{machine.processor()}, {machine.cores()} cores", flush=True)


def timed(command, expect=0):
    """Seconds from start to exit, and stdout."""
    started = time.perf_counter()
    process = subprocess.run([*map(str, command)], capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if process.returncode != expect:
        sys.exit(f"{command} ended with {process.returncode}:\n{process.stderr}")
    return seconds, process.stdout
