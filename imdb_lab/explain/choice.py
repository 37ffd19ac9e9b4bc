"""Which run an experiment's folder stands for."""

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.errors import LabError
from imdb_lab.messages import log
from imdb_lab.store.records import RunRecord


def choose_run(results: Results, among: list[VariantResult]) -> tuple[VariantResult, RunRecord]:
    """The best by validation."""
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
    why = "the first" if results.validates_on_test else "the best by validation"
    is_choice = sum(len(other.done) for other in among) > 1
    log.info(f"Using {name} on {results.data_name([variant])}{f', {why}' * is_choice}.")
    runs = [other for v in among for other in v.runs.values()]
    if missing := runs.count(None):
        log.warning(
            f"{results.folder}: {missing} of its {len(runs)} runs are missing, damaged or "
            f"unfinished, so {name} may not be the best. Run the sweep again to train them."
        )
    return variant, run
