"""From a checked experiment and its data to the list of runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from imdb_lab import machine
from imdb_lab.config.experiment import Experiment
from imdb_lab.config.schema import Settings
from imdb_lab.config.variants import Variant
from imdb_lab.data.builtin.stanford import UNLABELLED_COUNT
from imdb_lab.data.cache import CachedCorpus, corpus_path
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.own.census import Census, take_census
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import OversizedSubsetError, SplitError, split
from imdb_lab.errors import LabError
from imdb_lab.store.identity import CodeDigests, RunSpec, code_digests, edits_for
from imdb_lab.store.read_files import with_read_files
from imdb_lab.store.records import RULES, ExperimentRecord, VariantRecord
from imdb_lab.sweep import cost
from imdb_lab.usercode.edits import edited_files
from imdb_lab.usercode.reference import look_at

SPLIT_KEYS = ("data.validation", "data.fold", "data.train_size", "data.test_size")
SIZE_KEYS = ("model.embed_dim", "data.maxlen", "model.num_heads", "train.batch_size")
MOST_EPOCHS_ADDED = 50  # to a stored run; no shorter one is looked for


@dataclass(frozen=True)
class Job:
    label: str
    spec: RunSpec
    sizes: dict[str, int]
    continues: str | None = None  # a run whose checkpoint is a valid place to start

    @property
    def run_id(self) -> str:
        return self.spec.run_id

    @property
    def title(self) -> str:
        alone = self.spec.settings.is_linear or self.spec.is_pretraining
        return self.label if alone else f"{self.label}, seed {self.spec.seed}"

    @cached_property
    def work(self) -> float:
        return cost.work(self.spec.settings, self.sizes)

    @property
    def data_bytes(self) -> int:
        cached = corpus_path(self.spec.data.fingerprint).stat().st_size
        return cost.data_memory(self.spec.settings, sum(self.sizes.values()), cached)

    def shorter_runs(self) -> Iterator[RunSpec]:
        """The runs with fewer epochs that this one begins as, longest first."""
        settings, train = self.spec.settings, self.spec.settings.train
        if train.is_open_ended and not (settings.is_linear or self.spec.is_pretraining):
            for epochs in range(train.epochs - 1, 0, -1)[:MOST_EPOCHS_ADDED]:
                fewer = {"train.epochs": epochs, "train.stop_epoch": None}
                yield replace(self.spec, settings=Settings.from_flat(settings.flat() | fewer))

    @cached_property
    def pretraining(self) -> "Job | None":
        """The job that must end before this one starts."""
        if (spec := self.spec.pretraining) is None:
            return None
        train = self.sizes["train"]
        if spec.settings.data.train_size != self.spec.settings.data.train_size:  # it may read more
            train = spec.settings.data.train_size or len(CachedCorpus(spec.data).labels("train"))
        if spec.settings.published:
            read = (train + self.sizes["validation"] + self.sizes["test"]) * spec.trains_a_network
            doing = "features" if spec.trains_a_network else "loading the encoder"
            return Job(f"{doing} for '{self.label}'", spec, {"pretraining": read})
        reviews = train + UNLABELLED_COUNT * bool(spec.pretraining_data)
        sizes = {"pretraining": min(reviews, spec.settings.pretrain.size or reviews)}
        is_own = spec.settings.objective != "none" and self.spec.settings.pretrain.seed is None
        return Job(f"pretraining for '{self.label}'" + f", seed {spec.seed}" * is_own, spec, sizes)


def with_pretraining(jobs: list[Job]) -> list[Job]:
    """Each run once, and first the pretraining that any of them needs."""
    first = sorted((job.pretraining for job in jobs if job.pretraining), key=lambda j: -j.work)
    distinct: dict[str, Job] = {}
    for job in first + jobs:
        distinct.setdefault(job.run_id, job)
    return list(distinct.values())


def memory_problem(settings: Settings, data_bytes: int = 0) -> str | None:
    needed, present = cost.memory(settings) + data_bytes, machine.total_memory()
    if needed <= present:
        return None
    return (
        f"needs about {needed / 1e9:,.0f} GB of memory, and this machine has "
        f"{present / 1e9:.0f} GB. Lower {' or '.join(SIZE_KEYS)}"
        + (", or data.train_size." if data_bytes else ".")
    )


def refuse_too_large(experiment: Experiment, jobs: Sequence[Job] = ()) -> None:
    """With `jobs`, their data counts too."""
    data_bytes = {job.label: job.data_bytes for job in jobs}
    for variant in experiment.variants:
        if problem := memory_problem(variant.settings, data_bytes.get(variant.label, 0)):
            suspects = [key for key in variant.settings.changed() if key in SIZE_KEYS]
            where = experiment.places[suspects[0] if suspects else "model.embed_dim"]
            raise LabError(f"{where}: '{variant.label}' {problem}")


def _split_key(data: CorpusInfo, settings: Settings) -> object:
    return data, *map(settings.used_value, SPLIT_KEYS)


class Planner:
    def __init__(self, experiment: Experiment, sources: Sources) -> None:
        self.experiment, self.sources = experiment, sources
        edited_files.cache_clear()
        self.seed_counts: dict[str, int] = {}  # by label, where settling has added seeds
        self._look_at = cache(look_at)  # once, so that an edit during the sweep changes no id
        self._sizes: dict[object, dict[str, int]] = {}
        self._censuses: dict[object, Census] = {}

    def job(self, variant: Variant, seed: int) -> Job:
        settings = with_read_files(variant.settings, self._look_at)
        data = self.sources.open_for(settings)
        if settings.used_value("model.output") == "sigmoid" and len(data.classes) > 2:
            raise LabError(
                f"{self.experiment.places['model.output']}: a sigmoid output tells two classes "
                f"apart, and {data.title} has {len(data.classes)}. Use softmax."
            )
        key = _split_key(data, settings)
        if key not in self._sizes:
            try:
                selections = split(CachedCorpus(data), settings)
            except SplitError as error:
                if not (self.experiment.quick and isinstance(error, OversizedSubsetError)):
                    raise LabError(f"{self.experiment.places[error.key]}: {error}") from None
                # The data is already smaller than a quick run's subset.
                whole = Settings.from_flat(settings.flat() | {error.key: None})
                return self.job(Variant(variant.label, whole), seed)
            self._sizes[key] = {name: len(chosen.rows) for name, chosen in selections.items()}
        beside = self.sources.pretraining_data(settings)
        if settings.self_training and not beside:
            raise LabError(
                f"{self.experiment.places['train.self_training']}: train.self_training needs "
                f"unlabelled reviews, and {data.title} has none. Set it to 0, or use the whole "
                "IMDB corpus with its train/unsup/ folder: leave out --offline, or give --data."
            )
        spec = RunSpec(settings, seed, data, beside, edits=edits_for(settings))
        return Job(variant.label, spec, self._sizes[key])

    def jobs(self, variants: list[Variant]) -> list[Job]:
        """Seed by seed, so early tables are complete; longest first, so cores finish together."""
        jobs: list[Job] = []
        usual = len(self.experiment.seeds)
        # A linear model has no randomness, so one run says everything.
        counts = [
            1 if v.settings.is_linear else self.seed_counts.get(v.label, usual) for v in variants
        ]
        for index, seed in enumerate(self.experiment.first_seeds(max(counts))):
            wanted = [v for v, count in zip(variants, counts, strict=True) if index < count]
            jobs += sorted((self.job(v, seed) for v in wanted), key=lambda job: -job.work)
        # A worker starts anew when it changes from one student's part to another.
        return sorted(jobs, key=lambda job: sorted(job.spec.modules))

    def record(self, variants: list[Variant], baseline: str, command: str) -> ExperimentRecord:
        experiment, by_label = self.experiment, dict[str, list[Job]]()
        for job in self.jobs(variants):
            by_label.setdefault(job.label, []).append(job)
        config = experiment.config
        if self.fell_back() and "source" in config.get("data", {}):
            config = config | {"data": config["data"] | {"source": "imdb-offline"}}
        return ExperimentRecord(
            name=experiment.name,
            question=experiment.question,
            quick=experiment.quick,
            command=command,
            config=config,
            varied=experiment.varied,
            grid=experiment.grid,
            baseline=baseline,
            stepwise=experiment.stepwise,
            pointwise=experiment.pointwise,
            published=experiment.published,
            code=self._code(),
            metric=experiment.switches.metric,
            margin=experiment.switches.margin,
            settling=experiment.switches.settle,
            rules=RULES,
            variants=[
                VariantRecord(
                    label=variant.label,
                    settings=jobs[0].spec.settings.used(),
                    data=jobs[0].spec.data,
                    sizes=jobs[0].sizes,
                    runs={job.spec.seed: job.run_id for job in jobs},
                    census=self._census(jobs[0].spec),
                    pretrained=starts[0] if starts else None,
                    later_pretrained=starts[1:],
                )
                for variant in variants
                for jobs in [by_label[variant.label]]
                for starts in [[*{j.pretraining.run_id: 0 for j in jobs if j.pretraining}]]
            ],
        )

    def _code(self) -> CodeDigests:
        found: CodeDigests = {}
        for variant in self.experiment.corners():
            settings = with_read_files(variant.settings, self._look_at)
            for name, files in code_digests(settings, edits_for(settings)).items():
                found.setdefault(name, {}).update(files)
        return found

    def _census(self, spec: RunSpec) -> Census:
        if not spec.settings.has_own_data:
            return Census()
        key = _split_key(spec.data, spec.settings)
        if key not in self._censuses:
            self._censuses[key] = take_census(CachedCorpus(spec.data), spec.settings)
        return self._censuses[key]

    def fell_back(self) -> bool:
        """Whether the offline copy stands in for the corpus that every variant asked for."""
        asked = {variant.settings.data.source for variant in self.experiment.variants}
        return asked == {"imdb"} and self.sources.open("imdb").source == "imdb-offline"
