"""The source code that a run's folder keeps, and whether this user has agreed to run it."""

import hashlib
from pathlib import Path

from imdb_lab.config.schema import MODEL_PARTS, Settings
from imdb_lab.data.cache import cache_folder
from imdb_lab.errors import LabError
from imdb_lab.files import DAMAGED_RUN, decode, write_text
from imdb_lab.store.identity import RunSpec, code_digests, edits_for
from imdb_lab.store.records import RunRecord, stored_settings
from imdb_lab.usercode import syntax
from imdb_lab.usercode.edits import changed_parts
from imdb_lab.usercode.reference import PACKAGE, Reference, is_plain_name

CODE_FOLDER = "code"
CHANGES = ".changes"  # beside an edited file of the package, the parts of it that a report shows
RUN_TO_PREDICT = (*MODEL_PARTS, "data.preprocess")
ONLY_FOR_TRAINING = (f"{PACKAGE}/config/", f"{PACKAGE}/training/")


def write_sources(folder: Path, spec: RunSpec) -> list[str]:
    files = {}
    for file, text in spec.edits.items():
        files[f"{PACKAGE}/{file}"] = text
        files[f"{PACKAGE}/{file}{CHANGES}"] = changed_parts(file, text)
    for reference in spec.settings.own_code().values():
        files |= reference.files
    for file, text in files.items():
        write_text(folder / CODE_FOLDER / file, text)
    return sorted(files)


def read_sources(folder: Path, record: RunRecord) -> dict[str, str]:
    """As text. Nothing is run."""
    paths = {file: folder / CODE_FOLDER / file for file in record.sources}
    if not all(is_plain_name(file) and path.is_file() for file, path in paths.items()):
        raise LabError(f"{folder / CODE_FOLDER}: {DAMAGED_RUN}")
    return {file: decode(path.read_bytes(), path) for file, path in paths.items()}


def _trust_mark(file: str, text: str) -> Path:
    """It lies with the user, never among results, which travel. A shared cache shares no trust."""
    content = syntax.digest(syntax.parse(text, file))
    return (
        cache_folder()
        / "trusted"
        / hashlib.sha256(ascii((Path.home(), content)).encode()).hexdigest()
    )


def trust(settings: Settings) -> None:
    """Sweeping code is agreeing to run it."""
    for reference in settings.own_code().values():
        for file, text in reference.files.items():
            if file.endswith(".py") and not (mark := _trust_mark(file, text)).exists():
                write_text(mark, "")


def runnable_settings(folder: Path, record: RunRecord, trust_code: bool) -> Settings:
    """The run's settings, with the source that it kept in place of each `file.py:Name`."""
    settings = stored_settings(record.settings)
    if not settings.own_code():
        return settings
    stored = read_sources(folder, record)
    files = {file: text for file, text in stored.items() if not file.startswith(f"{PACKAGE}/")}
    references = {
        key: Reference(
            f"{(folder.resolve() / CODE_FOLDER).as_posix()}/{Reference(name).short}",
            files,
            is_early=not record.parts_fitted,
        )
        for key, name in settings.own_code().items()
    }
    for reference in references.values():
        if reference.path.name not in files or reference.digests != record.code.get(
            reference.short
        ):
            raise LabError(
                f"{folder / CODE_FOLDER / reference.path.name}: not the code that this run was "
                "trained with. Change your own copy and sweep again, or restore this one."
            )
    strange = [
        str(folder / CODE_FOLDER / file)
        for file, text in files.items()
        if file.endswith(".py") and not _trust_mark(file, text).exists()
    ]
    if strange and not trust_code and references.keys() & RUN_TO_PREDICT:
        raise LabError(
            f"This run needs code that you have not swept here, and code can do anything that you "
            f"can. Read {' and '.join(strange)}; if you trust it, add --trust-code (from Python, "
            "trust_code=True)."
        )
    return Settings.from_flat(settings.flat() | references)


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
