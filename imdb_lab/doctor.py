"""Whether this machine can run the lab, and a fix for each thing that is wrong."""

import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

from packaging.requirements import Requirement

from imdb_lab import machine
from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import cache_folder
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.messages import only_warnings
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.locks import NO_LOCKS, has_locks
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep import cost
from imdb_lab.sweep.local import LocalExecutor, WorkerDiedError

OK, NOTE, WRONG = "ok", "note", "WRONG"
SHOWN_VERSIONS = ("imdb-lab", "tensorflow", "keras", "numpy", "pandas")
TRIAL = {"data.source": "toy", "data.train_size": 256, "data.test_size": 64, "train.epochs": 1}
ROOMY_BYTES = 1_000_000_000  # the corpus, its tokens and the standard sweeps


@dataclass(frozen=True)
class Checkup:
    topic: str
    state: str  # "ok", "note" or "WRONG"
    found: str
    fix: str = ""

    def __str__(self) -> str:
        """Without the home folder's name, as this gets pasted in public."""
        text = f"{self.state:5}  {self.topic:9} {self.found}"
        text += f"\n{'':17}{self.fix}" * bool(self.fix)
        return text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")


def examine(out: Path, sources: Sources) -> Iterator[Checkup]:
    """Never downloads."""
    yield Checkup("System", OK, f"{platform.platform()}, Python {platform.python_version()}")
    yield _packages()
    yield _resources()
    yield _gpus()
    if machine.has_bfloat16():
        hint = "Add --set train.precision=mixed_bfloat16 for quicker sweeps."
        yield Checkup("Speed", OK, "this processor can compute with shorter numbers", hint)
    yield _corpus(sources)
    yield _folder("Results", out, "Give --out another folder.")
    yield _folder("Cache", cache_folder(), "Set IMDB_LAB_CACHE to another folder.")
    yield _training()


def _installed(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "missing"


def _packages() -> Checkup:
    found = ", ".join(f"{package} {_installed(package)}" for package in SHOWN_VERSIONS)
    unmet = [
        f"{needed.name} is {have} (needed: {needed.specifier})"
        for needed in map(Requirement, requires("imdb-lab") or [])
        if needed.marker is None or needed.marker.evaluate({"extra": ""})
        if (have := _installed(needed.name)) == "missing"
        or not needed.specifier.contains(have, prereleases=True)
    ]
    if unmet:
        return Checkup("Packages", WRONG, found, f"{'; '.join(unmet)}. Install imdb-lab again.")
    if _installed("gensim") == "missing":
        fix = "For skipgram and cbow pretraining, use Python 3.13 or older. All else works."
        return Checkup("Packages", NOTE, found, fix)
    return Checkup("Packages", OK, found)


def _resources() -> Checkup:
    needed, workers = cost.memory(Settings()), cost.default_workers([Settings()], threads=1)
    free, total, cores = machine.free_memory(), machine.total_memory(), machine.cores()
    found = (
        f"{machine.processor()}, {cores} core{'s' * (cores > 1)}, {free / 1e9:.1f} of "
        f"{total / 1e9:.1f} GB free: {workers} run{'s' * (workers > 1)} at a time"
    )
    needs = f"A run needs about {needed / 1e9:.1f} GB."
    if total < needed:
        return Checkup("Machine", WRONG, found, f"{needs} Ask for more memory, or use Colab.")
    if free < needed * (len(machine.gpus()) or cores):
        return Checkup("Machine", NOTE, found, f"{needs} With more free, sweeps go faster.")
    return Checkup("Machine", OK, found)


def _gpus() -> Checkup:
    if gpus := machine.gpus():
        return Checkup("GPU", OK, f"networks train on GPU {', '.join(gpus)}")
    if not machine.has_nvidia_driver():
        return Checkup("GPU", OK, "no NVIDIA GPU, and none is needed")
    fix = (
        'Install the gpu extra with pip install ".[gpu]". With uv, run uv sync --extra gpu '
        "--no-group cpu, and from then on write uv run --no-sync in front of each command."
    )
    if sys.platform == "win32":
        fix = "On Windows, TensorFlow uses a GPU only inside WSL2."
    elif (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        fix = f"CUDA_VISIBLE_DEVICES is '{visible}'; try without it. {fix}"
    return Checkup("GPU", NOTE, "an NVIDIA driver is there, but training will use the CPU", fix)


@only_warnings()
def _corpus(sources: Sources) -> Checkup:
    try:
        if sources.has_imdb():
            return Checkup("Corpus", OK, f"{sources.open('imdb').title}, {sources.stanford_path()}")
        sources.open("imdb-offline")
    except (LabError, OSError) as error:
        return Checkup("Corpus", WRONG, "can't be read", str(error))
    fix = "The first sweep downloads the full corpus (84 MB); --data PATH names your own copy."
    if sources.offline:
        fix = "Downloads are off, so sweeps use it. --data PATH names your copy of the full corpus."
    return Checkup("Corpus", NOTE, "only the smaller offline copy is at hand", fix)


def _folder(topic: str, folder: Path, fix: str) -> Checkup:
    path = folder.absolute()
    existing = next(above for above in (path, *path.parents) if os.path.lexists(above))
    try:
        with tempfile.TemporaryDirectory(dir=existing) as scratch:
            Path(scratch, "trial").write_bytes(b"trial")
            locks, room = has_locks(Path(scratch)), shutil.disk_usage(scratch).free
    except OSError as error:
        return Checkup(topic, WRONG, f"{path} can't be written: {error.strerror}", fix)
    found = f"{path} can be written, with {room / 1e9:.1f} GB free"
    if room < ROOMY_BYTES:
        return Checkup(topic, NOTE, found, f"That may run out. Free some space. {fix}")
    if topic == "Results" and not locks:
        return Checkup(topic, NOTE, found, NO_LOCKS.format(folder=folder))
    return Checkup(topic, OK, found)


@only_warnings()
def _training() -> Checkup:
    """A tiny run in a worker process, as a sweep would do it."""
    if problem := machine.backend_problem():
        return Checkup("Training", WRONG, "not possible", problem)
    executor = LocalExecutor(workers=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        try:
            spec = RunSpec(Settings.from_flat(TRIAL), 0, Sources().open("toy"))
            executor.submit(spec, folder).result()
            run = folder.read()
            failure = run.error if run else "it left no result"
        except (WorkerDiedError, LabError, OSError) as error:
            run, failure = None, str(error)
        finally:
            executor.close()
    if not (run and run.scores):
        fix = "Mend whatever is wrong above. If nothing is, install imdb-lab again, or use Colab."
        return Checkup("Training", WRONG, f"a tiny run failed: {failure}", fix)
    found = f"a tiny transformer trained on the {run.environment['device']}"
    return Checkup("Training", OK, f"{found}, and was scored and saved")
