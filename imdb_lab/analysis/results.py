"""An experiment with its runs, read back from the store."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from imdb_lab.analysis.statistics import Verdict, difference, judge, macro_f1, mean_interval
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import Settings, frozen
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.errors import LabError
from imdb_lab.store.experiments import RECORD, read_experiment
from imdb_lab.store.identity import FINGERPRINTED
from imdb_lab.store.records import (
    ExperimentRecord,
    Point,
    RunRecord,
    VariantRecord,
    validation_rank,
)
from imdb_lab.store.runs import RunStore

BASELINE = "baseline"
NO_RESULT = "no verdict: no finished run"
NO_BASELINE = "no verdict: no baseline result"
ONE_SEED = "no verdict: one seed"
OTHER_DATA = "no verdict: different test data"


@dataclass(frozen=True)
class VariantResult:
    record: VariantRecord
    runs: dict[int, RunRecord | None]  # by seed; None is pending
    store: RunStore

    @property
    def label(self) -> str:
        return self.record.label

    @cached_property
    def settings(self) -> Settings:
        return self.record.parsed_settings()

    @cached_property
    def done(self) -> list[RunRecord]:
        return [run for run in self.runs.values() if run and run.status == "done"]

    @cached_property
    def pretraining(self) -> RunRecord | None:
        """The finished run that all the seeds started from."""
        run = self.record.pretrained and self.store.folder(self.record.pretrained).read()
        return run if run and run.pretraining else None

    @property
    def pretrain_seconds(self) -> float:
        """0 without pretraining; NaN while it is not finished."""
        if self.pretraining and self.pretraining.pretraining:
            return self.pretraining.pretraining.train_seconds
        return np.nan if self.record.pretrained else 0.0

    @property
    def code(self) -> dict[str, dict[str, str]]:
        """Digests of the student's code and of edits to the package, once a run has finished."""
        return self.done[0].code if self.done else {}

    @cached_property
    def _portable_settings(self) -> dict[str, Any]:
        return {key: frozen(value) for key, value in without_folders(self.record.settings).items()}

    @cached_property
    def effective_settings(self) -> dict[str, Any]:
        """Without folders, and without those that the student's code turned out not to take."""
        untaken = self.done[0].untaken if self.done else []
        return {k: v for k, v in self._portable_settings.items() if k not in untaken}

    @property
    def test_set(self) -> tuple[str, int]:
        """Equal for variants that were scored on the same reviews."""
        return self.record.data.fingerprint, self.record.sizes["test"]

    @property
    def validation_set(self) -> object:
        """Equal for variants that were validated on the same reviews."""
        return self.record.data.fingerprint, self.settings.data.validation, self.settings.data.fold

    def describes(self, seed: int, run: RunRecord) -> bool:
        """Whether the run is the one that the experiment's record takes it for."""
        mine = self._portable_settings
        # Runs that differ only in these share an id.
        compared = (mine.keys() & run.settings.keys()) - {*FINGERPRINTED, "train.stop_epoch"}
        return (
            all(mine[key] == frozen(run.settings[key]) for key in compared)
            and (run.seed == seed or self.settings.is_linear)
            and _identity(run.data) == _identity(self.record.data)
            and run.sizes == self.record.sizes
        )

    def values(self, score: str) -> list[float]:
        return [getattr(run.scores, score) for run in self.done]

    def mean(self, score: str) -> float:
        return float(np.mean(self.values(score))) if self.done else np.nan

    def interval(self, score: str) -> tuple[float, float, float]:
        mean, low, high = mean_interval(self.values(score))
        ceiling = 1 if score.endswith("accuracy") else np.inf
        return mean, float(np.maximum(low, 0)), float(np.minimum(high, ceiling))

    def curve(self, measure: str) -> np.ndarray:
        """(seeds, points) of one `Point` field; NaN after a run has stopped early."""
        histories: list[list[Point]] = [run.history for run in self.done]
        values = np.full((len(histories), max(map(len, histories))), np.nan)
        for row, history in zip(values, histories, strict=True):
            row[: len(history)] = [getattr(point, measure) for point in history]
        return values

    def mean_curve(self, measure: str) -> np.ndarray:
        return np.asarray(np.nanmean(self.curve(measure), axis=0))

    @cached_property
    def macro_f1(self) -> dict[int, float]:
        """On the test set, by seed."""
        return {
            seed: macro_f1(*self.store.folder(run.run_id).predictions())
            for seed, run in self.runs.items()
            if run and run.status == "done"
        }

    def correct(self) -> np.ndarray:
        """(seeds, test reviews), true where the prediction is right."""
        stored = (self.store.folder(run.run_id).predictions() for run in self.done)
        return np.array(
            [probabilities.argmax(axis=1) == labels for probabilities, labels in stored]
        )


@dataclass(frozen=True)
class Results:
    record: ExperimentRecord
    variants: list[VariantResult]
    folder: Path

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """For commands that need something to show."""
        results = cls.of(read_experiment(Path(folder)), Path(folder))
        if not results.finished:
            damage = "".join(
                f" Run {i} is damaged: {d}." for i, d in [*results.damaged.items()][:1]
            )
            raise LabError(
                f"{folder}: none of its runs are finished in {results.store.out / '_runs'}."
                f"{damage} Train them with `{results.record.command} --out {results.store.out}`."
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

    def baseline_of(self, variant: VariantResult) -> VariantResult:
        """What the variant is compared with."""
        if not self.record.stepwise:
            return self.baseline
        return self.variants[max([v.label for v in self.variants].index(variant.label) - 1, 0)]

    @property
    def baseline_name(self) -> str:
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
        flags = [flag for flag in applies if applies[flag]]
        return " and ".join(titles) + (f" ({', '.join(flags)})" if flags else "")

    def winner(self) -> VariantResult | None:
        """The best mean validation score, if every variant was validated on the same reviews."""
        splits = {variant.validation_set for variant in self.finished}
        if self.validates_on_test or len(splits) != 1:
            return None
        if self.record.search and self.record.search.objective == "val_loss":
            return min(self.finished, key=lambda variant: variant.mean("val_loss"))
        return max(self.finished, key=lambda v: (v.mean("val_accuracy"), -v.mean("val_loss")))

    def best_run(self, among: list[VariantResult] | None = None) -> RunRecord:
        """By validation. Where that is the test set nothing may be picked, so it is the first."""
        runs = [(run, run.scores) for v in among or self.finished for run in v.done if run.scores]
        if self.validates_on_test:
            return runs[0][0]
        return max(runs, key=lambda pair: validation_rank(pair[1]))[0]

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """Each variant's test accuracy against its baseline's."""
        verdicts, comparable = {}, []
        for variant in self.variants:
            baseline = self.baseline_of(variant)
            pair = (variant, baseline)
            gap = variant.mean("test_accuracy") - baseline.mean("test_accuracy")
            if variant is baseline:
                verdicts[variant.label] = Verdict(BASELINE, gap)
            elif not all(side.done for side in pair):
                verdicts[variant.label] = Verdict(NO_BASELINE if variant.done else NO_RESULT)
            elif variant.test_set != baseline.test_set:
                verdicts[variant.label] = Verdict(OTHER_DATA)
            elif any(len(side.done) == 1 and not side.settings.is_linear for side in pair):
                verdicts[variant.label] = Verdict(ONE_SEED, gap)
            else:
                comparable.append(variant)
        if comparable:
            pairs = ((v.correct(), self.baseline_of(v).correct()) for v in comparable)
            judged = judge([difference(*pair) for pair in pairs])
            verdicts |= dict(zip((v.label for v in comparable), judged, strict=True))
        return verdicts


def _identity(data: CorpusInfo) -> object:
    return data.fingerprint, [name.casefold() for name in data.classes]


def _store_beside(record: ExperimentRecord, folder: Path) -> RunStore:
    """If the folder is a link, its runs lie beside either end."""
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
    variants: dict[object, VariantResult] = {}
    for results in experiments:
        for variant in results.variants:
            if variant.test_set != first.finished[0].test_set or (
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
            "stepwise": False,
            "baseline": baseline.label,
        }
    )
    return Results(record, list(variants.values()), folder)


def _renamed(variant: VariantResult, label: str) -> VariantResult:
    return replace(variant, record=variant.record.model_copy(update={"label": label}))


def _merged(first: VariantResult, second: VariantResult) -> VariantResult:
    """The same settings in two experiments pool their seeds, if one store holds them all."""
    if first.store.out.resolve() != second.store.out.resolve() or first.settings.is_linear:
        return _renamed(max(first, second, key=lambda variant: len(variant.done)), first.label)
    record = first.record.model_copy(update={"runs": first.record.runs | second.record.runs})
    return replace(first, record=record, runs=first.runs | second.runs)


def _same_model(variant: VariantResult) -> object:
    changed = without_folders(variant.settings.changed())
    settings = [(k, v) for k, v in changed.items() if k not in FINGERPRINTED]
    return variant.record.pretrained, repr(variant.code), repr(settings)


def _test_data(results: Results, variant: VariantResult) -> str:
    fingerprint, size = variant.test_set
    return f"{size:,} reviews of {results.data_name([variant])}, fingerprint {fingerprint[:8]}"
