"""time.png: what each variant's accuracy costs."""

import math

import numpy as np
from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.report.figures import style


@style.styled
def draw_time(results: Results) -> Figure:
    variants, note = style.shown_variants(results)
    if any(np.isnan(variant.evidence_seconds) for variant in variants):
        note += " Some runs didn't record the time of counting their evidence, so it is left out."
    # One step often changes little, so a ladder's points would hide each other.
    draw = _as_rows if results.record.stepwise else _as_points
    return draw(results, variants, f"Lines are 95% intervals over seeds.{note}")


def _parts(variants: list[VariantResult]) -> dict[str, np.ndarray]:
    """Seconds for each variant, by what they were spent on."""
    parts = {
        "training steps": [variant.mean("train_seconds") for variant in variants],
        "counting evidence": [variant.evidence_seconds for variant in variants],
        "pretraining": [variant.pretrain_seconds for variant in variants],
    }
    known = {name: np.nan_to_num(seconds) for name, seconds in parts.items()}
    return {name: s for name, s in known.items() if s.any() or name == "training steps"}


def _as_rows(results: Results, variants: list[VariantResult], note: str) -> Figure:
    labels, rows = [style.wrapped(variant.label, 34) for variant in variants], range(len(variants))
    lines = max(label.count("\n") + 1 for label in labels)
    figure = style.titled_figure(results, 9, 1.2 + (0.17 * lines + 0.1) * len(variants), note)
    scores, times = figure.subplots(1, 2, sharey=True)
    mean, low, high = 100 * np.transpose([v.interval("test_accuracy") for v in variants])
    scores.hlines(rows, low, high, color=style.BLUE, alpha=0.5)
    scores.plot(mean, rows, "D", color=style.BLUE, markersize=5)
    scores.set_yticks(rows, labels, fontsize=9)
    scores.set(xlabel="Test accuracy (%)", ylim=(len(variants) - 0.4, -0.6))
    total = np.zeros(len(variants))
    for (name, seconds), colour in zip(_parts(variants).items(), style.COLOURS, strict=False):
        bars = times.barh(rows, seconds, 0.6, total, color=colour, label=name)
        total = total + seconds
    times.bar_label(bars, [f"{seconds:.0f}" for seconds in total], padding=3, size=8)
    times.set(xlabel="Time of a run (s)", xlim=(0, 1.12 * max(total.max(), 0.01)))
    times.grid(axis="y", visible=False)
    times.tick_params(axis="y", length=0)
    figure.legend(loc="outside lower right", ncols=3)
    return figure


def _as_points(results: Results, variants: list[VariantResult], note: str) -> Figure:
    labels = [style.wrapped(variant.label, 36) for variant in variants]
    columns = math.ceil(len(variants) / 24)
    height = max(3.6, 0.21 * sum(label.count("\n") + 1 for label in labels) / columns + 0.5)
    figure = style.titled_figure(results, 6 + 3 * columns, height, note)
    axes, count, keys = figure.subplots(), len(style.COLOURS), []
    seconds = np.maximum(sum(_parts(variants).values()), 0.01)
    for index, (variant, x) in enumerate(zip(variants, seconds, strict=True)):
        mean, low, high = 100 * np.array(variant.interval("test_accuracy"))
        colour, marker = (
            style.COLOURS[index % count],
            style.MARKERS[(index + index // count) % count],
        )
        axes.plot([x, x], [low, high], color=colour, alpha=0.5)
        keys += axes.plot(x, mean, marker, color=colour, markersize=8)
    if max(seconds) > 20 * min(seconds):
        axes.set_xscale("log")
        style.plain_log_ticks(axes.xaxis)
    else:
        axes.set_xlim(0, 1.1 * max(seconds))
    included = "".join(f", {name} included" for name in list(_parts(variants))[1:])
    axes.set(xlabel=f"Training time of a run{included} (s)", ylabel="Test accuracy (%)")
    axes.legend(keys, labels, loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=9, ncols=columns)
    return figure
