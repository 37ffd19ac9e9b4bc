"""heatmap.png: a two-factor grid."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.statistics import BETTER, WORSE
from imdb_lab.config.values import show
from imdb_lab.report.figures import style


def grid_scores(results: Results) -> tuple[list[Any], list[Any], np.ndarray]:
    """The values of the two keys, and mean test accuracy (rows, columns)."""
    rows, columns = (results.record.config["sweep"][key] for key in results.record.grid)
    means = [variant.mean("test_accuracy") for variant in results.variants]
    return rows, columns, np.reshape(means, (len(rows), len(columns)))


@style.styled
def draw_heatmap(results: Results) -> Figure:
    rows, columns, scores = grid_scores(results)
    against = "the one before" if results.record.stepwise else "the baseline"
    note = f"Means ± 95% intervals. Cells that detectably differ from {against} say so."
    width, height = min(max(7, 2.5 + 1.2 * len(columns)), 30), min(1.2 + 0.75 * len(rows), 30)
    figure = style.titled_figure(results, width, height, note)
    axes = figure.subplots()
    image = axes.imshow(100 * scores, cmap="cividis", aspect="auto")
    for (row, column), variant in zip(np.ndindex(scores.shape), results.variants, strict=True):
        if not variant.done:
            continue
        mean, low, _ = 100 * np.array(variant.interval("test_accuracy"))
        word = results.verdicts[variant.label].word
        text = f"{mean:.1f} ± {mean - low:.1f}" if len(variant.done) > 1 else f"{mean:.1f}"
        if word in (BETTER, WORSE) or variant is results.baseline:
            text += f"\n{word}"
        colour = "white" if mean < 100 * (np.nanmin(scores) + np.nanmax(scores)) / 2 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    axes.set_xticks(range(len(columns)), [show(value) for value in columns])
    axes.set_yticks(range(len(rows)), [show(value) for value in rows])
    axes.set(ylabel=results.record.grid[0], xlabel=results.record.grid[1])
    axes.grid(visible=False)
    figure.colorbar(image, label="Test accuracy (%)")
    return figure
