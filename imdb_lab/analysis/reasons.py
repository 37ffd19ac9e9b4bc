"""Why the models score as they do, in sentences computed from a diagnosis."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from imdb_lab.analysis.phrases import for_which
from imdb_lab.store import diagnosis as probes
from imdb_lab.store.diagnosis import Diagnosis, Measure

CLEAR_COST = 0.01  # a probe that surely costs more accuracy than this has hit something in use
SMALL_COST = 0.03  # one that surely costs less than this has not
GUESSING = 0.5  # on the made-up reviews, of which half are positive
MUCH, LITTLE, UNCLEAR = "much", "little", "unclear"

# For each probe: what was done, and what it means if that costs much or little.
MEANINGS = {
    probes.SHUFFLED: (
        "Shuffling each text's words",
        "word order is in use",
        "the model goes mostly by which words occur, and gains little from their order",
    ),
    probes.UNIFORM: (
        "Making attention uniform, so that every token looks at all others equally,",
        "it matters where attention looks",
        "it hardly matters where attention looks",
    ),
    probes.HEAD_OFF: (
        "Switching off the most important head",
        "the rest of the model has come to rely on what that head passes on",
        "no single head is needed",
    ),
}
SKILLS = {
    probes.PLAIN: "plain ones (“the film was good”)",
    probes.NEGATED: "negated ones (“the film was not good”)",
    probes.CONTRAST: "those where the half after “but” decides",
}

Found = dict[str, Measure]  # by variant


def diagnosis_table(diagnosis: Diagnosis) -> pd.DataFrame:
    measures = diagnosis.measures.items()
    return pd.DataFrame([{"variant": v, **m.model_dump()} for v, each in measures for m in each])


def measured(diagnosis: Diagnosis, probe: str) -> dict[str, list[Measure]]:
    """By variant, where the probe applies."""
    found = {
        label: [m for m in measures if m.probe == probe and m.value is not None]
        for label, measures in diagnosis.measures.items()
    }
    return {label: measures for label, measures in found.items() if measures}


def of_case(diagnosis: Diagnosis, probe: str, case: str) -> Found:
    found = measured(diagnosis, probe).items()
    return {label: m for label, measures in found for m in measures if m.case == case}


def costliest(diagnosis: Diagnosis, probe: str) -> Found:
    found = measured(diagnosis, probe).items()
    return {label: min(measures, key=lambda m: m.change or 0) for label, measures in found}


def reasons(diagnosis: Diagnosis) -> list[str]:
    return [
        *(sentence for probe in MEANINGS for sentence in _about_cost(diagnosis, probe)),
        *_about_heads(diagnosis),
        *_about_skills(diagnosis),
        *_about_changes(diagnosis),
        *_about_slices(diagnosis),
        *_about_calibration(diagnosis),
        *_not_applicable(diagnosis),
    ]


def _span(values: Iterable[float | None], style: str = ".0%") -> str:
    numbers = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys(f"{end:{style}}" for end in (min(numbers), max(numbers))))


def _values(found: Found) -> str:
    return _span(measure.value for measure in found.values())


def _for(labels: Iterable[str], diagnosis: Diagnosis, every: str = "every") -> str:
    return for_which([*labels], len(diagnosis.measures), every)


def cost_of(measure: Measure) -> str:
    if (measure.change_high or 0) < -CLEAR_COST:
        return MUCH
    is_small = max(-(measure.change_low or 0), measure.change_high or 0) < SMALL_COST
    return LITTLE if is_small else UNCLEAR


def _about_cost(diagnosis: Diagnosis, probe: str) -> list[str]:
    groups: dict[str, Found] = defaultdict(dict)
    for label, measure in costliest(diagnosis, probe).items():
        groups[cost_of(measure)][label] = measure
    if probe == probes.HEAD_OFF:
        # Switching off the only head removes all attention, which says nothing about heads.
        for label in (v for v, heads in measured(diagnosis, probe).items() if len(heads) == 1):
            groups[cost_of(costliest(diagnosis, probe)[label])].pop(label)
        # "No head is needed" must hold for every head.
        for label in list(groups[LITTLE]):
            if any(cost_of(m) != LITTLE for m in measured(diagnosis, probe)[label]):
                groups[UNCLEAR][label] = groups[LITTLE].pop(label)
    done, much, little = MEANINGS[probe]
    endings = {
        LITTLE: f"So {little}.",
        MUCH: f"So {much}.",
        UNCLEAR: "That is too uncertain, on this many texts, to call large or small.",
    }
    return [
        f"{done} changes accuracy by "
        f"{_span((100 * (m.change or 0) for m in groups[cost].values()), '+z.1f')} points"
        f"{_for(groups[cost], diagnosis)}. {ending}"
        for cost, ending in endings.items()
        if groups[cost]
    ]


def _about_skills(diagnosis: Diagnosis) -> list[str]:
    found = {skill: of_case(diagnosis, probes.BEHAVIOUR, skill) for skill in SKILLS}
    parts = [f"{_values(found[skill])} of {SKILLS[skill]}" for skill in SKILLS if found[skill]]
    if not parts:
        return []
    sentence = f"Of short made-up reviews, the models get right {'; '.join(parts)}."
    negated = found[probes.NEGATED].items()
    if fooled := [label for label, measure in negated if (measure.high or 0) < GUESSING]:
        sentence += (
            f" On negation that is worse than guessing{_for(fooled, diagnosis)}: “not” fails to "
            "turn the next word round."
        )
    return [sentence]


def _about_changes(diagnosis: Diagnosis) -> list[str]:
    changes = {probes.NAME: "another name", probes.TYPO: "a typo"}
    parts = [
        f"in {_values(found)} of cases with {change}"
        for case, change in changes.items()
        if (found := of_case(diagnosis, probes.BEHAVIOUR, case))
    ]
    lead = "When only a detail of a made-up review changes, the prediction stays the same"
    return [f"{lead} {', and '.join(parts)}."] if parts else []


def _about_heads(diagnosis: Diagnosis) -> list[str]:
    def span(probe: str) -> str:
        values = [m.value for each in measured(diagnosis, probe).values() for m in each]
        return _span(values) if values else ""

    sentences = []
    if even := span(probes.EVENNESS):
        sentences.append(
            f"A head spreads its attention over {even} of a text's tokens; at 100% it would look "
            "at all of them equally."
        )
    if alike := span(probes.LIKENESS):
        sentences.append(
            f"Two heads of a block overlap in {alike} of their attention; at 100% they would be "
            "copies."
        )
    return [" ".join(sentences)] if sentences else []


def _about_slices(diagnosis: Diagnosis) -> list[str]:
    sentences = []
    for probe, unit in ((probes.LENGTH, "texts of {} words"), (probes.STARS, "{}-star reviews")):
        cases = [m.case for m in next(iter(measured(diagnosis, probe).values()), [])]
        found = {case: of_case(diagnosis, probe, case) for case in cases}
        means = {c: sum(m.value or 0 for m in f.values()) / len(f) for c, f in found.items()}
        if len(cases) > 1:
            worst, *_, best = sorted(cases, key=means.__getitem__)
            sentences.append(
                f"Accuracy is highest on {unit.format(best)} ({_values(found[best])}) and lowest "
                f"on {unit.format(worst)} ({_values(found[worst])})."
            )
    return sentences


def _about_calibration(diagnosis: Diagnosis) -> list[str]:
    groups: dict[str, Found] = defaultdict(dict)
    for label, measure in of_case(diagnosis, probes.CALIBRATION, probes.OVERALL).items():
        if (measure.change_high or 0) < -CLEAR_COST:
            groups["too sure of themselves"][label] = measure
        elif (measure.change_low or 0) > CLEAR_COST:
            groups["less sure than they could be"][label] = measure
        else:
            groups["about as sure as they should be"][label] = measure
    return [
        f"The predictions are {judgement}{_for(found, diagnosis)}: they claim "
        f"{_span((m.value or 0) - (m.change or 0) for m in found.values())} confidence on average, "
        f"and {_values(found)} are right."
        for judgement, found in groups.items()
    ]


def _not_applicable(diagnosis: Diagnosis) -> list[str]:
    skipped: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for label, measures in diagnosis.measures.items():
        for measure in (measure for measure in measures if measure.value is None):
            skipped[measure.note][label].append(measure.case or measure.probe)
    return [
        f"Not measured{_for(by_label, diagnosis, 'any')}, because {why}: "
        f"{'; '.join(dict.fromkeys(name for names in by_label.values() for name in names))}."
        for why, by_label in skipped.items()
    ]
