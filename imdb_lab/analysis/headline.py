"""The answer to an experiment's question, in a few plain sentences."""

from collections import defaultdict

import numpy as np

from imdb_lab.analysis.answers import OPEN, SAME, Answer
from imdb_lab.analysis.effects import Effect, effects
from imdb_lab.analysis.learning import never_learned, stuck_runs
from imdb_lab.analysis.phrases import MOST_NAMED, first_few, listed
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.statistics import BETTER, WORSE


def headline(results: Results) -> list[str]:
    metric, baseline, groups = results.metric, results.baseline, defaultdict(list)
    if not baseline.done:
        return []
    scores = f"has a test {metric.name} of {metric.score(baseline.mean(metric.score_name))}."
    if len(results.variants) == 1:
        return [f"The model {scores}", *_about_stuck_seeds(results)]
    for variant in results.variants:
        groups[results.answers[variant.label].word].append(variant.label)

    def are(word: str) -> str:
        return "is" if len(groups[word]) == 1 else "are"

    first = "The first variant" if results.record.stepwise else "The baseline"
    first = "The first baseline" if results.record.pointwise else first
    sentences = [f"{_lead(results)} {first}, {baseline.label}, {scores}"]
    for word in (word for word in (BETTER, WORSE) if groups[word]):
        sizes = [
            f"{n} (by {metric.amount(abs(results.answers[n].difference))})" for n in groups[word]
        ]
        sentences.append(f"{listed(sizes)} {are(word)} {word} than {results.baseline_name}.")
    if groups[SAME]:
        sentences.append(
            f"{listed(groups[SAME])} {are(SAME)} the same as {results.baseline_name}: any gap is "
            f"smaller than {metric.amount(results.rule.margin)}."
        )
    if groups[OPEN]:
        sentences.append(f"Still open: {_what_is_open(results, groups[OPEN])}.")
    return sentences + _about_stuck_seeds(results) + about_effects(results)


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


def _about_stuck_seeds(results: Results) -> list[str]:
    """A mean of runs that learned and runs that didn't describes neither kind."""
    sentences, metric, guessing = [], results.metric, never_learned(results)
    for variant in results.finished:
        if (stuck := stuck_runs(variant)).any() and variant.label not in guessing:
            rest = np.array(variant.values(metric.score_name))[~stuck].mean()
            sentences.append(
                f"{variant.label} is unreliable: {stuck.sum()} of its {len(stuck)} seeds never got "
                f"beyond guessing. They count in its score; without them its test {metric.name} "
                f"would be {metric.score(rest)}."
            )
    return first_few(sentences, "More variants with such seeds")


def _lead(results: Results) -> str:
    answers = results.answers.values()
    words = {answer.word for answer in answers}
    if real := [abs(answer.difference) for answer in answers if answer.word in (BETTER, WORSE)]:
        return f"It makes a {'small ' * (max(real) < results.rule.margin)}difference."
    if OPEN not in words:
        return "It makes no difference worth caring about."
    if SAME in words:
        return "No difference has shown so far, though not every comparison is settled."
    return "These runs can't tell yet."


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
