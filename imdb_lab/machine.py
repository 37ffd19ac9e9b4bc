"""What this computer has, found without importing TensorFlow."""

import ctypes.util
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from functools import cache
from importlib.metadata import distributions, version
from pathlib import Path

import psutil
from loky import cpu_count

PACKAGES = ("imdb-lab", "keras", "numpy", "scikit-learn")


@cache
def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return named[1] if named else platform.processor() or platform.machine()


def cores() -> int:
    """Physical cores that this process may use; a container's limit counts."""
    return int(min(cpu_count(), psutil.cpu_count(logical=False) or 1))


def total_memory() -> int:
    limit = Path("/sys/fs/cgroup/memory.max")  # a container's
    text = limit.read_text().strip() if limit.exists() else ""
    return min(int(psutil.virtual_memory().total), int(text) if text.isdigit() else sys.maxsize)


def free_memory() -> int:
    return min(int(psutil.virtual_memory().available), total_memory())


def gpus() -> list[str]:
    """The ids of the NVIDIA GPUs that training can use. A driver without cuDNN is not enough."""
    if sys.platform != "linux" or not shutil.which("nvidia-smi"):
        return []
    has_cudnn = any((package.name or "").startswith("nvidia-cudnn") for package in distributions())
    if not has_cudnn and not ctypes.util.find_library("cudnn"):
        return []
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return [
            gpu for gpu in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if gpu not in ("", "-1")
        ]
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    return listing.stdout.split() if listing.returncode == 0 else []


class Stopwatch:
    """Seconds since it was made, less those in which other programs had the processor."""

    def __init__(self) -> None:
        self._wall, self._processor = time.perf_counter(), time.process_time()

    def seconds(self) -> float:
        wall = time.perf_counter() - self._wall
        # Waiting for a GPU is work too, though it takes no processor time.
        return wall if _has_gpu() else min(wall, time.process_time() - self._processor)


@cache
def _has_gpu() -> bool:
    return bool(gpus())


def describe_environment() -> dict[str, str]:
    return {
        **{package: version(package) for package in PACKAGES},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": processor(),
        "threads": os.environ.get("TF_NUM_INTRAOP_THREADS", "all"),
    }
