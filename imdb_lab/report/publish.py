"""Writing an experiment's folder, a report, or a comparison."""

from pathlib import Path

from imdb_lab.analysis.results import Results, combine
from imdb_lab.analysis.tables import all_tables, summary_table, to_csv
from imdb_lab.config.schema import nest, unnest
from imdb_lab.errors import LabError
from imdb_lab.files import write_bytes, write_text
from imdb_lab.report.document import build_document
from imdb_lab.report.figures import CAPTIONS, comparison, draw_figures
from imdb_lab.report.figures.style import save
from imdb_lab.report.markdown import to_markdown
from imdb_lab.report.notes import NOTES, create_notes
from imdb_lab.store.experiments import RECORD, write_yaml

BEST = "best.yaml"
SUFFIX_FORMATS = {".md": "md", ".html": "html", ".htm": "html", ".pdf": "pdf"}
FIGURE_FORMATS = ("png", "svg", "pdf")


def publish(results: Results, extra_format: str = "png") -> list[Path]:
    """Rebuilds the folder from experiment.json and the runs. Returns the figures' paths."""
    folder = results.folder
    write_tables(results)
    paths = []
    for name, figure in draw_figures(results).items():
        for file_format in dict.fromkeys(["png", extra_format]):
            paths.append(save(figure, folder / f"{name}.{file_format}"))
    _write_winner(results)
    create_notes(folder)
    write_text(folder / "report.md", to_markdown(build_document([results]), folder))
    return paths


def write_tables(results: Results) -> None:
    for name, table in all_tables(results).items():
        write_text(results.folder / f"{name}.csv", to_csv(table))


def _write_winner(results: Results) -> None:
    settled = all(run for variant in results.variants for run in variant.runs.values())
    winner = results.winner()
    if results.record.search and results.record.search.complete and settled and winner:
        # Built from the config, so that a quick search's winner runs at full size.
        config, name = results.record.config, results.record.config["name"]
        best = nest(
            unnest(config) | {key: winner.settings.value(key) for key in results.record.varied}
        )
        question = f"How good is the winner of {results.record.name}?"
        top = {"name": f"{name}-best", "question": question, "seeds": config["seeds"]}
        write_yaml(results.folder / BEST, top | best)


def remove_outputs(folder: Path) -> None:
    """Clears what another config left, so that nothing stale lies beside the new results."""
    figures = [f"{name}.{suffix}" for name in CAPTIONS for suffix in FIGURE_FORMATS]
    for name in (*figures, "report.html", "report.pdf", "trials.csv", "pretraining.csv", BEST):
        (folder / name).unlink(missing_ok=True)


def shared_name(experiments: list[Results]) -> str:
    return "-".join(results.record.name for results in experiments)[:100]


def write_report(
    experiments: list[Results], file_format: str | None, to: Path | None, figure_format: str = "png"
) -> Path:
    first = experiments[0]
    file_format = file_format or (SUFFIX_FORMATS.get(to.suffix.lower()) if to else "md")
    if file_format is None:
        raise LabError(f"{to}: end the name in .md, .html or .pdf, or give --format.")
    if to is None and len(experiments) == 1:
        to = first.folder / f"report.{file_format}"
    to = to or first.store.out / f"report-{shared_name(experiments)}.{file_format}"
    if to.name.lower() == NOTES:
        raise LabError(f"{to}: {NOTES} holds your own writing. Give the report another name.")
    for results in experiments:
        publish(results, figure_format)
    write_bytes(to, render_report(experiments, file_format, to.parent))
    return to


def render_report(experiments: list[Results], file_format: str, folder: Path) -> bytes:
    blocks = build_document(experiments)
    if file_format == "pdf":
        from imdb_lab.report.pdf import to_pdf

        return to_pdf(blocks)
    if file_format == "html":
        from imdb_lab.report.html import to_html

        return to_html(blocks).encode()
    return to_markdown(blocks, folder).encode()


def write_comparison(
    experiments: list[Results], to: Path | None, figure_format: str = "png"
) -> tuple[Results, list[Path]]:
    folder = to or experiments[0].store.out / f"compare-{shared_name(experiments)}"
    if (folder / RECORD).exists():
        raise LabError(f"{folder}: holds an experiment's results. Choose another folder with --to.")
    combined = combine(experiments, folder)
    write_text(folder / "summary.csv", to_csv(summary_table(combined)))
    return combined, [
        folder / "summary.csv",
        save(comparison.draw_comparison(combined), folder / f"comparison.{figure_format}"),
        save(comparison.draw_time(combined), folder / f"time.{figure_format}"),
    ]
