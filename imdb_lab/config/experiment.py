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
from imdb_lab.config.schema import FIELDS, OPTIONS, Section, Settings, is_default, nest
from imdb_lab.config.search import Choice, Range, Search, read_search, searched_space
from imdb_lab.config.values import checked_field, dotted
from imdb_lab.config.variants import MAX_RUNS, Variant
from imdb_lab.config.written import ConfigSource, Document, Overrides, load_document

RESERVED_NAMES = ("reference", "_runs")
WINDOWS_DEVICES = r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?"
MAX_SEED = 2**31 - 1


class Switches(Section):
    quick: bool = Field(False, description="The same as `--quick`.")
    metric: Literal["accuracy", "f1", "loss"] = Field(
        "accuracy", description="The test score that variants are compared by."
    )
    margin: Annotated[float, Field(gt=0, le=100)] | None = Field(
        None, description="The smallest gap worth caring about: 1 point, or 0.02 of loss."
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
    variants: list[Variant]  # a search starts with only the settings that it departs from
    baseline: str
    varied: list[str]  # dotted keys
    grid: list[str]  # the swept keys, if the variants are exactly their grid
    search: Search | None
    quick: bool
    config: dict[str, Any]  # a stand-alone config for the same runs
    places: dict[str, str]  # where each key was written
    remarks: list[str]
    base: Settings  # shared by all variants, before `quick` shrinks them
    stepwise: bool = False  # each variant is compared with the one before it
    switches: Switches = field(default_factory=Switches.model_construct)
    pointwise: bool = False  # or with the baseline's namesake at the same point of the sweep
    published: list[dict[str, Any]] = field(default_factory=list)  # each model with its sizes
    needs_settle_flag: bool = False  # it settles, and wouldn't without `--settle`

    def first_seeds(self, count: int) -> list[int]:
        """Its own seeds, then the lowest others."""
        others = (seed for seed in itertools.count() if seed not in self.seeds)
        return [*itertools.islice(itertools.chain(self.seeds, others), count)]

    @property
    def max_trials(self) -> int:
        trials = self.search.options.max_trials if self.search else 0
        return quick_mode.quick_trials(trials) if self.quick else trials

    @property
    def finalist_runs(self) -> int:
        return self.search.options.finalists * len(self.seeds) if self.search else 0

    def largest_settings(self) -> list[Settings]:
        """Settings among which is the one that needs the most memory."""
        corner = [self.with_values(self.search.largest_values())] if self.search else []
        return [variant.settings for variant in self.variants] + corner

    def corners(self) -> list[Variant]:
        """The variants; for a search, also each value or end of one parameter at a time."""
        if not self.search:
            return self.variants
        ends = {key: _ends(parameter) for key, parameter in self.search.parameters.items()}
        first = {key: values[0] for key, values in ends.items()}
        points = [first | {key: value} for key, values in ends.items() for value in values]
        corners = [Variant(expand.label_of(point), self.with_values(point)) for point in points]
        return self.variants + [v for v in corners if not find_conflict(v.settings)]

    def with_values(self, values: dict[str, Any]) -> Settings:
        """The settings at one point of a search."""
        settings = Settings.from_flat(self.base.flat() | values)
        return quick_mode.quick_settings(settings, self.varied) if self.quick else settings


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
    is_glance = quick or (_is_override(top.get("seeds")) and len(_seeds(top["seeds"])) < 3)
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
    base = Settings.from_flat((variants[0].brought if "search" in top else {}) | written)
    search = read_search(document, base) if "search" in top else None
    for key, parameter in search.parameters.items() if search else ():
        for value in _ends(parameter):  # refuses any that a published model doesn't fit
            brought_settings(shared | {key: Located(value, _places(document, cells)[key])}, models)
    against = read_baseline(top.get("baseline"), variants, base, named, list(grid))
    if against.pointwise:  # elsewhere, `all` keeps the label that it was released with
        variants = [replace(v, label=v.label.replace("_size=none", "_size=all")) for v in variants]
    baseline = variants[against.place].label
    comparison = {"baseline": against.written or baseline}
    # What a published model brings was nobody's choice.
    brought = {key for variant in variants for key in variant.brought}
    unchosen = brought - {key for cell in cells for key in cell.own}
    differing = [key for key in expand.varied_keys(variants) if key not in unchosen]
    varied = list(search.parameters) if search else [*dict.fromkeys([*grid, *differing])]
    # A search may reach settings in which any key counts.
    keys = () if search else base.flat()
    ignored = {key for key in keys if all(v.settings.why_ignored(key) for v in variants)}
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
    config = {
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
        **({"search": search.as_config()} if search else comparison),
    }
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
        places=_places(document, cells),
        remarks=remarks,
        base=base,
        stepwise=against.stepwise,
        switches=switches,
        pointwise=against.pointwise,
        published=list(models.values()),
        needs_settle_flag=needs_settle_flag,
    )


def _is_override(written: Located | None) -> bool:
    return written is not None and written.where.startswith(("--set", "overrides"))


def _ends(parameter: Choice | Range) -> list[Any]:
    return (
        list(parameter.values) if isinstance(parameter, Choice) else [parameter.min, parameter.max]
    )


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
