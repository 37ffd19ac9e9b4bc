"""Writing an experiment's folder, a report, or a comparison."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results, combine
from imdb_lab.analysis.tables import all_tables, summary_table, write_csv
from imdb_lab.config.schema import nest, unnest
from imdb_lab.errors import LabError
from imdb_lab.files import remove
from imdb_lab.outputs import discard, is_labs, refuse_users_files, set_aside, write_output
from imdb_lab.report.document.blocks import Block
from imdb_lab.report.document.contents import build_document, frame_folder
from imdb_lab.report.document.cover import Cover, cover_of, read_cover, remember_cover
from imdb_lab.report.document.details import build_details
from imdb_lab.report.figures import CAPTIONS, comparison, draw_figures, training_time
from imdb_lab.report.figures.style import save
from imdb_lab.report.formats.markdown import to_markdown
from imdb_lab.report.notes.writing import FRAME_PROMPTS, NOTES, create_frame, create_notes
from imdb_lab.report.pages.overview import REPORT, SUMMARY, write_summary
from imdb_lab.store.diagnosis import DIAGNOSIS, Diagnosis, write_diagnosis
from imdb_lab.store.experiments import CONFIG, RECORD, write_yaml
from imdb_lab.store.runs import RUNS_FOLDER

BEST = "best.yaml"
PREDICTIONS_CSV = "predictions.csv"
DIAGNOSED = (DIAGNOSIS, "diagnosis.csv", PREDICTIONS_CSV)
SUFFIX_FORMATS = {".md": "md", ".html": "html", ".htm": "html", ".pdf": "pdf"}
FIGURE_FORMATS = ("png", "svg", "pdf")
REPORT_FORMATS = ("md", "html", "pdf")
FIGURES = [f"{name}.{suffix}" for name in CAPTIONS for suffix in FIGURE_FORMATS]
TABLES = ("runs", "history", "summary", "effects", "trials", "pretraining")
# All that an experiment's folder holds about its runs, beside its record.
OUTPUTS = (
    *(f"{name}.csv" for name in TABLES),
    *(f"{name}.{suffix}" for name in ("report", "details") for suffix in REPORT_FORMATS),
    *(*FIGURES, *DIAGNOSED, BEST, SUMMARY),
)


def publish(results: Results, extra_format: str = "png") -> list[Path]:
    """Rebuilds the folder from experiment.json and the runs. Returns the figures' paths."""
    paths = write_numbers(results, extra_format)
    _write_documents([results], results.folder, "md", read_cover(results.folder))
    if not (page := results.folder / REPORT).exists():  # index.html links to it
        blocks = build_document([results], read_cover(results.folder))
        write_output(page, render(blocks, "html", results.folder))
    return paths


def write_numbers(results: Results, extra_format: str = "png") -> list[Path]:
    """All of the folder but its documents."""
    folder = results.folder
    write_tables(results)
    paths, figures = [], draw_figures(results)
    for name, figure in figures.items():
        paths += _save_figure(figure, folder, name, ["png", extra_format])
    for path in (folder / name for name in FIGURES):
        if path.stem not in figures and (path.suffix == ".png" or is_labs(path)):
            discard(path)
    _write_winner(results)
    create_notes(folder)
    return paths


def publish_diagnosis(results: Results, diagnosis: Diagnosis, predictions: pd.DataFrame) -> None:
    write_csv(results.folder / PREDICTIONS_CSV, predictions)
    write_diagnosis(results.folder, diagnosis)
    publish(results)


def _save_figure(figure: Figure, folder: Path, name: str, formats: list[str]) -> list[Path]:
    """The lab's copies in other formats are redrawn too, lest they show older results."""
    for other in FIGURE_FORMATS:
        if other not in formats and is_labs(copy := folder / f"{name}.{other}"):
            save(figure, copy)
    return [save(figure, folder / f"{name}.{suffix}") for suffix in dict.fromkeys(formats)]


def _write_documents(
    experiments: list[Results], folder: Path, file_format: str, cover: Cover
) -> Path:
    """The lab's copies in other formats are written again, or else moved, so none is stale."""
    ending = f"-{shared_name(experiments)}" * (len(experiments) > 1)
    for name, build in (("report", build_document), ("details", build_details)):
        blocks = build(experiments, cover)
        write_output(folder / f"{name}{ending}.{file_format}", render(blocks, file_format, folder))
        for other in REPORT_FORMATS:
            if other != file_format and is_labs(copy := folder / f"{name}{ending}.{other}"):
                try:
                    write_output(copy, render(blocks, other, folder))
                except LabError:
                    set_aside(copy)
    return folder / f"report{ending}.{file_format}"


def write_tables(results: Results) -> None:
    tables = all_tables(results)
    for name, table in tables.items():
        write_csv(results.folder / f"{name}.csv", table)
    write_summary(results)
    stale = [f"{name}.csv" for name in ("effects", "trials", "pretraining") if name not in tables]
    if "diagnosis" not in tables and (results.folder / DIAGNOSIS).exists():
        remove(results.folder / DIAGNOSIS)
        stale += DIAGNOSED
    for name in stale:
        discard(results.folder / name)


def _write_winner(results: Results) -> None:
    settled = all(run for variant in results.variants for run in variant.runs.values())
    winner = results.winner()
    has_finalists = results.record.search and not results.record.tunes
    if has_finalists and not results.record.is_searching and settled and winner:
        # Built from the config, so that a quick search's winner runs at full size.
        config, name = results.record.config, results.record.config["name"]
        best = nest(
            unnest(config) | {key: winner.settings.value(key) for key in results.record.varied}
        )
        question = f"How good is the winner of {results.record.name}?"
        top = {"name": f"{name}-best", "question": question, "seeds": config["seeds"]}
        write_yaml(results.folder / BEST, top | best)
    elif is_labs(results.folder / BEST) and not has_finalists:
        discard(results.folder / BEST)


def shared_name(experiments: list[Results]) -> str:
    return "-".join(results.record.name for results in experiments)[:100]


def write_report(
    experiments: list[Results],
    file_format: str | None,
    to: Path | None,
    figure_format: str = "png",
    cover: Cover | None = None,
) -> Path:
    first, cover = experiments[0], cover_of([r.folder for r in experiments], cover)
    file_format = file_format or (SUFFIX_FORMATS.get(to.suffix.lower()) if to else "md")
    if file_format is None:
        raise LabError(f"{to}: end the name in .md, .html or .pdf, or give --format.")
    if to:
        _check_destination(to, experiments)
    if len(experiments) > 1:
        create_frame(frame_folder(experiments))
    if cover != Cover():
        remember_cover([results.folder for results in experiments], cover)
    for results in experiments:
        publish(results, figure_format)
    if to is None:
        folder = frame_folder(experiments) if experiments[1:] else first.folder
        return _write_documents(experiments, folder, file_format, cover)
    write_output(to, render(build_document(experiments, cover), file_format, to.parent))
    return to


def _check_destination(to: Path, experiments: list[Results]) -> None:
    name, notes = to.name.lower(), [(results.folder / NOTES).resolve() for results in experiments]
    if name in (NOTES, *FRAME_PROMPTS) or to.resolve() in notes:
        raise LabError(f"{to}: {name} holds your own writing. Give the report another name.")
    is_result = name in (RECORD, CONFIG, *OUTPUTS) and not name.startswith("report.")
    if is_result and (to.parent / RECORD).exists():
        raise LabError(f"{to}: this is no report, and would be lost. Give --to another name.")
    _check_outside_runs(to)
    refuse_users_files(to)


def _check_outside_runs(to: Path) -> None:
    if RUNS_FOLDER in to.resolve().parts:
        raise LabError(
            f"{to}: {RUNS_FOLDER} holds the stored runs. Choose another place with --to."
        )


def render(blocks: list[Block], file_format: str, folder: Path) -> bytes:
    if file_format == "pdf":
        from imdb_lab.report.formats.pdf import to_pdf

        return to_pdf(blocks, folder)
    if file_format == "html":
        from imdb_lab.report.formats.html import to_html

        return to_html(blocks, folder).encode()
    return to_markdown(blocks, folder).encode()


def write_comparison(
    experiments: list[Results], to: Path | None, figure_format: str = "png"
) -> tuple[Results, list[Path]]:
    folder = to or experiments[0].store.out / f"compare-{shared_name(experiments)}"
    if (folder / RECORD).exists():
        raise LabError(f"{folder}: holds an experiment's results. Choose another folder with --to.")
    _check_outside_runs(folder)
    if to:
        pictures = (to / f"{name}.{figure_format}" for name in ("comparison", "time"))
        refuse_users_files(to / "summary.csv", *pictures)
    combined = combine(experiments, folder)
    write_csv(folder / "summary.csv", summary_table(combined))
    return combined, [
        *_save_figure(comparison.draw_comparison(combined), folder, "comparison", [figure_format]),
        *_save_figure(training_time.draw_time(combined), folder, "time", [figure_format]),
    ]
