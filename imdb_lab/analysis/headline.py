"""The answer to an experiment's question, in a few plain sentences."""

from collections import defaultdict

import numpy as np

from imdb_lab.analysis.answers import BETTER, OPEN, SAME, WORSE, Answer
from imdb_lab.analysis.effects import Effect, effects
from imdb_lab.analysis.learning import never_learned, why_stuck
from imdb_lab.analysis.phrases import MOST_NAMED, first_few, listed
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tuning import about_ranges
from imdb_lab.analysis.variant import VariantResult


def headline(results: Results) -> list[str]:
    """The first line can stand alone: it has the names, the scores and the answers."""
    if not results.baseline.done:
        return []
    if results.record.tunes and results.record.is_searching:
        return ["There is no answer yet, because the tuning is not finished."]
    tuned = _about_tuning(results)
    lead = [" ".join([*_about_rebuilding(results), _scores(results), *_verdicts(results), *tuned])]
    if best := results.best_against_best:
        first = " ".join([_scores(best), *_verdicts(best)])
        lead = [
            f"Each variant is taken at the value that suits it best on validation. {first}",
            f"In the whole grid: {lead[0]}",
        ]
    return [
        *lead,
        *_about_stuck_seeds(results),
        *about_ranges(results),
        *_about_reach(results),
        *about_effects(results),
    ]


def _about_tuning(results: Results) -> list[str]:
    if not (results.record.tunes and results.record.search):
        return []
    tried = {trial.variant for trial in results.record.search.trials}
    untuned = [variant.label for variant in results.variants if variant.label not in tried]
    but = f" but {listed(untuned)}" if untuned else ""
    return [f"Each variant{but} was tuned separately, on validation."]


def _scores(results: Results) -> str:
    metric, record = results.metric, results.record

    def score(variant: VariantResult) -> str:
        return metric.score(variant.mean(metric.score_name))

    def named(variant: VariantResult) -> str:
        is_baseline = variant is results.baseline and not (record.stepwise or record.pointwise)
        return f"{score(variant)} for {variant.label}" + " (the baseline)" * is_baseline

    if len(results.variants) == 1:
        return f"The model has a test {metric.name} of {score(results.baseline)}."
    if len(results.finished) <= MOST_NAMED:
        return f"Test {metric.name} is {listed([named(v) for v in results.finished])}."
    low, *_, high = sorted(results.finished, key=lambda variant: variant.mean(metric.score_name))
    # In a ladder, the question is where it ends.
    also = results.finished[-1] if record.stepwise else results.baseline
    between = f", and is {named(also)}" * (also is not low and also is not high)
    return f"Test {metric.name} ranges from {named(low)} to {named(high)}{between}."


def _verdicts(results: Results) -> list[str]:
    metric, groups, sentences = results.metric, defaultdict(list), []
    for variant in results.variants:
        groups[results.answers[variant.label].word].append(variant.label)
    baseline, margin = results.baseline_name, metric.amount(results.rule.margin)

    def are(labels: list[str]) -> str:
        return "is" if len(labels) == 1 else "are"

    def with_sizes(labels: list[str]) -> str:
        sizes = (metric.amount(abs(results.answers[label].difference)) for label in labels)
        return listed([f"{label} (by {size})" for label, size in zip(labels, sizes, strict=True)])

    slight = [label for label in groups[SAME] if results.answers[label].is_real]
    for word in (BETTER, WORSE):
        if labels := groups[word]:
            sentences.append(f"{with_sizes(labels)} {are(labels)} {word} than {baseline}.")
        is_ahead = {n: metric.sign * results.answers[n].difference > 0 for n in slight}
        if labels := [label for label in slight if is_ahead[label] == (word == BETTER)]:
            sentences.append(
                f"{with_sizes(labels)} {are(labels)} slightly {word} than {baseline}: that is more "
                f"than luck, but less than the {margin} worth caring about."
            )
    twins = [
        v.label for v in results.variants if v.label in groups[SAME] and results.is_identical(v)
    ]
    if twins:
        sentences.append(
            f"{listed(twins)} {are(twins)} identical to {baseline}: every prediction is the very "
            "same, so the change has no effect at all."
        )
    if labels := [label for label in groups[SAME] if label not in slight + twins]:
        is_all = len(labels) == len(results.variants) - 1 > 1
        sentences.append(
            f"The variants are all the same: any gap from {baseline} is smaller than {margin}."
            if is_all
            else f"{listed(labels)} {are(labels)} the same as {baseline}: any gap is smaller "
            f"than {margin}."
        )
    if groups[OPEN]:
        sentences.append(f"Still open: {_what_is_open(results, groups[OPEN])}.")
    return sentences


def _what_is_open(results: Results, labels: list[str]) -> str:
    by_reason = defaultdict(list)
    for label in labels:
        by_reason[results.answers[label].why_open].append(label)
    if len(labels) > MOST_NAMED and len(by_reason) > 1:
        return f"{len(labels)} variants, which the report's table names"
    return "; ".join(
        f"{listed(alike)} ({why.replace('it needs', 'each needs') if alike[1:] else why})"
        for why, alike in by_reason.items()
    )


def _about_rebuilding(results: Results) -> list[str]:
    """Where decoders are compared, the question is about them, and not about the classifier."""
    shares = {
        results.pretraining_label(variant): run.pretraining.reconstruction
        for variant in results.finished
        if (run := variant.pretraining) and run.pretraining and run.pretraining.reconstruction
    }
    if len(shares) < 2 or "pretrain.attention" not in results.record.varied:
        return []
    length = max(set.intersection(*map(set, shares.values())))
    parts = [f"{found[length]:.0%} for {label}" for label, found in shares.items()]
    return [
        f"In passages of {length} words, the share that the decoder rebuilds rightly is "
        f"{listed(parts)}. The rest is about the classifier that starts from each encoder."
    ]


def _about_stuck_seeds(results: Results) -> list[str]:
    """A mean of runs that learned and runs that didn't describes neither kind."""
    sentences, metric, guessing = [], results.metric, never_learned(results)
    by_cause = defaultdict(list)
    for variant in results.finished:
        if variant.label in guessing:
            by_cause[why_stuck(variant)].append(variant.label)
        elif (stuck := variant.stuck).any():
            rest = np.array(variant.values(metric.score_name))[~stuck].mean()
            sentences.append(
                f"{variant.label} is unreliable: {stuck.sum()} of its {len(stuck)} seeds never got "
                f"beyond guessing. They count in its score; without them its test {metric.name} "
                f"would be {metric.score(rest)}. {why_stuck(variant)}"
            )
    never = [f"{listed(names)} never got beyond guessing. {why}" for why, names in by_cause.items()]
    return first_few(never + sentences, "More variants with seeds that didn't learn")


def _about_reach(results: Results) -> list[str]:
    """What the answers are, and are not, about."""
    sentences = []
    same = {
        side.label: side
        for variant in results.finished
        if results.answers[variant.label].word == SAME
        for side in (variant, results.baseline_of(variant))
        if not side.settings.is_linear
    }
    if not all(stuck := [run for side in same.values() for run in side.stuck]):
        count = f"{len(stuck) - sum(stuck)} of the" if any(stuck) else "All"
        sentences.append(
            f"“Same” is about runs that learn. {count} {len(stuck)} runs behind it did, but a rare "
            "seed might not."
        )
    shared = [
        v.label for v in results.finished if v.settings.used_value("pretrain.seed") is not None
    ]
    if shared and len(results.variants) > 1:
        sentences.append(
            f"The seeds of {listed(shared)} share one pretraining (pretrain.seed), so the answer "
            "is about that one pretrained model."
        )
    return sentences


def about_effects(results: Results) -> list[str]:
    found = effects(results)
    sentences = [_about_effect(results, effect) for effect in found if not effect.between]
    if not (pairs := [effect for effect in found if effect.between]):
        return sentences
    subject = f"the effect of {pairs[0].key} depends on {pairs[0].other_key}"
    if real := [effect for effect in pairs if effect.answer.word in (BETTER, WORSE)]:
        most = max(real, key=lambda effect: abs(effect.answer.difference))
        at, than = most.between or ("", "")
        sentences.append(
            f"But {subject}: changing to {most.value} does {_by(results, most.answer)} at {at} "
            f"than at {than}."
        )
    elif all(effect.answer.word == SAME for effect in pairs):
        sentences.append(
            f"The effect of {pairs[0].key} is the same whatever {pairs[0].other_key} is."
        )
    else:
        sentences.append(f"Whether {subject} is still open.")
    return sentences


def _by(results: Results, answer: Answer) -> str:
    return f"{results.metric.amount(abs(answer.difference))} {answer.word}"


def _about_effect(results: Results, effect: Effect) -> str:
    answer = effect.answer
    relation = {
        SAME: f"is the same as {effect.against}",
        OPEN: f"against {effect.against} is still open ({answer.why_open})",
    }.get(answer.word, f"is {_by(results, answer)} than {effect.against}")
    return f"Averaged over {effect.other_key}, {effect.value} {relation}."
