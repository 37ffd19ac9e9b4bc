"""The summary table as people read it, for the terminal and for documents."""

import math
from collections import defaultdict
from statistics import fmean

from imdb_lab.analysis.answers import OPEN, SAME, TOO_FEW_TEXTS, Answer
from imdb_lab.analysis.findings import HOPELESS_WIDTH
from imdb_lab.analysis.metrics import METRICS, Metric
from imdb_lab.analysis.phrases import listed, points
from imdb_lab.analysis.results import BASELINE, Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.report.document.blocks import Table
from imdb_lab.training.average import FIRST_STEP, LONGEST_REACH

LEGEND = (
    "Runs is the number of seeds: trainings that differ only in their luck. Accuracies are in %, "
    "and a point is the step from 86% to 87%. Epoch is where the scored weights were taken. A "
    "score's ± is its 95% interval over seeds. The difference from the baseline has a range that "
    "allows for the luck of seeds, for the choice of test texts, and for asking several questions."
)


BEST = (
    " The best variant is the one with the best mean validation score. Some variant always has "
    "it, so only the answer says whether a lead is real."
)


def what_was_scored(results: Results) -> str:
    """One sentence for each way in which the experiment's networks were scored."""
    ways = defaultdict(list)
    for variant in (v for v in results.variants if not v.settings.is_linear):
        train = variant.settings.train
        score = f"best validation {METRICS[train.best_by].name}"
        when = {
            "steady": f"where validation loss was lowest among those within a point of the {score}",
            "best": f"with the {score}",
            "last": "at the end of training",
        }["last" if variant.settings.keeps_last else train.checkpoint]
        what = "its weights"
        if train.average and variant.steps > FIRST_STEP:
            what = f"a running average of its weights over the last {LONGEST_REACH} steps or so"
        ways[f"is tested once, using {what}, at the checkpoint {when}."].append(variant.label)
    return " ".join(
        f"Each run{f' of {listed(labels)}' * (len(ways) > 1)} {way}" for way, labels in ways.items()
    )


def legend(results: Results) -> str:
    text = LEGEND.replace("the baseline", results.baseline_name)
    return f"{text}{BEST * bool(_best(results))} {what_was_scored(results)}".strip()


def _best(results: Results) -> VariantResult | None:
    return results.winner() if len(results.finished) > 1 else None


def _name(results: Results, variant: VariantResult) -> str:
    return variant.label + " (best)" * (variant is _best(results))


def all_answers(experiments: list[Results]) -> Table:
    rows = [
        [
            results.record.name,
            _name(results, variant),
            _with_interval(metric, *variant.interval(metric.score_name))
            + f" ({metric.name})" * (metric.name != "accuracy"),
            "" if answer.word == BASELINE else _gap(results, answer),
            short_answer(answer),
        ]
        for results in experiments
        for variant in results.variants
        for metric, answer in [(results.metric, results.answers[variant.label])]
    ]
    return Table(["Experiment", "Variant", "Test", "Difference", "Answer"], rows, "llrrl")


def key_to_answers(results: Results) -> str:
    margin = results.metric.amount(results.rule.margin)
    return (
        "“Better” and “worse” mean that the gap is larger than luck could make it. “Same” means "
        f"that it is shown to be smaller than the margin of {margin}, the smallest gap worth "
        "caring about. “Open” means that neither is shown yet."
    )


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
    header = ["Variant", "Runs", "Parameters", "Epoch", "Time"]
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
                str(len(variant.done)),
                *cells,
                *(_with_interval(m, *variant.interval(m.score_name)) for m in metrics),
                *(_against_imbalance(variant) if results.is_unbalanced else []),
                "" if answer.word == BASELINE else _gap(results, answer),
                short_answer(answer),
            ]
        )
    align = "l" + "r" * (len(header) - 1)
    if len(rows) == 1:
        return Table(header, [rows[0][:-2]], align)
    return Table([*header, "Difference", "Answer"], rows, f"{align}rl")
