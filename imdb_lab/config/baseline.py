"""What `baseline:` means: which variant each of the others is compared with."""

from typing import Any, NamedTuple

from imdb_lab.config.located import Located
from imdb_lab.config.schema import Settings
from imdb_lab.config.values import checked_setting, dotted, show
from imdb_lab.config.variants import Cell, Variant, varied_keys
from imdb_lab.errors import did_you_mean

PREVIOUS = "previous"  # as `baseline`, unless a variant has this label


class Baseline(NamedTuple):
    place: int  # among the variants; the first, if there are several
    written: str = ""  # how a config names it, if not by that variant's label
    stepwise: bool = False  # each variant is compared with the one before it
    pointwise: bool = False  # or with one of `variants:`, at the same point of the sweep


def read_baseline(
    written: Located | None,
    variants: list[Variant],
    base: Settings,
    named: list[Cell],
    swept: list[str],
) -> Baseline:
    if written is None:
        return Baseline(next((i for i, v in enumerate(variants) if _changes_nothing(v, base)), 0))
    text, labels = show(written.plain()), [variant.label for variant in variants]
    if text.lower() == PREVIOUS and _find(text, labels) is None:
        return Baseline(0, PREVIOUS, stepwise=True)
    for spelling in (text, text.replace("_size=all", "_size=none")):
        if (index := _find(spelling, labels)) is not None:
            return Baseline(index)
    if swept and (row := _find(text, [cell.label for cell in named])) is not None:
        return Baseline(row * len(variants) // len(named), named[row].label, pointwise=True)
    varied = swept if len(swept) == 1 and not named else varied_keys(variants)
    return Baseline(_by_settings(written, variants, varied))


def _changes_nothing(variant: Variant, base: Settings) -> bool:
    return variant.settings.changed() == Settings.from_flat(base.flat() | variant.brought).changed()


def _find(text: str, labels: list[str]) -> int | None:
    """Letter case counts only where it tells two labels apart."""
    if text not in labels:
        labels, text = [label.lower() for label in labels], text.lower()
    return labels.index(text) if text in labels else None


def _by_settings(written: Located, variants: list[Variant], varied: list[str]) -> int:
    """`written` is a mapping of settings, or the value of the only varied key."""
    text, labels = show(written.plain()), [variant.label for variant in variants]
    wanted: dict[str, Any] = {}
    if isinstance(written.value, dict):
        wanted = {k: checked_setting(k, v).value for k, v in dotted(written.value).items()}
    elif len(varied) == 1 and "=" not in text and all("=" in label for label in labels):
        wanted = {varied[0]: checked_setting(varied[0], written).value}
    matches = [i for i, v in enumerate(variants) if wanted.items() <= v.settings.flat().items()]
    if not wanted or len(matches) != 1:
        hint = did_you_mean(text, labels) or f" Use one of: {'; '.join(labels[:10])}."
        written.fail(f"baseline must name exactly one variant, and '{text}' doesn't.{hint}")
    return matches[0]
