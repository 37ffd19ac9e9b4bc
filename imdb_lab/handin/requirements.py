"""Whether a submission holds what the assignment asks for."""

from collections.abc import Iterator

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.assignment import Assignment, plain_id, seeds_of
from imdb_lab.config.schema import SUBSET_KEYS
from imdb_lab.handin.opened import Submission
from imdb_lab.handin.outcome import INCOMPLETE, Finding
from imdb_lab.messages import some
from imdb_lab.report.document.contents import writings
from imdb_lab.report.document.cover import partner_of
from imdb_lab.report.notes.writing import NOTES, count_words, read_discussion


def unmet_requirements(
    submission: Submission, assignment: Assignment, student: str = ""
) -> list[Finding]:
    """`student` is who the grader knows it to be from; without it, the zip's own word counts."""
    texts = [*_about_varying(submission, assignment), *_about_writing(submission, assignment)]
    for results in submission.experiments:
        found = [*_about_data(results, assignment), *_about_seeds(results, assignment)]
        if results.record.interprets and not assignment.interpretation:
            found.append("holds the lab's own interpretation. Give `submit` the assignment file.")
        texts += [f"{results.record.name} {text}" for text in found]
    if assignment.personal_seeds:
        texts += _about_owner(submission, assignment, student or submission.cover.student)
    return [Finding(INCOMPLETE, text) for text in texts]


def _about_varying(submission: Submission, assignment: Assignment) -> Iterator[str]:
    varied = sorted({key for results in submission.experiments for key in results.really_varied()})
    for key in assignment.must_vary:
        if key not in varied:
            yield f"No experiment varies {key}. Add one that does."
    if len(varied) < assignment.vary_at_least:
        yield (
            f"{assignment.vary_at_least} settings must be varied, and it varies "
            f"{some(varied) or 'none'}. Add another experiment."
        )


def written_words(submission: Submission) -> dict[str, int]:
    """By the file's place in the zip."""
    return {
        path.relative_to(submission.root).as_posix(): count_words(
            read_discussion(path.parent, 1, path.name)
        )
        for path in writings(submission.experiments)
        if not partner_of(path, submission.cover)
    }


def _about_writing(submission: Submission, assignment: Assignment) -> Iterator[str]:
    if not assignment.discussion:
        return
    words = written_words(submission)
    for name in (name for name, count in words.items() if name.endswith(NOTES) and not count):
        yield f"{name} has no discussion. Write one."
    if 0 < (total := sum(words.values())) < assignment.discussion:
        yield f"The writing has {total} words in all, and needs {assignment.discussion}."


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
