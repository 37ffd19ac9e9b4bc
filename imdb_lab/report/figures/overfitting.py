"""overfitting.png: each variant's training and validation loss on the same axes."""

import math

from matplotlib.figure import Figure

from imdb_lab.analysis.learning import OVERFITS, learning
from imdb_lab.analysis.results import Results
from imdb_lab.report.figures import style
from imdb_lab.report.figures.curves import NOTE, plot_curve


@style.styled
def draw_overfitting(results: Results) -> Figure:
    shown, note = style.shown_variants(results)
    learned = learning(results)
    variants = [variant for variant in shown if variant.label in learned] or shown
    rows = math.ceil(len(variants) / (4 if len(variants) <= 16 else 6))
    columns = math.ceil(len(variants) / rows)
    note = (
        f"A model overfits where validation loss turns up while training loss falls. {NOTE}{note}"
    )
    figure = style.titled_figure(results, max(7, 2.5 * columns), 2.5 * rows + 0.5, note)
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for index, (axes, variant) in enumerate(zip(grid, variants, strict=False)):
        lines = [
            plot_curve(axes, variant, "loss", color=style.ORANGE, linestyle="--"),
            plot_curve(axes, variant, "val_loss", color=style.BLUE),
        ]
        title = style.wrapped(variant.label, 28 if columns > 2 else 40)
        if (found := learned.get(variant.label)) and found.state == OVERFITS:
            axes.axvline(found.lowest_epoch, color=style.GREY, linewidth=0.8, linestyle=":")
            title += f"\n+{found.rise:.2f} after epoch {found.lowest_epoch:.3g}"
        elif found:
            title += f"\n{found.state}"
        axes.set_title(title, fontsize=9.5)
        axes.set(xlabel="Epoch", ylabel="" if index % columns else "Cross-entropy loss")
        axes.set_xlim(left=0)
    for axes in grid[len(variants) :]:
        axes.set_visible(False)
    figure.legend(lines, ["Training", "Validation"], loc="outside lower center", ncols=2)
    return figure
