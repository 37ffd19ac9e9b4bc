"""`compare`, `report` and `submit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from imdb_lab.cli.options import ResultFolders
from imdb_lab.cli.terminal import note, print_results

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results

FigureFormat = Annotated[
    Literal["png", "svg", "pdf"], Option(case_sensitive=False, help="Write figures in this format.")
]


def _load(folders: list[Path]) -> list["Results"]:
    from imdb_lab.analysis.results import Results
    from imdb_lab.store.experiments import RECORD

    folders = list({path.resolve(): path for path in folders}.values())
    # `results/*` also matches _runs, comparisons and reports. A mistyped name stays an error.
    others = [path for path in folders if path.exists() and not (path / RECORD).exists()]
    if others and len(others) < len(folders):
        note(f"Skipped, as no experiment's results: {', '.join(map(str, others))}")
        folders = [path for path in folders if path not in others]
    experiments = [Results.load(folder) for folder in folders]
    for results in experiments:
        for run_id, damage in results.damaged.items():
            path = results.store.folder(run_id).path
            note(f"Warning: {path} is left out: {damage}. Run the sweep of {results.folder} again.")
    return experiments


def compare(
    folders: ResultFolders,
    to: Annotated[
        Path | None, Option(metavar="DIR", help="Where the table and figures go.")
    ] = None,
    figures: FigureFormat = "png",
) -> None:
    """Put several experiments' variants in one table and figure, against the first's baseline."""
    from imdb_lab.report.publish import write_comparison

    print_results(*write_comparison(_load(folders), to, figures))


def report(
    folders: ResultFolders,
    file_format: Annotated[
        Literal["md", "html", "pdf"] | None,
        Option("--format", case_sensitive=False, help="Default: what --to ends in, else md."),
    ] = None,
    to: Annotated[Path | None, Option(metavar="FILE", help="Where the report goes.")] = None,
    figures: FigureFormat = "png",
) -> None:
    """Write one document for one or more experiments, with your notes.md as its discussion."""
    from imdb_lab.report.publish import write_report

    print(write_report(_load(folders), file_format, to, figures))


def submit(
    folders: ResultFolders,
    to: Annotated[Path, Option(metavar="FILE.zip", help="The zip.")] = Path("submission.zip"),
) -> None:
    """Bundle the report, figures, tables, configs and versions into one zip."""
    from imdb_lab.report.bundle import bundle_warnings, write_bundle

    experiments = _load(folders)
    write_bundle(experiments, to)
    for warning in bundle_warnings(experiments):
        note(f"Warning: {warning}")
    print(f"{to} ({to.stat().st_size / 1e6:.1f} MB)")
