"""What to beware of in an experiment's results, in sentences computed from them."""

from collections import defaultdict

from imdb_lab.analysis.answers import BETTER, WORSE
from imdb_lab.analysis.learning import IMPROVING, OVERFITS, learning
from imdb_lab.analysis.phrases import first_few, for_which, listed
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import trials_table
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.published_sizes import pinned
from imdb_lab.data.corpus import LEFT_OUT
from imdb_lab.data.own.census import Census
from imdb_lab.data.text.tokenizer import tokens_of
from imdb_lab.usercode.reference import PACKAGE

SIZE_RATIO = 1.005


def caveats(results: Results) -> list[str]:
    return doubts(results) + remarks(results)


def doubts(results: Results) -> list[str]:
    """What could change the conclusion. A paper has only these."""
    return [
        *_about_data(results),
        *_about_runs(results),
        *_about_code(results),
        *_about_models(results),
        *_about_improving(results) * results.record.interprets,
    ]


def remarks(results: Results) -> list[str]:
    """What is only good to know."""
    sentences = []
    for variant in results.variants:
        left_out, wordless = variant.record.data.left_out, variant.record.census.wordless
        sentences += [LEFT_OUT.format(left_out)] * bool(left_out)
        sentences += [f"Texts without any word: {wordless:,}. They were kept."] * bool(wordless)
    if names := [variant.label for variant in results.finished if variant.settings.self_training]:
        sentences.append(
            f"{listed(names)} also trained on unlabelled reviews, whose labels a first model "
            "guessed. The time includes that model, an epoch has more steps, and training loss "
            "and accuracy are partly against those guesses."
        )
    return [*dict.fromkeys(sentences), *_about_overfitting(results) * results.record.interprets]


def _about_data(results: Results) -> list[str]:
    sentences = []
    if results.record.quick:
        sentences.append("A quick run has too few reviews and seeds to draw conclusions from.")
    if any(variant.record.data.source == "imdb-offline" for variant in results.variants):
        sentences.append(
            "The offline copy is tested on some of IMDB's training reviews, so its scores can't "
            "be compared with published ones."
        )
    if models := [pinned(name, results.record.published) for name in results.outside_data]:
        sentences.append(
            f"Outside data was used: others pretrained {listed(models)} on far more text, which "
            "may include movie reviews, even test ones. Such scores don't compare with those of "
            "models that read only this data."
        )
    if results.validates_on_test:
        sentences.append("Validation used the test set, so no variant is called the best.")
    for variant in results.variants:
        sentences += _about_census(variant.record.census)
        data = variant.record.data
        by_words = tokens_of(variant.settings, data) == "words" and not variant.settings.published
        if variant.record.census.unspaced and by_words:
            sentences.append(
                "These texts have hardly any spaces, so each “word” is a whole phrase that the "
                "model will rarely meet again. Set data.tokens: characters."
            )
    return list(dict.fromkeys(sentences))


def _about_census(census: Census) -> list[str]:
    sentences = []
    if census.majority:
        sentences.append(
            "The classes are unbalanced: always answering the commonest one scores "
            f"{census.majority:.2%} on the test set. Macro F1 weighs every class alike."
        )
    if census.majority_before_subset:
        sentences.append(
            "An earlier version took a subset that is more balanced than the data, whose commonest "
            f"class has {census.majority_before_subset:.0%} of the texts. Run the sweep again."
        )
    if census.repeated or census.shared_groups:
        sentences.append(
            "An earlier version let copies of a text, or rows of a group, appear on both sides of "
            "a split, so these scores can read too high. Run the sweep again."
        )
    return sentences


def _about_damage(results: Results) -> list[str]:
    sentences = [
        f"Run {run_id} is left out: {damage}. Run the sweep again to replace it."
        for run_id, damage in results.damaged.items()
    ]
    return first_few(sentences, "More damaged runs that are left out")


def _about_runs(results: Results) -> list[str]:
    sentences, pending = _about_damage(results), -len(results.damaged)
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
    if pending > 0:
        sentences.append(f"Runs not finished yet: {pending}. These results are partial.")
    if (search := results.record.search) and not (trials := trials_table(results)).empty:
        if not search.complete:
            sentences.append("The search is not finished, so nothing has been chosen yet.")
        elif search.method == "hyperband" and trials["continues"].isna().all():
            sentences.append("Hyperband promoted no trial. Raise max_trials or widen the space.")
        counts = trials["status"].value_counts()
        if counts.get("failed") or counts.get("invalid"):
            sentences.append(
                f"Failed trials: {counts.get('failed', 0)}. Invalid combinations skipped: "
                f"{counts.get('invalid', 0)}. trials.csv gives the reasons."
            )
    return sentences


def _about_code(results: Results) -> list[str]:
    sentences, edited = [], defaultdict(list)
    for variant in results.finished:
        for file in variant.code.get(PACKAGE, ()):
            edited[file].append(variant.label)
        sentences += variant.done[0].remarks
    for file, labels in edited.items():
        sentences.append(f"The package was edited: {listed(labels)} trained with a changed {file}.")
    return list(dict.fromkeys(sentences))


def _larger_model_wins(results: Results, variant: VariantResult) -> bool:
    word = results.answers[variant.label].word
    if word not in (BETTER, WORSE):
        return False
    baseline = results.baseline_of(variant)
    winner, loser = (variant, baseline) if word == BETTER else (baseline, variant)
    return winner.mean("params") >= SIZE_RATIO * loser.mean("params")


def _about_models(results: Results) -> list[str]:
    sentences = []
    # These settings only add position vectors, unless the classifier reads every position.
    only_positions = {*results.record.varied} <= {"data.maxlen", "model.positional"} and not any(
        variant.settings.model.pools_by == "flatten" for variant in results.finished
    )
    resized = [v.label for v in results.finished if _larger_model_wins(results, v)]
    if resized and not only_positions:
        sentences.append(
            f"The gap of {listed(resized)} may come from size rather than design, as the models "
            "differ in their number of parameters."
        )
    if len({variant.settings.is_linear for variant in results.finished}) > 1:
        sentences.append(
            "The linear models read whole reviews and know every word. The networks read only "
            "part of a long review, and know only the commonest words."
        )
    return sentences


def _about_overfitting(results: Results) -> list[str]:
    sentences, overfitting, learned = [], defaultdict(list), learning(results)
    for label, found in learned.items():
        if found.state == OVERFITS:
            overfitting[round(found.lowest_epoch, 2)].append(label)
    for epoch, labels in sorted(overfitting.items()):
        rises = sorted(learned[label].rise for label in labels)
        rise = " to ".join(dict.fromkeys(f"{end:.3f}" for end in (rises[0], rises[-1])))
        sentences.append(
            f"Overfitting starts after epoch {epoch:g}{for_which(labels, len(results.variants))}: "
            f"validation loss then rises by {rise}, while training loss falls."
        )
    return sentences


def _about_improving(results: Results) -> list[str]:
    if not (labels := [n for n, found in learning(results).items() if found.state == IMPROVING]):
        return []
    return [
        f"Validation loss was still falling at the end{for_which(labels, len(results.variants))}, "
        "so more epochs could change the result."
    ]
