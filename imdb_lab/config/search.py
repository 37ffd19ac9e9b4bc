"""The `search:` block: a method and the space that it searches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from imdb_lab.config.located import Located
from imdb_lab.config.schema import FIELDS, READING_KEYS, Section, Settings
from imdb_lab.config.spelling import alternatives
from imdb_lab.config.values import checked_field, checked_setting, dotted, normal_key
from imdb_lab.config.variants import IDLE_ROTARY, Variant, distinct_values, has_idle_rotary
from imdb_lab.config.written import Document
from imdb_lab.errors import did_you_mean


class SearchOptions(Section):
    method: Literal["random", "bayesian", "hyperband"] = Field(
        "random", description="How the next trials are chosen."
    )
    max_trials: int = Field(
        20,
        ge=1,
        le=1000,
        description="The most trials for each variant. When Hyperband trains a trial for longer, "
        "that counts as another.",
    )
    objective: Literal["val_accuracy", "val_f1", "val_loss"] = Field(
        "val_accuracy",
        description="The validation score that judges the trials. Unless you set it, it is that of "
        "the experiment's `metric`.",
    )
    parallel_trials: int = Field(
        4,
        ge=1,
        le=1000,
        description="How many trials are chosen at a time. It doesn't follow the number of "
        "workers, so that every computer makes the same search. Raise it on a cluster.",
    )
    finalists: int = Field(
        3,
        ge=1,
        le=20,
        description="How many of the best trials are trained again on new seeds. When variants are "
        "tuned, each has just one.",
    )
    seed: int = Field(
        0, ge=0, le=10**9, description="The seed for choosing the trials and training them."
    )


class RangeOptions(Section):
    log: bool = False
    distribution: Literal["uniform", "int_uniform"] = "uniform"


@dataclass(frozen=True)
class Choice:
    values: list[Any]

    def points(self) -> Sequence[Any]:
        return self.values

    def ends(self) -> list[Any]:
        return self.values


@dataclass(frozen=True)
class Range:
    min: float  # both are ints for a whole-number setting
    max: float
    log: bool

    def points(self) -> Sequence[Any]:
        """Every value that it can take; none if they can't be counted."""
        return range(self.min, int(self.max) + 1) if isinstance(self.min, int) else ()

    def ends(self) -> list[Any]:
        return [self.min, self.max]


@dataclass(frozen=True)
class Search:
    options: SearchOptions
    parameters: dict[str, Choice | Range]

    def of(self, variant: Variant) -> "Search":
        """The part that bears on this variant."""
        used = {k: p for k, p in self.parameters.items() if not self.why_ignored(k, variant)}
        options = self.options
        if variant.settings.is_linear and options.method == "hyperband":  # it has no epochs
            options = options.model_copy(update={"method": "random"})
        return Search(options, used)

    def why_ignored(self, key: str, variant: Variant) -> str | None:
        """None if the key matters to the variant as it is, or with a searched key changed."""
        reasons = [settings.why_ignored(key) for settings in self.neighbours(variant)]
        return reasons[0] if all(reasons) else None

    def neighbours(self, variant: Variant) -> list[Settings]:
        return [variant.with_values({k: v}) for k, p in self.parameters.items() for v in p.ends()]

    def largest_values(self) -> dict[str, Any]:
        """The top of each numeric parameter."""
        tops = {key: parameter.ends() for key, parameter in self.parameters.items()}
        return {k: max(v) for k, v in tops.items() if all(isinstance(n, int | float) for n in v)}

    def combinations(self) -> float:
        return math.prod(
            len(parameter.points()) or math.inf for parameter in self.parameters.values()
        )

    def as_config(self) -> dict[str, Any]:
        space = {key: dict(vars(parameter)) for key, parameter in self.parameters.items()}
        for key, parameter in self.parameters.items():
            is_whole = isinstance(parameter, Range) and isinstance(parameter.min, int)
            if is_whole and key in FIELDS and float in alternatives(FIELDS[key].annotation):
                space[key]["distribution"] = "int_uniform"
        return {**self.options.model_dump(), "parameters": space}


def read_search(document: Document, variants: list[Variant], tunes: bool) -> Search | None:
    """`tunes` says that it stands beside `variants` or `sweep`. None if --set pins all of that."""
    block = document.top["search"]
    if "baseline" in document.top and not tunes:
        document.top["baseline"].fail("a search's baseline is its default. Remove `baseline`.")
    entries = _known(block, "search", [*SearchOptions.model_fields, "parameters"])
    if "parameters" not in entries:
        block.fail("search needs `parameters:`, such as `model.num_heads: [1, 2, 4]`.")
    space = entries.pop("parameters")
    given = {k: checked_field(SearchOptions, k, v, f"search.{k}") for k, v in entries.items()}
    first = variants[0].settings
    options = SearchOptions.model_validate({"objective": f"val_{first.train.best_by}"} | given)
    if tunes and "finalists" in entries:
        entries["finalists"].fail("each variant's best trial is its only finalist. Remove this.")

    written = dotted(space.mapping("parameters", "model.num_heads: [1, 2, 4]"))
    parameters = {k: _parameter(k, v) for k, v in written.items() if k not in document.pinned}
    if written and tunes and not parameters:
        return None
    if not parameters:
        space.fail("there is nothing to search. List at least one setting that --set doesn't pin.")
    if any(variant.settings.validates_on_test for variant in variants):
        (document.settings | document.pinned).get("data.validation", block).fail(
            "a search would let the test set pick the winner. Set data.validation to a share."
        )
    if first.is_linear and options.method == "hyperband" and not tunes:
        entries["method"].fail(
            f"{first.model.kind} has no epochs to cut short. Use another method."
        )
    search = Search(options, parameters)
    for key in parameters:
        _check_searchable(key, written[key], search, variants)
    return search


def searched_space(document: Document) -> Located:
    return next(v for k, v in document.top["search"].value.items() if normal_key(k) == "parameters")


def _known(block: Located, name: str, keys: list[str]) -> dict[str, Located]:
    entries = {normal_key(k): v for k, v in block.mapping(name, f"{keys[0]}: ...").items()}
    for key, value in entries.items():
        if key not in keys:
            hint = did_you_mean(key, keys) or f" Use {', '.join(keys)}."
            value.fail(f"unknown key '{key}' in {name}.{hint}")
    return entries


def _parameter(key: str, written: Located) -> Choice | Range:
    if isinstance(written.value, dict):
        entries = _known(written, key, ["values", "min", "max", *RangeOptions.model_fields])
        if "values" not in entries:
            return _range(key, written, entries)
        if len(entries) > 1:
            written.fail(f"{key} takes either `values` or `min` and `max`, not both.")
        written = entries["values"]
    if not isinstance(written.value, list) or not written.value:
        written.fail(f"{key} needs a list of values, or a range such as {{min: 1, max: 4}}.")
    return Choice([value.value for value in distinct_values(key, written.value)])


def _range(key: str, written: Located, entries: dict[str, Located]) -> Range:
    if not {"min", "max"} <= entries.keys():
        written.fail(f"a range for {key} needs both `min` and `max`.")
    low, high = (checked_setting(key, entries.pop(end)).value for end in ("min", "max"))
    numeric = {int, float} & set(
        alternatives(FIELDS[key].annotation if key in FIELDS else int | float)
    )
    if not {type(low), type(high)} <= numeric:
        written.fail(f"a range needs two numbers. List the choices for {key} under `values`.")
    options = RangeOptions(**{k: checked_field(RangeOptions, k, v, k) for k, v in entries.items()})
    if options.distribution == "int_uniform":
        if low % 1 or high % 1:
            written.fail(f"int_uniform needs whole numbers as the `min` and `max` of {key}.")
        low, high = int(low), int(high)
    elif float in (type(low), type(high)) or ("distribution" in entries and key not in FIELDS):
        low, high = float(low), float(high)
    if low >= high:
        written.fail(f"`min` must be below `max` for {key}.")
    if options.log and low <= 0:
        written.fail(f"a log range for {key} must start above 0. Raise `min`, or remove `log`.")
    return Range(low, high, options.log)


def _check_searchable(key: str, written: Located, search: Search, variants: list[Variant]) -> None:
    for place in (v.own_places[key] for v in variants if key in v.own_places):
        written.fail(f"{key} is searched here and compared at {place}. Keep one of them.")
    if key in ("pretrain.vectors", "pretrain.model"):
        written.fail("files and models can't be searched. Compare them with `sweep`.")
    if key == "pretrain.freeze" and any(variant.settings.published for variant in variants):
        written.fail("frozen and fine-tuned models need other training. Compare them with `sweep`.")
    if key in (*READING_KEYS, "data.validation", "data.fold", "data.test_size"):
        written.fail(f"trials must be scored on the same reviews, so {key} can't be searched.")
    if search.options.method == "hyperband" and key in (
        "train.epochs",
        "train.stop_epoch",
        "train.validations_per_epoch",
    ):
        written.fail(f"Hyperband decides how long trials train. Set {key} outside `search`.")
    if all(reasons := [search.why_ignored(key, variant) for variant in variants]):
        written.fail(f"{key} has no effect when {reasons[0]}. Remove it.")
    if key == "model.positional" and {"rotary", "none"} <= set(search.parameters[key].points()):
        neighbours = (settings for variant in variants for settings in search.neighbours(variant))
        rotated = (Settings.from_flat(settings.flat() | {key: "rotary"}) for settings in neighbours)
        if all(map(has_idle_rotary, rotated)):
            written.fail(f"{IDLE_ROTARY}, so it would repeat the run of none. Remove one of them.")
