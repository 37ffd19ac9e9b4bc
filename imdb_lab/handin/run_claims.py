"""An experiment's runs, against its config, their ids and the corpus's true labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.experiment import Experiment, load_experiment
from imdb_lab.config.located import read_file
from imdb_lab.config.paths import absolute_paths, without_folders
from imdb_lab.config.published_sizes import pinned
from imdb_lab.config.schema import (
    BUILT_IN_SOURCES,
    CODE_KEYS,
    FIRST_DEFAULTS,
    SUBSET_KEYS,
    Settings,
)
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import labels_of
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import SplitError, split
from imdb_lab.errors import LabError
from imdb_lab.handin.outcome import MISMATCH, UNCHECKED, Finding
from imdb_lab.store.experiments import CONFIG, RECORD
from imdb_lab.store.identity import FINGERPRINTED, StoredSpec
from imdb_lab.store.kept_code import runnable_settings
from imdb_lab.store.records import RunRecord, stored_settings, validation_rank
from imdb_lab.usercode.edits import SCHEMA
from imdb_lab.usercode.reference import PACKAGE, is_as_trained


def run_name(results: Results, variant: VariantResult, seed: int) -> str:
    return f"{results.record.name}, {variant.label}, seed {seed}"


def config_findings(results: Results) -> Iterator[Finding]:
    """Whether each label stands for what the config says, with no variant or seed dropped."""
    record, path = results.record, results.folder / CONFIG
    name = f"{record.name}/{CONFIG}"
    if not path.is_file() or read_file(path).plain() != record.config:
        yield Finding(MISMATCH, f"{name} is missing, or differs from {RECORD}.")
        return
    if (experiment := _experiment(results)) is None:
        yield Finding(MISMATCH, f"{name} is no experiment that can be run.")
        return
    keys = (
        "question",
        "quick",
        "stepwise",
        "pointwise",
        *("varied", "baseline") * (record.tunes or not record.search),
    )
    pairs = {key: (getattr(record, key), getattr(experiment, key)) for key in keys}
    pairs |= {
        k: (getattr(record, k), getattr(experiment.switches, k)) for k in ("metric", "margin")
    }
    planned = {variant.label: variant.settings for variant in experiment.variants}
    if experiment.tunes or not experiment.search:
        pairs["list of variants"] = ([v.label for v in results.variants], list(planned))
    for key in (key for key, (stored, asked) in pairs.items() if stored != asked):
        yield Finding(MISMATCH, f"{name} gives another {key} than the results have.")
    for variant in results.variants:
        settings = planned.get(variant.label, variant.settings)
        if experiment.search:
            values = absolute_paths(variant.record.settings, results.folder)
            settings = experiment.finalist(variant.label, values).settings
            if _passes_over_its_best_trial(results, variant):
                yield Finding(MISMATCH, f"{variant.label} doesn't use its best trial's settings.")
        asked, used = (_compared(side, record.quick) for side in (settings, variant.settings))
        # A setting that came with a later release is in neither the config nor the record.
        newer = {*FIRST_DEFAULTS, "train.best_by"} - variant.record.settings.keys()
        if any(asked.get(key) != used.get(key) for key in {*asked, *used} - newer):
            yield Finding(MISMATCH, f"{variant.label} has other settings than {name} gives it.")
        count = 1 if settings.is_linear else max(len(variant.runs), len(experiment.seeds))
        if list(variant.runs) != experiment.first_seeds(count):
            yield Finding(MISMATCH, f"{variant.label} has other seeds than {name} gives it.")
    read = {code: code for v in experiment.corners() for code in v.settings.own_code().values()}
    for variant in results.finished:
        written = absolute_paths(variant.record.settings, results.folder)
        for code in (read[written[key]] for key in CODE_KEYS if written.get(key) in read):
            trained = (run.code[code.short] for run in variant.done if code.short in run.code)
            if not all(is_as_trained(code, digests) for digests in trained):
                yield Finding(MISMATCH, f"{code.short} is not the code that {record.name} trained.")


def _passes_over_its_best_trial(results: Results, variant: VariantResult) -> bool:
    """Which would let the test set choose. Only numbers are compared, as paths may have moved."""
    search, trials = results.record.search, results.trials_of(variant)
    if not (search and search.complete and trials):
        return False
    by = search.objective.removeprefix("val_")
    best, _ = max(trials, key=lambda trial: validation_rank(trial[1], by))
    numbers = (key for key in variant.settings.used() if type(best.values.get(key)) in (int, float))
    return any(variant.settings.value(key) != best.values[key] for key in numbers)


def _experiment(results: Results) -> Experiment | None:
    """This reads code, and runs none. An error's text might quote one of the grader's files."""
    stored = absolute_paths(
        results.record.model_dump(include={"config", "published"}), results.folder
    )
    try:
        return load_experiment(stored["config"], offline=True, published=stored["published"])
    except (LabError, KeyError, TypeError, ValueError, ZeroDivisionError):  # sizes may be forged
        return None


def _compared(settings: Settings, is_quick: bool) -> dict[str, Any]:
    # A quick run drops the subsets if the data is smaller.
    skipped = (*FINGERPRINTED, *SUBSET_KEYS * is_quick)
    return {k: v for k, v in without_folders(settings.used()).items() if k not in skipped}


def record_findings(results: Results, has_files: bool) -> Iterator[Finding]:
    """Whether each run's record agrees with itself, its id and its experiment."""
    for variant in results.variants:
        for seed, run in variant.runs.items():
            run_id = variant.record.runs[seed]
            problem = results.damaged.get(run_id) if has_files else None
            if run and run.status == "done":
                problem = _contradiction(variant, seed, run, has_files)
            if problem:
                yield Finding(MISMATCH, f"{run_name(results, variant, seed)}: {problem}.")


def _contradiction(variant: VariantResult, seed: int, run: RunRecord, has_files: bool) -> str:
    spec = StoredSpec(variant.settings, seed, run.data, run.pretraining_data, digests=run.code)
    knows_its_data = has_files or not variant.settings.is_pretrained
    knows_its_defaults = f"{PACKAGE}/{SCHEMA}" not in run.code.get(PACKAGE, {})
    has_other_id = knows_its_data and knows_its_defaults and not spec.has_id(run.run_id)
    if not variant.describes(seed, run) or has_other_id:
        return "its id belongs to other settings, data or seed than it claims"
    if not run.scores or all(p.val_accuracy != run.scores.val_accuracy for p in run.history):
        return "its validation accuracy is one that its history never reached"
    try:
        runnable_settings(variant.store.folder(run.run_id).path, run, trust_code=True)  # runs none
    except LabError:
        return "the code that it keeps is not the code that it was trained with"
    return ""


def settings_to_run(results: Results, variant: VariantResult) -> dict[str, Any]:
    """With paths into the unpacked zip, and the corpus that was really used."""
    values, source = (
        absolute_paths(variant.record.settings, results.folder),
        variant.record.data.source,
    )
    if name := variant.settings.published and values["pretrain.model"]:
        values["pretrain.model"] = pinned(name, results.record.published)
    is_built_in = source in BUILT_IN_SOURCES and not variant.settings.has_own_data
    used = variant.settings.used()
    values = {key: used[key] for key in FIRST_DEFAULTS if key in used} | values
    return values | ({"data.source": source} if is_built_in else {})


def label_findings(results: Results, sources: Sources, has_files: bool) -> Iterator[Finding]:
    """Whether the runs were tested on the texts that they name, with those texts' true labels."""
    for variant in results.finished:
        name, claimed = f"{results.record.name}, {variant.label}", variant.record.data
        settings = stored_settings(settings_to_run(results, variant))
        is_out_of_reach = (
            settings.data.source == "imdb" and sources.offline and not sources.has_imdb()
        )
        data = None if is_out_of_reach else sources.open_for(settings, claimed)
        if data is None or (claimed.source, data.source) == ("imdb", "imdb-offline"):
            fix = "Give --data, or leave out --offline."
            yield Finding(UNCHECKED, f"The true labels need the full IMDB corpus. {fix}")
            continue
        known = {"fingerprint", "title", *["source"] * (not settings.has_own_data)}
        if data.model_dump(include=known) != claimed.model_dump(include=known):
            yield Finding(MISMATCH, f"{name}: was trained on other data than {data.title}.")
            continue
        try:
            selections = split(corpus := CachedCorpus(data), settings)
        except SplitError as error:
            yield Finding(MISMATCH, f"{name}: {error}")
            continue
        sizes = {part: len(chosen.rows) for part, chosen in selections.items()}
        if sizes != variant.record.sizes:
            yield Finding(MISMATCH, f"{name}: counts other texts than its settings select.")
        elif has_files:
            yield from _prediction_findings(results, variant, labels_of(corpus, selections["test"]))


def _prediction_findings(
    results: Results, variant: VariantResult, truth: np.ndarray
) -> Iterator[Finding]:
    seen: dict[bytes, int] = {}
    for seed, run in variant.runs.items():
        if run not in variant.done:
            continue
        probabilities, labels = variant.store.folder(variant.record.runs[seed]).predictions()
        name, twin = (
            run_name(results, variant, seed),
            seen.setdefault(probabilities.tobytes(), seed),
        )
        if not np.array_equal(labels, truth):
            true = np.mean(probabilities.argmax(axis=1) == truth)
            text = f"its stored labels are not the corpus's. On the true ones it scores {true:.2%}."
        elif not np.allclose(probabilities.sum(axis=1), 1, atol=0.01) or probabilities.min() < 0:
            text = "its predictions are no probabilities."
        elif twin != seed and not variant.code and len(np.unique(probabilities)) > 10:
            text = f"it stores the predictions of seed {twin}, which another seed can't give."
        else:
            continue
        yield Finding(MISMATCH, f"{name}: {text}")
