"""Which run an experiment's folder stands for."""

import warnings

from imdb_lab.analysis.results import Results, VariantResult
from imdb_lab.data.own.quoting import Say as Say
from imdb_lab.errors import LabError
from imdb_lab.store.records import RunRecord


def choose_run(
    results: Results, among: list[VariantResult], say: Say | None = None
) -> tuple[VariantResult, RunRecord]:
    """The best by validation. Without `say`, only a doubtful choice is reported, as a warning."""
    if len({variant.validation_set for variant in among}) > 1:
        choices = [
            f"  {results.store.folder(results.best_run([v]).run_id).path}  ({v.label})"
            for v in among
            if v.done
        ]
        raise LabError(
            f"{results.folder}: its variants were validated on different texts, so none is the "
            "best. Add :LABEL, or give the folder of the run that you mean:\n" + "\n".join(choices)
        )
    run = results.best_run(among)
    variant = next(variant for variant in among if run in variant.done)
    name = f"run {run.run_id} ({variant.label}, seed {run.seed})"
    if say:
        why = "the first" if results.validates_on_test else "the best by validation"
        is_choice = sum(len(other.done) for other in among) > 1
        say(f"Using {name} on {results.data_name([variant])}{f', {why}' * is_choice}.")
    runs = [other for v in among for other in v.runs.values()]
    if missing := runs.count(None):
        doubt = (
            f"{results.folder}: {missing} of its {len(runs)} runs are missing, damaged or "
            f"unfinished, so {name} may not be the best. Run the sweep again to train them."
        )
        (say or warnings.warn)(doubt)
    return variant, run
