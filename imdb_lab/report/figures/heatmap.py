"""heatmap.png: a two-factor grid."""

from typing import Any

import numpy as np
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.config.values import show
from imdb_lab.report.figures import style


def grid_scores(results: Results) -> tuple[list[Any], list[Any], np.ndarray]:
    """The values of the two keys, and mean test scores (rows, columns)."""
    rows, columns = (results.record.config["sweep"][key] for key in results.record.grid)
    means = [variant.mean(results.metric.score_name) for variant in results.variants]
    return rows, columns, np.reshape(means, (len(rows), len(columns)))


@style.styled
def draw_heatmap(results: Results) -> Figure:
    rows, columns, scores = grid_scores(results)
    against = "the one before" if results.record.stepwise else "the baseline"
    note = f"Means over seeds, with each cell's answer against {against}."
    width, height = min(max(7, 2.5 + 1.2 * len(columns)), 30), min(1.2 + 0.75 * len(rows), 30)
    figure = style.titled_figure(results, width, height, note)
    axes = figure.subplots()
    metric = results.metric
    # The colours span at least the margin each way, or mere luck would look like a pattern.
    middle = (np.nanmax(scores) + np.nanmin(scores)) / 2
    half = max(results.rule.margin, np.nanmax(scores) - middle)
    limits = Normalize(metric.scale * (middle - half), metric.scale * (middle + half))
    image = axes.imshow(metric.scale * scores, cmap="cividis", norm=limits, aspect="auto")
    for (row, column), variant in zip(np.ndindex(scores.shape), results.variants, strict=True):
        if not variant.done:
            continue
        mean = float(scores[row, column])
        text = f"{metric.number(mean)}\n{results.answers[variant.label].word}"
        colour = "white" if mean < middle + half / 5 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(len(columns)), [show(value) for value in columns])
    axes.set_yticks(range(len(rows)), [show(value) for value in rows])
    axes.set(ylabel=results.record.grid[0], xlabel=results.record.grid[1])
    axes.grid(visible=False)
    figure.colorbar(image, label=style.score_label(results))
    return figure
