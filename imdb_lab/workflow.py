"""One invocation of a sweep, from the config to the published folder."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imdb_lab import machine
from imdb_lab.config.experiment import Experiment
from imdb_lab.config.paths import absolute_paths, relative_paths
from imdb_lab.config.schema import CODE_KEYS, Settings
from imdb_lab.config.variants import MAX_RUNS, Variant
from imdb_lab.config.written import ConfigSource, Overrides, load_document
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.files import OPEN_ELSEWHERE, passing_over_open_files
from imdb_lab.messages import log
from imdb_lab.report.document.cover import COVER, Cover, read_cover, remember_cover
from imdb_lab.report.notes.writing import NOTES, create_notes, linked_files, read_discussion
from imdb_lab.store import versions
from imdb_lab.store.activity import announced
from imdb_lab.store.experiments import find_experiment, write_experiment
from imdb_lab.store.locks import NO_LOCKS, has_locks
from imdb_lab.store.records import SETTLING, ExperimentRecord, SearchRecord, stored_settings
from imdb_lab.store.runs import RunStore
from imdb_lab.sweep import cost, own_code
from imdb_lab.sweep.executor import Executor
from imdb_lab.sweep.local import LocalExecutor
from imdb_lab.sweep.plan import Job, Planner, check_memory, with_pretraining
from imdb_lab.sweep.progress import Display, duration
from imdb_lab.sweep.refresh import Refresh, index_pause
from imdb_lab.sweep.runner import Runner
from imdb_lab.sweep.search import DEFAULT_LABEL, Searcher

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results

LONG_SECONDS = 3600
WORDING = ("name", "question", "margin")  # keys of a config that no run depends on


@dataclass(frozen=True)
class Options:
    out: Path
    workers: int | None = None
    threads: int = 1
    data: str | Path | None = None
    offline: bool = False
    scheduler: Any = None
    retrain: bool = False
    debug: bool = False
    prompts: tuple[str, ...] = ()  # that the notes begin with
    student: str = ""
    tensorboard: bool = False


@dataclass(frozen=True)
class Preview:
    """What `--dry-run` shows."""

    runs: list[tuple[Job, str]]  # with each one's status
    workers: int
    seconds: float | None
    at_least: float = 0  # the seconds of just those runs that can be estimated


def _imdb_of(record: ExperimentRecord | None) -> CorpusInfo | None:
    """The corpus that the experiment got when it asked for `imdb`."""
    variants = record.variants if record else []
    return next((v.data for v in variants if v.settings.get("data.source") == "imdb"), None)


def _reworded(record: ExperimentRecord, config: dict[str, Any]) -> ExperimentRecord:
    """The record with the given config, but its own wording."""
    kept = {key: record.config[key] for key in WORDING if key in record.config}
    others = {key: value for key, value in config.items() if key not in WORDING}
    return record.model_copy(update={"config": others | kept})


class Sweep:
    def __init__(
        self, experiment: Experiment, config: ConfigSource, overrides: Overrides, options: Options
    ) -> None:
        if min(options.threads, 1 if options.workers is None else options.workers) < 1:
            raise LabError("`workers` and `threads` must be at least 1.")
        if options.scheduler is None:
            check_memory(experiment)
        elif options.threads > 1:
            raise LabError("--threads can't be used with --scheduler: Dask runs have one thread.")
        self.experiment, self.options = experiment, options
        self.store, self.folder = RunStore(options.out), options.out / experiment.name
        self.display = Display()
        for remark in experiment.remarks:
            log.info(remark)
        document = load_document(config, overrides)
        if isinstance(config, Mapping) and "name" not in document.top:
            self._take_own_folder()
        self._earlier = find_experiment(self.folder)
        corpus = self._corpus_to_keep(is_asked="data.source" in document.pinned)
        sources = Sources(options.data, options.offline, corpus)
        self.planner = Planner(self.experiment, sources)
        self.command = self.planner.command(config, overrides, self.folder)
        self._plan(experiment.variants, experiment.baseline)
        if options.scheduler is None:
            check_memory(experiment, self.jobs)
        for sentence in own_code.code_news(self._earlier, self.record):
            log.info(sentence)
        if self._earlier:
            self._carry_on(self._earlier)
        # Asking for GPUs takes seconds, which a sweep of linear models can save.
        self._has_networks = not all(v.settings.is_linear for v in experiment.corners())
        self.workers, self._gpu_workers = self._count_workers()
        self.figures: list[Path] = []
        self._refreshes = [Refresh(write) for write in (self._write_tables, self._publish)]
        self._index = Refresh(self._write_index, pause=index_pause)

    def _corpus_to_keep(self, is_asked: bool) -> CorpusInfo | None:
        """The offline copy gives way to the whole corpus on request, or before any run is done."""
        corpus = _imdb_of(self._earlier)
        if self._earlier and corpus and corpus.source != "imdb":
            has_results = versions.any_done(self._earlier.run_ids(), self.store)
            return corpus if has_results and not is_asked else None
        return corpus

    def _count_workers(self) -> tuple[int, int | None]:
        """In all, and for networks if the GPUs allow fewer of those."""
        if self.options.workers:
            return self.options.workers, None
        networks = [job.spec.trains_a_network for job in with_pretraining(self.jobs)]
        workers = cost.default_workers(
            self.experiment.largest_settings(),
            self.options.threads,
            max(job.data_bytes for job in self.jobs),
            all(networks),
            self._has_networks,
        )
        gpus = len(machine.gpus()) if self.options.scheduler is None and any(networks) else 0
        return workers, gpus if 0 < gpus < workers else None

    def _record(self, variants: list[Variant], baseline: str) -> ExperimentRecord:
        """With paths from the results folder, so that both can move and no home folder shows."""
        record = self.planner.record(variants, baseline, self.command)
        return ExperimentRecord(**relative_paths(record.model_dump(), self.folder))

    def _carry_on(self, earlier: ExperimentRecord) -> None:
        """Keeps what the last invocation found out: a search's finalists, and added seeds."""
        is_same = earlier.describes_the_same(_reworded(earlier, self.record.config))
        is_same &= earlier.code == self.record.code and bool(self._shared_with(earlier))
        if earlier.search and is_same and not self.options.retrain:
            # The search's trials and finalists stand until a replay has something newer.
            found = [Variant(v.label, self._with_source(v.settings)) for v in earlier.variants]
            self._plan(found, earlier.baseline, earlier.search)
        switches, counts = self.experiment.switches, self._shared_with(earlier)
        is_stopped = not switches.settle and "settle" in switches.model_fields_set
        if not earlier.settling or is_stopped or not counts:
            return
        self.planner.seed_counts = counts
        given = switches.model_dump(include=set(SETTLING), exclude_unset=True)
        kept = {k: earlier.config[k] for k in SETTLING if k in earlier.config and k not in given}
        self.experiment = self.planner.experiment = replace(
            self.experiment,
            switches=switches.model_copy(update=kept),
            config=self.experiment.config | kept | given,
        )
        if kept:
            # What was typed no longer says it all, and the stored config does.
            self.command = self.planner.command(self.experiment.config, (), self.folder)
        self._plan(self.variants, self.record.baseline, self.record.search)

    def _shared_with(self, earlier: ExperimentRecord) -> dict[str, int]:
        """For each variant that the earlier record has too, under any label: its seeds by now."""
        before = {next(iter(v.runs.values())): len(v.runs) for v in earlier.variants}
        return {
            variant.label: max(len(variant.runs), before[first])
            for variant in self.record.variants
            if (first := next(iter(variant.runs.values()))) in before
        }

    def _plan(
        self, variants: list[Variant], baseline: str, search: SearchRecord | None = None
    ) -> None:
        self.variants, self.jobs = variants, self.planner.jobs(variants)
        self.record = self._record(variants, baseline).model_copy(update={"search": search})

    def _take_own_folder(self) -> None:
        """Unnamed experiments are numbered, since sharing a folder was nobody's choice."""
        stem = self.experiment.config["name"]
        for number in itertools.count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            self.folder = self.options.out / self.experiment.name.replace(stem, name, 1)
            if self._may_use_folder():
                break
        self.experiment = replace(
            self.experiment, name=self.folder.name, config=self.experiment.config | {"name": name}
        )

    def _may_use_folder(self) -> bool:
        if (earlier := find_experiment(self.folder)) is None:
            return True
        config = relative_paths(self.experiment.config, self.folder)
        if _imdb_of(earlier) and config.get("data", {}).get("source") == "imdb":
            config["data"]["source"] = earlier.config["data"]["source"]  # the offline copy, perhaps
        return earlier.describes_the_same(_reworded(earlier, config))

    def _with_source(self, stored: dict[str, Any]) -> Settings:
        """A record names the student's code; the experiment has read it."""
        read = {r: r for v in self.experiment.corners() for r in v.settings.own_code().values()}
        values = absolute_paths(stored, self.folder)
        return stored_settings(
            {k: read.get(v, v) if k in CODE_KEYS else v for k, v in values.items()}
        )

    def _statuses(self) -> list[tuple[Job, str]]:
        return [
            (job, "pending" if self.options.retrain else self.store.folder(job.run_id).status())
            for job in with_pretraining(self.jobs)
        ]

    def preview(self) -> Preview:
        runs, speeds = self._statuses(), cost.Speeds(self.store.newest_first())
        times = [speeds.seconds(j.spec.settings, j.sizes) for j, status in runs if status != "done"]
        if self.experiment.search and not self._search_is_stored():
            to_come = self.experiment.max_trials + self.experiment.finalist_runs
            times += [speeds.seconds(self.jobs[0].spec.settings, self.jobs[0].sizes)] * to_come
        known = [seconds for seconds in times if seconds is not None]
        total = cost.makespan(
            known, self._gpu_workers or self.workers
        ) + cost.STARTUP_SECONDS * bool(times)
        return Preview(runs, self.workers, total if len(known) == len(times) else None, total)

    def run(self) -> "Results":
        own_code.record_trust(self.experiment)
        if self.options.debug:
            own_code.debug(self.jobs, self.store, self.display)
            return self._results()
        try:
            with announced(self.store.out, self.folder.name) as hold:
                return self._train(hold)
        finally:
            if self._index.not_before or self.figures:  # else nothing was begun
                replace(self._index, stale=True, not_before=0).run_if_due()

    def _train(self, hold: Callable[[dict[str, str]], None]) -> "Results":
        if not has_locks(self.store.out):
            log.warning(NO_LOCKS.format(folder=self.store.out))
        if self.experiment.published and self.options.scheduler is None and not machine.gpus():
            self._warn_if_long()
        executor, retrain = self._executor(), self.options.retrain
        runner = Runner(self.store, executor, self.display, retrain, self._gpu_workers)
        experiment, runner.hold, begun = self.experiment, hold, False
        try:
            is_searching = experiment.search and not self._search_is_stored()
            if is_searching or any(job.spec.code and runner.is_missing(job) for job in self.jobs):
                own_code.try_code(self.planner, runner.executor)
            self._begin()
            begun = True
            if experiment.search and is_searching:
                is_local = self.options.scheduler is None
                self._search(Searcher(self.planner, experiment.search, runner, is_local))
            jobs = with_pretraining(self.jobs)
            for job in jobs:
                if damage := self.store.folder(job.run_id).damage():
                    log.info(f"{job.title}: {damage}, so it is trained again.")
            stored = sum(not runner.is_missing(job) for job in jobs)
            log.info(
                f"{experiment.name}: {len(jobs)} runs on {jobs[0].spec.data.title}, "
                f"{stored} already done."
            )
            runner.run(self.jobs, self._tick)
            if self.record.settling:
                self._settle(runner)
        except KeyboardInterrupt:
            runner.close()
            if begun:
                self._write_tables()
            raise
        finally:
            runner.close()
            self.display.close()
        return self._publish(OPEN_ELSEWHERE)

    def _warn_if_long(self) -> None:
        if (seconds := self.preview().at_least) > LONG_SECONDS:
            log.warning(
                f"This will take about {duration(seconds)} without a GPU. Ctrl-C stops it, and the "
                "same command carries on. To shorten it, lower both data.train_size and "
                "data.test_size, or seeds, data.maxlen or model.num_blocks."
            )

    def _executor(self) -> Executor:
        if self.options.scheduler is None:
            if (problem := machine.backend_problem()) and any(
                job.spec.trains_a_network for job, done in self._statuses() if done != "done"
            ):
                raise LabError(problem)
            return LocalExecutor(
                self.workers, self.options.threads, self._gpu_workers, self._has_networks
            )
        from imdb_lab.sweep.cluster import ClusterExecutor

        return ClusterExecutor(self.options.scheduler, self.options.workers)

    def _begin(self) -> None:
        read_discussion(self.folder, top_level=1)  # unreadable notes should stop us now, not later
        earlier = self._earlier
        if earlier and versions.any_done(earlier.run_ids() - self.record.run_ids(), self.store):
            self._keep_version(earlier)
        self._save(self.record)
        create_notes(self.folder, self.options.prompts)
        if self.options.student:
            given = Cover(student=self.options.student)
            remember_cover([self.folder], read_cover(self.folder).updated(given))
        self._refreshes[0].stale = True

    def _keep_version(self, earlier: ExperimentRecord) -> None:
        from imdb_lab.report.publish import OUTPUTS

        linked = (
            str(path.relative_to(self.folder.resolve())) for path in linked_files(self.folder)
        )
        stale = "{path} is out of date, and open in another program. Close it."
        with passing_over_open_files(stale):
            kept = versions.keep_version(self.folder, earlier, OUTPUTS, [NOTES, COVER, *linked])
        log.info(
            "This experiment has changed since its last sweep. The results of that sweep are kept "
            f"in {kept}, and your notes stay where they are."
        )

    def _save(self, record: ExperimentRecord) -> None:
        self.record = record
        write_experiment(self.folder, record)

    def _search_is_stored(self) -> bool:
        search = self.record.search
        if search is None or not search.complete:
            return False
        return all(self.store.folder(t.run_id).is_done() for t in search.trials if t.run_id)

    def _search(self, searcher: Searcher) -> None:
        def on_tick(ended: bool) -> None:
            if ended:
                self._save(self.record.model_copy(update={"search": searcher.record(False)}))
            self._tick(ended)

        searcher.run(on_tick)
        self._plan(searcher.finalists(), DEFAULT_LABEL, searcher.record(True))
        self._save(self.record)
        log.info("Training the finalists and the default again, on fresh seeds.")

    def _settle(self, runner: Runner) -> None:
        cap = min(self.experiment.switches.max_seeds, MAX_RUNS // len(self.variants))
        from imdb_lab.analysis.headline import headline

        while wanted := (results := self._results()).seeds_to_settle(cap):
            counts = "; ".join(f"{label} to {count}" for label, count in wanted.items())
            if self.record.interprets:
                log.info(f"So far: {headline(results)[0]}")
            log.info(f"Adding seeds for the open answers: {counts}. Ctrl-C stops that.")
            self.planner.seed_counts |= wanted
            self._plan(self.variants, self.record.baseline, self.record.search)
            self._save(self.record)
            runner.run(self.jobs, self._tick)

    def _tick(self, ended: bool) -> None:
        for refresh in self._refreshes:
            refresh.stale |= ended
            refresh.run_if_due()
        # It shows progress too, but on Colab nobody can watch it, and Drive keeps every copy.
        self._index.stale = not machine.is_colab()
        self._index.run_if_due()

    def _results(self) -> "Results":
        # Imported late, so that workers start up while pandas and matplotlib do.
        from imdb_lab.analysis.results import Results

        return Results.of(self.record, self.folder, self.store)

    def _write_tables(self) -> None:
        from imdb_lab.report.publish import write_tables

        with passing_over_open_files(None):
            write_tables(self._results())

    def _write_index(self) -> None:
        from imdb_lab.report.pages.index import write_index

        write_index(self.store.out)

    def _publish(self, warning: str | None = None) -> "Results":
        from imdb_lab.report.publish import publish

        results = self._results()
        with passing_over_open_files(warning):
            self.figures = publish(results)
        if self.options.tensorboard:
            from imdb_lab.report.tensorboard_logs import write_logs

            write_logs(results)
        return results
