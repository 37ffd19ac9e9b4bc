"""What a user's name for a run means: a folder, an id, or a variant's label with a seed."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.errors import LabError, did_you_mean
from imdb_lab.messages import log, some
from imdb_lab.store.experiments import RECORD, experiment_folders, find_experiment
from imdb_lab.store.records import RunRecord
from imdb_lab.store.runs import RUNS_FOLDER

SEED = re.compile(r"(.*?)(?:@|[,: ]*\bseed[ =]*)(\d{1,10})", re.IGNORECASE | re.DOTALL)
IN_A_ZIP = re.compile(r"(?is)(.+\.zip)(?::(.+))?")  # and the name of an experiment in it
SHORTEST_ID = 6


@dataclass(frozen=True)
class Named:
    folder: Path  # of a run, or else of an experiment
    results: Results | None = None
    variants: tuple[VariantResult, ...] = ()  # those meant, with only the seeds meant


def find_named(name: str | os.PathLike[str], out: str | Path = "results") -> Named:
    """Such as results/heads, heads:num_heads=8@1, num_heads=8 or 3fa9c2; see docs/reference.md."""
    typed, out = os.fspath(name), Path(out)
    refuse_zip(typed)
    if os.path.exists(typed) and not _is_experiment(Path(typed)):  # noqa: PTH110
        return Named(Path(typed))
    if re.fullmatch(f"[0-9a-f]{{{SHORTEST_ID},16}}", typed.lower()):
        runs = list((out / RUNS_FOLDER).glob(f"{typed.lower()}*"))
        if len(runs) == 1:
            return Named(runs[0])
    readings: list[tuple[str, int | None]] = [(typed, None)]
    readings += [(found[1], int(found[2])) for found in [SEED.fullmatch(typed)] if found]
    for text, seed in readings:  # a label may itself end in "seed 1"
        if named := _by_label(text, out):
            return named if seed is None else _with_seed(named, seed)
    raise LabError(_not_found(typed, readings[-1][0], out))


def refuse_zip(name: str | os.PathLike[str]) -> None:
    if (found := IN_A_ZIP.fullmatch(os.fspath(name))) and Path(found[1]).is_file():
        raise LabError(
            f"{name}: a zip holds no models. Unpack it, and run the command in its details.md."
        )


def _is_experiment(folder: Path) -> bool:
    return os.path.isfile(folder / RECORD)  # noqa: PTH113 (Path's raises on a name that is too long)


def _split(text: str, out: Path) -> tuple[Path | None, str]:
    """The experiment that the text begins with, if any, and the rest."""
    for end in [len(text), *reversed([sign.start() for sign in re.finditer(r"[:/\\]", text)])]:
        for folder in (Path(text[:end]), out / text[:end]):
            if text[:end] and _is_experiment(folder):
                return folder, text[end + 1 :]
    return None, text


def _labels(folder: Path) -> list[str]:
    record = find_experiment(folder)
    return [variant.label for variant in record.variants] if record else []


def matching_labels(typed: str, labels: list[str]) -> list[str]:
    """As written; else in any case and spacing, with or without the section; else by value."""

    def loose(label: str) -> str:
        return re.sub(r"\s|\b(?:pretrain|train|model|data)\.", "", label.casefold())

    return (
        [label for label in labels if label == typed]
        or [label for label in labels if loose(label) == loose(typed)]
        or [label for label in labels if loose(label).rpartition("=")[2] == loose(typed)]
    )


def _by_label(text: str, out: Path) -> Named | None:
    folder, label = _split(text, out)
    if folder and not label:
        results = Results.load(folder)
        return Named(folder, results, tuple(results.variants))
    folders = [folder] if folder else experiment_folders(out)
    places = [(f, known) for f in folders for known in _labels(f)]
    meant = matching_labels(label, [known for _, known in places])
    if not (places := [(f, known) for f, known in places if known in meant]):
        return None
    if len(places) > 1:
        choices = some([f"{f.name}:{known}" for f, known in places])
        raise LabError(f"{text}: could mean {choices}. Give one of these.")
    results = Results.load(places[0][0])
    variant = next(variant for variant in results.variants if variant.label == places[0][1])
    if not variant.done:
        raise LabError(f"{text}: has no finished run. Run the sweep of {results.folder} again.")
    return Named(results.folder, results, (variant,))


def _with_seed(named: Named, seed: int) -> Named:
    narrowed = [replace(v, runs={seed: v.runs[seed]}) for v in named.variants if seed in v.runs]
    if not any(variant.done for variant in narrowed):
        seeds = {str(s): 0 for v in named.variants for s, run in v.runs.items() if run in v.done}
        raise LabError(f"{named.folder}: no finished run has seed {seed}. Use {some([*seeds])}.")
    return replace(named, variants=tuple(narrowed))


def _not_found(typed: str, text: str, out: Path) -> str:
    folder, label = _split(text, out)
    if folder:
        return f"{folder}: has no variant '{label}'. Use {some(_labels(folder))}."
    known = [name for f in experiment_folders(out) for name in (str(f), *_labels(f))]
    return (
        f"{typed}: not a finished run. Give an experiment's folder, such as results/heads, or the "
        f"label of a variant or the id of a run in {out}.{did_you_mean(text, known)}"
    )


def choose_run(results: Results, among: list[VariantResult]) -> tuple[VariantResult, RunRecord]:
    """The best by validation."""
    if len({variant.validation_set for variant in among}) > 1:
        choices = [
            f"  {results.store.folder(results.best_run([v]).run_id).path}  ({v.label})"
            for v in among
            if v.done
        ]
        raise LabError(
            f"{results.folder}: its variants were validated on different texts, so none is the "
            "best. Add :LABEL, or give the folder of the run that you mean:\n" + "\n".join(choices)
        )
    run = results.best_run(among)
    variant = next(variant for variant in among if run in variant.done)
    name = f"run {run.run_id} ({variant.label}, seed {run.seed})"
    why = "the first" if results.validates_on_test else "the best by validation"
    is_choice = sum(len(other.done) for other in among) > 1
    log.info(f"Using {name} on {results.data_name([variant])}{f', {why}' * is_choice}.")
    runs = [other for v in among for other in v.runs.values()]
    if missing := runs.count(None):
        log.warning(
            f"{results.folder}: {missing} of its {len(runs)} runs are missing, damaged or "
            f"unfinished, so {name} may not be the best. Run the sweep again to train them."
        )
    return variant, run
