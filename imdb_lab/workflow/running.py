"""The second half of a sweep: training what is planned."""

from collections import Counter
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from imdb_lab import machine
from imdb_lab.config.variants import MAX_RUNS
from imdb_lab.errors import LabError
from imdb_lab.messages import log
from imdb_lab.store.activity import announced
from imdb_lab.store.housekeeping import remove_runs
from imdb_lab.store.kept_code import trust
from imdb_lab.store.locks import NO_LOCKS, has_locks
from imdb_lab.sweep import own_code
from imdb_lab.sweep.local import LocalExecutor
from imdb_lab.sweep.plan import Job, with_pretraining
from imdb_lab.sweep.progress import duration
from imdb_lab.sweep.runner import Executor, Runner
from imdb_lab.sweep.search import Searcher
from imdb_lab.workflow.planning import Sweep, plan_runs
from imdb_lab.workflow.publishing import Publisher

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results

LONG_SECONDS = 3600


def run(sweep: Sweep) -> tuple["Results", list[Path]]:
    """Trains the missing runs and writes the experiment's folder. The paths are the figures'."""
    if sweep.options.debug:
        own_code.debug(sweep.jobs, sweep.store)
        return sweep.results(), []
    with Publisher(sweep) as publisher, announced(sweep.store.out, sweep.folder.name) as hold:
        _warn_of_limits(sweep)
        _, gpu_workers = sweep.workers
        runner = Runner(sweep.store, _executor(sweep), hold, sweep.options.retrain, gpu_workers)
        with closing(runner):
            _try_code(sweep, runner)
            publisher.begin()
            if sweep.must_search():
                _search(sweep, runner, publisher)
            _train(sweep, runner, publisher)
            if sweep.record.settling:
                _settle(sweep, runner, publisher)
        if runner.begun_early:
            with suppress(LabError, OSError):  # then they stay, like any run that nothing uses
                remove_runs(sweep.store.out, runner.begun_early)
        results = sweep.results()
        return results, publisher.publish(results)


def _warn_of_limits(sweep: Sweep) -> None:
    if not has_locks(sweep.store.out):
        log.warning(NO_LOCKS.format(folder=sweep.store.out))
    is_heavy = sweep.experiment.published and sweep.options.scheduler is None and not machine.gpus()
    if is_heavy and (seconds := sweep.estimate()[0]) > LONG_SECONDS:
        log.warning(
            f"This will take about {duration(seconds)} without a GPU. Ctrl-C stops it, and the "
            "same command carries on. To shorten it, lower both data.train_size and "
            "data.test_size, or seeds, data.maxlen or model.num_blocks."
        )


def _executor(sweep: Sweep) -> Executor:
    if sweep.options.scheduler is not None:
        from imdb_lab.sweep.cluster import ClusterExecutor

        return ClusterExecutor(sweep.options.scheduler, sweep.options.workers)
    if (problem := machine.backend_problem()) and any(
        job.spec.trains_a_network for job, status in sweep.statuses() if status != "done"
    ):
        raise LabError(problem)
    workers, gpu_workers = sweep.workers
    return LocalExecutor(workers, sweep.options.threads, gpu_workers, sweep.has_networks)


def _try_code(sweep: Sweep, runner: Runner) -> None:
    """Code that reads files is tried even if its runs are done, as it may now find other files."""
    coded = (job for job in sweep.jobs if job.spec.code)
    if sweep.must_search() or any(runner.is_missing(j) or own_code.reads_files(j) for j in coded):
        own_code.try_code(sweep.planner, runner.executor)
        plan_runs(sweep)  # the files that it read enter the ids
    for variant in sweep.experiment.corners():
        trust(variant.settings)


def _search(sweep: Sweep, runner: Runner, publisher: Publisher) -> None:
    """Runs the trials, after which the finalists are the sweep's variants."""
    searcher = Searcher(sweep.planner, runner, is_local=sweep.options.scheduler is None)

    def on_tick(ended: bool) -> None:
        if ended:
            sweep.record = sweep.record.model_copy(update={"search": searcher.record(False)})
            publisher.write_record()
        publisher.tick(ended)

    searcher.run(on_tick)
    sweep.plan(searcher.finalists(), sweep.experiment.baseline, searcher.record(True))
    publisher.write_record()
    who = "each variant at its best" if sweep.experiment.tunes else "the finalists and the default"
    log.info(f"The trials are done. Now training {who}, on fresh seeds.")


def _train(sweep: Sweep, runner: Runner, publisher: Publisher) -> None:
    jobs = with_pretraining(sweep.jobs)
    for job in jobs:
        trust(job.spec.settings)
        if damage := sweep.store.folder(job.run_id).damage():
            log.info(f"{job.title}: {damage}, so it is trained again.")
    stored, data = sum(not runner.is_missing(job) for job in jobs), jobs[0].spec.data
    log.info(f"{sweep.experiment.name}: {len(jobs)} runs on {data.title}, {stored} already done.")
    _round(sweep, runner, publisher)

    own_code.learn_of_files(sweep.jobs, sweep.store)
    if [j.run_id for j in sweep.planner.jobs(sweep.variants)] != [j.run_id for j in sweep.jobs]:
        log.info("Your code read further files. They are now part of its runs, which start again.")
        sweep.plan(sweep.variants, sweep.record.baseline, sweep.record.search)
        publisher.write_record()
        _train(sweep, runner, publisher)


def _round(
    sweep: Sweep, runner: Runner, publisher: Publisher, open_labels: Collection[str] = ()
) -> None:
    is_stale = bool(open_labels)

    def on_tick(has_run_ended: bool) -> None:
        """The next round, or the final report, shouldn't wait for figures of this one."""
        nonlocal is_stale
        if runner.has_work:
            publisher.tick(has_run_ended or is_stale)
            is_stale = False

    runner.run(sweep.jobs, on_tick, spare=_next_seeds(sweep, open_labels))


def _most_seeds(sweep: Sweep) -> int:
    return min(sweep.experiment.switches.max_seeds, MAX_RUNS // len(sweep.variants))


def _next_seeds(sweep: Sweep, open_labels: Collection[str]) -> list[Job]:
    """What settling may ask for next. Only the answers decide whether it does."""
    if not sweep.record.settling or sweep.options.retrain or sweep.options.scheduler is not None:
        return []
    counts, seeds = Counter(job.label for job in sweep.jobs), sweep.experiment.first_seeds
    jobs = [
        sweep.planner.job(variant, seeds(count + 1)[count])
        for variant in sweep.variants
        if not variant.settings.is_linear and (not open_labels or variant.label in open_labels)
        if (count := counts[variant.label]) < _most_seeds(sweep)
    ]
    return sorted(jobs, key=lambda job: -job.work)


def _settle(sweep: Sweep, runner: Runner, publisher: Publisher) -> None:
    """Adds seeds until each comparison has an answer, or may have no more."""
    from imdb_lab.analysis.headline import headline

    while wanted := (results := sweep.results()).seeds_to_settle(_most_seeds(sweep)):
        counts = "; ".join(f"{label} to {count}" for label, count in wanted.items())
        if sweep.record.interprets and (sentences := headline(results)):
            log.info(f"So far: {sentences[0]}")
        log.info(f"Adding seeds for the open answers: {counts}. Ctrl-C stops that.")
        sweep.planner.seed_counts |= wanted
        sweep.plan(sweep.variants, sweep.record.baseline, sweep.record.search)
        publisher.write_record()
        _round(sweep, runner, publisher, wanted)
