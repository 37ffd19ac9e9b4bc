"""What happens inside a worker process."""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import psutil

from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import load_dataset
from imdb_lab.errors import LabError
from imdb_lab.files import remove, write_text
from imdb_lab.machine import make_gpu_exact
from imdb_lab.quiet import fast_kernels
from imdb_lab.store.identity import RunSpec, code_digests, edits_for
from imdb_lab.store.runs import RunFolder
from imdb_lab.usercode.blame import blame, reason
from imdb_lab.usercode.following import following
from imdb_lab.usercode.reference import PACKAGE

ERROR_LOG = "error.log"
# Importing TensorFlow and tracing make millions of objects that live on. At Python's usual
# threshold, looking for garbage among them takes seconds.
NEW_OBJECTS_PER_COLLECTION = 50_000
# Keras imports these if it finds them, for features that no run uses. That takes 100 MB.
KERAS_EXTRAS = ("pandas", "matplotlib", "sklearn", "IPython")


def worker_environment(threads: int = 1, gpu: str | None = None) -> dict[str, str]:
    """Settings that only take effect before TensorFlow is imported."""
    libraries = ("OMP", "OPENBLAS", "MKL")
    environment = {f"{library}_NUM_THREADS": str(threads) for library in libraries} | {
        "TF_NUM_INTRAOP_THREADS": str(threads),
        "TF_NUM_INTEROP_THREADS": "1",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        # TensorFlow already keeps a kernel for every batch shape; a second cache only holds memory.
        "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "0",
        "PYTHONBREAKPOINT": "0",  # nobody could answer it; `--debug` can
        "PYTHONHASHSEED": "0",  # or the order of a student's set of words would differ each time
        "MALLOC_ARENA_MAX": "1",
        "NVIDIA_TF32_OVERRIDE": "0",  # float32 means float32, under any backend
    }
    environment |= fast_kernels()
    if gpu is not None:
        environment["CUDA_VISIBLE_DEVICES"] = gpu
    return environment


def start_worker(parent_pid: int) -> None:
    """Leaves the terminal and Ctrl-C to the parent, and ties this process's life to it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
    sink = Path(os.devnull).open("r+", encoding="utf-8", errors="ignore")  # noqa: SIM115
    for descriptor in (0, 1, 2):
        os.dup2(sink.fileno(), descriptor)
    # On Windows the old streams fail once their descriptors are not the console.
    sys.stdin = sys.stdout = sys.stderr = sink
    threading.Thread(target=_exit_with, args=(parent_pid,), daemon=True).start()


def _exit_with(pid: int) -> None:
    try:
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        os._exit(1)


def _read_ahead(spec: RunSpec) -> None:
    """Reads the reviews while TensorFlow loads. `load_dataset` keeps them for the run."""
    if not (spec.code or spec.is_pretraining or spec.settings.published):
        with suppress(Exception):  # the run meets it again, and records it
            load_dataset(CachedCorpus(spec.data), spec.settings)


def execute_in_worker(spec: RunSpec, folder: RunFolder) -> None:
    if spec.trains_a_network and "keras" not in sys.modules:
        (reading := threading.Thread(target=_read_ahead, args=(spec,))).start()
        hidden = [name for name in KERAS_EXTRAS if name not in sys.modules]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        with suppress(Exception):  # `execute` meets it again, and records it
            import_module("keras")
        for name in hidden:
            del sys.modules[name]
        reading.join()
    if spec.trains_a_network and "keras" in sys.modules:
        make_gpu_exact()
    execute(spec, folder)


def execute(spec: RunSpec, folder: RunFolder) -> None:
    """Trains the run. A failure becomes its record; only a failure to write is raised."""
    with following(spec.only_tries_code):
        _execute(spec, folder)


def _execute(spec: RunSpec, folder: RunFolder) -> None:
    try:
        _refuse_new_edits(spec)
        from imdb_lab.training.run import train_run

        train_run(spec, folder)
    except (Exception, SystemExit) as error:
        if isinstance(error, FloatingPointError | LabError):
            return folder.write(spec, status="failed", error=str(error))
        if isinstance(error, OSError) and not blame(error):
            raise
        write_text(folder.path / ERROR_LOG, traceback.format_exc())
        log = "" if spec.only_tries_code else f" (see {ERROR_LOG} in the run's folder)"
        folder.write(spec, status="failed", error=blame(error) or reason(error) + log)
    else:
        remove(folder.path / ERROR_LOG)


def _refuse_new_edits(spec: RunSpec) -> None:
    """A worker imports the package when it starts, which may be long after the plan was made."""
    planned, here = (
        code_digests(spec.settings, e).get(PACKAGE, {})
        for e in (spec.edits, edits_for(spec.settings))
    )
    if changed := sorted({file for file, _ in planned.items() ^ here.items()}):
        raise LabError(f"{changed[0]} changed while the sweep ran. Run the same command again.")
