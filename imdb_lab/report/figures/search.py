"""The three figures of a search, and the one of tuned variants."""

import math
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from imdb_lab.analysis.metrics import METRICS
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import trials_table
from imdb_lab.analysis.tuning import chosen
from imdb_lab.config.values import show
from imdb_lab.report.figures import style

NOTE = "One seed a trial, so the best scores are partly luck."


@dataclass(frozen=True)
class Scale:
    """Where a parameter's values lie on an axis from 0 to 1."""

    positions: np.ndarray
    ticks: dict[float, str]


def scale_of(values: list, choices: list | None, log: bool) -> Scale:
    if choices is None and len(set(values)) > 1:
        numbers = np.log(values) if log else np.array(values, dtype=float)
        low, span = numbers.min(), np.ptp(numbers)
        marks = np.linspace(low, low + span, 4)
        marks = np.array([float(f"{m:.2g}") for m in (np.exp(marks) if log else marks)])
        if all(float(value).is_integer() for value in values):
            marks = marks.round()
        places = ((np.log(marks) if log else marks) - low) / span
        return Scale(
            (numbers - low) / span, dict(zip(places, map(show, marks.tolist()), strict=True))
        )
    names = [show(choice) for choice in choices or values[:1]]
    places = np.linspace(0, 1, len(names)) if len(names) > 1 else np.array([0.5])
    return Scale(
        places[[names.index(show(v)) for v in values]], dict(zip(places, names, strict=True))
    )


@style.styled
def draw_search(results: Results) -> dict[str, Figure]:
    search, trials = results.record.search, trials_table(results)
    if search is None or trials.empty or not (done := trials["status"] == "done").any():
        return {}
    by_loss = search.objective == "val_loss"
    metric = METRICS[search.objective.removeprefix("val_")]
    label = f"Validation {metric.name}" + " (%)" * metric.is_share
    if results.record.tunes:
        return {"tuning": _tuning(results, search.objective, metric.scale, label)}
    trials["score"] = trials[search.objective] * metric.scale
    trials["minutes"] = trials["train_seconds"].cumsum() / 60
    values = [trial.values for trial, kept in zip(search.trials, done, strict=True) if kept]
    scales = {
        key: scale_of([v[key] for v in values], space.get("values"), space.get("log", False))
        for key, space in results.record.config["search"]["parameters"].items()
    }
    return {
        "search_progress": _progress(results, trials[done], label, by_loss),
        "search_parameters": _parameters(results, trials[done], scales, label),
        "search_parallel": _parallel(
            results, trials[done]["score"].to_numpy(), scales, label, by_loss
        ),
    }


def _tuning(results: Results, objective: str, factor: int, label: str) -> Figure:
    """A panel for each searched setting, with the trials of each variant that uses it."""
    variants = results.variants[: len(style.COLOURS)]
    tried = [results.trials_of(variant) for variant in variants]
    spaces = results.record.config["search"]["parameters"]
    keys = [key for key in spaces if any(key in t.values for mine in tried for t, _ in mine)]
    note = "One seed a trial. A ring marks the value that was chosen."
    if len(variants) < len(results.variants):
        note += f" The first {len(variants)} of {len(results.variants)} variants."
    columns = min(len(keys), 3) or 1
    rows = math.ceil(len(keys) / columns) or 1
    figure = style.titled_figure(results, 9, 3.4 * rows + 0.5, note)
    panels, lines = figure.subplots(rows, columns, sharey=True, squeeze=False), {}
    for axes, key in zip(panels.flat, keys, strict=False):
        found = [(n, t, s) for n, mine in enumerate(tried) for t, s in mine if key in t.values]
        choices = spaces[key].get("values")
        if choices and all(type(choice) in (int, float) for choice in choices):
            choices = sorted(choices)
        scale = scale_of(
            [t.values[key] for _, t, _ in found], choices, spaces[key].get("log", False)
        )
        dots = sorted(zip(scale.positions, found, strict=True), key=lambda dot: dot[0])
        for number in dict.fromkeys(n for n, _, _ in found):
            mine = [(x, t, factor * getattr(s, objective)) for x, (n, t, s) in dots if n == number]
            places, trials, scores = zip(*mine, strict=True)
            # A line only where nothing else changes along it.
            is_line = (
                len({(len(t.values), t.stop_epoch) for t in trials}) == len(trials[0].values) == 1
            )
            look: Any = {"color": style.COLOURS[number], "markersize": 5}
            (lines[number],) = axes.plot(
                places, scores, style.MARKERS[number] + "-" * is_line, **look
            )
            best = chosen(results, variants[number]).items()
            for x, _, score in (dot for dot in mine if best and best <= dot[1].values.items()):
                axes.plot(x, score, "o", **look | {"markersize": 13, "fillstyle": "none"})
        axes.set_xticks([*scale.ticks], [*scale.ticks.values()], size=9)
        axes.set(xlabel=key, xlim=(-0.1, 1.1))
    for axes in panels.flat[len(keys) :]:
        axes.set_visible(False)
    for axes in panels[:, 0]:
        axes.set_ylabel(label)
    names = [style.wrapped(variants[number].label, 22) for number in sorted(lines)]
    figure.legend(
        [lines[n] for n in sorted(lines)], names, loc="outside lower center", ncols=6, fontsize=9
    )
    return figure


def _dots(axes: mpl.axes.Axes, x: np.ndarray, trials: pd.DataFrame) -> list:
    """A dot for each trial. Hyperband's differ in length, so each length has its own look."""
    stops = trials["stop_epoch"].astype(float).fillna(0).to_numpy()
    keys = []
    for stop, colour, marker in zip(np.unique(stops), style.COLOURS, style.MARKERS, strict=False):
        label = f"Trained to epoch {stop:.3g}" if stop else "A trial"
        alike = stops == stop
        look = {"color": colour, "alpha": 0.75, "label": label}
        keys += axes.plot(x[alike], trials["score"][alike], marker, **look)  # type: ignore[arg-type]
    return keys


def _progress(results: Results, trials: pd.DataFrame, label: str, by_loss: bool) -> Figure:
    figure = style.titled_figure(results, 8, 4, NOTE)
    axes = figure.subplots()
    best = trials["score"].cummin() if by_loss else trials["score"].cummax()
    axes.step(trials["minutes"], best, where="post", color="black", label="Best so far")
    _dots(axes, trials["minutes"].to_numpy(), trials)
    axes.set(xlabel="Training time spent, summed over workers (min)", ylabel=label, xlim=(0, None))
    figure.legend(loc="outside lower center", ncols=4, fontsize=9)
    return figure


def _parameters(
    results: Results, trials: pd.DataFrame, scales: dict[str, Scale], label: str
) -> Figure:
    columns = 2 if len(scales) == 4 else min(len(scales), 3)
    rows = math.ceil(len(scales) / columns)
    figure = style.titled_figure(results, 9.5, 2.7 * rows + 0.4, NOTE)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False)
    for axes, (key, scale) in zip(panels.flat, scales.items(), strict=False):
        keys = _dots(axes, scale.positions, trials)
        crowded = sum(map(len, scale.ticks.values())) > 26
        axes.set_xticks([*scale.ticks], [*scale.ticks.values()], size=9, rotation=25 * crowded)
        axes.set(xlabel=key, xlim=(-0.15, 1.15))
    for axes in panels.flat[len(scales) :]:
        axes.set_visible(False)
    for axes in panels[:, 0]:
        axes.set_ylabel(label)
    figure.legend(handles=keys, loc="outside lower center", ncols=4, fontsize=9)
    return figure


def _parallel(
    results: Results, scores: np.ndarray, scales: dict[str, Scale], label: str, by_loss: bool
) -> Figure:
    figure = style.titled_figure(results, max(8, 1.5 * len(scales) + 2.5), 4.2, NOTE)
    axes = figure.subplots()
    norm = Normalize(scores.min() - 1e-6, scores.max() + 1e-6)
    colours = ScalarMappable(norm, "cividis" if by_loss else "cividis_r")  # the best are darkest
    lines = np.column_stack([*(scale.positions for scale in scales.values()), norm(scores)])
    for index in np.argsort(-scores if by_loss else scores):
        axes.plot(lines[index], color=colours.to_rgba(scores[index]), linewidth=1.6, alpha=0.85)
    plate = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1.5}
    for x, scale in enumerate(scales.values()):
        axes.axvline(x, color="black", linewidth=0.8)
        for y, text in scale.ticks.items():
            axes.text(x - 0.04, y, text, ha="right", va="center", size=9, bbox=plate)
    names = [key.replace(".", ".\n") for key in scales]
    axes.set_xticks(range(len(scales) + 1), [*names, "score"], size=9)
    axes.set(yticks=[], xlim=(-0.6, len(scales)), ylim=(-0.05, 1.05))
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    # The colour bar doubles as the last axis.
    bar = axes.inset_axes((len(scales), 0, 0.12, 1), transform=axes.transData)
    figure.colorbar(colours, cax=bar, label=label)
    return figure
