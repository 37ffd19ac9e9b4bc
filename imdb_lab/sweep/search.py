"""Running a search's trials, and choosing the finalists that get a second opinion."""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from imdb_lab.config.conflicts import find_conflict
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import Settings
from imdb_lab.config.variants import Variant, label_of
from imdb_lab.errors import LabError
from imdb_lab.messages import log
from imdb_lab.quiet import import_keras
from imdb_lab.store.records import SearchRecord, TrialRecord
from imdb_lab.sweep.plan import Job, Planner, memory_problem
from imdb_lab.sweep.runner import Runner

DEFAULT_LABEL = "default"
FIRST_TRIAL_SEED = 1000
# Invalid and repeated proposals don't count as trials. After this many in a row, the oracle is
# no longer asked.
MAX_WASTED_PROPOSALS = 40


@dataclass
class Trial:
    record: TrialRecord
    settings: Settings  # at full length
    job: Job | None
    score: float | None = None  # higher is better


class Searcher:
    def __init__(self, planner: Planner, runner: Runner, is_local: bool) -> None:
        search = planner.experiment.search
        assert search
        self.planner, self.search, self.runner = planner, search, runner
        self._is_local = is_local
        self.default = planner.experiment.variants[0].settings
        self.trials: list[Trial] = []
        self._proposed: set[tuple[Any, ...]] = set()
        # The finalists' seeds must be ones that no trial was selected on.
        self._seed = FIRST_TRIAL_SEED + search.options.seed
        while self._seed in planner.experiment.seeds:
            self._seed += 1

    def run(self, on_tick: Callable[[bool], None]) -> None:
        import_keras()
        self._follow_oracle(on_tick)
        self._fill_up(on_tick)
        if self._count() < self.planner.experiment.max_trials:
            log.info(f"The search found only {self._count()} different valid trials.")

    def _follow_oracle(self, on_tick: Callable[[bool], None]) -> None:
        from imdb_lab.sweep.oracle import Oracle

        options, train = self.search.options, self.default.train
        limit = self.planner.experiment.max_trials
        # Random proposals don't depend on results, so there is no reason to wait for any.
        batch_size = limit if options.method == "random" else options.parallel_trials
        by_oracle_id: dict[str, Trial] = {}
        wasted = 0
        with tempfile.TemporaryDirectory() as scratch:
            oracle = Oracle(self.search, train.epochs * train.validations_per_epoch, scratch)
            while self._count() < limit and wasted < MAX_WASTED_PROPOSALS:
                # Fixed batches, told in the order asked: what is proposed next must not depend on
                # which worker finishes first.
                batch, wanted = [], min(self._count() + batch_size, limit)
                while self._count() < wanted and wasted < MAX_WASTED_PROPOSALS:
                    before, proposal = self._count(), None if self._is_spent() else oracle.ask()
                    if proposal is None:
                        break
                    parent = by_oracle_id.get(proposal.parent or "")
                    trial = self._trial(proposal.values, proposal.validations, parent)
                    by_oracle_id[proposal.trial.trial_id] = trial
                    batch.append((proposal, trial))
                    wasted = 0 if self._count() > before else wasted + 1
                if not batch:
                    break
                self._train([trial for _, trial in batch], on_tick)
                for proposal, trial in batch:
                    oracle.tell(proposal, self._worst() if trial.score is None else trial.score)

    def _is_spent(self) -> bool:
        """Only Hyperband has a use for a combination that has been tried."""
        promotes = self.search.options.method == "hyperband"
        return not promotes and len(self._proposed) >= self.search.combinations()

    def _fill_up(self, on_tick: Callable[[bool], None]) -> None:
        """Oracles give up on repeats before a small space is full. The rest runs at full length."""
        from imdb_lab.sweep.oracle import SMALL_SPACE, spare_points

        first_new, wasted = len(self.trials), 0
        patience = (
            SMALL_SPACE if self.search.combinations() <= SMALL_SPACE else MAX_WASTED_PROPOSALS
        )
        train, is_hyperband = self.default.train, self.search.options.method == "hyperband"
        validations = train.epochs * train.validations_per_epoch if is_hyperband else None
        for values in spare_points(self.search):
            before = self._count()
            if before >= self.planner.experiment.max_trials or wasted >= patience:
                break
            if tuple(values.values()) not in self._proposed:
                self._trial(values, validations, parent=None)
            wasted = 0 if self._count() > before else wasted + 1
        if added := self.trials[first_new:]:
            self._train(added, on_tick)

    def _count(self) -> int:
        return sum(trial.job is not None for trial in self.trials)

    def _trial(
        self, values: dict[str, Any], validations: int | None, parent: Trial | None
    ) -> Trial:
        self._proposed.add(tuple(values.values()))
        settings = self.planner.experiment.with_values(values)
        stop = None if validations is None else validations / settings.train.validations_per_epoch
        conflict = find_conflict(settings)
        error = conflict.message if conflict else ""
        job = None
        if not error:
            label = f"trial {self._count() + 1} ({label_of(values)})"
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

    def _train(self, trials: list[Trial], on_tick: Callable[[bool], None]) -> None:
        experiment = self.planner.experiment
        later = (
            experiment.max_trials - self._count() + experiment.finalist_runs + len(experiment.seeds)
        )
        jobs = sorted((trial.job for trial in trials if trial.job), key=lambda job: -job.work)
        self.runner.run(jobs, on_tick, runs_to_follow=later)
        for trial in trials:
            record = trial.job and self.runner.store.folder(trial.job.run_id).read()
            if record and (scores := record.scores):
                by_loss = self.search.options.objective == "val_loss"
                trial.score = -scores.val_loss if by_loss else scores.val_accuracy

    def _worst(self) -> float:
        """Just below every real score: a far outlier would flatten the Gaussian process."""
        chance = -math.log(2) if self.search.options.objective == "val_loss" else 0.5
        return min((t.score for t in self.trials if t.score is not None), default=chance) - 0.01

    def finalists(self) -> list[Variant]:
        """The default, then the best different trials at full length."""
        scored = [trial for trial in self.trials if trial.score is not None]
        finalists = {repr(self.default.changed()): Variant(DEFAULT_LABEL, self.default)}
        for trial in sorted(scored, key=lambda trial: -(trial.score or 0)):
            if trial.job and len(finalists) <= self.search.options.finalists:
                variant = Variant(trial.job.label.split(" (")[0], trial.settings)
                finalists.setdefault(repr(trial.settings.changed()), variant)
        return list(finalists.values())

    def record(self, complete: bool) -> SearchRecord:
        return SearchRecord(
            method=self.search.options.method,
            objective=self.search.options.objective,
            trials=[trial.record for trial in self.trials],
            complete=complete,
        )
