"""What this computer has, found without importing TensorFlow into this process."""

import ctypes
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

import psutil
from loky import cpu_count

PACKAGES = ("imdb-lab", "keras", "numpy", "scikit-learn")
ROOT = Path("/")  # of Linux's /proc and /sys
# By a control group's controller: where its files lie, and which one holds the memory limit.
MEMORY_LIMITS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
GPU_COUNTS = {
    "tensorflow": lambda tf: len(tf.config.list_physical_devices("GPU")),
    "torch": lambda torch: torch.cuda.device_count() or torch.backends.mps.is_available(),
    "jax": lambda jax: jax.local_device_count() * (jax.default_backend() != "cpu"),
}


def _system_file(path: str) -> str:
    """Empty where the system has no such file."""
    with suppress(OSError):
        return (ROOT / path).read_text(encoding="utf-8").strip()
    return ""


@cache
def processor() -> str:
    named = re.search(r"model name\s*: (.+)", _system_file("proc/cpuinfo"))
    return named[1] if named else platform.processor() or platform.machine()


def has_bfloat16() -> bool:
    """Whether the processor multiplies bfloat16 numbers itself. Only Linux is asked."""
    return bool(re.search(r"\b(avx512|amx)_bf16\b", _system_file("proc/cpuinfo")))


def cores() -> int:
    """Physical cores that this process may use; a container's or a batch job's limit counts."""
    physical = psutil.cpu_count(logical=False) or 1
    if allowed := getattr(os, "sched_getaffinity", None):
        siblings = "sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
        physical = min(physical, len({_system_file(siblings.format(n)) or n for n in allowed(0)}))
    return int(min(cpu_count(), physical))


def _memory_limits() -> Iterator[int]:
    """Of this process's control groups and all those above them, as Docker and Slurm set them."""
    for line in _system_file("proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        for controller in MEMORY_LIMITS.keys() & controllers.split(","):
            mount, name = MEMORY_LIMITS[controller]
            for level in (PurePosixPath(group), *PurePosixPath(group).parents):
                if (text := _system_file(f"sys/fs/cgroup/{mount}/{level}/{name}")).isdigit():
                    yield int(text)


def total_memory() -> int:
    return min([int(psutil.virtual_memory().total), *_memory_limits()])


def free_memory() -> int:
    return min(int(psutil.virtual_memory().available), total_memory())


def backend_problem() -> str | None:
    """Why no network can be trained or loaded here, if that is so."""
    if os.environ.get("KERAS_BACKEND", "tensorflow") != "tensorflow" or find_spec("tensorflow"):
        return None
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        return (
            "TensorFlow has no version for Intel Macs, so networks can't run here. Use the "
            "notebook on Colab. If this Mac has an M chip, install a Python made for it (arm64)."
        )
    return "TensorFlow is not installed, so networks can't run here. Install imdb-lab again."


def is_colab() -> bool:
    return "google.colab" in sys.modules


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def gpu_count() -> int:
    """How many GPUs Keras's back end can use. This imports it."""
    import keras

    name = keras.backend.backend()
    if name == "torch" and os.environ.get("KERAS_TORCH_DEVICE") == "cpu":
        return 0
    return int(GPU_COUNTS[name](sys.modules[name])) if name in GPU_COUNTS else 0


def make_gpu_exact() -> None:
    """Left alone, a GPU adds numbers in a varying order, and multiplies float32 with 10 bits."""
    import keras

    if keras.backend.backend() == "tensorflow" and gpu_count():
        switches = sys.modules["tensorflow"].config.experimental
        switches.enable_op_determinism()
        switches.enable_tensor_float_32_execution(False)


@cache
def gpus() -> list[str]:
    """The ids of the NVIDIA GPUs that training can use. Asking takes another process seconds."""
    if not has_nvidia_driver():
        return []
    question = "from imdb_lab.machine import gpu_count; print(gpu_count())"
    answer = subprocess.run([sys.executable, "-P", "-c", question], capture_output=True)
    count = int(answer.stdout.split()[-1]) if answer.returncode == 0 else 0
    # CUDA reads this list up to its first invalid entry.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))
    return [gpu.strip() for gpu in visible.split(",")][:count]


class Stopwatch:
    """Seconds since it was made, less those in which other programs had the processor."""

    def __init__(self) -> None:
        self._wall, self._processor = time.perf_counter(), time.process_time()

    def seconds(self) -> float:
        wall = time.perf_counter() - self._wall
        # Waiting for a GPU is work too, though it takes no processor time.
        return wall if _has_gpu() else min(wall, time.process_time() - self._processor)


def _has_gpu() -> bool:
    return "keras" in sys.modules and gpu_count() > 0


def describe_environment() -> dict[str, str]:
    return {
        **{package: version(package) for package in PACKAGES},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": processor(),
        "threads": os.environ.get("TF_NUM_INTRAOP_THREADS", "all"),
    }
