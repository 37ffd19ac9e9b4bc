"""curves.png: loss and accuracy in the course of training."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.report.figures import style

NOTE = "Lines are means over seeds; bands span the lowest seed to the highest."
AXIS_LABELS = {"loss": "Cross-entropy loss", "accuracy": "Accuracy (%)"}


@style.styled
def draw_curves(results: Results) -> Figure:
    variants, note = style.shown_variants(results)
    if any(variant.settings.is_linear for variant in variants):
        note += " Linear models have no epochs and are drawn as dotted levels."
    draw = _overlaid if len(variants) <= len(style.COLOURS) else _side_by_side
    return draw(results, variants, NOTE + note)


def plot_curve(
    axes: Axes, variant: VariantResult, measure: str, band: bool = True, **look: Any
) -> Line2D:
    values = variant.curve(measure) * (100 if measure.endswith("accuracy") else 1)
    if variant.settings.is_linear:
        return axes.axhline(values[0, 0], color=look["color"], linestyle=":", linewidth=2)
    epochs = variant.mean_curve("epoch")
    if band and len(values) > 1:
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        axes.fill_between(epochs, low, high, color=look["color"], alpha=0.15, linewidth=0)
    look = {"marker": "o" if len(epochs) == 1 else None, **look}
    every = max(len(epochs) // 10, 1)
    return axes.plot(epochs, np.nanmean(values, axis=0), markersize=4, markevery=every, **look)[0]


def _overlaid(results: Results, variants: list[VariantResult], note: str) -> Figure:
    labels = [style.wrapped(variant.label, 38) for variant in variants]
    longest = max(len(line) for label in labels for line in label.splitlines())
    columns = min(len(labels), 100 // (longest + 9))
    legend_lines = math.ceil(len(labels) / columns) * max(label.count("\n") + 1 for label in labels)
    figure = style.titled_figure(results, 8.5, 5.2 + 0.22 * legend_lines, note)
    grid = figure.subplots(2, 2, sharex=True, sharey="row")
    for row, measure in zip(grid, AXIS_LABELS, strict=True):
        for axes, (prefix, side) in zip(
            row, [("", "Training"), ("val_", "Validation")], strict=True
        ):
            lines = [
                plot_curve(axes, variant, prefix + measure, color=colour, marker=marker)
                for variant, colour, marker in zip(
                    variants, style.COLOURS, style.MARKERS, strict=False
                )
            ]
            axes.set(title=f"{side} {measure}", xlabel="Epoch", ylabel=AXIS_LABELS[measure])
            axes.label_outer()
    grid[0, 0].set_xlim(left=0)
    figure.legend(lines, labels, loc="outside lower center", ncols=columns)
    return figure


def _side_by_side(results: Results, variants: list[VariantResult], note: str) -> Figure:
    """More lines than colours can't be told apart, so each variant gets its own pair of panels."""
    columns = {9: 3, 25: 5}.get(len(variants), 4 if len(variants) <= 16 else 6)
    rows = math.ceil(len(variants) / columns)
    figure = style.titled_figure(results, max(9, 2.1 * columns), 3.2 * rows + 0.5, note)
    grid = figure.subplots(2 * rows, columns, sharex=True)
    for index in range(rows * columns):
        row, column = divmod(index, columns)
        for offset, measure in enumerate(AXIS_LABELS):
            axes = grid[2 * row + offset, column]
            if index >= len(variants):
                axes.set_visible(False)
                continue
            if index:
                axes.sharey(grid[offset, 0])
            if (baseline := results.baseline_of(variants[index])).done:
                plot_curve(axes, baseline, f"val_{measure}", False, color="#aaaaaa")
            plot_curve(axes, variants[index], measure, color=style.ORANGE, linestyle="--")
            plot_curve(axes, variants[index], f"val_{measure}", color=style.BLUE)
            bottom = bool(offset) and index + columns >= len(variants)
            axes.tick_params(labelleft=column == 0, labelbottom=bottom, labelsize=9)
            axes.set(
                xlabel="Epoch" if bottom else "",
                ylabel="" if column else ("Loss", "Accuracy (%)")[offset],
            )
            if not offset:
                axes.set_title(style.wrapped(variants[index].label, 90 // columns + 8), fontsize=9)
    whose = "The previous variant's" if results.record.stepwise else "The baseline's"
    keys = [
        Line2D([], [], color=style.ORANGE, linestyle="--", label="Training"),
        Line2D([], [], color=style.BLUE, label="Validation"),
        Line2D([], [], color="#aaaaaa", label=f"{whose} validation"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return figure
