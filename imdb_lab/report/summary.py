"""The summary table as people read it, for the terminal and for documents."""

import math

from imdb_lab.analysis.findings import points
from imdb_lab.analysis.results import BASELINE, Results
from imdb_lab.report.blocks import Table

LEGEND = (
    "Accuracies are in %, and differences from the baseline in points. ± gives a 95% interval: "
    "over seeds for an accuracy, over seeds and test reviews for a difference. Verdicts allow "
    "for the number of comparisons (Holm). Epoch is where the scored checkpoint was taken."
)


def _with_margin(mean: float, low: float, high: float, signed: bool = False) -> str:
    if math.isnan(mean):
        return "–"
    margin = "" if math.isnan(low) else f" ± {points(max(mean - low, high - mean))}"
    return points(mean, signed) + margin


def readable_summary(results: Results) -> Table:
    header = ["Variant", "Runs", "Parameters", "Epoch", "Time", "Validation", "Test"]
    rows = []
    for variant in results.variants:
        cells = ["–"] * 4
        if variant.done:
            cells = [
                f"{variant.mean('params'):,.0f}",
                "–" if variant.settings.is_linear else f"{variant.mean('best_epoch'):.2f}",
                f"{variant.mean('train_seconds'):.0f} s",
                points(variant.mean("val_accuracy")),
            ]
        verdict = results.verdicts[variant.label]
        gap = _with_margin(verdict.difference, verdict.low, verdict.high, signed=True)
        rows.append(
            [
                variant.label,
                str(len(variant.done)),
                *cells,
                _with_margin(*variant.interval("test_accuracy")),
                "" if verdict.word == BASELINE else gap,
                verdict.word,
            ]
        )
    if len(rows) == 1:
        return Table(header, [rows[0][:-2]], "lrrrrrr")
    return Table([*header, "Difference", "Verdict"], rows, "lrrrrrrrl")
