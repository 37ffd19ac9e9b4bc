"""Running a search's trials for each variant, and choosing the finalists."""

import itertools
import math
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from imdb_lab.config.conflicts import find_conflict
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import Settings
from imdb_lab.config.variants import Variant, label_of
from imdb_lab.errors import LabError
from imdb_lab.messages import log
from imdb_lab.quiet import import_keras
from imdb_lab.store.records import SearchRecord, TrialRecord, validation_rank
from imdb_lab.sweep.plan import Job, Planner, memory_problem
from imdb_lab.sweep.runner import Runner

FIRST_TRIAL_SEED = 1000
# Invalid and repeated proposals don't count as trials. After this many in a row, the oracle is
# no longer asked.
MAX_WASTED_PROPOSALS = 40


@dataclass
class Trial:
    record: TrialRecord
    settings: Settings  # at full length
    job: Job | None
    rank: tuple[float, float] | None = None  # on validation; higher is better


class Searcher:
    """Every variant's trials. A search on its own has one variant, the default."""

    def __init__(self, planner: Planner, runner: Runner, is_local: bool) -> None:
        assert planner.experiment.search
        self.experiment, self.runner = planner.experiment, runner
        self.options = planner.experiment.search.options
        self.tuners = [Tuner(planner, variant, is_local) for variant in self.experiment.variants]

    def run(self, on_tick: Callable[[bool], None]) -> None:
        import_keras()
        # A batch of each variant at a time, so that there is work for every worker.
        for batches in itertools.zip_longest(*(tuner.batches() for tuner in self.tuners)):
            self._train([trial for batch in batches for trial in batch or ()], on_tick)

    def _train(self, trials: list[Trial], on_tick: Callable[[bool], None]) -> None:
        experiment = self.experiment
        later = sum(tuner.limit - tuner.count() for tuner in self.tuners) + experiment.finalist_runs
        later += len(experiment.seeds) * sum(not v.settings.is_linear for v in experiment.variants)
        jobs = sorted((trial.job for trial in trials if trial.job), key=lambda job: -job.work)
        self.runner.run(jobs, on_tick, runs_to_follow=later)
        for trial in trials:
            record = trial.job and self.runner.store.folder(trial.job.run_id).read()
            if record and record.scores:
                by = self.options.objective.removeprefix("val_")
                trial.rank = validation_rank(record.scores, by)

    def finalists(self) -> list[Variant]:
        """Each variant at its best trial; or the default, then the best different trials."""
        if self.experiment.tunes:
            return [tuner.at_its_best() for tuner in self.tuners]
        default = self.experiment.variants[0]
        finalists = {repr(default.settings.changed()): default}
        for trial in self.tuners[0].best_first():
            if trial.job and len(finalists) <= self.options.finalists:
                variant = Variant(trial.job.label.split(" (")[0], trial.settings)
                finalists.setdefault(repr(trial.settings.changed()), variant)
        return list(finalists.values())

    def record(self, complete: bool) -> SearchRecord:
        return SearchRecord(
            method=self.options.method,
            objective=self.options.objective,
            trials=[trial.record for tuner in self.tuners for trial in tuner.trials],
            complete=complete,
        )


class Tuner:
    """Proposes one variant's trials."""

    def __init__(self, planner: Planner, variant: Variant, is_local: bool) -> None:
        experiment = planner.experiment
        self.planner, self.variant, self._is_local = planner, variant, is_local
        self.search, self.limit = experiment.search_of(variant), experiment.max_trials(variant)
        self.trials: list[Trial] = []
        self._name = variant.label if experiment.tunes else ""
        self._proposed: set[tuple[Any, ...]] = set()
        # The finalists' seeds must be ones that no trial was selected on.
        self._seed = FIRST_TRIAL_SEED + self.search.options.seed
        while self._seed in experiment.seeds:
            self._seed += 1

    def batches(self) -> Iterator[list[Trial]]:
        """The caller trains and ranks each batch before it asks for the next."""
        if self.limit:
            yield from self._follow_oracle()
            yield from self._fill_up()
        if self.count() < self.limit:
            whose = f" for {self._name}" if self._name else ""
            log.info(f"The search found only {self.count()} different valid trials{whose}.")

    def best_first(self) -> list[Trial]:
        ranked = [trial for trial in self.trials if trial.rank]
        return sorted(ranked, key=lambda trial: trial.rank or (), reverse=True)

    def at_its_best(self) -> Variant:
        """As it was, if no trial finished."""
        best = self.best_first()
        return replace(self.variant, settings=best[0].settings) if best else self.variant

    def _follow_oracle(self) -> Iterator[list[Trial]]:
        from imdb_lab.sweep.oracle import Oracle

        options, train, limit = self.search.options, self.variant.settings.train, self.limit
        # Random proposals don't depend on results, so there is no reason to wait for any.
        batch_size = limit if options.method == "random" else options.parallel_trials
        by_oracle_id: dict[str, Trial] = {}
        wasted = 0
        with tempfile.TemporaryDirectory() as scratch:
            oracle = Oracle(self.search, train.epochs * train.validations_per_epoch, scratch)
            while self.count() < limit and wasted < MAX_WASTED_PROPOSALS:
                # Fixed batches, told in the order asked: what is proposed next must not depend on
                # which worker finishes first.
                batch, wanted = [], min(self.count() + batch_size, limit)
                while self.count() < wanted and wasted < MAX_WASTED_PROPOSALS:
                    before, proposal = self.count(), None if self._is_spent() else oracle.ask()
                    if proposal is None:
                        break
                    parent = by_oracle_id.get(proposal.parent or "")
                    trial = self._trial(proposal.values, proposal.validations, parent)
                    by_oracle_id[proposal.trial.trial_id] = trial
                    batch.append((proposal, trial))
                    wasted = 0 if self.count() > before else wasted + 1
                if not batch:
                    break
                yield [trial for _, trial in batch]
                for proposal, trial in batch:
                    oracle.tell(proposal, trial.rank[0] if trial.rank else self._worst())

    def _is_spent(self) -> bool:
        """Only Hyperband has a use for a combination that has been tried."""
        promotes = self.search.options.method == "hyperband"
        return not promotes and len(self._proposed) >= self.search.combinations()

    def _fill_up(self) -> Iterator[list[Trial]]:
        """Oracles give up on repeats before a small space is full. The rest runs at full length."""
        from imdb_lab.sweep.oracle import SMALL_SPACE, spare_points

        first_new, wasted = len(self.trials), 0
        patience = (
            SMALL_SPACE if self.search.combinations() <= SMALL_SPACE else MAX_WASTED_PROPOSALS
        )
        train, is_hyperband = self.variant.settings.train, self.search.options.method == "hyperband"
        validations = train.epochs * train.validations_per_epoch if is_hyperband else None
        for values in spare_points(self.search):
            before = self.count()
            if before >= self.limit or wasted >= patience:
                break
            if tuple(values.values()) not in self._proposed:
                self._trial(values, validations, parent=None)
            wasted = 0 if self.count() > before else wasted + 1
        if added := self.trials[first_new:]:
            yield added

    def count(self) -> int:
        return sum(trial.job is not None for trial in self.trials)

    def _trial(
        self, values: dict[str, Any], validations: int | None, parent: Trial | None
    ) -> Trial:
        self._proposed.add(tuple(values.values()))
        settings = self.variant.with_values(values)
        stop = None if validations is None else validations / settings.train.validations_per_epoch
        conflict = find_conflict(settings)
        error = conflict.message if conflict else ""
        job = None
        if not error:
            # Tables number the trials across variants, which isn't known until all have ended.
            name = f"{self._name}, a trial" if self._name else f"trial {self.count() + 1}"
            label = f"{name} ({label_of(values)})"
            stopped = Settings.from_flat(
                settings.flat() | ({"train.stop_epoch": stop} if stop else {})
            )
            try:
                job = self.planner.job(Variant(label, stopped), self._seed)
            except LabError as problem:
                error = str(problem).split(": ", 1)[-1]
        if job and self._is_local and (error := memory_problem(settings, job.data_bytes) or ""):
            job = None
        record = TrialRecord(
            values=without_folders(values),
            run_id=job.run_id if job else None,
            stop_epoch=stop,
            error=error,
            variant=self._name,
        )
        for earlier in self.trials:
            if earlier.record.run_id == record.run_id and (
                job or earlier.record.values == record.values
            ):
                return earlier
        if job and parent and parent.job:
            job = replace(job, continues=parent.job.run_id)
            record.continues = parent.job.run_id
        self.trials.append(Trial(record, settings, job))
        return self.trials[-1]

    def _worst(self) -> float:
        """Just below every real score: a far outlier would flatten the Gaussian process."""
        chance = -math.log(2) if self.search.options.objective == "val_loss" else 0.5
        return min((trial.rank[0] for trial in self.trials if trial.rank), default=chance) - 0.01
