"""A handed-in zip, opened."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from imdb_lab.analysis.results import Results
from imdb_lab.config.schema import CODE_KEYS
from imdb_lab.config.variants import MAX_RUNS
from imdb_lab.errors import LabError
from imdb_lab.handin.table_claims import results_from_tables
from imdb_lab.handin.unpack import AGAIN, unpack
from imdb_lab.report.document.contents import writings
from imdb_lab.report.document.cover import Cover, partner_of
from imdb_lab.report.document.own_files import named_files
from imdb_lab.report.notes.writing import read_discussion
from imdb_lab.store.experiments import RECORD, find_experiment
from imdb_lab.store.integrity import checksum
from imdb_lab.store.runs import RunStore
from imdb_lab.store.submission import SUBMISSION, SubmissionRecord, read_submission
from imdb_lab.usercode.reference import Reference


@dataclass(frozen=True)
class Submission:
    root: Path
    experiments: list[Results]
    cover: Cover
    record: SubmissionRecord | None  # None for a format 1 zip, which holds no predictions

    @cached_property
    def fingerprint(self) -> str:
        """Of its files, however they were packed."""
        files = (path for path in self.root.rglob("[!.]*") if path.is_file())
        sums = sorted((path.relative_to(self.root).as_posix(), checksum(path)) for path in files)
        return hashlib.sha256(ascii(sums).encode()).hexdigest()[:16]

    @cached_property
    def own_writing(self) -> dict[str, str]:
        """As Markdown, by the file's place in the zip. A partner's is left out."""
        return {
            path.relative_to(self.root).as_posix(): read_discussion(path.parent, 1, path.name)
            for path in writings(self.experiments)
            if not partner_of(path, self.cover)
        }

    def lacks(self, results: Results) -> list[str]:
        """The files that the experiment names and the zip doesn't hold."""
        return [p.name for p in _paths(results) if not (p.is_relative_to(self.root) and p.exists())]


def _paths(results: Results) -> list[Path]:
    return [
        (results.folder / (Reference(value).path if key in CODE_KEYS else value)).resolve()
        for value, key in named_files(results).items()
    ]


@contextmanager
def opened(path: Path) -> Iterator[Submission]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        try:
            unpack(path, folder)
            yield _read(_find_root(folder))
        except LabError as error:
            raise LabError(str(error).replace(f"{folder}{os.sep}", "")) from None


def _find_root(folder: Path) -> Path:
    """A student who packs the zip again often adds a folder at the top."""
    roots = {path.parents[1] for path in folder.glob(f"**/*/{RECORD}")}
    tops = [root for root in roots if roots.isdisjoint(root.parents)]
    if len(tops) == 1:
        return tops[0]
    if tops or any(folder.rglob("*.zip")):
        raise LabError("It holds several submissions, or a zip. Unpack it, and check those.")
    raise LabError(f"It holds no experiment's folder. {AGAIN}")


def _read(root: Path) -> Submission:
    try:
        record = read_submission(root)
        cover = Cover.model_validate(record.cover if record else {})
    except ValidationError:
        raise LabError(f"{SUBMISSION} is damaged. {AGAIN}") from None
    found = sorted(path.parent.name for path in root.glob(f"*/{RECORD}"))
    names = list(dict.fromkeys(record.experiments)) if record else found
    experiments, runs = [], 0
    for name in names or found:
        stored = find_experiment(root / name) if name in found else None
        if stored is None or stored.name != name:
            raise LabError(f"{name}/{RECORD} is missing, damaged or in a renamed folder. {AGAIN}")
        runs += len(stored.search.trials if stored.search else [])
        if (runs := runs + sum(len(variant.runs) for variant in stored.variants)) > MAX_RUNS:
            raise LabError(f"It names more than the limit of {MAX_RUNS:,} runs.")
        if not record and "metric" in stored.model_fields_set:  # which format 1 lacks
            raise LabError(f"{SUBMISSION} is missing. {AGAIN}")
        results = Results.of(stored, root / name, RunStore(root))
        if record and not all(path.is_relative_to(root) for path in _paths(results)):
            raise LabError(f"{name}/{RECORD} names a file outside the zip. {AGAIN}")
        experiments.append(results if record else results_from_tables(results))
    return Submission(root, experiments, cover, record)
