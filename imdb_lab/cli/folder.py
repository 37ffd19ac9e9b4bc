"""`view`, `list`, `clean` and `doctor`."""

import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from imdb_lab.cli.options import Data, Offline, Out
from imdb_lab.cli.terminal import print_table
from imdb_lab.messages import log, visible
from imdb_lab.outputs import EARLIER
from imdb_lab.report.document.blocks import Table

MOST_LISTED = 20


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


def view(out: Out = Path("results")) -> None:
    """Open a page on which to compare all your experiments' curves."""
    from imdb_lab.api.folder import view_results

    print(path := view_results(out).path, flush=True)
    if not webbrowser.open(path.resolve().as_uri()):
        log.info("No browser could be started. Open that file in one.")


def list_experiments(out: Out = Path("results")) -> None:
    """Show the experiments, their state and their disk use."""
    from imdb_lab.api.folder import list_results
    from imdb_lab.store.housekeeping import disk_use, kept_checkpoints

    rows = [
        [visible(name), state, f"{done} of {runs}", _megabytes(size), visible(question)]
        for name, state, done, runs, size, question in list_results(out).itertuples(index=False)
    ]
    print_table(Table(["Experiment", "State", "Runs done", "Disk", "Question"], rows, "llrrl"))
    print(f"{out} takes {_megabytes(disk_use(out.resolve()))}. Experiments may share runs.")
    if kept := kept_checkpoints(out):
        print(f"{_about_checkpoints(kept)} `imdb-lab clean` removes them.")


def clean(
    yes: Annotated[bool, Option("--yes", "-y", help="Remove them without asking.")] = False,
    out: Out = Path("results"),
) -> None:
    """Show unused runs and spare checkpoints, and remove them after asking."""
    from imdb_lab.api.folder import clean_results
    from imdb_lab.store.housekeeping import remove_runs

    if not (spare := clean_results(out)):
        print("Nothing to remove: every run is in use.")
    else:
        if unused := {name: size for name, size in spare.items() if "/" not in name}:
            _print_runs(out, unused)
        if kept := {name: size for name, size in spare.items() if name not in unused}:
            print(f"{_about_checkpoints(kept)} No result needs them.")
        if yes or _agrees():
            runs = remove_runs(out, spare)
            print(f"Removed {len(runs)} of them, which frees {_megabytes(sum(runs.values()))}.")
        else:
            print("Nothing was removed. --yes removes them without asking.")
    if any(out.glob(f"*/{EARLIER}/*/")):
        print(
            f"Earlier versions of your experiments keep their runs too. To give one up, delete its "
            f"folder in {out / 'NAME' / EARLIER} and clean again."
        )


def doctor(out: Out = Path("results"), data: Data = None, offline: Offline = False) -> None:
    """Check that this machine can run the lab. Paste what it prints when you ask for help."""
    from imdb_lab.data.sources import Sources
    from imdb_lab.doctor import WRONG, examine

    states = []
    for checkup in examine(out, Sources(data, offline)):
        print(checkup, flush=True)
        states.append(checkup.state)
    if WRONG in states:
        raise Exit(1)


def _about_checkpoints(kept: dict[str, int]) -> str:
    return (
        "Checkpoints that let finished runs train on for more epochs take "
        f"{_megabytes(sum(kept.values()))}."
    )


def _agrees() -> bool:
    try:
        return input("Remove them? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _print_runs(out: Path, unused: dict[str, int]) -> None:
    from imdb_lab.config.schema import is_default
    from imdb_lab.config.variants import label_of
    from imdb_lab.store.runs import RunStore

    rows = []
    for run_id, size in list(unused.items())[:MOST_LISTED]:
        what = "never finished"
        if run := RunStore(out).folder(run_id).unchecked_record():
            changed = {k: v for k, v in run.settings.items() if not is_default(k, v)}
            what = f"{label_of(changed) if changed else 'default'}, seed {run.seed}"
        rows.append([run_id, _megabytes(size), visible(what)])
    rows += [["...", "", f"and {len(unused) - MOST_LISTED:,} more"]] * (len(unused) > MOST_LISTED)
    print(f"No experiment uses these runs, which take {_megabytes(sum(unused.values()))}:")
    print_table(Table(["Run", "Disk", "What it is"], rows, "lrl"))
