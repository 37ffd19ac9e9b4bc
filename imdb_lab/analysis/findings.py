"""What the numbers say, and what to beware of, in sentences computed from them."""

from collections import defaultdict

import numpy as np

from imdb_lab.analysis.results import BASELINE, ONE_SEED, Results, VariantResult
from imdb_lab.analysis.statistics import BETTER, UNDETECTED, WORSE
from imdb_lab.analysis.tables import trials_table
from imdb_lab.config.variants import label_of
from imdb_lab.data.census import Census

OVERFIT_RISE = 1.05  # validation loss this far above its lowest, while training loss falls
SIZE_RATIO = 1.005
CHANCE_SHARE = 0.06  # of the way from guessing to 100%
MOST_NAMED = 6


def points(fraction: float, signed: bool = False) -> str:
    return f"{100 * fraction:{'+' if signed else ''}.2f}"


def listed(names: list[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"]
    separator = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [separator.join(names[:-1]), names[-1]]))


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
    verdict, baseline = results.verdicts[variant.label], results.baseline.label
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
    """Said only where pretraining is all that sets a variant apart from the baseline."""

    def apart_from_pretraining(variant: VariantResult) -> dict[str, object]:
        return {k: v for k, v in variant.settings.changed().items() if "pretrain." not in k}

    baseline, by_verdict = results.baseline, defaultdict(list)
    for variant in results.finished:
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


def caveats(results: Results) -> list[str]:
    return [*_about_data(results), *_about_runs(results), *_about_models(results)]


def _about_data(results: Results) -> list[str]:
    sentences = []
    if results.record.quick:
        sentences.append(
            "This is a quick run, on fewer and shorter reviews and at most two seeds. Use it to "
            "check the set-up, not to draw conclusions."
        )
    if any(variant.record.data.source == "imdb-offline" for variant in results.variants):
        sentences.append(
            "The data is the offline copy, whose test part is cut from IMDB's training reviews. "
            "Its scores can't be compared with published ones."
        )
    if results.validates_on_test:
        sentences.append(
            "Validation used the test set. Such runs are scored at their last step, and no winner "
            "is named."
        )
    for variant in results.variants:
        sentences += _about_census(variant.record.census)
    return list(dict.fromkeys(sentences))


def _about_census(census: Census) -> list[str]:
    sentences = []
    if census.majority:
        sentences.append(
            "The classes are unbalanced: always answering the commonest one scores "
            f"{census.majority:.2%} on the test set. Macro F1 weighs every class alike."
        )
    for part, count in census.repeated.items():
        sentences.append(
            f"Texts that stand in both {part}: {count:,}. They can make scores read too high; "
            "remove the copies, or keep them together with data.group_column."
        )
    if census.shared_groups:
        sentences.append(
            f"Test texts whose group also stands in the training data: {census.shared_groups:,}."
        )
    if census.wordless:
        sentences.append(f"Texts without any word: {census.wordless:,}. They were kept.")
    return sentences


def _about_runs(results: Results) -> list[str]:
    sentences, pending = [], 0
    failures = defaultdict(list)
    for variant in results.variants:
        for seed, run in variant.runs.items():
            pending += run is None
            if run and run.status == "failed":
                failures[variant.label].append((seed, run.error))
    for label, failed in failures.items():
        seeds = listed([str(seed) for seed, _ in failed])
        sentences.append(
            f"{label} failed with seed {seeds}, which the means leave out. Reason: {failed[0][1]}"
        )
    if pending:
        sentences.append(f"Runs not finished yet: {pending}. These results are partial.")
    if (search := results.record.search) and not (trials := trials_table(results)).empty:
        if not search.complete:
            sentences.append("The search is not finished, so there are no finalists yet.")
        elif search.method == "hyperband" and trials["continues"].isna().all():
            sentences.append("Hyperband promoted no trial. Raise max_trials or widen the space.")
        counts = trials["status"].value_counts()
        if counts.get("failed") or counts.get("invalid"):
            sentences.append(
                f"Failed trials: {counts.get('failed', 0)}. Invalid combinations skipped: "
                f"{counts.get('invalid', 0)}. trials.csv gives the reasons."
            )
    return sentences


def _chance(variant: VariantResult) -> float:
    """An accuracy that guessing may reach."""
    guess = variant.record.census.majority or 1 / len(variant.record.data.classes)
    return guess + CHANCE_SHARE * (1 - guess)


def _about_models(results: Results) -> list[str]:
    sentences = []
    sizes = [variant.mean("params") for variant in results.finished]
    if sizes and max(sizes) > SIZE_RATIO * min(sizes):
        sentences.append(
            f"The variants differ in size, from {min(sizes):,.0f} to {max(sizes):,.0f} parameters, "
            "so a gap may come from size rather than design."
        )
    if len({variant.settings.is_linear for variant in results.finished}) > 1:
        sentences.append(
            "The linear models read whole reviews with no limit on their vocabulary, while the "
            "others see at most data.maxlen tokens of data.vocab_size kinds."
        )
    if any(len(v.done) > 1 and v.settings.objective != "none" for v in results.finished):
        sentences.append(
            "A variant's seeds all start from one pretrained model, so the intervals leave out the "
            "luck of pretraining. Sweep pretrain.seed to see it."
        )
    guessing = [
        variant.label
        for variant in results.finished
        if variant.mean_curve("accuracy").max() < _chance(variant)
    ]
    if guessing:
        sentences.append(
            f"Never learned: {listed(guessing)}. Even training accuracy stayed at chance. Try "
            "another learning rate, and note that CLS sees no text without a transformer block."
        )
    overfitting, improving = defaultdict(list), []
    for variant in results.finished:
        val_loss, loss = variant.mean_curve("val_loss"), variant.mean_curve("loss")
        lowest = int(np.argmin(val_loss))
        if val_loss[-1] > OVERFIT_RISE * val_loss[lowest] and loss[-1] < loss[lowest]:
            overfitting[round(variant.mean_curve("epoch")[lowest], 2)].append(variant.label)
        elif lowest == len(val_loss) - 1 > 0:
            improving.append(variant.label)
    for epoch, labels in sorted(overfitting.items()):
        sentences.append(
            f"Overfitting starts after epoch {epoch:g} for {listed(labels)}: validation loss is "
            "lowest there and ends higher, while training loss ends lower."
        )
    if improving:
        sentences.append(
            f"Still improving at the end: {listed(improving)}. Validation loss is lowest at the "
            "last step, so more epochs could change the result."
        )
    return sentences
