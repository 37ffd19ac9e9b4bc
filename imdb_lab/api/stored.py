"""Opening stored experiments: from their folders, or from a partner's zip."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from imdb_lab.analysis.results import Results
from imdb_lab.api.result import SweepResult
from imdb_lab.errors import LabError
from imdb_lab.explain.naming import IN_A_ZIP
from imdb_lab.files import PARTIAL_PREFIX
from imdb_lab.handin.opened import opened
from imdb_lab.messages import log, some
from imdb_lab.outputs import write_output
from imdb_lab.report.document.cover import PARTNERS
from imdb_lab.report.figures import CAPTIONS
from imdb_lab.report.publish import OUTPUTS
from imdb_lab.store.experiments import RECORD

Place = str | os.PathLike[str]  # a SweepResult and a TrainedRun are such too


def load_result(path: Place) -> SweepResult:
    """A stored experiment, as `run_sweep` returns it. Nothing is trained or rewritten."""
    return as_result(load_one(path))


def as_result(results: Results) -> SweepResult:
    figures = (results.folder / f"{name}.png" for name in CAPTIONS)
    return SweepResult(results, [path for path in figures if path.exists()])


def load_one(path: Place) -> Results:
    first, *others = load_all([path])
    if others:
        names = some([f"{Path(path)}:{results.folder.name}" for results in (first, *others)])
        raise LabError(f"{Path(path)}: holds several experiments. Give one of {names}.")
    return first


def load_all(places: Place | Iterable[Place]) -> list[Results]:
    places = [places] if isinstance(places, str | os.PathLike) else places
    paths = list({Path(place).resolve(): Path(place) for place in places}.values())
    zips = {p: found for p in paths if (found := IN_A_ZIP.fullmatch(str(p))) and not p.is_dir()}
    # `results/*` also matches _runs, comparisons and reports. A mistyped name stays an error.
    others = [p for p in paths if p not in zips and p.exists() and not (p / RECORD).exists()]
    if others and len(others) < len(paths):
        log.warning(f"Skipped, as no experiment's results: {', '.join(map(str, others))}")
        paths = [path for path in paths if path not in others]
    if not paths:
        raise LabError("Give at least one experiment's folder, such as results/heads.")
    loaded = {path: [Results.load(path)] for path in paths if path not in zips}
    out = next((found[0].store.out for found in loaded.values()), Path("results"))
    for path, found in zips.items():
        taken = {results.record.name.casefold() for each in loaded.values() for results in each}
        loaded[path] = _from_zip(Path(found[1]), found[2], out, taken)
    experiments = [results for path in paths for results in loaded[path]]
    for results in experiments:
        for run_id, damage in results.damaged.items():
            path = results.store.folder(run_id).path
            log.warning(
                f"Warning: {path} is left out: {damage}. Run the sweep of {results.folder} again."
            )
    return experiments


def _from_zip(path: Path, wanted: str | None, out: Path, taken: set[str]) -> list[Results]:
    """Unpacked once, into a folder named after its content, so that no edit there is ever lost."""
    stem = re.sub(r"\W+", "-", path.stem)[:40]
    try:
        with opened(path) as submission:
            if submission.record is None:
                raise LabError("An older imdb-lab made it, without its runs. Ask for a new one.")
            digest = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
            if not (root := out / PARTNERS / f"{stem}-{digest}").exists():
                partial = root.with_name(f"{PARTIAL_PREFIX}{uuid4().hex[:8]}")
                for file in list(shutil.copytree(submission.root, partial).glob("*/*")):
                    if file.name in OUTPUTS and file.is_file():  # the lab may draw these again
                        write_output(file, file.read_bytes())
                partial.replace(root)
            names = [results.record.name for results in submission.experiments]
    except LabError as error:
        raise LabError(f"{path}: {error}") from None
    if wanted and wanted not in names:
        raise LabError(f"{path}: has no experiment '{wanted}'. Use {some(names)}.")
    found = []
    for name in [wanted] if wanted else names:
        results = Results.load(root / name)
        if name.casefold() in taken:
            results = replace(
                results, record=results.record.model_copy(update={"name": f"{name}-{stem}"})
            )
        found.append(results)
    return found
