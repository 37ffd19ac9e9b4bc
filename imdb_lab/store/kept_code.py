"""The source code that a run's folder keeps, and whether this user has agreed to run it."""

import hashlib
from pathlib import Path

from imdb_lab.config.schema import MODEL_PARTS, Settings
from imdb_lab.data.cache import cache_folder
from imdb_lab.errors import LabError
from imdb_lab.files import DAMAGED_RUN, decode, write_bytes, write_text
from imdb_lab.store.identity import RunSpec, code_digests, edits_for
from imdb_lab.store.read_files import large_file, note_large_file
from imdb_lab.store.records import RunRecord, stored_settings
from imdb_lab.usercode import syntax
from imdb_lab.usercode.edits import changed_parts
from imdb_lab.usercode.reference import PACKAGE, Reference, as_text, is_plain_name, look_at

CODE_FOLDER = "code"
CHANGES = ".changes"  # beside an edited file of the package, the parts of it that a report shows
RUN_TO_PREDICT = (*MODEL_PARTS, "data.preprocess")
ONLY_FOR_TRAINING = (f"{PACKAGE}/config/", f"{PACKAGE}/training/")


def write_sources(folder: Path, spec: RunSpec) -> list[str]:
    files = {}
    for file, text in spec.edits.items():
        files[f"{PACKAGE}/{file}"] = text.encode()
        files[f"{PACKAGE}/{file}{CHANGES}"] = changed_parts(file, text).encode()
    for reference in spec.settings.own_code().values():
        files |= _contents(reference)
        for large in (file for file in reference.read.values() if file.content is None):
            note_large_file(large)
    for file, content in files.items():
        write_bytes(folder / CODE_FOLDER / file, content)
    return sorted(files)


def _contents(reference: Reference) -> dict[str, bytes]:
    read = {name: file.content for name, file in reference.read.items() if file.content is not None}
    return read | {name: text.encode() for name, text in reference.files.items()}


def kept_files(folder: Path, record: RunRecord) -> dict[str, bytes]:
    paths = {file: folder / CODE_FOLDER / file for file in record.sources}
    if not all(is_plain_name(file) and path.is_file() for file, path in paths.items()):
        raise LabError(f"{folder / CODE_FOLDER}: {DAMAGED_RUN}")
    return {file: path.read_bytes() for file, path in paths.items()}


def read_sources(folder: Path, record: RunRecord) -> dict[str, str]:
    """The kept modules, and the changes in the package's. Nothing is run."""
    return {
        file: decode(content, folder / CODE_FOLDER / file)
        for file, content in kept_files(folder, record).items()
        if file.endswith((".py", f".py{CHANGES}"))
    }


def _trust_marks(reference: Reference) -> dict[str, Path]:
    """For each module, and each file that isn't text and so may be a pickle.

    They lie with the user, never among results, which travel. A shared cache shares no trust.
    """
    digests = {n: f.digest for n, f in reference.read.items() if as_text(f.content or b"") is None}
    digests |= {n: syntax.digest(syntax.parse(text, n)) for n, text in reference.files.items()}
    marks = {name: ascii((Path.home(), digest)).encode() for name, digest in digests.items()}
    return {n: cache_folder() / "trusted" / hashlib.sha256(m).hexdigest() for n, m in marks.items()}


def trust(settings: Settings) -> None:
    """Sweeping code is agreeing to run it."""
    for reference in settings.own_code().values():
        for mark in _trust_marks(reference).values():
            if not mark.exists():
                write_text(mark, "")


def _kept_reference(folder: Path, record: RunRecord, short: str) -> Reference:
    code, trained = folder.resolve() / CODE_FOLDER, record.code.get(short, {})
    sources = read_sources(folder, record)
    modules = {file: text for file, text in sources.items() if not file.startswith(f"{PACKAGE}/")}
    reference = Reference(f"{code.as_posix()}/{short}", modules, is_early=not record.parts_fitted)
    reference = reference.reading(
        {
            name: look_at(code / name) if name in record.sources else large_file(digest)
            for name, digest in trained.items()
            if name not in reference.digests and is_plain_name(name)
            if name in record.sources or not name.endswith(".py")
        }
    )
    if reference.path.name not in modules or reference.digests != trained:
        raise LabError(
            f"{folder / CODE_FOLDER / reference.path.name}: not the code that this run was "
            "trained with. Change your own copy and sweep again, or restore this one."
        )
    return reference


def runnable_settings(folder: Path, record: RunRecord, trust_code: bool) -> Settings:
    """The run's settings, with the source that it kept in place of each `file.py:Name`."""
    settings = stored_settings(record.settings)
    references = {
        key: _kept_reference(folder, record, Reference(name).short)
        for key, name in settings.own_code().items()
    }
    marks = {file: mark for r in references.values() for file, mark in _trust_marks(r).items()}
    strange = [str(folder / CODE_FOLDER / file) for file in marks if not marks[file].exists()]
    if strange and not trust_code and references.keys() & RUN_TO_PREDICT:
        raise LabError(
            f"This run needs code that you have not swept here, and code can do anything that you "
            f"can. Read {' and '.join(strange)}; if you trust it, add --trust-code (from Python, "
            "trust_code=True)."
        )
    return Settings.from_flat(settings.flat() | references) if references else settings


def check_same_layers(folder: Path, record: RunRecord, settings: Settings) -> None:
    """Weights trained under one formula would give wrong answers under another."""
    then, now = (
        record.code.get(PACKAGE, {}),
        code_digests(settings, edits_for(settings)).get(PACKAGE, {}),
    )
    for file in sorted(then.keys() | now.keys()):
        if not file.startswith(ONLY_FOR_TRAINING) and then.get(file) != now.get(file):
            fix = (
                f"copy {folder / CODE_FOLDER / file} over it" if file in then else "undo your edit"
            )
            raise LabError(
                f"{folder}: trained with another {file} than the one now installed, so its answers "
                f"would be wrong. Sweep again, or {fix}."
            )
