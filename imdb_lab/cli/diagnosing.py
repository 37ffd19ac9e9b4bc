"""`diagnose` and `evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from imdb_lab.cli.options import Data, Offline, TrustCode
from imdb_lab.cli.terminal import note, print_blocks
from imdb_lab.report.blocks import Bullets, Heading, Paragraph


def diagnose(
    folder: Annotated[
        Path, Argument(metavar="RESULT", help="An experiment's folder, such as results/heads.")
    ],
    data: Data = None,
    offline: Offline = False,
    trust_code: TrustCode = False,
) -> None:
    """Probe an experiment's trained models, and add why they score so to its report."""
    from imdb_lab.analysis.reasons import reasons
    from imdb_lab.analysis.results import Results
    from imdb_lab.data.sources import Sources
    from imdb_lab.diagnosis.diagnose import diagnose
    from imdb_lab.report.publish import publish_diagnosis

    results = Results.load(folder)
    diagnosis, predictions = diagnose(results, Sources(data, offline, note), trust_code, note)
    paths = publish_diagnosis(results, diagnosis, predictions)
    title = Heading(f"What the models of {results.record.name} have learned", 1)
    if results.record.interprets:
        print_blocks([title, Bullets(reasons(diagnosis)), Paragraph("")])
    print(*paths, sep="\n")


def evaluate(
    run: Annotated[
        Path, Argument(metavar="RUN", help="A run's folder, or an experiment's for every variant.")
    ],
    file: Annotated[Path, Argument(metavar="FILE", help="Labelled texts, as a sweep reads them.")],
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="How to read it, such as data.text_column=body."),
    ] = None,
    data: Data = None,
    offline: Offline = False,
    trust_code: TrustCode = False,
) -> None:
    """Score trained models on another labelled file."""
    from imdb_lab.data.sources import Sources
    from imdb_lab.diagnosis.evaluate import describe, evaluate

    sources = Sources(data, offline, note)
    print_blocks(describe(evaluate(run, file, overrides or [], sources, trust_code), file))
