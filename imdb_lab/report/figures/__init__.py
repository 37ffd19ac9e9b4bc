"""The figures of an experiment."""

from collections.abc import Callable, Collection

from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.report.figures import (
    comparison,
    curves,
    diagnosis,
    heatmap,
    lines,
    overfitting,
    pretraining,
    search,
    training_time,
)

CAPTIONS = {
    "lines": "Mean test score against the swept setting, with a line for each variant.",
    "curves": "Loss and accuracy in the course of training.",
    "comparison": "Each seed's test score, and each variant's difference from its baseline.",
    "overfitting": "Each variant's training and validation loss.",
    "diagnosis": "What the trained models rely on, and where they go wrong.",
    "heatmap": "Mean test score at each point of the grid.",
    "time": "Mean test accuracy against the time spent in training steps.",
    "pretraining": "Each language model's loss in the course of pretraining, against a unigram "
    "model's.",
    "reconstruction": "How much of a held-out passage each decoder rebuilds, by its length.",
    "tuning": "Each variant's validation score at each value that was tried for it.",
    "search_progress": "The best validation score against the training time spent.",
    "search_parameters": "Each trial's validation score against each parameter.",
    "search_parallel": "Each trial as a line through its parameters and its score.",
}


def draw_figures(results: Results, only: Collection[str] = CAPTIONS) -> dict[str, Figure]:
    """The figures that apply, by file stem."""
    of_trials = any(name.startswith(("search", "tuning")) for name in only)
    figures = search.draw_search(results) if of_trials else {}
    draw: dict[str, Callable[[Results], Figure]] = {}
    if runs := pretraining.with_curves(results):
        draw["pretraining"] = lambda r: pretraining.draw_pretraining(r, runs)
        if decoders := pretraining.with_reconstruction(runs):
            draw["reconstruction"] = lambda r: pretraining.draw_reconstruction(r, decoders)
    if results.finished:
        if crossed := lines.find_lines(results):
            draw["lines"] = lambda r: lines.draw_lines(r, crossed)
        draw["curves"] = curves.draw_curves
        draw["comparison"] = comparison.draw_comparison
        draw["overfitting"] = overfitting.draw_overfitting
        if found := results.diagnosis:
            draw["diagnosis"] = lambda r: diagnosis.draw_diagnosis(r, found)
        if len(results.record.grid) == 2:
            draw["heatmap"] = heatmap.draw_heatmap
        if len(results.finished) > 1:
            draw["time"] = training_time.draw_time
    return figures | {name: draw[name](results) for name in draw if name in only}
