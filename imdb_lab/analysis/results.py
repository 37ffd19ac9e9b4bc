"""An experiment with its runs, read back from the store."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from imdb_lab.analysis.answers import OPEN, SAME, TOO_FEW_TEXTS, Answer, Rule
from imdb_lab.analysis.metrics import METRICS, Metric
from imdb_lab.analysis.phrases import listed
from imdb_lab.analysis.statistics import Gap, Tuning
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import OPTIONS, SUBSET_KEYS
from imdb_lab.config.written import COMPARISONS
from imdb_lab.data.splits import subsets_by_share
from imdb_lab.data.text.tokenizer import tokens_of
from imdb_lab.errors import LabError
from imdb_lab.outputs import EARLIER
from imdb_lab.shell import command_line
from imdb_lab.store.diagnosis import Diagnosis, read_diagnosis
from imdb_lab.store.experiments import RECORD, read_experiment
from imdb_lab.store.identity import FINGERPRINTED
from imdb_lab.store.records import (
    ExperimentRecord,
    RunRecord,
    Scores,
    TrialRecord,
    validation_rank,
)
from imdb_lab.store.runs import PREDICTIONS, RunStore

BASELINE = "baseline"
# Why a comparison can't be answered.
NO_RESULT = "it has no finished run"
NO_BASELINE = "its baseline has no finished run"
ONE_SEED = "one seed can't tell a difference from luck; add at least 2 more"
OTHER_DATA = "it was tested on other data than its baseline"
FAILED_SEEDS = "some seeds failed, and the others alone would give too good a picture"
UNTUNED = "the tuning is not finished"
UNSUITED = "one side learns at other values but not at this one, so the gap would mislead"


@dataclass(frozen=True)
class Results:
    record: ExperimentRecord
    variants: list[VariantResult]
    folder: Path
    tunings: dict[str, Tuning] = field(default_factory=dict)  # by label, from other experiments

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """For commands that need something to show."""
        results = cls.of(read_experiment(Path(folder)), Path(folder))
        if not results.finished:
            damage = "".join(
                f" Run {i} is damaged: {d}." for i, d in [*results.damaged.items()][:1]
            )
            out = command_line("--out", results.store.out)
            raise LabError(
                f"{folder}: none of its runs are finished in {results.store.out / '_runs'}."
                f"{damage} Train them with `{results.record.command} {out}`."
            )
        for variant in results.variants:
            for seed, run in variant.runs.items():
                if run and run.scores and not variant.describes(seed, run):
                    raise LabError(
                        f"{results.folder / RECORD}: '{variant.label}' has other settings, data or "
                        f"seeds than its run in {results.store.folder(run.run_id).path}. Delete "
                        "whichever of the two was edited, and run the sweep again."
                    )
        return results

    @classmethod
    def of(cls, record: ExperimentRecord, folder: Path, store: RunStore | None = None) -> Self:
        store = store or _store_beside(record, folder)
        variants = [
            VariantResult(v, {seed: store.folder(i).read() for seed, i in v.runs.items()}, store)
            for v in record.variants
        ]
        return cls(record, variants, folder)

    @property
    def store(self) -> RunStore:
        return self.variants[0].store

    @property
    def finished(self) -> list[VariantResult]:
        return [variant for variant in self.variants if variant.done]

    @cached_property
    def damaged(self) -> dict[str, str]:
        """What is wrong with each run that has ended but is left out, by id."""
        ids = [v.record.runs[seed] for v in self.variants for seed in v.runs if not v.runs[seed]]
        return {i: damage for i in ids if (damage := self.store.folder(i).damage())}

    @property
    def baseline(self) -> VariantResult:
        return next(variant for variant in self.variants if variant.label == self.record.baseline)

    def pretraining_label(self, variant: VariantResult) -> str:
        """What the labels of all the variants that share its pretraining have in common."""
        sharers = [v for v in self.variants if v.record.pretrained == variant.record.pretrained]
        first, *others = (sharer.label.split(", ") for sharer in sharers)
        return ", ".join([part for part in first if all(part in o for o in others)] or first)

    def baseline_of(self, variant: VariantResult) -> VariantResult:
        """What the variant is compared with."""
        if not self.record.stepwise and not self.record.pointwise:
            return self.baseline
        index = [v.label for v in self.variants].index
        if self.record.stepwise:
            return self.variants[max(index(variant.label) - 1, 0)]
        return self.variants[
            index(self.record.baseline) + index(variant.label) % self.record.points
        ]

    @property
    def baseline_name(self) -> str:
        if self.record.pointwise:
            keys = listed([key.rpartition(".")[2] for key in self.record.config["sweep"]])
            return f"{self.record.config['baseline']} at the same {keys}"
        return "the row above" if self.record.stepwise else "the baseline"

    @property
    def validates_on_test(self) -> bool:
        return any(variant.settings.validates_on_test for variant in self.variants)

    @property
    def is_unbalanced(self) -> bool:
        return any(variant.record.census.majority for variant in self.variants)

    @property
    def has_pretraining(self) -> bool:
        return any(variant.record.pretrained for variant in self.variants)

    @property
    def outside_data(self) -> list[str]:
        """The published models that any variant starts from."""
        settings = (without_folders(variant.record.settings) for variant in self.variants)
        return list(dict.fromkeys(filter(None, (used.get("pretrain.model") for used in settings))))

    def really_varied(self) -> list[str]:
        """The keys of which a search, or the finished variants, tried several values."""
        used = [variant.effective_settings for variant in self.finished]

        def differs(key: str) -> bool:
            values = {settings[key] for settings in used if key in settings}
            return len(values) > 1 or (key.startswith(OPTIONS) and any(key not in s for s in used))

        searched = self.record.config["search"]["parameters"] if self.record.search else ()
        return [key for key in self.record.varied if key in searched or differs(key)]

    def has_failures(self) -> bool:
        trials = self.record.search.trials if self.record.search else []
        tried = [self.store.folder(trial.run_id).read() for trial in trials if trial.run_id]
        failed = any(run and run.status == "failed" for run in tried)
        return failed or any(len(v.done) < len(v.runs) for v in self.variants)

    def data_name(self, variants: list[VariantResult] | None = None) -> str:
        """The data, with whatever a reader must not overlook about it."""
        variants = variants or self.variants
        titles = dict.fromkeys(variant.record.data.title for variant in variants)
        on_test = any(variant.settings.validates_on_test for variant in variants)
        applies = {"quick run": self.record.quick, "validated on the test set": on_test}
        applies["with outside data"] = any(variant.settings.published for variant in variants)
        flags = [flag for flag in applies if applies[flag]]
        return " and ".join(titles) + (f" ({', '.join(flags)})" if flags else "")

    def winner(self) -> VariantResult | None:
        """The best mean validation score, if every variant was validated on the same reviews."""
        splits = {variant.validation_set for variant in self.finished}
        if self.validates_on_test or len(splits) != 1:
            return None
        sound = [variant for variant in self.finished if not self.has_lost_seeds(variant)]
        return self._best_of(sound) if sound else None

    def has_lost_seeds(self, variant: VariantResult) -> bool:
        """The seeds that diverge are the unlucky ones, so the rest are no fair sample."""
        has_failed = any(run and run.status == "failed" for run in variant.runs.values())
        return has_failed and self.record.rules > 1

    @property
    def best_by(self) -> str:
        """The validation score that ranks runs and variants."""
        if self.record.search and self.record.search.objective != "val_accuracy":
            return self.record.search.objective.removeprefix("val_")
        wanted = {variant.settings.train.best_by for variant in self.variants}
        return wanted.pop() if len(wanted) == 1 else "accuracy"

    def _best_of(self, variants: list[VariantResult]) -> VariantResult:
        def mean_rank(variant: VariantResult) -> list[float]:
            ranks = [validation_rank(r.scores, self.best_by) for r in variant.done if r.scores]
            return list(np.mean(ranks, axis=0))

        return max(variants, key=mean_rank)

    def best_run(self, among: list[VariantResult] | None = None) -> RunRecord:
        """The best variant's best seed. Where validation is the test set, the first run."""
        variants = [variant for variant in among or self.variants if variant.done]
        if self.validates_on_test:
            return variants[0].done[0]
        runs = [(run, run.scores) for run in self._best_of(variants).done if run.scores]
        return max(runs, key=lambda pair: validation_rank(pair[1], self.best_by))[0]

    @property
    def metric(self) -> Metric:
        return METRICS[self.record.metric]

    @property
    def rule(self) -> Rule:
        written, metric = self.record.margin, self.metric
        margin = metric.point if written is None else written / metric.scale
        is_steady = all(variant.is_steady for variant in self.variants)
        return Rule(margin, self.record.settling, metric.point, is_steady)

    @cached_property
    def rows(self) -> list[list[VariantResult]]:
        """In a grid that crosses things to compare with a setting: each thing at every value."""
        record, sweep = self.record, self.record.config.get("sweep", {})
        names, count = record.config.get("variants", {}), len(self.variants)
        # With less data or other data, failing to learn is a result and no accident.
        is_about_data = (
            sweep.keys() & {*SUBSET_KEYS} or len({v.validation_set for v in self.variants}) > 1
        )
        if record.rules < 3 or record.stepwise or is_about_data or self.validates_on_test:
            return []
        first, *others = (key.startswith("train.") for key in [*sweep] or [""])
        if names and count == len(names) * record.points:
            grid = np.arange(count).reshape(len(names), -1)
        elif len(record.grid) == 2 and others == [not first]:  # a model and how it is trained
            grid = np.arange(count).reshape([len(values) for values in sweep.values()])
            grid = grid.T if first else grid
        else:
            return []
        return [[self.variants[i] for i in row] for row in grid] if min(grid.shape) > 1 else []

    @cached_property
    def best_against_best(self) -> "Results | None":
        """The cell of each row that has the best validation score."""
        if not self.rows or not all(run for v in self.variants for run in v.runs.values()):
            return None
        rows = [[v for v in row if v.done and not self.has_lost_seeds(v)] for row in self.rows]
        if not all(rows):
            return None
        best = [self._best_of(row) for row in rows]
        home = next(i for i, row in enumerate(self.rows) if any(v is self.baseline for v in row))
        plain = {"config": {}, "grid": [], "pointwise": False, "baseline": best[home].label}
        tunings = {variant.label: self.tuning_of(variant, self.metric) for variant in best}
        return Results(self.record.model_copy(update=plain), best, self.folder, tunings)

    def _is_unsuited(self, variant: VariantResult, rival: VariantResult) -> bool:
        """Whether a rival from another row would win only because this value stalls the variant."""
        row = next((row for row in self.rows if any(v is variant for v in row)), [])
        learns = any(v.done and not any(v.stuck) for v in row)
        return learns and any(variant.stuck) and not any(v is rival for v in row)

    def _unanswerable(self, variant: VariantResult) -> str | None:
        pair = (variant, baseline := self.baseline_of(variant))
        if variant is baseline:
            return BASELINE
        if not all(side.done for side in pair):
            return NO_BASELINE if variant.done else NO_RESULT
        if self.record.tunes and self.record.is_searching:
            return UNTUNED
        if self._is_unsuited(variant, baseline) or self._is_unsuited(baseline, variant):
            return UNSUITED
        if not variant.shares_test_set(baseline):
            return OTHER_DATA
        if any(map(self.has_lost_seeds, pair)):
            return FAILED_SEEDS
        has_one_seed = any(len(side.done) == 1 and not side.settings.is_linear for side in pair)
        return ONE_SEED if has_one_seed else None

    def is_identical(self, variant: VariantResult) -> bool:
        """Whether each seed gave the very same curve and predictions as the baseline's did."""
        ours, theirs = (
            {r.seed: (r.checksums.get(PREDICTIONS), [p.loss for p in r.history]) for r in side.done}
            for side in (variant, self.baseline_of(variant))
        )
        seeds = ours.keys() & theirs.keys()
        is_new = all(run.parts_fitted for run in variant.done)  # stored results keep their answers
        return is_new and bool(seeds) and all(ours[s][0] and ours[s] == theirs[s] for s in seeds)

    def mean_gap(self, variant: VariantResult) -> float:
        score = self.metric.score_name
        is_fair = self._unanswerable(variant) in (BASELINE, ONE_SEED, None)
        return variant.mean(score) - self.baseline_of(variant).mean(score) if is_fair else np.nan

    @cached_property
    def _gaps(self) -> dict[str, Gap]:
        """By label, turned so that higher is better."""
        gaps = {}
        for variant in (v for v in self.variants if not self._unanswerable(v)):
            pair = (variant, self.baseline_of(variant))
            gap = Gap.of(*(self.metric.sign * side.per_review(self.metric) for side in pair))
            behind = pair[gap.value > 0]
            gaps[variant.label] = replace(gap, tuning=self.tuning_of(behind, self.metric))
        return gaps

    def trials_of(self, variant: VariantResult) -> list[tuple[TrialRecord, Scores]]:
        """The finished trials that tuned it."""
        trials = self.record.search.trials if self.record.search else []
        mine = (trial for trial in trials if trial.variant == variant.label)
        runs = ((trial, self.store.folder(trial.run_id).read()) for trial in mine if trial.run_id)
        return [(trial, run.scores) for trial, run in runs if run and run.scores]

    def tuning_of(self, variant: VariantResult, metric: Metric) -> Tuning:
        if not (self.record.search and self.record.tunes):
            return self.tunings.get(variant.label, Tuning())
        name = self.record.search.objective
        by = METRICS[name.removeprefix("val_")]
        factor = by.sign * metric.point / by.point
        trials = [factor * getattr(scores, name) for _, scores in self.trials_of(variant)]
        return Tuning.of(trials, [factor * score for score in variant.values(name)])

    def _as_measured(self, answer: Answer, baseline: VariantResult | None = None) -> Answer:
        """Turned back, and without ends that no score could reach."""
        ends = np.sort(self.metric.sign * np.array([answer.low, answer.high]))
        if baseline:
            start = baseline.mean(self.metric.score_name)
            ends = np.clip(ends, -start, 1 - start if self.metric.is_share else np.inf)
        low, high = ends.tolist()
        return replace(answer, difference=self.metric.sign * answer.difference, low=low, high=high)

    def answer_all(self, gaps: list[Gap]) -> list[Answer]:
        """For a family of comparisons that is not that of the variants."""
        return [self._as_measured(answer) for answer in self.rule.answers(gaps)]

    @cached_property
    def answers(self) -> dict[str, Answer]:
        """Each variant's test score against its baseline's."""
        found = dict(zip(self._gaps, self.rule.answers([*self._gaps.values()]), strict=True))
        for variant in self.variants:
            reason, gap = self._unanswerable(variant), self.mean_gap(variant)
            if reason in (None, ONE_SEED) and self.is_identical(variant):
                answer = Answer(SAME, 0, 0, 0)
            elif reason is None:
                answer = self._as_measured(found[variant.label], self.baseline_of(variant))
            elif reason == BASELINE:
                answer = Answer(BASELINE, gap)
            else:
                more = 2 if reason == ONE_SEED else None
                answer = Answer(OPEN, gap, more_seeds=more, why_open=reason)
            found[variant.label] = answer
        return found

    def seeds_to_settle(self, cap: int) -> dict[str, int]:
        """How many seeds each variant of an open comparison should have next, if it needs more."""
        wanted = self.best_against_best.seeds_to_settle(cap) if self.best_against_best else {}
        for variant in self.variants:
            answer = self.answers[variant.label]
            may_close = self._unanswerable(variant) in (None, ONE_SEED)
            if answer.word == OPEN and may_close and answer.why_open != TOO_FEW_TEXTS:
                sides = [
                    v for v in (variant, self.baseline_of(variant)) if not v.settings.is_linear
                ]
                count = min(self.rule.next_look(min(len(side.runs) for side in sides)), cap)
                for side in (side for side in sides if len(side.runs) < count):
                    wanted[side.label] = max(wanted.get(side.label, 0), count)
        return wanted

    @property
    def finished_runs(self) -> dict[str, list[str]]:
        return {variant.label: [run.run_id for run in variant.done] for variant in self.finished}

    @property
    def diagnosis(self) -> Diagnosis | None:
        """What `diagnose` left in the folder, unless the runs have changed since."""
        found = read_diagnosis(self.folder)
        return found if found and found.runs == self.finished_runs else None


def _store_beside(record: ExperimentRecord, folder: Path) -> RunStore:
    """If the folder is a link, its runs lie beside either end."""
    if folder.resolve().parent.name == EARLIER:
        return _store_beside(record, folder.resolve().parents[1])
    real = RunStore(folder.resolve().parent)
    if folder.name in ("", ".."):
        return real
    if folder.parent.resolve() == real.out:
        return RunStore(folder.parent)
    ids = [run_id for variant in record.variants for run_id in variant.runs.values()]
    stores = (RunStore(folder.parent), real)
    return max(stores, key=lambda store: sum(store.folder(i).path.exists() for i in ids))


def combine(experiments: list[Results], folder: Path) -> Results:
    """One family of comparisons against the first baseline. A shared variant counts once."""
    first = experiments[0]
    variants, tunings = dict[object, VariantResult](), dict[str, Tuning]()
    for results in experiments:
        for variant in results.variants:
            if not variant.shares_test_set(first.finished[0]) or (
                results.record.quick != first.record.quick
            ):
                raise LabError(
                    f"{results.folder}: tested on {_test_data(results, variant)}"
                    f", but {first.folder} on {_test_data(first, first.finished[0])}. Results from "
                    "different data can't be ranked; run both on the same data."
                )
            label = f"{results.record.name}: {variant.label}"
            while any(other.label == label for other in variants.values()):
                label += "'"
            twin = variants.get(_same_model(variant))
            if results.record.tunes:
                tunings[twin.label if twin else label] = results.tuning_of(variant, first.metric)
            variants[_same_model(variant)] = (
                _merged(twin, variant) if twin else _renamed(variant, label)
            )
    baseline = variants[_same_model(first.baseline)]
    record = first.record.model_copy(
        update={
            "name": " and ".join(results.record.name for results in experiments),
            "question": "",
            "varied": [*dict.fromkeys(key for r in experiments for key in r.record.varied)],
            "grid": [],
            "search": None,
            "config": {k: v for k, v in first.record.config.items() if k not in COMPARISONS},
            "stepwise": False,
            "pointwise": False,
            "rules": max(results.record.rules for results in experiments),
            "settling": any(results.record.settling for results in experiments),
            "baseline": baseline.label,
        }
    )
    return Results(record, list(variants.values()), folder, tunings)


def _renamed(variant: VariantResult, label: str) -> VariantResult:
    return replace(variant, record=variant.record.model_copy(update={"label": label}))


def _merged(first: VariantResult, second: VariantResult) -> VariantResult:
    """The same settings in two experiments pool their seeds; a seed in both counts once."""
    if first.settings.is_linear:
        return _renamed(max(first, second, key=lambda variant: len(variant.done)), first.label)
    added = {s: run for s, run in second.runs.items() if first.runs.get(s) not in first.done}
    ids = {seed: second.record.runs[seed] for seed in added}
    borrowed = first.store.borrowed | {i: second.store.folder(i).path for i in ids.values()}
    record = first.record.model_copy(update={"runs": first.record.runs | ids})
    return VariantResult(record, first.runs | added, RunStore(first.store.out, borrowed))


def _same_model(variant: VariantResult) -> object:
    changed = without_folders(variant.settings.changed())
    settings = [(k, v) for k, v in changed.items() if k not in FINGERPRINTED]
    info = variant.record.data
    data = info.fingerprint, *(how(variant.settings, info) for how in (tokens_of, subsets_by_share))
    return repr(data), variant.record.pretrained, repr(variant.code), repr(settings)


def _test_data(results: Results, variant: VariantResult) -> str:
    fingerprint, size = variant.test_set
    return f"{size:,} reviews of {results.data_name([variant])}, fingerprint {fingerprint[:8]}"
