"""lines.png: each variant's score as a line over a swept number."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.variants import label_of
from imdb_lab.report.figures import style
from imdb_lab.report.figures.curves import NOTE

MOST_LINES = 16
SIZES = {"data.train_size": "train", "data.test_size": "test"}  # where `all` stands for a number


@dataclass(frozen=True)
class Lines:
    key: str
    series: dict[str, list[tuple[float, VariantResult]]]  # by label, from left to right

    @property
    def places(self) -> list[float]:
        return sorted({x for points in self.series.values() for x, _ in points})

    @property
    def is_logarithmic(self) -> bool:
        """Whether that spreads the values more evenly."""
        places = np.array(self.places)
        if len(places) < 3 or places[0] <= 0:
            return False
        plain, logs = (np.diff(x) / np.ptp(x) for x in (places, np.log(places)))
        return bool(logs.std() < plain.std() and places[-1] >= 4 * places[0])


def find_lines(results: Results) -> Lines | None:
    """Over the numeric key with the most values, if something else is varied beside it."""
    sweep = results.record.config.get("sweep", {})
    numeric = [
        key
        for key, values in sweep.items()
        if len(values) > 1
        and all(type(v) in (int, float) or (v is None and key in SIZES) for v in values)
    ]
    names = list(results.record.config.get("variants") or [""])
    if not numeric or len(results.variants) != len(names) * results.record.points:
        return None
    key = max(numeric, key=lambda key: len(sweep[key]))
    series: dict[str, list[tuple[float, VariantResult]]] = {}
    for (name, *values), variant in zip(
        product(names, *sweep.values()), results.variants, strict=True
    ):
        point = dict(zip(sweep, values, strict=True))
        x = variant.record.sizes[SIZES[key]] if point[key] is None else point[key]
        others = label_of({k: v for k, v in point.items() if k != key})
        points = series.setdefault(", ".join(filter(None, [name, others])), [])
        points += [(x, variant)] * bool(variant.done)
    drawn = {name: sorted(points, key=lambda p: p[0]) for name, points in series.items() if points}
    return Lines(key, drawn) if len(series) > 1 and drawn else None


@style.styled
def draw_lines(results: Results, lines: Lines) -> Figure:
    series, metric, count = [*lines.series.items()][:MOST_LINES], results.metric, len(style.COLOURS)
    note = NOTE
    note += f" The first {MOST_LINES} of {len(lines.series)} lines." * (
        len(lines.series) > MOST_LINES
    )
    figure = style.titled_figure(results, 9, max(4.2, 0.36 * len(series)), note)
    axes, keys = figure.subplots(), []
    for index, (_, points) in enumerate(series):
        places, colour = [x for x, _ in points], style.COLOURS[index % count]
        scores = [metric.scale * np.array(v.values(metric.score_name)) for _, v in points]
        low, mean, high = np.transpose([(s.min(), s.mean(), s.max()) for s in scores])
        axes.fill_between(places, low, high, color=colour, alpha=0.15, linewidth=0)
        look = style.MARKERS[index % count] + ("-" if index < count else "--")
        keys += axes.plot(places, mean, look, color=colour, markersize=5)
    if lines.is_logarithmic:
        axes.set_xscale("log")
        style.plain_log_ticks(axes.xaxis)
    if len(lines.places) <= 8 and (lines.is_logarithmic or len(lines.places) == 2):
        axes.set_xticks(lines.places, [f"{x:,.10g}" for x in lines.places])
    axes.set(
        xlabel=lines.key + " (log scale)" * lines.is_logarithmic, ylabel=style.score_label(results)
    )
    labels = [style.wrapped(label, 28) for label, _ in series]
    axes.legend(keys, labels, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=9)
    return figure
