"""What the numbers say, in sentences computed from them."""

from collections import defaultdict

from imdb_lab.analysis.caveats import caveats as caveats  # released under this name too
from imdb_lab.analysis.phrases import listed, points
from imdb_lab.analysis.results import BASELINE, ONE_SEED, Results, VariantResult
from imdb_lab.analysis.statistics import BETTER, UNDETECTED, WORSE
from imdb_lab.analysis.tables import trials_table
from imdb_lab.config.variants import label_of


def findings(results: Results) -> list[str]:
    if not results.finished:
        return ["No run has finished."]
    sentences = search_findings(results)
    sentences += [_against_baseline(results, variant) for variant in results.finished]
    sentences += pretraining_findings(results)
    if len(results.finished) > 1:
        if winner := results.winner():
            sentences.append(
                f"By validation, {winner.label} comes first, with a mean accuracy of "
                f"{winner.mean('val_accuracy'):.2%} and a loss of {winner.mean('val_loss'):.3f}. "
                "Some variant always does; the verdicts say whether a gap is real."
            )
        by_time = sorted(results.finished, key=lambda variant: variant.mean("train_seconds"))
        ends = [f"{v.mean('train_seconds'):.0f} s ({v.label})" for v in (by_time[0], by_time[-1])]
        apart = ", apart from pretraining" if results.has_pretraining else ""
        sentences.append(f"A run's training took from {ends[0]} to {ends[1]}{apart}.")
    return sentences


def _against_baseline(results: Results, variant: VariantResult) -> str:
    verdict, baseline = results.verdicts[variant.label], results.baseline_of(variant).label
    mean, low, high = variant.interval("test_accuracy")
    if verdict.word == BASELINE:
        role = ", the baseline," if len(results.variants) > 1 else ""
        sentence = f"{variant.label}{role} has a test accuracy of {mean:.2%}"
        if len(variant.done) > 1:
            sentence += f" (95% interval over {len(variant.done)} seeds: {low:.2%} to {high:.2%})"
        return f"{sentence}."
    gap = (
        f"{points(verdict.difference, True)} points, 95% interval "
        f"{points(verdict.low, True)} to {points(verdict.high, True)}"
    )
    if verdict.word in (BETTER, WORSE):
        return f"{variant.label} is {verdict.word} than {baseline}: {gap}."
    if verdict.word == UNDETECTED:
        sentence = f"{variant.label} shows no detectable difference from {baseline}: {gap}."
        if verdict.low * verdict.high > 0:
            sentence += " That would count on its own, but not among this many comparisons."
        hidden = points(verdict.could_hide)
        return f"{sentence} A true gap of up to {hidden} points could have gone unseen."
    sentence = f"{variant.label} scored {mean:.2%}, with {verdict.word}."
    if verdict.word == ONE_SEED:
        sentence += " Telling a difference from luck takes several finished seeds on both sides."
    return sentence


def pretraining_findings(results: Results) -> list[str]:
    """Said only where pretraining is all that sets a variant apart from its baseline."""

    def apart_from_pretraining(variant: VariantResult) -> dict[str, object]:
        return {k: v for k, v in variant.settings.changed().items() if "pretrain." not in k}

    by_verdict = defaultdict(list)
    for variant in results.finished:
        baseline = results.baseline_of(variant)
        alike = apart_from_pretraining(variant) == apart_from_pretraining(baseline)
        if alike and variant.record.pretrained and not baseline.record.pretrained:
            by_verdict[results.verdicts[variant.label].word].append(variant.label)
    leads = {
        BETTER: "Pretraining helped",
        UNDETECTED: "Pretraining gave no detectable help at this size",
        WORSE: "Pretraining did harm at this size",
    }
    return [f"{leads[word]}: {listed(by_verdict[word])}." for word in leads if by_verdict[word]]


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
