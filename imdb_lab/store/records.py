"""The contents of run.json and experiment.json."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from imdb_lab.config.schema import FIRST_DEFAULTS, Settings
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.own.census import Census
from imdb_lab.errors import LabError

RUN_FORMAT = 1
EXPERIMENT_FORMAT = 1
RULES = 3
CHANCE_SHARE = 0.06  # of the way from guessing to 100%; a run below it has learned nothing
DEAD_SHARE = 0.75  # of a layer's units; healthy models lose some too

HAS_DROPOUT = "has dropout"  # after a part's key, in a trial's `behaviour`

RUN_ID = "^[0-9a-f]{16}$"
RunId = Annotated[str, Field(pattern=RUN_ID)]
Count = Annotated[int, Field(ge=0, le=10**15)]  # far beyond any real one, and safe to compute with
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=10**15)]


def stored_settings(values: dict[str, Any]) -> Settings:
    """A setting that a record doesn't mention had its first default."""
    try:
        return Settings.from_flat(FIRST_DEFAULTS | values)
    except ValueError:
        raise LabError(
            "These results use a setting that this imdb-lab doesn't know. Upgrade imdb-lab."
        ) from None


class Point(BaseModel):
    """One validation. `loss` and `accuracy` average the training batches since the last one."""

    epoch: float
    loss: float
    accuracy: float
    val_loss: float
    val_accuracy: float
    seconds: float  # spent in training steps so far
    val_f1: float | None = None  # macro F1; older runs and language models have none


class Mistake(BaseModel):
    excerpt: str
    label: str
    predicted: str
    confidence: float


class Scores(BaseModel):
    params: Count
    best_epoch: Amount
    val_loss: float
    val_accuracy: Share
    test_loss: float
    test_accuracy: Share
    train_seconds: Amount
    val_f1: Share | None = None


def validation_rank(scored: Point | Scores, by: str) -> tuple[float, float]:
    """Higher is better: the score that `train.best_by` names, then loss."""
    scores = {"accuracy": scored.val_accuracy, "f1": scored.val_f1 or 0, "loss": -scored.val_loss}
    return scores[by], -scored.val_loss


def has_learned(history: list[Point], guess: float) -> bool:
    """Whether any accuracy got clear of `guess`, that of always answering the commonest class."""
    best = max(max(point.accuracy, point.val_accuracy) for point in history)
    return best >= guess + CHANCE_SHARE * (1 - guess)


class Stall(BaseModel):
    """What was measured on a run that learned nothing."""

    steps: Count
    dead_units: Count = 0  # ReLUs that are 0 for every text, of the `units` in their layer
    units: Count = 0
    cure: dict[str, int | float] = {}  # settings with which a short trial did learn
    tried: list[dict[str, int | float]] = []  # those with which it didn't

    @property
    def is_dead(self) -> bool:
        return self.dead_units > DEAD_SHARE * self.units


class PretrainingScores(BaseModel):
    train_seconds: Amount
    reviews: Count = 0
    tokens: Count = 0
    removed: Count = 0  # reviews left out because they also stand in validation or test
    held_out_loss: float | None = None  # per predicted token, for a passage objective
    unigram_loss: float | None = None  # on the same tokens
    coverage: float | None = None  # the share of the vocabulary that a vector file has
    next_sentence_accuracy: Share | None = None  # on held-out pairs
    reconstruction: dict[int, Share] = {}  # a decoder's share of right words, by passage length


class Mix(BaseModel):
    """How ELMo's classifier learned to weigh the word vectors and each layer."""

    shares: list[Share]
    scale: float


class Layer(BaseModel):
    name: str
    kind: str  # its class
    shape: list[Count]  # of its output for one text; empty if that is not known


class RunRecord(BaseModel):
    run_id: RunId
    status: Literal["done", "failed"]
    error: str = ""
    settings: dict[str, Any]  # by dotted key; only those that affect the run
    seed: int
    data: CorpusInfo
    pretraining_data: str = ""
    pretrained: RunId | None = None  # the run that this classifier started from
    scores: Scores | None = None
    pretraining: PretrainingScores | None = None  # in place of `scores`
    mix: Mix | None = None
    stall: Stall | None = None
    layers: list[Layer] = []  # of a network; older runs have none
    fewest_words: Count = 0  # that 99% of the training texts reach; 0 where that wasn't recorded
    history: list[Point] = []
    mistakes: list[Mistake] = []
    environment: dict[str, str] = {}
    total_seconds: Amount = 0  # validation and testing included
    evidence_seconds: Amount | None = None  # counting it, before the first step
    sizes: dict[str, Count] = {}  # reviews in each part of the split
    files: dict[str, int] = {}  # bytes in each file, to notice a damaged folder
    checksums: dict[str, int] = {}  # of those files; older runs have none
    code: dict[str, dict[str, str]] = {}  # digests of the student's code and of edits to the lab's
    sources: list[str] = []  # the files kept under code/
    parts_fitted: bool = False  # see `Reference.is_early`
    untaken: list[str] = []  # settings that the student's code was offered, and doesn't take
    remarks: list[str] = []  # on that code
    behaviour: dict[str, str] = {}  # in a trial of it, a digest of what each part computed
    opened: dict[str, dict[str, str]] = {}  # see `following.opened_files`


class VariantRecord(BaseModel):
    label: str
    settings: dict[str, Any]
    data: CorpusInfo
    sizes: dict[str, Count]
    runs: Annotated[dict[int, RunId], Field(min_length=1)]  # by seed
    pretrained: RunId | None = None  # the first seed's
    later_pretrained: list[RunId] = []  # those of the other seeds, where each has its own
    census: Census = Census()


class TrialRecord(BaseModel):
    values: dict[str, Any]
    run_id: RunId | None  # None for an invalid combination
    stop_epoch: float | None = None
    continues: RunId | None = None  # the shorter run that Hyperband promoted
    error: str = ""
    variant: str = ""  # the one that it tunes; empty for a search on its own


class SearchRecord(BaseModel):
    method: str
    objective: str
    trials: list[TrialRecord]
    complete: bool  # whether the variants are the finalists yet


class ExperimentRecord(BaseModel):
    name: Annotated[str, Field(pattern=r"^[^.\\/:][^\\/:]*$")]  # a folder, never a path
    question: str
    quick: bool
    command: str
    config: dict[str, Any]
    varied: list[str]
    grid: list[str]
    baseline: str
    variants: list[VariantRecord]
    search: SearchRecord | None = None
    stepwise: bool = False  # each variant's baseline is the one before it
    pointwise: bool = False  # or else it is the baseline's namesake at the same point of the sweep
    published: list[dict[str, Any]] = []  # each `pretrain.model` with its sizes
    code: dict[str, dict[str, str]] = {}  # as in its runs
    metric: Literal["accuracy", "f1", "loss"] = "accuracy"
    margin: Annotated[float, Field(gt=0, le=100)] | None = None  # as written; None is the default
    settling: bool = False  # seeds were added while answers were open
    rules: int = 1  # the edition of the rules for answers; stored results keep their answers

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        labels = [variant.label for variant in self.variants]
        if self.baseline not in labels:
            raise ValueError(f"no variant has the baseline's label, {self.baseline!r}")
        if self.pointwise and labels.index(self.baseline) + self.points > len(labels):
            raise ValueError("the baseline has no variant at some point of the sweep")
        if len(set(labels)) < len(labels):
            raise ValueError("two variants have the same label")
        if any({"train", "validation", "test"} - v.sizes.keys() for v in self.variants):
            raise ValueError("a variant lacks the sizes of its split")
        return self

    @property
    def points(self) -> int:
        """How many combinations of values the sweep has. Each named variant stands at each."""
        return math.prod(map(len, self.config.get("sweep", {}).values()))

    @property
    def tunes(self) -> bool:
        """Whether a search tunes each variant."""
        return "search" in self.config and bool({"variants", "sweep"} & self.config.keys())

    @property
    def is_searching(self) -> bool:
        return "search" in self.config and not (self.search and self.search.complete)

    @property
    def interprets(self) -> bool:
        """Whether reports say in sentences what the numbers mean."""
        return bool(self.config.get("interpretation", True))

    def run_ids(self) -> set[str]:
        """Those of the variants, their pretraining and a search's trials."""
        trials = [trial.run_id for trial in self.search.trials] if self.search else []
        others = (
            i for v in self.variants for i in (*v.runs.values(), v.pretrained, *v.later_pretrained)
        )
        return {run_id for run_id in (*trials, *others) if run_id}
