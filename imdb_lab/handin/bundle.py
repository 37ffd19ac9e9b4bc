"""The zip that a student hands in. Unpacked, it is a results folder without the models."""

import json
import shutil
import tempfile
import zipfile
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

from imdb_lab.analysis.results import Results
from imdb_lab.config.paths import each_file
from imdb_lab.errors import LabError
from imdb_lab.files import ARCHIVE_ERRORS, atomic
from imdb_lab.handin.readiness import lies_outside
from imdb_lab.outputs import WRITTEN
from imdb_lab.report.document.contents import build_document, frame_folder, writings
from imdb_lab.report.document.cover import Cover, partner_of
from imdb_lab.report.document.details import build_details, environments
from imdb_lab.report.document.own_files import copy_own_files
from imdb_lab.report.figures import CAPTIONS
from imdb_lab.report.notes.writing import NOTES, create_frame, linked_files
from imdb_lab.report.pages.overview import SUMMARY
from imdb_lab.report.publish import render, write_numbers
from imdb_lab.shell import command_line
from imdb_lab.store import runs
from imdb_lab.store.diagnosis import write_diagnosis
from imdb_lab.store.experiments import CONFIG, write_experiment
from imdb_lab.store.integrity import checksum
from imdb_lab.store.kept_code import CODE_FOLDER
from imdb_lab.store.records import ExperimentRecord
from imdb_lab.store.submission import SUBMISSION, VERSIONS, SubmissionRecord, write_submission
from imdb_lab.usercode.edits import package_files

MAX_BYTES = 100_000_000
MAX_RECORD_BYTES = 1_000_000


def without_interpretation(results: Results) -> Results:
    config = results.record.config | {"interpretation": False}
    return replace(results, record=results.record.model_copy(update={"config": config}))


@cache
def report_code_checksum() -> int:
    """A checksum of the code that writes a report."""
    return zlib.crc32("".join(package_files("analysis/", "report/").values()).encode())


def _seal(bundle: zipfile.ZipFile) -> bytes:
    """A checksum of all its files, which shows whether any was added or changed afterwards."""
    members = [(member.filename, member.CRC) for member in bundle.infolist()]
    return f"imdb-lab {zlib.crc32(ascii(members).encode()):08x}".encode()


def is_earlier_bundle(path: Path, cover: Cover, names: set[str]) -> bool:
    """Whether `submit` made this zip as it is, for the same people, of no other experiments."""
    try:
        with zipfile.ZipFile(path) as bundle, bundle.open(SUBMISSION) as record:
            held = json.loads(record.read(MAX_RECORD_BYTES))
            theirs = Cover.model_validate(held["cover"])
            is_outdated = bundle.comment == _seal(bundle) and {*held["experiments"]} <= names
    except (*ARCHIVE_ERRORS, KeyError):
        return False
    same_authors = {*map(str.casefold, theirs.authors)} == {*map(str.casefold, cover.authors)}
    return is_outdated and same_authors and theirs.student == cover.student


def write_bundle(experiments: list[Results], to: Path, cover: Cover) -> None:
    names = [results.record.name for results in experiments]
    if len({name.casefold() for name in names}) < len(names):
        raise LabError(f"Two of {', '.join(names)} share a name. Submit only one of them.")
    if to.suffix.lower() != ".zip":
        raise LabError(f"{to}: the bundle is a zip. Give --to a name that ends in .zip.")
    if len(experiments) > 1:
        create_frame(frame_folder(experiments))
    with tempfile.TemporaryDirectory() as scratch, atomic(to) as partial:
        root = Path(scratch)
        staged = [_stage(results, root / results.record.name) for results in experiments]
        record = SubmissionRecord(
            cover=cover.model_dump(),
            experiments=names,
            wording=report_code_checksum(),
            checksums={},
        )
        for path, copy in zip(writings(experiments), writings(staged), strict=True):
            _copy_writing(path, copy.parent)
            if partner := partner_of(path, cover):
                record.written_by[copy.relative_to(root).as_posix()] = partner
        write_submission(root, record)  # the paper reads from it who wrote what
        paper, details = build_document(staged, cover), build_details(staged, cover, in_zip=True)
        documents = {"report.pdf": paper, "report.md": paper}
        documents |= {"details.pdf": details, "details.md": details}
        for name, blocks in documents.items():
            (root / name).write_bytes(render(blocks, name.partition(".")[2], root))
        (root / VERSIONS).write_text(json.dumps(environments(experiments), indent=1))
        figures = (root / name / f"{figure}.png" for name in names for figure in CAPTIONS)
        record.checksums = {
            path.relative_to(root).as_posix(): checksum(path)
            for path in (*map(root.joinpath, documents), *figures, *writings(staged))
            if path.exists()
        }
        write_submission(root, record)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as bundle:
            for path in sorted(path for path in root.rglob("*") if path.is_file()):
                if path.name not in (WRITTEN, SUMMARY):
                    bundle.write(path, path.relative_to(root))
            bundle.comment = _seal(bundle)
        if (size := partial.stat().st_size) >= MAX_BYTES:
            raise LabError(
                f"{to}: would take {size / 1e6:.1f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. "
                f"Submit fewer experiments at a time, or shrink the files that {NOTES} names."
            )


def _copy(source: Path, target: Path) -> None:
    if source.is_file():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _copy_writing(path: Path, folder: Path) -> None:
    if not lies_outside(path):
        source = path.parent.resolve()
        for file in [source / path.name, *linked_files(source, path.name)]:
            target = folder / file.relative_to(source)
            if file.name == path.name or not target.exists():  # the lab's files are fresh
                _copy(file, target)


def _stage(results: Results, folder: Path) -> Results:
    """A fresh copy of the experiment's folder, so that no stray file is handed in."""
    places = copy_own_files(results, folder)
    content = each_file(results.record.model_dump(), lambda key, value: places[value])
    config = f"{'./' * folder.name.startswith('-')}{folder.name}/{CONFIG}"
    record = ExperimentRecord(**content | {"command": command_line("imdb-lab", "sweep", config)})
    write_experiment(folder, record)
    store = runs.RunStore(folder.parent)
    for run_id in record.run_ids():
        source = results.store.folder(run_id)
        if (run := source.read()) and not store.folder(run_id).path.exists():
            for name in (
                runs.RECORD,
                runs.PREDICTIONS,
                *(f"{CODE_FOLDER}/{f}" for f in run.sources),
            ):
                _copy(source.path / name, store.folder(run_id).path / name)
    if diagnosis := results.diagnosis:
        write_diagnosis(folder, diagnosis)
    staged = Results.of(record, folder, store)
    write_numbers(staged)
    return staged
