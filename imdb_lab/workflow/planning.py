"""The first half of a sweep: from a config and flags to its runs. No result is written yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imdb_lab import machine
from imdb_lab.config.assignment import assigned_overrides, read_assignment
from imdb_lab.config.experiment import Experiment, load_experiment
from imdb_lab.config.paths import absolute_paths, relative_paths
from imdb_lab.config.variants import Variant
from imdb_lab.config.written import ConfigSource, Overrides, load_document
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.messages import log
from imdb_lab.store.experiments import find_experiment
from imdb_lab.store.records import ExperimentRecord, SearchRecord
from imdb_lab.store.runs import RunStore
from imdb_lab.sweep import cost
from imdb_lab.sweep.own_code import report_changes
from imdb_lab.sweep.plan import Job, Planner, refuse_too_large, with_pretraining
from imdb_lab.usercode.notebook import with_files
from imdb_lab.workflow import history
from imdb_lab.workflow.command import stored_command, sweep_command

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results


@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags of `imdb-lab sweep`, which are also the keywords of `run_sweep`."""

    overrides: Overrides = ()
    quick: bool = False
    settle: bool = False
    workers: int | None = None
    threads: int = 1
    out: str | Path = "results"
    data: str | Path | None = None
    offline: bool = False
    scheduler: Any = None
    retrain: bool = False
    debug: bool = False
    assignment: str | Path | None = None
    student: str = ""
    tensorboard: bool = False


@dataclass
class Sweep:
    """What is to be trained, and where. A search and added seeds `plan` it anew as it runs."""

    options: Options
    planner: Planner
    store: RunStore
    folder: Path
    earlier: ExperimentRecord | None  # what the folder held before
    command: str  # that repeats it
    prompts: tuple[str, ...]  # that the notes begin with
    variants: list[Variant] = field(init=False)
    jobs: list[Job] = field(init=False)
    record: ExperimentRecord = field(init=False)

    @property
    def experiment(self) -> Experiment:
        return self.planner.experiment

    def plan(
        self, variants: list[Variant], baseline: str, search: SearchRecord | None = None
    ) -> None:
        self.variants, self.jobs = variants, self.planner.jobs(variants)
        content = self.planner.record(variants, baseline, self.command).model_dump()
        # With paths from the results folder, so that both can move and no home folder shows.
        record = ExperimentRecord(**relative_paths(content, self.folder))
        self.record = record.model_copy(update={"search": search})

    def statuses(self) -> list[tuple[Job, str]]:
        return [
            (job, "pending" if self.options.retrain else self.store.folder(job.run_id).status())
            for job in with_pretraining(self.jobs)
        ]

    def must_search(self) -> bool:
        search = self.record.search
        if search is None or not search.complete:
            return self.experiment.search is not None
        return not all(self.store.folder(t.run_id).is_done() for t in search.trials if t.run_id)

    @cached_property
    def has_networks(self) -> bool:
        """Asking for GPUs takes seconds, which a sweep of linear models can save."""
        return not all(variant.settings.is_linear for variant in self.experiment.corners())

    @cached_property
    def workers(self) -> tuple[int, int | None]:
        """In all, and for networks if the GPUs allow fewer of those."""
        if self.options.workers:
            return self.options.workers, None
        networks = [job.spec.trains_a_network for job in with_pretraining(self.jobs)]
        workers = cost.default_workers(
            self.experiment.largest_settings(),
            self.options.threads,
            data_bytes=max(job.data_bytes for job in self.jobs),
            only_networks=all(networks),
            any_networks=self.has_networks,
        )
        gpus = len(machine.gpus()) if self.options.scheduler is None and any(networks) else 0
        return workers, gpus if 0 < gpus < workers else None

    def estimate(self) -> tuple[float, bool]:
        """The seconds that the missing runs will take, and whether all of them could be counted."""
        speeds = cost.Speeds(self.store.newest_first())
        jobs = [job for job, status in self.statuses() if status != "done"]
        if self.must_search():
            for variant in self.experiment.variants:
                runs = self.experiment.max_trials(variant) + self.experiment.finalist_runs
                jobs += [self.planner.job(variant, self.experiment.seeds[0])] * runs
        times = [speeds.seconds(job.spec.settings, job.sizes) for job in jobs]
        known = [seconds for seconds in times if seconds is not None]
        workers, gpu_workers = self.workers
        training = cost.makespan(known, gpu_workers or workers)
        return training + cost.STARTUP_SECONDS * bool(jobs), len(known) == len(jobs)

    def results(self) -> "Results":
        # Imported late, so that workers start up while pandas and matplotlib do.
        from imdb_lab.analysis.results import Results

        return Results.of(self.record, self.folder, self.store)


def plan_sweep(config: ConfigSource, options: Options) -> Sweep:
    if min(options.threads, 1 if options.workers is None else options.workers) < 1:
        raise LabError("`workers` and `threads` must be at least 1.")
    if options.scheduler is not None and options.threads > 1:
        raise LabError("--threads can't be used with --scheduler: Dask runs have one thread.")
    task = read_assignment(options.assignment)
    config, overrides = with_files([config, options.overrides], Path(options.out))
    if options.assignment:
        overrides = assigned_overrides(task, options.student, config, overrides, options.offline)
    experiment = load_experiment(config, overrides, options.quick, options.settle, options.offline)
    if options.scheduler is None:
        refuse_too_large(experiment)  # before any data is fetched
    for remark in experiment.remarks:
        log.info(remark)

    store, written = RunStore(Path(options.out)), load_document(config, overrides)
    if isinstance(config, Mapping) and "name" not in written.top:
        experiment = history.with_free_name(experiment, store.out)
    earlier = find_experiment(folder := store.out / experiment.name)
    corpus = history.corpus_to_keep(earlier, store, is_asked="data.source" in written.pinned)
    planner = Planner(experiment, Sources(options.data, options.offline, begun_on=corpus))
    command = sweep_command(planner, config, overrides, folder)

    sweep = Sweep(options, planner, store, folder, earlier, command, task.prompts)
    plan_runs(sweep)
    if options.scheduler is None:
        refuse_too_large(experiment, sweep.jobs)
    report_changes(earlier, sweep.record)
    return sweep


def plan_runs(sweep: Sweep) -> None:
    """The experiment's runs, and those that the last sweep added to them."""
    sweep.plan(sweep.experiment.variants, sweep.experiment.baseline)
    if (earlier := sweep.earlier) and earlier.search and not sweep.options.retrain:
        _keep_finalists(sweep, earlier)
    if earlier and earlier.settling:
        _keep_added_seeds(sweep, earlier)


def _keep_finalists(sweep: Sweep, earlier: ExperimentRecord) -> None:
    """An unchanged search's trials and finalists stand until a replay has something newer."""
    if not history.has_config(earlier, sweep.record.config) or earlier.code != sweep.record.code:
        return
    experiment = sweep.experiment
    finalists = [
        experiment.finalist(variant.label, absolute_paths(variant.settings, sweep.folder))
        for variant in earlier.variants
    ]
    sweep.plan(finalists, earlier.baseline, earlier.search)
    if len(history.seed_counts(earlier, sweep.record)) < len(finalists):  # the data has changed
        sweep.plan(experiment.variants, experiment.baseline)


def _keep_added_seeds(sweep: Sweep, earlier: ExperimentRecord) -> None:
    """An experiment that settled goes on doing so, unless it is told to stop."""
    switches, counts = sweep.experiment.switches, history.seed_counts(earlier, sweep.record)
    given = switches.model_dump(include=set(history.SETTLING), exclude_unset=True)
    if given.get("settle") is False or not (counts or earlier.search):
        return
    kept = {k: v for k, v in earlier.config.items() if k in history.SETTLING and k not in given}
    sweep.planner.seed_counts = {
        label: max(min(count, given.get("max_seeds", count)), len(sweep.experiment.seeds))
        for label, count in counts.items()
        if count > len(earlier.config["seeds"])  # or else none of them came from settling
    }
    sweep.planner.experiment = replace(
        sweep.experiment,
        switches=switches.model_copy(update=kept),
        config=sweep.experiment.config | kept | given,
    )
    if kept:  # what was typed no longer says it all
        sweep.command = stored_command(sweep.folder)
    sweep.plan(sweep.variants, sweep.record.baseline, sweep.record.search)
