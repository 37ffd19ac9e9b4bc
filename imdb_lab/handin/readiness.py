"""What a student should know before handing in."""

from pathlib import Path

from imdb_lab.analysis.results import Results
from imdb_lab.handin.changes import changed_inputs
from imdb_lab.outputs import is_users
from imdb_lab.report.document.contents import build_document, writings
from imdb_lab.report.document.cover import PARTNERS
from imdb_lab.report.document.own_files import MAX_DATA_BYTES, own_data
from imdb_lab.report.notes.prose import prose_warnings
from imdb_lab.report.notes.writing import NOTES, linked_files, read_discussion
from imdb_lab.report.publish import FIGURES
from imdb_lab.store import runs
from imdb_lab.store.experiments import RECORD

SAME_MOMENT = 2  # seconds; copying a folder gives its files times that far apart


def bundle_warnings(experiments: list[Results], usual_assignment: bool = True) -> list[str]:
    warnings = []
    varied = {key for results in experiments for key in results.really_varied()}
    if usual_assignment and len(varied) < 2:
        warnings.append(
            f"Fewer than two things were varied ({', '.join(varied) or 'none'}). The usual "
            "assignment asks for at least two; add another experiment's folder."
        )
    for results in experiments:
        warnings += changed_inputs(results)
        if results.record.quick:
            warnings.append(f"{results.folder} is a quick run. Run it without --quick to hand in.")
        if any(len(variant.done) < len(variant.runs) for variant in results.variants):
            warnings.append(f"{results.folder} has unfinished or failed runs. Run its sweep again.")
        warnings += [
            f"{Path(written).name} is not in the zip, as it is gone or over "
            f"{MAX_DATA_BYTES / 1e6:.0f} MB. Give it to your grader separately."
            for written, path in own_data(results).items()
            if path is None
        ]
    for path, about in writings(experiments).items():
        warnings += _about_writing(path, about)
    return warnings + prose_warnings(build_document(experiments))


def _about_writing(path: Path, experiments: list[Results]) -> list[str]:
    if lies_outside(path):
        return [
            f"{path} is a link to a file outside its folder, so it was left out. To hand it in, "
            "put a copy in the link's place."
        ]
    if not read_discussion(path.parent, 1, path.name):
        what = "discussion" if path.name == NOTES else path.stem
        fix = (
            f"ask your partner for a new zip with {path.parent.name}/{NOTES}"
            if PARTNERS in path.parts
            else f"write it in {path}"
        )
        return [f"The {what} is still empty: {fix}."]
    trained = max(
        (results.store.folder(run.run_id).path / runs.RECORD).stat().st_mtime
        for results in experiments
        for variant in results.finished
        for run in variant.done
    )
    is_older = path.stat().st_mtime < trained - SAME_MOMENT
    older = f"{path} is older than the results. Check that it still fits, and save it."
    return [older] * is_older + [
        f"{file} has the name of one of the lab's figures, so your grader won't see it. If it is "
        "your own picture, rename it."
        for file in linked_files(path.parent.resolve(), path.name)
        if file.name in FIGURES and (file.parent / RECORD).exists() and is_users(file)
    ]


def lies_outside(path: Path) -> bool:
    return not path.resolve().is_relative_to(path.parent.resolve())
