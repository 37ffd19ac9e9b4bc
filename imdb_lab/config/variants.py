"""Expanding `sweep` and `variants` into the list of things to compare."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from imdb_lab.config.conflicts import find_conflict
from imdb_lab.config.located import Blank, Located
from imdb_lab.config.paths import without_folders
from imdb_lab.config.published_sizes import Sizes, brought_settings
from imdb_lab.config.schema import FIELDS, Settings, in_order
from imdb_lab.config.values import checked_setting, dotted, show
from imdb_lab.config.written import Document
from imdb_lab.errors import LabError

MAX_RUNS = 2000
MAX_LABEL_LENGTH = 80
IDLE_ROTARY = "model.positional: rotary has no effect when model.num_blocks is 0"


@dataclass(frozen=True)
class Variant:
    label: str
    settings: Settings
    # Where each setting that is not shared with the other variants was written.
    own_places: dict[str, str] = field(default_factory=dict, compare=False)
    brought: dict[str, Any] = field(default_factory=dict, compare=False)  # by `pretrain.model`

    def with_values(self, values: dict[str, Any]) -> Settings:
        """Its settings at one point of a search."""
        return Settings.from_flat(self.settings.flat() | values)


@dataclass(frozen=True)
class Cell:
    """A variant as written: its own settings, before the shared ones are filled in."""

    label: str
    own: dict[str, Located]
    where: str


def read_grid(document: Document) -> dict[str, list[Located]]:
    """The values of each swept key, without repeats. A key that --set pins is no longer swept."""
    if "sweep" not in document.top:
        return {}
    sweep = document.top["sweep"]
    grid = {}
    for key, values in dotted(sweep.mapping("sweep", "model.num_heads: [1, 2]")).items():
        if not isinstance(values.value, list) or not values.value:
            values.fail(f"sweep needs a list of values in brackets, such as `{key}: [a, b]`.")
        if key in document.pinned and values.where.startswith("--set"):
            values.fail(f"{key} is both set and swept. Remove one --set.")
        if key not in document.pinned:
            grid[key] = distinct_values(key, values.value)
    return grid


def distinct_values(key: str, written: list[Located]) -> list[Located]:
    checked = [checked_setting(key, value) for value in written]
    return list({value.value: value for value in checked}.values())


def read_named(document: Document) -> list[Cell]:
    if "variants" not in document.top:
        return []
    cells = []
    for label, body in document.top["variants"].mapping("variants", "small: {...}").items():
        if not label.strip() or len(label) > MAX_LABEL_LENGTH or not label.isprintable():
            body.fail(f"a variant's label must be one line of 1 to {MAX_LABEL_LENGTH} characters.")
        empty = body.value is None or isinstance(body.value, Blank)
        written = {} if empty else dotted(body.mapping(f"'{label}'", "model.num_heads: 4"))
        own = {key: checked_setting(key, value) for key, value in written.items()}
        cells.append(Cell(label, own, body.where))
    return cells


def cross(document: Document, named: list[Cell], grid: dict[str, list[Located]]) -> list[Cell]:
    """Each named variant at each point of the grid."""
    named = named or [Cell("", {}, document.default_name.where)]
    count = len(named) * math.prod(len(values) for values in grid.values())
    if count > MAX_RUNS:
        (document.top.get("sweep") or document.top["variants"]).fail(
            f"this makes {count:,} variants; the limit is {MAX_RUNS:,} runs. "
            "Sweep fewer values, or use `search:`."
        )
    cells = []
    for cell, values in itertools.product(named, itertools.product(*grid.values())):
        point = dict(zip(grid, values, strict=True))
        for key in cell.own.keys() & point.keys():
            cell.own[key].fail(f"{key} is set here and under `sweep:`. Keep one of them.")
        parts = [cell.label, label_of({key: value.value for key, value in point.items()})]
        label = ", ".join(filter(None, parts)) or "default"
        cells.append(Cell(label, cell.own | point, values[-1].where if values else cell.where))
    return cells


def label_of(values: dict[str, Any]) -> str:
    def name(key: str) -> str:
        section, *_, setting = key.split(".")
        return key if section == "pretrain" and f"train.{setting}" in FIELDS else setting

    return ", ".join(f"{name(key)}={show(v)}" for key, v in without_folders(values).items())


def resolve(document: Document, cell: Cell, models: Sizes) -> Variant:
    """Fills in the shared settings, and refuses conflicts and changes that change nothing."""
    written = document.settings | cell.own | document.pinned
    brought = brought_settings(written, models)
    settings = Settings.from_flat(brought | {key: value.value for key, value in written.items()})
    for key, value in cell.own.items():
        reason = settings.why_ignored(key)
        if reason and key not in document.pinned:
            value.fail(
                f"{key} has no effect when {reason}, so varying it would repeat the same run. "
                "Remove it, or list the combinations that make sense under `variants:`."
            )
    if conflict := find_conflict(settings):
        suspects = [
            source[key]
            for source in (document.pinned, cell.own, document.settings)
            for key in conflict.keys
            if key in source
        ]
        (suspects or [written["pretrain.model"]])[0].fail(conflict.message)
    places = {key: v.where for key, v in cell.own.items() if key not in document.pinned}
    return Variant(cell.label, settings, places, brought)


def has_idle_rotary(settings: Settings) -> bool:
    """Rotary positions act inside attention, so without a block they equal none."""
    model = settings.model
    return model.positions == "rotary" and not model.has_blocks and not settings.has_own_layers


def resolve_all(document: Document, cells: list[Cell], models: Sizes) -> list[Variant]:
    variants = [resolve(document, cell, models) for cell in cells]
    seen: dict[Any, Variant] = {}
    labels = Counter(cell.label for cell in cells)
    for cell, variant in zip(cells, variants, strict=True):
        if labels[cell.label] > 1:
            raise LabError(
                f"{cell.where}: two variants would be called '{cell.label}'. Name them under "
                "`variants:`."
            )
        changed = variant.settings.changed()
        if variant.settings.has_own_data:  # where `auto` need not mean `words`
            changed["data.tokens"] = variant.settings.data.tokens
        if has_idle_rotary(variant.settings):
            changed["model.positional"] = "none"
        twin = seen.setdefault(tuple(changed.items()), variant)
        if twin is not variant:
            problem = f"'{cell.label}' has the same settings as '{twin.label}'"
            if twin.settings.changed() != variant.settings.changed():
                problem = f"{IDLE_ROTARY}, so '{cell.label}' would repeat the run of '{twin.label}'"
            raise LabError(f"{cell.where}: {problem}. Change or remove one of them.")
    return variants


def varied_keys(variants: list[Variant]) -> list[str]:
    """The keys on which the variants that use them differ, in the schema's order."""
    used = [variant.settings.used() for variant in variants]
    keys = in_order({key for values in used for key in values})
    return [
        key
        for key in keys
        # An option has no default, so setting it in just one variant varies it too.
        if len({values.get(key) for values in used if key in values or key not in FIELDS}) > 1
    ]
