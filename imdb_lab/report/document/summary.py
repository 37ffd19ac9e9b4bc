"""The summary table as people read it, for the terminal and for documents."""

import math
from collections import defaultdict
from statistics import fmean

from imdb_lab.analysis.answers import OPEN, SAME, TOO_FEW_TEXTS, Answer
from imdb_lab.analysis.metrics import METRICS, Metric
from imdb_lab.analysis.phrases import listed, points
from imdb_lab.analysis.results import BASELINE, Results
from imdb_lab.analysis.tuning import chosen
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.variants import label_of
from imdb_lab.report.document.blocks import Table
from imdb_lab.training.average import FIRST_STEP

HOPELESS_WIDTH = 50  # points; an interval this wide is not worth quoting


def what_was_scored(experiments: list[Results]) -> str:
    """One sentence for each way in which the networks were scored."""
    ways = defaultdict(list)
    for variant in (v for r in experiments for v in r.variants if not v.settings.is_linear):
        train = variant.settings.train
        scores = dict.fromkeys(
            [METRICS[train.best_by].name, *["loss"] * (train.checkpoint == "steady")]
        )
        when = f"at a point in training chosen by validation {' and '.join(scores)}"
        when = "at the end of training" if variant.settings.keeps_last else when
        what = "a running average of " * (train.average and variant.steps > FIRST_STEP)
        ways[f"is tested once, using {what}its weights {when}."].append(variant.label)
    return " ".join(
        f"Each run{f' of {listed([*dict.fromkeys(labels)])}' * (len(ways) > 1)} {way}"
        for way, labels in ways.items()
    )


def legend(experiments: list[Results]) -> str:
    """The terms of the tables, as far as they occur."""
    text = (
        "Scores are in %, as means over runs that differ only in their random seed, and ± gives a "
        "95% interval. “Epoch” is where the tested weights were taken."
    )
    if any(map(_best, experiments)):
        text += " “Best” marks the best validation score."
    words = {answer.word for results in experiments for answer in results.answers.values()}
    margins = " or ".join(dict.fromkeys(r.metric.amount(r.rule.margin) for r in experiments))
    if words - {BASELINE}:
        text += (
            " A variant is “better” or “worse” if its gap is larger than luck could make it, the "
            f"“same” if the gap is shown to be under {margins}, and otherwise “open”."
        )
    for results in experiments:
        if results.record.stepwise or results.record.pointwise:
            text += f" In {results.record.name}, the gap is from {results.baseline_name}."
    return text


def _best(results: Results) -> VariantResult | None:
    return results.winner() if len(results.finished) > 1 else None


def _name(results: Results, variant: VariantResult) -> str:
    return variant.label + " (best)" * (variant is _best(results))


def _with_interval(
    metric: Metric, mean: float, low: float, high: float, signed: bool = False
) -> str:
    if math.isnan(mean):
        return "–"
    centre, start, end = (metric.number(value, signed) for value in (mean, low, high))
    if math.isnan(low) or not float(metric.number((high - low) / 2)):  # one seed, or tied ones
        return centre
    if math.isclose(mean - low, high - mean, abs_tol=1e-9):
        return f"{centre} ± {metric.number(high - mean)}"
    return f"{centre} ({start} to {end})"


def short_answer(answer: Answer) -> str:
    if answer.word == SAME and answer.is_real:
        return "same: a small, real gap"
    if answer.more_seeds:
        return f"{answer.word}: ~{answer.more_seeds} more seed{'s' * (answer.more_seeds > 1)}"
    return f"{answer.word}: too few test texts" if answer.why_open == TOO_FEW_TEXTS else answer.word


def _gap(results: Results, answer: Answer) -> str:
    if answer.word == OPEN and answer.high - answer.low >= HOPELESS_WIDTH * results.metric.point:
        return f"{results.metric.number(answer.difference, True)} (seeds disagree)"
    return _with_interval(results.metric, answer.difference, answer.low, answer.high, signed=True)


def _time(variant: VariantResult) -> str:
    before = f"{variant.pretrain_seconds:.0f} + " if variant.pretraining else ""
    counting = variant.evidence_seconds if variant.evidence_seconds > 0 else 0
    return f"{before}{counting + variant.mean('train_seconds'):.0f} s"


def _against_imbalance(variant: VariantResult) -> list[str]:
    f1 = fmean(variant.macro_f1.values()) if variant.done else None
    return [
        "–" if score is None else points(score) for score in (f1, variant.record.census.majority)
    ]


def readable_summary(results: Results) -> Table:
    tuned = {
        v.label: label_of(chosen(results, v)) for v in results.variants if results.record.tunes
    }
    header = ["Variant", *["Tuned to"] * bool(tuned), "Runs", "Parameters", "Epoch", "Time"]
    header += ["Validation" + " F1" * (results.best_by == "f1"), "Test"]
    metrics = list(dict.fromkeys([METRICS["accuracy"], results.metric]))
    header += [f"Test {metric.name}" for metric in metrics[1:]]
    header += ["Macro F1", "Majority"] * results.is_unbalanced
    rows = []
    for variant in results.variants:
        cells = ["–"] * 4
        if variant.done:
            cells = [
                f"{variant.mean('params'):,.0f}",
                "–" if variant.settings.is_linear else f"{variant.mean('best_epoch'):.2f}",
                _time(variant),
                points(variant.mean("val_f1" if results.best_by == "f1" else "val_accuracy")),
            ]
        answer = results.answers[variant.label]
        rows.append(
            [
                _name(results, variant),
                *([tuned[variant.label] or "–"] if tuned else []),
                str(len(variant.done)),
                *cells,
                *(_with_interval(m, *variant.interval(m.score_name)) for m in metrics),
                *(_against_imbalance(variant) if results.is_unbalanced else []),
                "" if answer.word == BASELINE else _gap(results, answer),
                short_answer(answer),
            ]
        )
    align = ("ll" if tuned else "l").ljust(len(header), "r")
    if len(rows) == 1:
        return Table(header, [rows[0][:-2]], align)
    return Table([*header, "Difference", "Answer"], rows, f"{align}rl")
