"""Curves that grow in a notebook's cell while its sweep trains."""

import sys
import time
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from imdb_lab.report.figures import style
from imdb_lab.report.pages.index import training
from imdb_lab.report.pages.overview import overview
from imdb_lab.store.activity import running_sweeps

PATIENCE = 10  # a drawing is followed by a pause this many times as long
PANELS = {"val_accuracy": "Validation accuracy", "val_loss": "Validation loss"}

Curves = dict[str, list[dict[str, list[float]]]]  # by label, one for each run


def in_notebook() -> bool:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return hasattr(shell, "kernel")


class InlineCurves:
    def __init__(self, folder: Path) -> None:
        self._folder, self._shown = folder, Curves()
        self._output: Any = None
        self._not_before = 0.0

    def update_if_due(self) -> None:
        if (started := time.monotonic()) >= self._not_before:
            self.update()
            self._not_before = started + max(1, PATIENCE * (time.monotonic() - started))

    def update(self) -> None:
        from IPython.display import Image, display

        if (found := _curves(self._folder)) and found != self._shown:
            self._shown, picture = found, Image(style.render(_draw(found)), width=800)
            if self._output:
                self._output.update(picture)
            else:
                self._output = display(picture, display_id=True)


def _curves(folder: Path) -> Curves:
    sweeps = [sweep for sweep in running_sweeps(folder.parent) if sweep.experiment == folder.name]
    growing = {run["id"]: run for sweep in sweeps for run in training(folder.parent, sweep)}
    growing = {run_id: run for run_id, run in growing.items() if run["curves"]["epoch"]}
    found = {
        variant["label"]: [growing.pop(run["id"], run)["curves"] for run in variant["runs"]]
        for variant in overview(folder).variants
    } | {run["title"]: [run["curves"]] for run in growing.values()}
    begun = [label for label, runs in found.items() if any(run["epoch"] for run in runs)]
    if begun and len(found) <= len(style.COLOURS):
        return found  # so that each keeps its colour
    return {label: found[label] for label in begun[-len(style.COLOURS) :]}


@style.styled
def _draw(found: Curves) -> Figure:
    figure = Figure((10, 3.2))
    for axes, (measure, name) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        for runs, colour in zip(found.values(), style.COLOURS, strict=False):
            for run in runs:
                axes.plot(run["epoch"], run[measure], ".-", color=colour)
        axes.set(xlabel="Epoch", title=name)
    keys = [Line2D([], [], color=colour) for colour in style.COLOURS[: len(found)]]
    labels = [style.wrapped(label, 24) for label in found]
    figure.legend(keys, labels, loc="outside right upper", title="A line for each run")
    return figure
