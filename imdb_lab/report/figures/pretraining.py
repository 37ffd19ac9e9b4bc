"""pretraining.png and reconstruction.png: what each language model learned."""

import math
from itertools import cycle

from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.data.pretraining.exercises import DENOISE_SHARE
from imdb_lab.report.figures import style
from imdb_lab.store.records import RunRecord

COLUMNS = 3
MOST_PANELS = 12


def with_curves(results: Results) -> dict[str, RunRecord]:
    """Each language model once, by its label."""
    runs: dict[str, tuple[str, RunRecord]] = {}
    for variant in results.variants:
        if (run := variant.pretraining) and run.history:
            runs.setdefault(run.run_id, (results.pretraining_label(variant), run))
    return dict(list(runs.values())[:MOST_PANELS])


@style.styled
def draw_pretraining(results: Results, runs: dict[str, RunRecord]) -> Figure:
    columns, rows = min(len(runs), COLUMNS), math.ceil(len(runs) / COLUMNS)
    note = "The training loss is a sampled softmax's estimate."
    if any(run.settings.get("pretrain.next_sentence") for run in runs.values()):
        note += " With next_sentence it includes that task's loss, which is 0.69 for a guess."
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


def with_reconstruction(runs: dict[str, RunRecord]) -> dict[str, dict[int, float]]:
    scores = {label: run.pretraining for label, run in runs.items() if run.pretraining}
    return {label: found.reconstruction for label, found in scores.items() if found.reconstruction}


@style.styled
def draw_reconstruction(results: Results, decoders: dict[str, dict[int, float]]) -> Figure:
    note = (
        f"{DENOISE_SHARE:.0%} of a passage's words are hidden from the encoder. For each word, the "
        "decoder is given the right ones before it."
    )
    figure = style.titled_figure(results, 8.5, 3.8, note)
    axes, keys = figure.subplots(), []
    for shares, colour, marker in zip(
        decoders.values(), cycle(style.COLOURS), cycle(style.MARKERS)
    ):
        percent = [100 * share for share in shares.values()]
        keys += axes.plot(list(shares), percent, marker=marker, color=colour)
    keys.append(axes.axhline(100 * (1 - DENOISE_SHARE), c=style.GREY, ls=":"))
    labels = [*(style.wrapped(label, 28) for label in decoders), "Copying every\nvisible word"]
    lengths = sorted({length for shares in decoders.values() for length in shares})
    axes.set_xscale("log")
    axes.set_xticks(lengths, [*map(str, lengths)])
    axes.minorticks_off()
    axes.set(xlabel="Words in the passage (log scale)", ylabel="Words right (%)", ylim=(0, 100))
    axes.legend(keys, labels, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=9)
    return figure
