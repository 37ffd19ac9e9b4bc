"""`diagnose` and `evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from imdb_lab.cli.options import Data, Offline, Out, TrustCode
from imdb_lab.cli.terminal import print_blocks
from imdb_lab.report.document.blocks import Bullets, Heading, Paragraph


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
    from imdb_lab.api.inspecting import diagnose_result
    from imdb_lab.report.publish import DIAGNOSED

    results = diagnose_result(folder, data=data, offline=offline, trust_code=trust_code).results
    if results.record.interprets and (diagnosis := results.diagnosis):
        title = Heading(f"What the models of {results.record.name} have learned", 1)
        print_blocks([title, Bullets(reasons(diagnosis)), Paragraph("")])
    for name in ("diagnosis.png", *DIAGNOSED[1:], "report.md"):
        print(results.folder / name)


def evaluate(
    run: Annotated[
        Path, Argument(metavar="RUN", help="A run, a variant, or an experiment for every variant.")
    ],
    file: Annotated[Path, Argument(metavar="FILE", help="Labelled texts, as a sweep reads them.")],
    overrides: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="How to read it, such as data.text_column=body."),
    ] = None,
    data: Data = None,
    offline: Offline = False,
    trust_code: TrustCode = False,
    out: Out = Path("results"),
) -> None:
    """Score trained models on another labelled file."""
    from imdb_lab.api.inspecting import evaluate_run

    evaluated = evaluate_run(
        run,
        file,
        overrides=overrides or (),
        data=data,
        offline=offline,
        trust_code=trust_code,
        out=out,
    )
    print_blocks(evaluated.blocks)
