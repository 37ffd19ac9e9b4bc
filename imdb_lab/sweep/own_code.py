"""What a sweep does about a student's code before it trains: try it, and say what has changed."""

import tempfile
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from dataclasses import replace
from pathlib import Path

from imdb_lab.config.experiment import Experiment
from imdb_lab.config.schema import OPTIONS, is_default
from imdb_lab.config.variants import Variant
from imdb_lab.errors import LabError
from imdb_lab.messages import log
from imdb_lab.quiet import import_keras
from imdb_lab.store.records import ExperimentRecord, RunRecord
from imdb_lab.store.runs import RunFolder, RunStore
from imdb_lab.sweep.local import WorkerDiedError
from imdb_lab.sweep.plan import Job, Planner
from imdb_lab.sweep.progress import outcome
from imdb_lab.sweep.runner import Executor
from imdb_lab.usercode.blame import debugging
from imdb_lab.usercode.reference import PACKAGE

DEBUG_HINT = "Nothing was trained. --debug shows the whole traceback."


def report_changes(earlier: ExperimentRecord | None, now: ExperimentRecord) -> None:
    """Names the files that changed since the last sweep, and the edits to the package."""
    before, changed = earlier.code if earlier else now.code, set()
    for name in {PACKAGE} | (before.keys() & now.code.keys()):
        changed |= {
            file for file, _ in before.get(name, {}).items() ^ now.code.get(name, {}).items()
        }
    for file in sorted(changed):
        log.info(f"{file} has changed since the last sweep, so the runs that use it have new ids.")
    for file in sorted(now.code.get(PACKAGE, {}).keys() - changed):
        log.info(f"{file} is edited, so the runs that use it have ids of their own.")


def try_code(planner: Planner, executor: Executor) -> None:
    """Builds, runs, saves and reloads each variant that has code of the student's, in a worker."""
    experiment = planner.experiment
    pairs = [(v, planner.job(v, experiment.seeds[0])) for v in experiment.corners()]
    if not (pairs := [(variant, job) for variant, job in pairs if job.spec.code]):
        return
    log.info("Trying your code on a few made-up texts.")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [RunFolder(Path(scratch, str(number))) for number in range(len(pairs))]
        running: set[Future[None]] = set()
        try:
            for (_, job), folder in zip(pairs, folders, strict=True):
                if len(running) >= executor.capacity():
                    running = _finish(running, FIRST_COMPLETED)
                folder.path.mkdir()
                running.add(executor.submit(replace(job.spec, only_tries_code=True), folder))
            _finish(running, ALL_COMPLETED)
        except WorkerDiedError as death:
            raise LabError(f"While your code was tried, {death} {DEBUG_HINT}") from None
        records = [record for folder in folders if (record := folder.read())]
    tried = [(variant, record) for (variant, _), record in zip(pairs, records, strict=True)]
    for variant, record in tried:
        if record.status == "failed":
            raise LabError(f"{record.error}\nThat was in '{variant.label}'. {DEBUG_HINT}")
    remarks = [*_about_untaken(experiment, tried), *(r for _, t in tried for r in t.remarks)]
    for remark in dict.fromkeys(remarks):
        log.info(remark)


def _finish(running: set[Future[None]], when: str) -> set[Future[None]]:
    done, pending = wait(running, return_when=when)
    for future in done:
        future.result()
    return pending


def _about_untaken(experiment: Experiment, tried: list[tuple[Variant, RunRecord]]) -> list[str]:
    """Refuses what is varied, or an option, and reaches no code. The rest gets a remark."""

    def problem(key: str, variant: Variant) -> str:
        names = " or ".join(reference.name for reference in variant.settings.own_code().values())
        return f"{key} has no effect, because it is no argument of {names}."

    fix = "Add it to the arguments, or remove it here."
    for variant, record in tried:
        for key in (key for key in variant.own_places if key in record.untaken):
            raise LabError(f"{variant.own_places[key]}: {problem(key, variant)} {fix}")
    untaken = {variant.label: record.untaken for variant, record in tried}
    remarks, variants = [], experiment.corners()
    for variant, record in tried:
        for key in record.untaken:
            if any(
                key not in untaken.get(v.label, ()) and key in v.settings.used() for v in variants
            ):
                continue
            if key.startswith(OPTIONS) or key in experiment.varied:
                raise LabError(f"{experiment.places[key]}: {problem(key, variant)} {fix}")
            if not is_default(key, variant.settings.value(key)):
                remarks.append(f"{experiment.places[key]}: {problem(key, variant)}")
    return remarks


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
