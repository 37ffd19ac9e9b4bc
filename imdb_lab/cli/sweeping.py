"""`sweep`, `settings` and `init`."""

import traceback
from bdb import BdbQuit
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from imdb_lab.cli.options import AssignmentFile, Data, Offline, Out, Student
from imdb_lab.cli.terminal import print_blocks, print_results, print_table
from imdb_lab.messages import log
from imdb_lab.report.document.blocks import Bullets, Heading, Paragraph, Table
from imdb_lab.shell import command_line
from imdb_lab.shipped_files import copy_shipped

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results
    from imdb_lab.workflow.planning import Sweep


def sweep(
    config: Annotated[Path, Argument(help="An experiment file, such as configs/heads.yaml.")],
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")
    ] = None,
    quick: Annotated[
        bool, Option("--quick", help="Fewer, shorter reviews and two seeds, into NAME-quick.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the runs and estimate the time; train nothing.")
    ] = False,
    workers: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Runs at a time. Default: what cores and memory allow."),
    ] = None,
    threads: Annotated[int, Option(min=1, metavar="N", help="Threads in each worker.")] = 1,
    out: Out = Path("results"),
    data: Data = None,
    offline: Offline = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Train on the workers of this Dask scheduler.")
    ] = None,
    settle: Annotated[
        bool,
        Option("--settle", help="Add seeds to open comparisons, up to 12 or --set max_seeds=N."),
    ] = False,
    retrain: Annotated[bool, Option("--retrain", help="Train finished runs again too.")] = False,
    debug: Annotated[
        bool,
        Option("--debug", help="Train one run right here, so that print and breakpoint() work."),
    ] = False,
    assignment: AssignmentFile = None,
    student: Student = "",
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Also write curves and settings for TensorBoard.")
    ] = False,
) -> None:
    """Train an experiment's missing runs, and write its tables, figures and report."""
    from imdb_lab.workflow.planning import Options, plan_sweep
    from imdb_lab.workflow.running import run

    options = Options(
        overrides=overrides or (),
        quick=quick,
        settle=settle,
        workers=workers,
        threads=threads,
        out=out,
        data=data,
        offline=offline,
        scheduler=scheduler,
        retrain=retrain,
        debug=debug,
        assignment=assignment,
        student=student,
        tensorboard=tensorboard,
    )
    planned = plan_sweep(config, options)
    if dry_run:
        return _print_preview(planned)
    if debug:
        return _debug(lambda: run(planned))
    try:
        results, figures = run(planned)
    except KeyboardInterrupt:
        log.info("Interrupted. The same command carries on from the last checkpoints.")
        raise Exit(130) from None
    written = [planned.folder / name for name in ("best.yaml", "report.md")]
    written += [planned.folder / "tensorboard"] * tensorboard + [out / "index.html"]
    print_results(results, figures + [path for path in written if path.exists()])
    _suggest_next(results, planned.experiment.switches.max_seeds)
    if results.has_failures():
        log.info("Some runs failed. The same command tries them again.")
        raise Exit(1)


def _suggest_next(results: "Results", max_seeds: int) -> None:
    needs = [
        len(variant.runs) + more
        for variant in results.variants
        if (more := results.answers[variant.label].more_seeds)
    ]
    if results.record.quick and len(results.variants) > 1:
        log.info("\nFor answers, run the same command without --quick.")
    elif needs:
        is_capped = max(needs) > max_seeds
        flags = ["--settle"] * (not results.record.settling)
        flags += [f"--set max_seeds={max(needs)}"] * is_capped
        if flags:
            log.info(
                f"\nTo close the open comparisons, run the same command with {' '.join(flags)}."
            )
    if results.finished and not results.diagnosis:
        log.info(
            f"To see why the models score so: imdb-lab diagnose {command_line(results.folder)}"
        )


def _debug(train: Callable[[], object]) -> None:
    try:
        train()
    except BdbQuit:
        raise Exit(130) from None
    except Exception:
        traceback.print_exc()
        raise Exit(1) from None


def _print_preview(planned: "Sweep") -> None:
    from imdb_lab.sweep.cost import STARTUP_SECONDS
    from imdb_lab.sweep.progress import duration

    runs, experiment = planned.statuses(), planned.experiment
    print(f"{experiment.name} on {planned.jobs[0].spec.data.title}, into {planned.folder}")
    if search := experiment.search:
        trials = sum(map(experiment.max_trials, experiment.variants))
        then = f"its {search.options.finalists} best run beside the default"
        then = "each variant runs at its best" if experiment.tunes else then
        print(
            f"A {search.options.method} search of up to {trials} trials over "
            f"{', '.join(search.parameters)}. Then {then}:"
        )
    rows = [[job.label, str(job.spec.seed), job.run_id, status] for job, status in runs]
    print_table(Table(["Variant", "Seed", "Run", "Status"], rows, "lrll"))
    missing = sum(status != "done" for _, status in runs)
    print(f"{len(rows)} runs: {len(rows) - missing} done, {missing} to train.")
    if planned.record.settling:
        print(f"Open comparisons then get more seeds, up to {experiment.switches.max_seeds}.")
    seconds, is_whole = planned.estimate()
    if not is_whole and experiment.published and seconds > STARTUP_SECONDS:
        print(f"Estimated time: at least {duration(seconds)}.")
    elif not is_whole:
        print("No time estimate until a run has finished in this results folder.")
    elif seconds:
        proviso = ", if every trial is new and costs what the default does" if search else ""
        count, _ = planned.workers
        workers = f"{count} worker{'s' if count > 1 else ''}"
        print(f"Estimated time: about {duration(seconds)} with {workers}{proviso}.")


def settings(
    word: Annotated[str, Argument(metavar="[WORD]", help="Such as dropout, or pretrain.")] = "",
) -> None:
    """List the settings, or describe those that mention a word."""
    from imdb_lab.config.listing import list_settings

    entries = list_settings(word)
    if not word:
        rows = [[entry.key, entry.default, entry.meaning] for entry in entries]
        print_table(Table(["Setting", "Default", "Meaning"], rows, "lll"), unbroken=2)
        return log.info("For a setting's values: imdb-lab settings WORD")
    for key, default, values, meaning, used_by in entries:
        facts = [f"Values: {values}.", *[f"Used by: {used_by}."] * (used_by != "all models")]
        title = key + f" (default: {default})" * bool(default)
        print_blocks([Heading(title, 2), Paragraph(meaning), Bullets(facts)])


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put them.")] = Path(),
) -> None:
    """Copy the experiments and the manual to a folder, keeping any file there."""
    copied, kept = copy_shipped(folder)
    print(f"Copied {len(copied)} files" + (f"; kept {len(kept)} already there." if kept else "."))
    print(f"The manual starts at {folder / 'README.md'}.")
    print(f"Next: imdb-lab sweep {command_line(folder / 'configs' / 'heads.yaml')} --quick")
