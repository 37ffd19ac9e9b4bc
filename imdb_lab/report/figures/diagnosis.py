"""diagnosis.png: a panel for each family of probes that applies."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from imdb_lab.analysis.reasons import costliest, measured, of_case
from imdb_lab.analysis.results import Results
from imdb_lab.report.figures import style
from imdb_lab.store import diagnosis as probes
from imdb_lab.store.diagnosis import Diagnosis, Measure


@dataclass(frozen=True)
class Panel:
    title: str
    y_label: str
    cases: dict[str, dict[str, Measure]]  # by the label under it, then by variant
    x_label: str = ""
    shows_change: bool = False


def panels(diagnosis: Diagnosis) -> list[Panel]:
    def by_case(probe: str) -> dict[str, dict[str, Measure]]:
        cases = (m.case for each in measured(diagnosis, probe).values() for m in each)
        return {case: of_case(diagnosis, probe, case) for case in cases if case != probes.OVERALL}

    def extreme(probe: str, pick: int) -> dict[str, Measure]:
        found = measured(diagnosis, probe).items()
        return {label: sorted(each, key=lambda m: m.value or 0)[pick] for label, each in found}

    costs = {
        probes.SHUFFLED: costliest(diagnosis, probes.SHUFFLED),
        probes.UNIFORM: costliest(diagnosis, probes.UNIFORM),
        "main head off": costliest(diagnosis, probes.HEAD_OFF),
    }
    spread = {
        "least even head": extreme(probes.EVENNESS, 0),
        "most even head": extreme(probes.EVENNESS, -1),
        "likeness of heads": extreme(probes.LIKENESS, -1),
    }
    accuracy, calibration = "Accuracy (%)", by_case(probes.CALIBRATION)
    every = [
        Panel("What the models rely on", "Change in accuracy (points)", costs, shows_change=True),
        Panel("How the heads attend", "Evenness or likeness (%)", spread),
        Panel("Short made-up reviews", "Passed (%)", by_case(probes.BEHAVIOUR)),
        Panel("By length", accuracy, by_case(probes.LENGTH), "Words"),
        Panel("By rating", accuracy, by_case(probes.STARS), "Stars"),
        Panel(
            "Too sure if below 0", "Accuracy − confidence (points)", calibration, "Confidence", True
        ),
    ]
    return [panel for panel in every if any(panel.cases.values())]


@style.styled
def draw_diagnosis(results: Results, diagnosis: Diagnosis) -> Figure:
    labels, shown = list(diagnosis.measures)[: len(style.COLOURS)], panels(diagnosis)
    note = "Bars are 95% intervals over texts, for these trained models."
    if len(labels) < len(diagnosis.measures):
        note += f" The first {len(labels)} variants; diagnosis.csv has all."
    rows = math.ceil(len(shown) / 2)
    names = [style.wrapped(label, 28) for label in labels]
    figure = style.titled_figure(results, 10, 2.7 * rows + 0.25 * math.ceil(len(names) / 4), note)
    for index, panel in enumerate(shown, 1):
        _draw_panel(figure.add_subplot(rows, 2, index), panel, labels)
    keys = [
        Line2D([], [], color=colour, marker=marker, linestyle="")
        for _, colour, marker in zip(labels, style.COLOURS, style.MARKERS, strict=False)
    ]
    figure.legend(keys, names, loc="outside lower center", ncols=min(len(names), 4))
    return figure


def _draw_panel(axes: Axes, panel: Panel, labels: list[str]) -> None:
    cases = {name: found for name, found in panel.cases.items() if found}
    offsets = (np.arange(len(labels)) - (len(labels) - 1) / 2) * min(0.14, 0.7 / len(labels))
    for x, found in enumerate(cases.values()):
        for index, label in enumerate(labels):
            if (m := found.get(label)) is None:
                continue
            numbers = (m.change, m.change_low, m.change_high) if panel.shows_change else None
            value, low, high = 100 * np.array(numbers or (m.value, m.low, m.high), float)
            at, colour = x + offsets[index], style.COLOURS[index]
            axes.plot([at, at], [low, high], color=colour, linewidth=1.2)
            axes.plot(at, value, style.MARKERS[index], color=colour, markersize=4.5)
    if panel.shows_change:
        axes.axhline(0, color="black", linewidth=0.8)
    elif not panel.x_label:
        axes.set_ylim(-3, 103)
    axes.set_xticks(range(len(cases)), [style.wrapped(case, 11) for case in cases], fontsize=9)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    axes.set_xlim(-0.5, len(cases) - 0.5)
    axes.grid(axis="x", visible=False)
