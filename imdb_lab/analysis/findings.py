"""What the numbers say, in sentences computed from them."""

from collections import defaultdict

import numpy as np

from imdb_lab.analysis.answers import BETTER, OPEN, SAME, WORSE
from imdb_lab.analysis.learning import learning, milestone
from imdb_lab.analysis.metrics import METRICS
from imdb_lab.analysis.phrases import listed
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import trials_table
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.variants import label_of

NOTABLE_RATIO = 1.2  # of times; a machine's own speed drifts by less


def findings(results: Results) -> list[str]:
    """What neither the answer nor the table shows."""
    return [
        *search_findings(results),
        *pretraining_findings(results),
        *_about_time(results),
        *_about_speed(results),
    ]


def _about_time(results: Results) -> list[str]:
    seconds = {variant.label: variant.mean("train_seconds") for variant in results.finished}
    if len(seconds) < 2:
        return []
    quick, *_, slow = sorted(seconds, key=seconds.__getitem__)
    if not seconds[slow] > NOTABLE_RATIO * seconds[quick] > 0:
        return []
    ratio, apart = seconds[slow] / seconds[quick], ", apart from pretraining"
    return [f"{slow} took {ratio:.1f} times as long as {quick}{apart * results.has_pretraining}."]


def _about_speed(results: Results) -> list[str]:
    by_epoch = defaultdict(list)
    for label, found in learning(results).items():
        by_epoch[round(np.nan_to_num(found.milestone_epoch, nan=np.inf), 2)].append(label)
    if sum(map(len, by_epoch.values())) < 2 or min(by_epoch) == np.inf:
        return []
    parts = [
        f"{f'by epoch {epoch:g}' if epoch < np.inf else 'never'} for "
        f"{listed(labels) if len(by_epoch) > 1 else 'every network'}"
        for epoch, labels in sorted(by_epoch.items())
    ]
    return [f"Mean validation accuracy reached {milestone(results):.0%} {'; '.join(parts)}."]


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
    if results.record.tunes:
        return []  # the table and the figure say it
    by_loss = search.objective == "val_loss"
    best = trials.loc[trials["val_loss"].idxmin() if by_loss else trials[search.objective].idxmax()]
    style, name = ".3f" if by_loss else ".2%", METRICS[search.objective.removeprefix("val_")].name
    sentences = [
        f"The {search.method} search ran {trials['trial'].count()} trials. The best, trial "
        f"{best['trial']}, had a validation {name} of {best[search.objective]:{style}}. The best "
        "of many trials is partly lucky, so the leading ones and the default are trained again "
        "on fresh seeds."
    ]
    for variant in results.finished:
        values = {k: v for k, v in variant.record.settings.items() if k in results.record.varied}
        sentences.append(
            f"{variant.label} ({label_of(values)}) then had a mean validation {name} "
            f"of {variant.mean(search.objective):{style}}."
        )
    return sentences
