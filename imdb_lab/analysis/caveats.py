"""What to beware of in an experiment's results, in sentences computed from them."""

from collections import defaultdict

from imdb_lab.analysis.answers import SAME
from imdb_lab.analysis.learning import IMPROVING, OVERFITS, learning
from imdb_lab.analysis.phrases import first_few, listed
from imdb_lab.analysis.results import BASELINE, Results
from imdb_lab.analysis.tables import trials_table
from imdb_lab.config.published_sizes import pinned
from imdb_lab.data.corpus import LEFT_OUT
from imdb_lab.data.own.census import Census
from imdb_lab.data.text.tokenizer import tokens_of
from imdb_lab.usercode.reference import PACKAGE

SIZE_RATIO = 1.005


def caveats(results: Results) -> list[str]:
    return about_set_up(results) + about_learning(results)


def about_set_up(results: Results) -> list[str]:
    return [
        *_about_data(results),
        *_about_runs(results),
        *_about_code(results),
        *_about_models(results),
    ]


def _about_data(results: Results) -> list[str]:
    sentences = []
    if results.record.quick:
        sentences.append(
            "This is a quick run, on fewer and shorter reviews and fewer seeds. Use it to "
            "check the set-up, not to draw conclusions."
        )
    if any(variant.record.data.source == "imdb-offline" for variant in results.variants):
        sentences.append(
            "The data is the offline copy, whose test part is cut from IMDB's training reviews. "
            "Its scores can't be compared with published ones."
        )
    if models := [pinned(name, results.record.published) for name in results.outside_data]:
        sentences.append(
            f"Outside data was used: others pretrained {listed(models)} on far more text, which "
            "may include movie reviews, even test ones. Such scores don't compare with those of "
            "models that read only this data."
        )
    if results.validates_on_test:
        sentences.append(
            "Validation used the test set. Such runs are scored at their last step, and no winner "
            "is named."
        )
    for variant in results.variants:
        sentences += _about_census(variant.record.census)
        data = variant.record.data
        sentences += [LEFT_OUT.format(data.left_out)] * bool(data.left_out)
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
            "An earlier version let copies of a text, or rows of a group, stand on both sides of "
            "a split, so these scores can read too high. Run the sweep again."
        )
    if census.wordless:
        sentences.append(f"Texts without any word: {census.wordless:,}. They were kept.")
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


def _about_code(results: Results) -> list[str]:
    sentences, edited = [], defaultdict(list)
    for variant in results.finished:
        if own := [name for name in variant.code if name != PACKAGE]:
            sentences.append(f"{variant.label} uses the student's own code: {listed(own)}.")
        for file in variant.code.get(PACKAGE, ()):
            edited[file].append(variant.label)
        sentences += variant.done[0].remarks
    for file, labels in edited.items():
        sentences.append(f"The package was edited: {listed(labels)} trained with a changed {file}.")
    return list(dict.fromkeys(sentences))


def _about_models(results: Results) -> list[str]:
    sentences = []
    sizes = [variant.mean("params") for variant in results.finished]
    may_differ = any(a.word not in (SAME, BASELINE) for a in results.answers.values())
    # Reading further only adds position vectors, unless the classifier reads every position.
    only_positions = results.record.varied == ["data.maxlen"] and not any(
        variant.settings.model.pools_by == "flatten" for variant in results.finished
    )
    if may_differ and not only_positions and sizes and max(sizes) > SIZE_RATIO * min(sizes):
        sentences.append(
            f"The variants differ in size, from {min(sizes):,.0f} to {max(sizes):,.0f} parameters, "
            "so a gap may come from size rather than design."
        )
    if names := [variant.label for variant in results.finished if variant.settings.self_training]:
        sentences.append(
            f"{listed(names)} also trained on unlabelled reviews, whose labels a first model "
            "guessed. The time includes that model, an epoch has more steps, and training loss "
            "and accuracy are partly against those guesses."
        )
    if len({variant.settings.is_linear for variant in results.finished}) > 1:
        sentences.append(
            "The linear models read whole reviews with no limit on their vocabulary, while the "
            "others see at most data.maxlen tokens of data.vocab_size kinds."
        )
    return sentences


def about_learning(results: Results) -> list[str]:
    sentences, overfitting, learned = [], defaultdict(list), learning(results)
    for label, found in learned.items():
        if found.state == OVERFITS:
            overfitting[round(found.lowest_epoch, 2)].append(label)
    for epoch, labels in sorted(overfitting.items()):
        rises = sorted(learned[label].rise for label in labels)
        rise = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (rises[0], rises[-1])))
        sentences.append(
            f"Overfitting starts after epoch {epoch:g} for {listed(labels)}: validation loss is "
            f"lowest there and ends {rise} higher, while training loss ends lower."
        )
    if improving := [label for label, found in learned.items() if found.state == IMPROVING]:
        sentences.append(
            f"Still improving at the end: {listed(improving)}. Validation loss is lowest at the "
            "last step, so more epochs could change the result."
        )
    return sentences
