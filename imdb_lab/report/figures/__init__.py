"""The figures of an experiment."""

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
    "search_progress": "The best validation score against the training time spent.",
    "search_parameters": "Each trial's validation score against each parameter.",
    "search_parallel": "Each trial as a line through its parameters and its score.",
}


def draw_figures(results: Results) -> dict[str, Figure]:
    """The figures that apply, by file stem."""
    figures = search.draw_search(results)
    if runs := pretraining.with_curves(results):
        figures["pretraining"] = pretraining.draw_pretraining(results, runs)
        if decoders := pretraining.with_reconstruction(runs):
            figures["reconstruction"] = pretraining.draw_reconstruction(results, decoders)
    if results.finished:
        if crossed := lines.find_lines(results):
            figures["lines"] = lines.draw_lines(results, crossed)
        figures["curves"] = curves.draw_curves(results)
        figures["comparison"] = comparison.draw_comparison(results)
        figures["overfitting"] = overfitting.draw_overfitting(results)
        if found := results.diagnosis:
            figures["diagnosis"] = diagnosis.draw_diagnosis(results, found)
        if len(results.record.grid) == 2:
            figures["heatmap"] = heatmap.draw_heatmap(results)
        if len(results.finished) > 1:
            figures["time"] = training_time.draw_time(results)
    return figures
