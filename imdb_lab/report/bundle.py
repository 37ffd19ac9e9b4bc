"""The zip that a student hands in."""

import json
import shutil
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from imdb_lab.analysis.results import Results
from imdb_lab.errors import LabError
from imdb_lab.files import atomic
from imdb_lab.report.changes import changed_inputs
from imdb_lab.report.document import environments
from imdb_lab.report.notes import NOTES, named_pictures, read_discussion
from imdb_lab.report.publish import publish, render_report
from imdb_lab.store.diagnosis import write_diagnosis
from imdb_lab.store.experiments import write_experiment

MAX_BYTES = 10_000_000


def bundle_warnings(experiments: list[Results]) -> list[str]:
    warnings = []
    varied = {key for results in experiments for key in _really_varied(results)}
    if len(varied) < 2:
        warnings.append(
            f"Fewer than two things were varied ({', '.join(varied) or 'none'}). The usual "
            "assignment asks for at least two; add another experiment's folder."
        )
    for results in experiments:
        warnings += changed_inputs(results)
        if _notes_lie_outside(results.folder):
            warnings.append(
                f"{results.folder / NOTES} is a link to a file outside its folder, so it was left "
                "out. To hand it in, put a copy in the link's place."
            )
        elif not read_discussion(results.folder, top_level=1):
            warnings.append(f"The discussion is still empty: write it in {results.folder / NOTES}.")
        if results.record.quick:
            warnings.append(f"{results.folder} is a quick run. Run it without --quick to hand in.")
        if any(len(variant.done) < len(variant.runs) for variant in results.variants):
            warnings.append(f"{results.folder} has unfinished or failed runs. Run its sweep again.")
    return warnings


def _notes_lie_outside(folder: Path) -> bool:
    return not (folder / NOTES).resolve().is_relative_to(folder.resolve())


def _really_varied(results: Results) -> list[str]:
    sweep = results.record.config.get("sweep", {})
    return [key for key in results.record.varied if key not in sweep or len(sweep[key]) > 1]


def write_bundle(experiments: list[Results], to: Path) -> None:
    names = [results.record.name for results in experiments]
    if len(set(names)) < len(names):
        raise LabError(f"Two of {', '.join(names)} share a name. Submit only one of them.")
    if to.suffix.lower() != ".zip":
        raise LabError(f"{to}: the bundle is a zip. Give --to a name that ends in .zip.")
    with tempfile.TemporaryDirectory() as scratch, atomic(to) as partial:
        root = Path(scratch)
        staged = [_stage(results, root / results.record.name) for results in experiments]
        for file_format in ("pdf", "md"):
            (root / f"report.{file_format}").write_bytes(render_report(staged, file_format, root))
        (root / "versions.json").write_text(json.dumps(environments(experiments), indent=1))
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as bundle:
            for path in sorted(path for path in root.rglob("*") if path.is_file()):
                bundle.write(path, path.relative_to(root))
        if (size := partial.stat().st_size) >= MAX_BYTES:
            raise LabError(
                f"{to}: would take {size / 1e6:.1f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. "
                f"Submit fewer experiments at a time, or shrink the pictures in {NOTES}."
            )


def _stage(results: Results, folder: Path) -> Results:
    """A fresh copy of the experiment's folder, so that no stray file is handed in."""
    write_experiment(folder, results.record)
    if diagnosis := results.diagnosis:
        write_diagnosis(folder, diagnosis)
    source = results.folder.resolve()
    for path in [] if _notes_lie_outside(source) else [source / NOTES, *named_pictures(source)]:
        if path.exists():
            (folder / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / path.relative_to(source))
    staged = replace(results, folder=folder)
    publish(staged)
    (folder / "report.md").unlink()
    return staged
