"""Whether a submission holds what the assignment asks for."""

from collections.abc import Iterator
from itertools import combinations

from imdb_lab.analysis.learning import never_learned
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.assignment import Assignment, plain_id, seeds_of
from imdb_lab.config.schema import SUBSET_KEYS
from imdb_lab.handin.opened import Submission
from imdb_lab.handin.outcome import INCOMPLETE, Finding
from imdb_lab.messages import some
from imdb_lab.report.notes.writing import NOTES, count_words

ALONE = "Compare two variants that differ in nothing else."


def unmet_requirements(
    submission: Submission, assignment: Assignment, student: str = ""
) -> list[Finding]:
    """`student` is who the grader knows it to be from; without it, the zip's own word counts."""
    texts = [*_about_varying(submission, assignment), *_about_writing(submission, assignment)]
    for results in submission.experiments:
        parts = (_about_data, _about_size, _about_seeds)
        found = [text for about in parts for text in about(results, assignment)]
        if assignment.model_fields_set and len(never_learned(results)) == len(results.finished):
            found.append("has no model that learned. Its report says what to try.")
        if results.record.interprets and not assignment.interpretation:
            found.append("holds the lab's own interpretation. Give `submit` the assignment file.")
        texts += [f"{results.record.name} {text}" for text in found]
    if assignment.personal_seeds:
        texts += _about_owner(submission, assignment, student or submission.cover.student)
    return [Finding(INCOMPLETE, text) for text in texts]


def _about_varying(submission: Submission, assignment: Assignment) -> Iterator[str]:
    varied = {key for results in submission.experiments for key in results.really_varied()}
    tested = {key for results in submission.experiments for key in tested_alone(results)}
    for key in (key for key in assignment.must_vary if key not in tested):
        if key in varied:
            yield f"{key} is varied, but not by itself in a model that learned. {ALONE}"
        else:
            yield f"No experiment varies {key}. Add one that does."
    if len(tested) < assignment.vary_at_least:
        fix = "Add another experiment."
        if idle := some(sorted(varied - tested)):
            fix = f"Not varied by itself in a model that learned: {idle}. {ALONE}"
        yield (
            f"{assignment.vary_at_least} settings must be varied, and it varies "
            f"{some(sorted(tested)) or 'none'}. {fix}"
        )


def tested_alone(results: Results) -> set[str]:
    """The keys in which alone two variants differ. One of the two may have failed to learn."""
    varied, stuck, tested = results.really_varied(), set(never_learned(results)), set()
    if results.record.tunes:  # each variant at its own best is the fairest comparison of all
        varied = [key for key in varied if key not in results.record.config["search"]["parameters"]]
    for first, second in combinations(results.finished, 2):
        one, other = first.effective_settings, second.effective_settings
        # What only one of them has comes with another change, such as of the kind of model.
        differing = [
            key for key in varied if key in one and key in other and one[key] != other[key]
        ]
        differing = differing or [key for key in varied if (key in one) != (key in other)]
        if len(differing) == 1 and not {first.label, second.label} <= stuck:
            tested.add(differing[0])
    return tested


def _about_writing(submission: Submission, assignment: Assignment) -> Iterator[str]:
    if not assignment.discussion:
        return
    words = {name: count_words(text) for name, text in submission.own_writing.items()}
    empty = [name for name, count in words.items() if name.endswith(NOTES) and not count]
    yield from (f"{name} has no discussion. Write one." for name in empty)
    if (total := sum(words.values())) < assignment.discussion and (total or not empty):
        yield f"Its authors' own writing has {total} words, and needs {assignment.discussion:d}."


def _about_size(results: Results, assignment: Assignment) -> Iterator[str]:
    """A sweep over a size needs some variants with less."""
    networks = [variant for variant in results.variants if not variant.settings.is_linear]
    texts = [variant.record.sizes["train"] for variant in results.variants]
    tokens = [variant.settings.data.maxlen for variant in networks]
    for key, sizes, least, what in (
        ("data.train_size", texts, assignment.texts_at_least, "trains on {:,} texts"),
        ("data.maxlen", tokens, assignment.tokens_at_least, "reads {:,} tokens of each text"),
    ):
        size = (max if key in results.record.varied else min)(sizes, default=least)
        if size < least:
            fix = "Run it without --quick" if results.record.quick else f"Raise {key}"
            yield f"{what.format(size)}, and the assignment asks for {least:,}. {fix}."


def _about_data(results: Results, assignment: Assignment) -> Iterator[str]:
    sources = {"own" if v.settings.has_own_data else v.record.data.source for v in results.variants}
    if assignment.data != "any" and sources != {assignment.data}:
        yield f"was run on {results.data_name()}, and the assignment asks for {assignment.data}."
    if not assignment.full_data:
        return
    if results.record.quick:
        yield "is a quick run. Run it without --quick."
        return
    if "imdb-offline" in sources and assignment.data != "imdb-offline":
        yield "was run on the smaller offline copy. Run it on the full corpus."
    for key in SUBSET_KEYS:
        # A sweep over the amount of data needs some variants with less.
        enough = any if key in results.record.varied else all
        if not enough(variant.settings.value(key) is None for variant in results.variants):
            yield f"uses only part of the data. Remove {key}."


def _finished_seeds(variant: VariantResult) -> list[int]:
    return [seed for seed, run in variant.runs.items() if run in variant.done]


def _needed(variant: VariantResult, assignment: Assignment) -> int:
    return 1 if variant.settings.is_linear else assignment.seeds


def _about_seeds(results: Results, assignment: Assignment) -> Iterator[str]:
    short = [v.label for v in results.variants if len(v.done) < _needed(v, assignment)]
    if short and "seeds" in assignment.model_fields_set:
        yield (
            f"has fewer than {assignment.seeds} finished seeds of {some(short)}. Give `sweep` the "
            "assignment file."
        )


def _about_owner(submission: Submission, assignment: Assignment, student: str) -> Iterator[str]:
    if not plain_id(student):
        yield "It names no student id. Give `sweep` the assignment file and --student ID."
        return
    for results in submission.experiments:
        for variant in results.finished:
            finished = _finished_seeds(variant)
            count = min(_needed(variant, assignment), len(finished))
            if not set(seeds_of(student, count)) <= set(finished):
                yield (
                    f"{results.record.name} was not trained with the seeds of {student}. Give "
                    "`sweep` the assignment file and that id."
                )
                break
