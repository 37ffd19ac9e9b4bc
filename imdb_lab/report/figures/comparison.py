"""comparison.png: how the variants score."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from imdb_lab.analysis.answers import BETTER, SAME, WORSE
from imdb_lab.analysis.metrics import Metric
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.report.document.summary import short_answer
from imdb_lab.report.figures import style

ANSWER_COLOURS = {BETTER: style.GREEN, WORSE: style.ORANGE, SAME: style.BLUE}
KEY = " A bar shows where the true gap may lie. Gaps in the shaded strip are too small to matter."


@style.styled
def draw_comparison(results: Results) -> Figure:
    variants, note = style.shown_variants(results)
    labels = [f"{style.wrapped(v.label, 34)}\n{v.mean('params'):,.0f} parameters" for v in variants]
    lines = max(label.count("\n") + 1 for label in labels)
    figure = style.titled_figure(
        results,
        10 if len(variants) > 1 else 8,
        0.9 + (0.17 * lines + 0.14) * max(len(variants), 2),
        "Circles are seeds and diamonds their mean." + KEY * (len(results.variants) > 1) + note,
    )
    panels = figure.subplots(1, 1 + (len(results.variants) > 1), sharey=True, squeeze=False)[0]
    for row, variant in enumerate(variants):
        _scores(panels[0], row, variant, results.metric)
    panels[0].set_yticks(range(len(variants)), labels, fontsize=9)
    panels[0].set(xlabel=style.score_label(results), ylim=(len(variants) - 0.45, -0.6))
    if len(panels) > 1:
        _differences(panels[1], results, variants)
    for axes in panels:
        axes.margins(x=0.12)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y", visible=False)
    return figure


def _scores(axes: Axes, row: int, variant: VariantResult, metric: Metric) -> None:
    seeds = metric.scale * np.array(variant.values(metric.score_name))
    axes.plot(seeds, np.full(len(seeds), row + 0.2), "o", color=style.GREY, mfc="none", ms=4)
    axes.plot(seeds.mean(), row, "D", color=style.BLUE, markersize=6)
    text = metric.number(seeds.mean() / metric.scale)
    axes.annotate(
        text, (seeds.mean(), row), (0, 6), textcoords="offset points", ha="center", size=8
    )


def _differences(axes: Axes, results: Results, variants: list[VariantResult]) -> None:
    """The bars are the ranges that the answers rest on, so the two can't disagree."""
    scale, margin = results.metric.scale, results.rule.margin
    axes.axvspan(-scale * margin, scale * margin, color=style.BLUE, alpha=0.1, linewidth=0)
    axes.axvline(0, color="black", linewidth=0.8)
    for row, variant in enumerate(variants):
        answer = results.answers[variant.label]
        colour = ANSWER_COLOURS.get(answer.word, style.GREY)
        axes.plot([scale * answer.low, scale * answer.high], [row, row], color=colour, linewidth=2)
        axes.plot(scale * answer.difference, row, "D", color=colour, markersize=6)
        text, beside = style.wrapped(short_answer(answer), 15), axes.get_yaxis_transform()
        axes.text(1.03, row, text, transform=beside, va="center", size=9)
    unit = " (points)" * results.metric.is_share
    axes.set_xlabel(f"Difference from {results.baseline_name}{unit}")
    axes.spines["left"].set_visible(False)
