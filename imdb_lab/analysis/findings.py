"""What the numbers say, in sentences computed from them."""

from collections import defaultdict

import numpy as np

from imdb_lab.analysis.answers import BETTER, OPEN, SAME, WORSE
from imdb_lab.analysis.learning import learning, milestone
from imdb_lab.analysis.metrics import METRICS
from imdb_lab.analysis.phrases import listed
from imdb_lab.analysis.results import BASELINE, Results
from imdb_lab.analysis.tables import trials_table
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.variants import label_of

NOTABLE_RATIO = 1.2  # of times; a machine's own speed drifts by less
HOPELESS_WIDTH = 50  # points; an interval this wide is not worth quoting


def findings(results: Results) -> list[str]:
    return comparisons(results) + differences(results)


def comparisons(results: Results) -> list[str]:
    if not results.finished:
        return ["No run has finished."]
    sentences = search_findings(results)
    sentences += [_against_baseline(results, variant) for variant in results.finished]
    sentences += pretraining_findings(results)
    if len(results.finished) > 1 and (winner := results.winner()):
        metric = METRICS["f1" if results.best_by == "f1" else "accuracy"]
        score = winner.mean(metric.score_name.replace("test_", "val_").replace("macro_", ""))
        sentences.append(
            f"The best variant is {winner.label}, with a mean validation {metric.name} of "
            f"{metric.score(score)} and a loss of {winner.mean('val_loss'):.3f}. "
            "Some variant always leads; the answers say whether a gap is real."
        )
    return sentences


def differences(results: Results) -> list[str]:
    """What sets the variants apart, besides their scores."""
    if len(results.finished) < 2:
        return []
    quick, *_, slow = sorted(results.finished, key=lambda variant: variant.mean("train_seconds"))
    least, most = quick.mean("train_seconds"), slow.mean("train_seconds")
    apart = ", apart from pretraining" if results.has_pretraining else ""
    time = (
        f"A run's training took from {least:.0f} s ({quick.label}) to {most:.0f} s ({slow.label})"
    )
    is_notable = most > NOTABLE_RATIO * least > 0
    ratio = f"{most / least:.1f} times as long" if is_notable else "about the same"
    small, *_, large = sorted(results.finished, key=lambda variant: variant.mean("params"))
    sizes = [f"{v.mean('params'):,.0f} parameters ({v.label})" for v in (small, large)]
    size = f"The models have from {sizes[0]} to {sizes[1]}."
    if small.mean("params") == large.mean("params"):
        size = f"Every model has {small.mean('params'):,.0f} parameters."
    return [f"{time}{apart}: {ratio}.", size, *_about_speed(results)]


def _about_speed(results: Results) -> list[str]:
    by_epoch = defaultdict(list)
    for label, found in learning(results).items():
        by_epoch[round(np.nan_to_num(found.milestone_epoch, nan=np.inf), 2)].append(label)
    if sum(map(len, by_epoch.values())) < 2 or min(by_epoch) == np.inf:
        return []
    parts = [
        f"{f'by epoch {epoch:g}' if epoch < np.inf else 'never'} for "
        f"{listed(labels) if len(by_epoch) > 1 else 'every neural variant'}"
        for epoch, labels in sorted(by_epoch.items())
    ]
    return [f"Mean validation accuracy reached {milestone(results):.0%} {'; '.join(parts)}."]


def _against_baseline(results: Results, variant: VariantResult) -> str:
    metric, answer = results.metric, results.answers[variant.label]
    mean, low, high = map(metric.score, variant.interval(metric.score_name))
    label, baseline = variant.label, results.baseline_of(variant).label
    if answer.word == BASELINE:
        which = "a" if results.record.pointwise else "the"
        role = f", {which} baseline," if len(results.variants) > 1 else ""
        sentence = f"{label}{role} has a test {metric.name} of {mean}"
        if len(variant.done) > 1 and low != high:
            sentence += f" (95% interval over {len(variant.done)} seeds: {low} to {high})"
        return f"{sentence}."
    unit = " points" * metric.is_share
    gap = (
        f"The gap is {metric.number(answer.difference, True)}{unit}, and allowing for luck it lies "
        f"between {metric.number(answer.low, True)} and {metric.number(answer.high, True)}."
    )
    if answer.word in (BETTER, WORSE):
        return f"{label} is {answer.word} than {baseline}. {gap}"
    if answer.word == SAME:
        tiny = " So there is one, but too small to matter." * answer.is_real
        return f"{label} is the same as {baseline}, within the margin. {gap}{tiny}"
    if not answer.high - answer.low < HOPELESS_WIDTH * metric.point:
        scores = list(map(metric.score, sorted(variant.values(metric.score_name))))
        gap = f"It scored {' to '.join(dict.fromkeys([scores[0], scores[-1]]))}."
    return f"{label} against {baseline} is open: {answer.why_open}. {gap}"


def pretraining_findings(results: Results) -> list[str]:
    """Said only where pretraining is all that sets a variant apart from its baseline."""

    def apart_from_pretraining(variant: VariantResult) -> dict[str, object]:
        return {k: v for k, v in variant.settings.changed().items() if "pretrain." not in k}

    by_answer = defaultdict(list)
    for variant in results.finished:
        baseline = results.baseline_of(variant)
        alike = apart_from_pretraining(variant) == apart_from_pretraining(baseline)
        if alike and variant.record.pretrained and not baseline.record.pretrained:
            by_answer[results.answers[variant.label].word].append(variant.label)
    leads = {
        BETTER: "Pretraining helped",
        SAME: "Pretraining gave no help worth caring about at this size",
        OPEN: "Whether pretraining helped is still open",
        WORSE: "Pretraining did harm at this size",
    }
    return [f"{leads[word]}: {listed(by_answer[word])}." for word in leads if by_answer[word]]


def search_findings(results: Results) -> list[str]:
    search, trials = results.record.search, trials_table(results)
    if search is None or trials.empty or not (trials["status"] == "done").any():
        return []
    by_loss = search.objective == "val_loss"
    best = trials.loc[trials["val_loss"].idxmin() if by_loss else trials["val_accuracy"].idxmax()]
    style, name = (".3f", "loss") if by_loss else (".2%", "accuracy")
    sentences = [
        f"The {search.method} search ran {trials['trial'].count()} trials. The best, trial "
        f"{best['trial']}, had a validation {name} of {best[search.objective]:{style}}. The best "
        "of many noisy scores is biased upward, so the finalists and the default are trained again "
        "on fresh seeds."
    ]
    for variant in results.finished:
        values = {k: v for k, v in variant.record.settings.items() if k in results.record.varied}
        lead = "Being deterministic" if variant.settings.is_linear else "On fresh seeds"
        sentences.append(
            f"{lead}, {variant.label} ({label_of(values)}) had a mean validation {name} "
            f"of {variant.mean(search.objective):{style}}."
        )
    return sentences
