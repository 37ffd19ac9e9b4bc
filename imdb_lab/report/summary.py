"""The summary table as people read it, for the terminal and for documents."""

import math
from statistics import fmean

from imdb_lab.analysis.phrases import points
from imdb_lab.analysis.results import BASELINE, Results, VariantResult
from imdb_lab.analysis.tables import pretraining_table
from imdb_lab.report.blocks import Block, Paragraph, Table

LEGEND = (
    "Accuracies are in %, and differences from the baseline in points. ± gives a 95% interval: "
    "over seeds for an accuracy, over seeds and test reviews for a difference. Verdicts allow "
    "for the number of comparisons (Holm). Epoch is where the scored checkpoint was taken."
)


def legend(results: Results) -> str:
    return LEGEND.replace("the baseline", results.baseline_name)


def _with_margin(mean: float, low: float, high: float, signed: bool = False) -> str:
    if math.isnan(mean):
        return "–"
    if math.isnan(low):
        return points(mean, signed)
    if math.isclose(mean - low, high - mean, abs_tol=1e-9):
        return f"{points(mean, signed)} ± {points(high - mean)}"
    # One end was cut at the limit of the scale, so no single margin gives both.
    return f"{points(mean, signed)} ({points(low, signed)} to {points(high, signed)})"


def _time(variant: VariantResult) -> str:
    before = f"{variant.pretrain_seconds:.0f} + " if variant.pretraining else ""
    return f"{before}{variant.mean('train_seconds'):.0f} s"


def _against_imbalance(variant: VariantResult) -> list[str]:
    f1 = fmean(variant.macro_f1.values()) if variant.done else None
    return [
        "–" if score is None else points(score) for score in (f1, variant.record.census.majority)
    ]


def readable_pretraining(results: Results) -> list[Block]:
    """A table of the finished pretraining runs and its key, or nothing."""
    table = pretraining_table(results)
    if table.empty:
        return []
    formats = {
        "reviews": ("Reviews", "{:,}"),
        "removed": ("Left out", "{:,}"),
        "train_seconds": ("Time", "{:.0f} s"),
        "held_out_loss": ("Held-out loss", "{:.2f}"),
        "unigram_loss": ("Unigram loss", "{:.2f}"),
        "coverage": ("Words found", "{:.1%}"),
    }
    scores = table[list(formats)].astype(object).fillna(0)
    shown = [name for name in formats if scores[name].any()]
    rows = [
        [label, *(formats[name][1].format(row[name]) if row[name] else "–" for name in shown)]
        for label, row in zip(table["variant"], scores.to_dict("records"), strict=True)
    ]
    header = ["Pretraining for", *(formats[name][0] for name in shown)]
    key = ["A time such as 90 + 40 s is pretraining, done once, plus each seed's training."]
    if "removed" in shown:
        key.append("Reviews are left out when they also stand in validation or test.")
    if "held_out_loss" in shown:
        key.append(
            "Losses are per predicted token of the validation reviews; the unigram model knows "
            "only how common each token is."
        )
    if "denoise" in set(table["objective"]):
        key.append("denoise can copy most of its tokens, so objectives' losses don't compare.")
    return [Table(header, rows, "l" + "r" * len(shown)), Paragraph(" ".join(key))]


def readable_summary(results: Results) -> Table:
    header = ["Variant", "Runs", "Parameters", "Epoch", "Time", "Validation", "Test"]
    header += ["Macro F1", "Majority"] * results.is_unbalanced
    rows = []
    for variant in results.variants:
        cells = ["–"] * 4
        if variant.done:
            cells = [
                f"{variant.mean('params'):,.0f}",
                "–" if variant.settings.is_linear else f"{variant.mean('best_epoch'):.2f}",
                _time(variant),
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
                *(_against_imbalance(variant) if results.is_unbalanced else []),
                "" if verdict.word == BASELINE else gap,
                verdict.word,
            ]
        )
    align = "l" + "r" * (len(header) - 1)
    if len(rows) == 1:
        return Table(header, [rows[0][:-2]], align)
    return Table([*header, "Difference", "Verdict"], rows, f"{align}rl")
