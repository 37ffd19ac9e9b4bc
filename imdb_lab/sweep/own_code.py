"""What a sweep does about a student's code before it trains: try it, and say what has changed."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from dataclasses import replace
from pathlib import Path

from imdb_lab.config.experiment import Experiment
from imdb_lab.config.schema import CODE_KEYS, MODEL_PARTS, OPTIONS, Settings, is_default
from imdb_lab.config.variants import Variant
from imdb_lab.errors import LabError
from imdb_lab.messages import log
from imdb_lab.quiet import import_keras
from imdb_lab.store.read_files import remember
from imdb_lab.store.records import HAS_DROPOUT, ExperimentRecord, RunRecord
from imdb_lab.store.runs import RunFolder, RunStore
from imdb_lab.sweep.local import WorkerDiedError
from imdb_lab.sweep.plan import Job, Planner
from imdb_lab.sweep.progress import outcome
from imdb_lab.sweep.runner import Executor
from imdb_lab.usercode.blame import debugging
from imdb_lab.usercode.reference import PACKAGE

DEBUG_HINT = "Nothing was trained. --debug shows the whole traceback."

Tried = list[tuple[Variant, RunRecord]]


def report_changes(earlier: ExperimentRecord | None, now: ExperimentRecord) -> None:
    """Names the files that changed since the last sweep, and the edits to the package."""
    before, changed = earlier.code if earlier else now.code, set()
    for name in {PACKAGE} | (before.keys() & now.code.keys()):
        old, new = before.get(name, {}), now.code.get(name, {})
        files = old.keys() | new.keys() if name == PACKAGE else old.keys() & new.keys()
        changed |= {file for file in files if old.get(file) != new.get(file)}
    for file in sorted(changed):
        log.info(f"{file} has changed since the last sweep, so the runs that use it have new ids.")
    for file in sorted(now.code.get(PACKAGE, {}).keys() - changed):
        log.info(f"{file} is edited, so the runs that use it have ids of their own.")


def reads_files(job: Job) -> bool:
    return any(reference.read for reference in job.spec.settings.own_code().values())


def try_code(planner: Planner, executor: Executor) -> None:
    """Tests the student's parts in a worker, and learns which files they read."""
    experiment = planner.experiment
    if not (variants := [v for v in experiment.corners() if planner.job(v, 0).spec.code]):
        return
    log.info("Testing your code on a few texts.")
    tried = _trials(planner, executor, variants, with_files=False)
    # A worker on another machine has no files, and asks for them one at a time.
    while asking := [v for v, record in tried if _lacks_files(planner.job(v, 0), record)]:
        again = {v.label: record for v, record in _trials(planner, executor, asking, True)}
        tried = [(variant, again.get(variant.label, record)) for variant, record in tried]

    mistakes = [m for _, record in tried if record.error for m in record.error.split("\n\n")]
    remarks = [remark for _, record in tried for remark in record.remarks]
    for is_mistake, text in (*_about_untaken(experiment, tried), *_about_idle(experiment, tried)):
        (mistakes if is_mistake else remarks).append(text)
    for remark in dict.fromkeys(remarks):
        log.info(remark)
    if mistakes:
        raise LabError("\n\n".join([*dict.fromkeys(mistakes), DEBUG_HINT]))


def _lacks_files(job: Job, record: RunRecord) -> bool:
    return record.status == "failed" and reads_files(job) and job.spec.code != record.code


def _trials(
    planner: Planner, executor: Executor, variants: list[Variant], with_files: bool
) -> Tried:
    specs = [planner.job(variant, planner.experiment.seeds[0]).spec for variant in variants]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [RunFolder(Path(scratch, str(number))) for number in range(len(specs))]
        running: set[Future[None]] = set()
        try:
            for spec, folder in zip(specs, folders, strict=True):
                if len(running) >= executor.capacity():
                    running = _finish(running, FIRST_COMPLETED)
                folder.path.mkdir()
                bare = {k: r.reading({}) for k, r in spec.settings.own_code().items()}
                settings = Settings.from_flat(spec.settings.flat() | ({} if with_files else bare))
                trial = replace(spec, settings=settings, only_tries_code=True)
                running.add(executor.submit(trial, folder))
            _finish(running, ALL_COMPLETED)
        except WorkerDiedError as death:
            raise LabError(f"While your code was tested, {death} {DEBUG_HINT}") from None
        records = [record for folder in folders if (record := folder.read())]
    for variant, record in (tried := list(zip(variants, records, strict=True))):
        remember(variant.settings, record.opened, in_trial=not with_files)
    return tried


def _finish(running: set[Future[None]], when: str) -> set[Future[None]]:
    done, pending = wait(running, return_when=when)
    for future in done:
        future.result()
    return pending


def learn_of_files(jobs: list[Job], store: RunStore) -> None:
    """Those that a run wanted, although its trial didn't."""
    for job in (job for job in jobs if job.spec.modules):
        for run in filter(None, (job, job.pretraining)):
            if (record := store.folder(run.run_id).unchecked_record()) and record.opened:
                remember(job.spec.settings, record.opened, in_trial=False)


def _names(variant: Variant) -> str:
    return " or ".join(reference.name for reference in variant.settings.own_code().values())


def _about_untaken(experiment: Experiment, tried: Tried) -> Iterator[tuple[bool, str]]:
    """It is a mistake if what is varied, or an option, reaches no code."""
    untaken = {variant.label: record.untaken for variant, record in tried}
    variants = experiment.corners()
    for variant, record in tried:
        for key in record.untaken:
            place = variant.own_places.get(key)
            is_used = (
                key in v.settings.used() for v in variants if key not in untaken.get(v.label, ())
            )
            if not place and any(is_used):
                continue
            is_mistake = bool(place) or key.startswith(OPTIONS) or key in experiment.varied
            if is_mistake or not is_default(key, variant.settings.value(key)):
                text = (
                    f"{experiment.places[key]}: {key} has no effect, because it is no argument of "
                    f"{_names(variant)}."
                )
                yield is_mistake, text + " Add it to the arguments, or remove it here." * is_mistake


def _about_idle(experiment: Experiment, tried: Tried) -> Iterator[tuple[bool, str]]:
    """A varied setting that the code takes, and whose every value gave the very same numbers."""
    for key in (key for key in experiment.varied if key not in CODE_KEYS):
        groups: dict[str, Tried] = defaultdict(list)  # of variants that differ only in this
        for variant, record in tried:
            if record.status == "done" and record.behaviour and key not in record.untaken:
                others = {k: v for k, v in variant.settings.flat().items() if k != key}
                groups[ascii(others)].append((variant, record))
        by_code = defaultdict(list)
        for group in (g for g in groups.values() if len({v.settings.value(key) for v, _ in g}) > 1):
            by_code[_names(group[0][0])].append(group)
        for names, alike in by_code.items():
            (variant, record), place = alike[0][0], experiment.places[key]
            if not variant.settings.why_the_lab_ignores(key):
                block = variant.settings.value("model.block")
                has_own_rate = f"model.block {HAS_DROPOUT}" in record.behaviour
                if key == "model.dropout" and has_own_rate and _are_alike(alike, ["model.block"]):
                    yield (
                        True,
                        (
                            f"{place}: model.dropout doesn't reach {block.name}, "
                            "which keeps a rate of its own. Give it the argument `dropout` and use "
                            "that, or vary model.classifier_dropout."
                        ),
                    )
            elif _are_alike(alike, CODE_KEYS):
                # Other parts may behave differently on texts or steps that the trial didn't meet.
                is_sure = variant.settings.own_code().keys() <= {*MODEL_PARTS}
                yield (
                    is_sure,
                    (
                        f"{place}: {names} computed exactly the same for every value of {key}. "
                        "Check that the code uses that argument."
                    ),
                )


def _are_alike(groups: list[Tried], keys: Sequence[str]) -> bool:
    return all(len({tuple(map(r.behaviour.get, keys)) for _, r in group}) == 1 for group in groups)


def debug(jobs: list[Job], store: RunStore) -> None:
    """Trains one run in this process, a step at a time, and stores nothing."""
    job = next((job for job in jobs if job.spec.code), jobs[0])
    log.info(f"Debugging {job.title} in this process. It is slower, and nothing is stored.")
    import_keras()
    import keras

    from imdb_lab.training.run import train_run

    keras.config.disable_traceback_filtering()
    token = debugging.set(True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = RunFolder(Path(scratch, "run"))
            if first := job.pretraining:
                if not (source := store.folder(first.run_id)).is_done():
                    train_run(first.spec, source := RunFolder(Path(scratch, "pretraining")))
                folder.adopt_pretrained(source)
            train_run(job.spec, folder)
            log.info(f"{job.title}: {outcome(folder.read())}")
    finally:
        debugging.reset(token)
        keras.config.enable_traceback_filtering()
