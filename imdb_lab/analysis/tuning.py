"""What a search chose, and whether a better value may lie outside its range."""

import math
from collections import defaultdict
from typing import Any

from imdb_lab.analysis.phrases import first_few, listed
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.schema import Settings
from imdb_lab.config.values import show

NEAR_END = 0.1  # of a range


def chosen(results: Results, variant: VariantResult) -> dict[str, Any]:
    """The searched settings that the variant uses."""
    if results.record.search is None or results.record.is_searching:
        return {}
    if results.record.tunes and not results.trials_of(variant):
        return {}
    used = variant.effective_settings
    return {key: used[key] for key in results.record.config["search"]["parameters"] if key in used}


def about_ranges(results: Results) -> list[str]:
    winner = results.winner() if results.record.search else None
    winners = [winner] if winner and winner is not results.baseline else []
    labels = defaultdict(list)
    for variant in results.variants if results.record.tunes else winners:
        for key, value in chosen(results, variant).items():
            space = results.record.config["search"]["parameters"][key]
            if widened := _widened(key, value, space):
                labels[key, *widened].append(variant.label)
    sentences = [
        f"For {listed(names)}, the best {key} lies at the {end} end of those tried, so a {end}er "
        f"one may be better still. To find out, search {space}."
        for (key, end, space), names in labels.items()
    ]
    return first_few(sentences, "More values at the end of their range")


def _widened(key: str, value: Any, space: dict[str, Any]) -> tuple[str, str] | None:
    """The end at which the value lies, and the space with a step beyond it, as in a config."""
    points = space.get("values") or [space["min"], space["max"]]
    if len(points) < 2 or not all(type(point) in (int, float) for point in [*points, value]):
        return None
    points, scale = sorted(points), math.log if space.get("log") else float
    place = (scale(value) - scale(points[0])) / (scale(points[-1]) - scale(points[0]))
    slack = 0 if "values" in space else NEAR_END
    if slack < place < 1 - slack or not 0 <= place <= 1:
        return None
    is_high = place > 0.5
    end, inner = (points[-1], points[-2]) if is_high else (points[0], points[1])
    if (beyond := _beyond(key, end, inner)) is None:
        return None
    low, *_, high = points = sorted([*points, beyond])
    text = f"[{', '.join(map(show, points))}]"
    if "values" not in space:
        text = f"{{min: {show(low)}, max: {show(high)}{', log: true' * space['log']}}}"
    return "high" if is_high else "low", text


def _beyond(key: str, end: float, inner: float) -> float | None:
    """One more step from `inner` through `end`, by ratio or else by difference, if allowed."""
    steps = [end * min(max(end / inner, 0.1), 10)] if inner else []
    for step in (*steps, 2 * end - inner):
        value = round(step) if type(end) is int else float(f"{step:.0e}".replace("9e", "10e"))
        try:
            Settings.from_flat({key: value})
        except ValueError:
            continue
        if (value - end) * (end - inner) > 0:
            return value
    return None
