"""A whole experiment, checked: what to compare, on which seeds, under which name."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from imdb_lab.config import quick as quick_mode
from imdb_lab.config import variants as expand
from imdb_lab.config.baseline import read_baseline
from imdb_lab.config.conflicts import find_conflict
from imdb_lab.config.located import Located
from imdb_lab.config.published_sizes import Sizes, announce, brought_settings
from imdb_lab.config.schema import CODE_KEYS, FIELDS, OPTIONS, Section, Settings, is_default, nest
from imdb_lab.config.search import Search, read_search, searched_space
from imdb_lab.config.values import checked_field, dotted
from imdb_lab.config.variants import MAX_RUNS, Variant
from imdb_lab.config.written import ConfigSource, Document, Overrides, load_document

RESERVED_NAMES = ("reference", "_runs", "_code")
WINDOWS_DEVICES = r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?"
MAX_SEED = 2**31 - 1


class Switches(Section):
    quick: bool = Field(False, description="The same as `--quick`.")
    metric: Literal["accuracy", "f1", "loss"] = Field(
        "accuracy", description="The test score that variants are compared by."
    )
    margin: Annotated[float, Field(gt=0, le=100)] | None = Field(
        None,
        description="The smallest gap worth caring about. With `none`, it is 1 point, or 0.02 if "
        "the metric is the loss.",
    )
    settle: bool = Field(False, description="The same as `--settle`.")
    max_seeds: int = Field(12, ge=2, le=MAX_RUNS, description="The most seeds that settling uses.")
    interpretation: bool = Field(
        True, description="Whether reports say in sentences what the numbers mean."
    )


@dataclass(frozen=True)
class Experiment:
    name: str  # the folder, "-quick" included
    question: str
    seeds: list[int]
    variants: list[Variant]  # with a search, those that it departs from
    baseline: str
    varied: list[str]  # dotted keys
    grid: list[str]  # the swept keys, if the variants are exactly their grid
    search: Search | None
    quick: bool
    config: dict[str, Any]  # a stand-alone config for the same runs
    places: dict[str, str]  # where each key was written
    remarks: list[str]
    base: Settings  # shared by all variants, before `quick` shrinks them
    tunes: bool = False  # the search stands beside `variants` or `sweep`, and tunes each variant
    stepwise: bool = False  # each variant is compared with the one before it
    switches: Switches = field(default_factory=Switches.model_construct)
    pointwise: bool = False  # or with the baseline's namesake at the same point of the sweep
    published: list[dict[str, Any]] = field(default_factory=list)  # each model with its sizes
    needs_settle_flag: bool = False  # it settles, and wouldn't without `--settle`

    def first_seeds(self, count: int) -> list[int]:
        """Its own seeds, then the lowest others."""
        others = (seed for seed in itertools.count() if seed not in self.seeds)
        return [*itertools.islice(itertools.chain(self.seeds, others), count)]

    def search_of(self, variant: Variant) -> Search:
        assert self.search
        return self.search.of(variant)

    def max_trials(self, variant: Variant) -> int:
        if not (search := self.search_of(variant)).parameters:
            return 0
        trials = search.options.max_trials
        trials = quick_mode.quick_trials(trials) if self.quick else trials
        # Only Hyperband has a use for a combination that has been tried.
        promotes = search.options.method == "hyperband"
        return trials if promotes else int(min(trials, search.combinations()))

    @property
    def finalist_runs(self) -> int:
        """Beyond those that the variants would have without the search."""
        finalists = self.search.options.finalists if self.search and not self.tunes else 0
        return finalists * len(self.seeds)

    def finalist(self, label: str, stored: dict[str, Any]) -> Variant:
        """From a record's settings. They only name the student's code, which was read here."""
        origin = next((v for v in self.variants if v.label == label), self.variants[0])
        searched = self.search_of(origin).parameters
        values = {key: stored[key] for key in searched if key in stored}
        for key in values.keys() & CODE_KEYS:
            values[key] = next((v for v in searched[key].ends() if v == values[key]), values[key])
        return replace(origin, label=label, settings=origin.with_values(values))

    def largest_settings(self) -> list[Settings]:
        """Settings among which is the one that needs the most memory."""
        largest = self.search.largest_values() if self.search else {}
        corners = [variant.with_values(largest) for variant in self.variants if largest]
        return [variant.settings for variant in self.variants] + corners

    def corners(self) -> list[Variant]:
        """The variants; for a search, also each value or end of one parameter at a time."""
        corners = []
        for variant in self.variants if self.search else ():
            ends = {key: p.ends() for key, p in self.search_of(variant).parameters.items()}
            first = {key: values[0] for key, values in ends.items()}
            for point in (first | {key: v} for key, values in ends.items() for v in values):
                label = f"{variant.label}, " * self.tunes + expand.label_of(point)
                corners.append(Variant(label, variant.with_values(point)))
        return self.variants + [v for v in corners if not find_conflict(v.settings)]


def load_experiment(
    source: ConfigSource,
    overrides: Overrides = (),
    quick: bool = False,
    settle: bool = False,
    offline: bool = False,
    published: Iterable[dict[str, Any]] = (),
) -> Experiment:
    """`published` is an earlier `Experiment.published`, which spares looking those models up."""
    document, models = load_document(source, overrides), Sizes(offline, published)
    top = document.top
    given = {k: checked_field(Switches, k, top[k], k) for k in Switches.model_fields if k in top}
    switches = Switches.model_validate(given | ({"settle": True} if settle else {}))
    # Whoever asks for a quick look, or for a seed or two, doesn't want the file's settling.
    has_few_seeds = _is_override(top.get("seeds")) and len(_seeds(top["seeds"])) < 3
    is_glance = quick or (switches.quick and _is_override(top["quick"])) or has_few_seeds
    if is_glance and switches.settle and not settle and not _is_override(top["settle"]):
        switches = switches.model_copy(update={"settle": False})
    needs_settle_flag = settle and (is_glance or not given.get("settle"))
    quick = quick or switches.quick
    name, seeds = _name(top.get("name", document.default_name)), _seeds(top.get("seeds"))
    question = " ".join(str(top["question"].plain()).split()) if "question" in top else ""

    if switches.metric != "accuracy":  # validation then goes by the same score, unless told not to
        follows = {"train.best_by": Located(switches.metric, top["metric"].where)}
        document = replace(document, settings=follows | document.settings)
    grid, named = expand.read_grid(document), expand.read_named(document)
    cells = expand.cross(document, named, grid)
    variants = expand.resolve_all(document, cells, models)
    if len(variants) * len(seeds) > MAX_RUNS:
        (top.get("seeds") or top.get("sweep") or top["variants"]).fail(
            f"{len(variants):,} variants with {len(seeds):,} seeds pass the limit of "
            f"{MAX_RUNS:,} runs. Use fewer of either."
        )
    shared = document.settings | document.pinned
    written = {key: value.value for key, value in shared.items()}
    is_comparison = bool(grid or named)
    search = read_search(document, variants, is_comparison) if "search" in top else None
    tunes = is_comparison and search is not None
    base = Settings.from_flat((variants[0].brought if search and not tunes else {}) | written)
    places = _places(document, cells)
    for (key, parameter), cell in itertools.product(
        search.parameters.items() if search else (), cells
    ):
        for value in parameter.ends():  # refuses any that a published model doesn't fit
            brought_settings(shared | cell.own | {key: Located(value, places[key])}, models)
    against = read_baseline(top.get("baseline"), variants, base, named, list(grid))
    if against.pointwise:  # elsewhere, `all` keeps the label that it was released with
        variants = [replace(v, label=v.label.replace("_size=none", "_size=all")) for v in variants]
    baseline = variants[against.place].label
    comparison = {"baseline": against.written or baseline}
    # What a published model brings was nobody's choice.
    brought = {key for variant in variants for key in variant.brought}
    unchosen = brought - {key for cell in cells for key in cell.own}
    differing = [key for key in expand.varied_keys(variants) if key not in unchosen]
    varied = [*dict.fromkeys([*grid, *differing, *(search.parameters if search else ())])]
    reached = [variant.settings for variant in variants]
    reached += [settings for v in variants if search for settings in search.neighbours(v)]
    # A search on its own may reach settings in which any key counts.
    keys = () if search and not tunes else base.flat()
    ignored = {key for key in keys if all(settings.why_ignored(key) for settings in reached)}
    for key in (key for key in shared if key in ignored and key.startswith(OPTIONS)):
        shared[key].fail(
            f"nothing takes {key}: {variants[0].settings.why_ignored(key)}. Remove it."
        )
    remarks = [
        f"{value.where}: {key} has no effect, because {variants[0].settings.why_ignored(key)}."
        for key, value in shared.items()
        if key in ignored and not is_default(key, value.value)
    ]
    remarks += dict.fromkeys(announce(v.settings, v.brought) for v in variants if v.brought)
    # Written out, a default would contradict the model that brings another value.
    unwritten = {
        *ignored,
        *grid,
        *(key for v in variants for key in v.brought if key not in shared),
    }
    if switches.metric != "loss" and (switches.margin or 1) < 0.05:
        remarks.append(f"{top['margin'].where}: margin is in points, so 1 means 86% against 87%.")
    config: dict[str, Any] = {
        "name": name,
        "question": question,
        "seeds": seeds,
        "quick": quick,
        **switches.model_dump(exclude={"quick"}, exclude_defaults=True),
        **nest({k: v for k, v in base.flat().items() if k not in unwritten}),
        "sweep": {key: [value.value for value in values] for key, values in grid.items()},
        "variants": {
            cell.label: {k: v.value for k, v in cell.own.items() if k not in document.pinned}
            for cell in named
        },
        **({"search": search.as_config()} if search else {}),
        **(comparison if tunes or not search else {}),
    }
    if tunes:
        del config["search"]["finalists"]
    if quick:
        variants = [
            replace(v, settings=quick_mode.quick_settings(v.settings, varied)) for v in variants
        ]
    return Experiment(
        name=f"{name}-quick" if quick else name,
        question=question,
        seeds=seeds[: quick_mode.MAX_SEEDS] if quick else seeds,
        variants=variants,
        baseline=baseline,
        varied=varied,
        grid=[] if named else list(grid),
        search=search,
        quick=quick,
        config={key: value for key, value in config.items() if value or key == "interpretation"},
        places=places,
        remarks=remarks,
        base=base,
        tunes=tunes,
        stepwise=against.stepwise,
        switches=switches,
        pointwise=against.pointwise,
        published=list(models.values()),
        needs_settle_flag=needs_settle_flag,
    )


def _is_override(written: Located | None) -> bool:
    return written is not None and written.where.startswith(("--set", "overrides"))


def _places(document: Document, cells: list[expand.Cell]) -> dict[str, str]:
    written = document.settings | {k: v for cell in cells for k, v in cell.own.items()}
    if "search" in document.top:
        written |= dotted(searched_space(document).mapping("parameters", ""))
    places = {key: value.where for key, value in (written | document.pinned).items()}
    return dict.fromkeys(FIELDS, document.default_name.where) | places


def _name(written: Located) -> str:
    name = str(written.plain()).strip()
    if name.lower() in RESERVED_NAMES or re.fullmatch(WINDOWS_DEVICES, name.lower()):
        written.fail(f"the name '{name}' is reserved. Give the experiment another `name`.")
    if not re.fullmatch(r'[^.\\/:*?"<>|\x00-\x1f][^\\/:*?"<>|\x00-\x1f]{0,99}(?<!\.)', name):
        written.fail(
            f"'{name[:100]}' can't name a results folder. Use up to 100 letters, digits, spaces, "
            "- and _ as the `name`."
        )
    return name


def _seeds(written: Located | None) -> list[int]:
    if written is None:
        return [0, 1, 2]
    value = written.plain()
    numbers = [str(item).strip() for item in (value if isinstance(value, list) else [value])]
    if numbers and all(re.fullmatch(r"[0-9]{1,10}", number) for number in numbers):
        seeds = list(dict.fromkeys(map(int, numbers)))
        if isinstance(value, list) and max(seeds) <= MAX_SEED:
            return seeds
        if not isinstance(value, list) and 1 <= seeds[0] <= MAX_RUNS:
            return list(range(seeds[0]))
    written.fail(
        f"seeds can't be {str(value)[:60]!r}. Use a count from 1 to {MAX_RUNS:,}, such as 3, or a "
        f"list of whole numbers from 0 to {MAX_SEED:,}, such as [0, 1, 2]."
    )
