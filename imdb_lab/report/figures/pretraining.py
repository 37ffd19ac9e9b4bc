"""pretraining.png: what each language model learned beyond how common the words are."""

import math

from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.report.figures import style
from imdb_lab.store.records import RunRecord

COLUMNS = 3
MOST_PANELS = 12


def with_curves(results: Results) -> dict[str, RunRecord]:
    """Each language model once, under the label of the first variant that starts from it."""
    runs: dict[str, tuple[str, RunRecord]] = {}
    for variant in results.variants:
        if (run := variant.pretraining) and run.history:
            runs.setdefault(run.run_id, (variant.label, run))
    return dict(list(runs.values())[:MOST_PANELS])


@style.styled
def draw_pretraining(results: Results, runs: dict[str, RunRecord]) -> Figure:
    columns, rows = min(len(runs), COLUMNS), math.ceil(len(runs) / COLUMNS)
    note = "The training loss is a sampled softmax's estimate."
    figure = style.titled_figure(results, max(7, 3.2 * columns), 3 * rows + 0.4, note)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, (label, run) in zip(panels, runs.items(), strict=False):
        assert run.pretraining and run.pretraining.unigram_loss is not None
        epochs = [point.epoch for point in run.history]
        axes.plot(epochs, [p.loss for p in run.history], "--", c=style.ORANGE, label="Training")
        axes.plot(epochs, [p.val_loss for p in run.history], "o-", c=style.BLUE, label="Held out")
        axes.axhline(run.pretraining.unigram_loss, c=style.GREY, ls=":", label="Unigram model")
        axes.set(title=style.wrapped(label, 32), xlabel="Epoch", xlim=(0, None))
    for axes in panels[::columns]:
        axes.set_ylabel("Loss per predicted token")
    for axes in panels[len(runs) :]:
        axes.set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
