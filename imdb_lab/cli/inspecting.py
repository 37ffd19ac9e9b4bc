"""`predict`, `explain`, `walkthrough`, `generate`, `diagnose` and `evaluate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from imdb_lab.cli.options import Data, Offline, Out, PageFolder, RunPath, TrustCode
from imdb_lab.cli.terminal import print_blocks
from imdb_lab.errors import LabError
from imdb_lab.explain import MAX_STRINGS
from imdb_lab.files import decode
from imdb_lab.messages import log
from imdb_lab.report.document.blocks import Bullets, Heading, Paragraph


def predict(
    run: RunPath,
    texts: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]...", help="Each in quotes. Default: stdin's lines."),
    ] = None,
    file: Annotated[
        Path | None,
        Option(metavar="F", help="A text on each line, or any table that a sweep reads."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
    column: Annotated[
        str | None, Option(metavar="NAME", help="The text column's name or number, if unusual.")
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of the file or stdin.")] = "utf-8",
    trust_code: TrustCode = False,
    out: Out = Path("results"),
) -> None:
    """Classify raw text with a trained run."""
    from imdb_lab.data.own.text_files import ENCODING_FIX, lines_of, read_to_classify
    from imdb_lab.explain.trained_run import load_run

    trained, texts = load_run(run, trust_code, out), list(texts or [])
    if file:
        reading = trained.settings.data.model_copy(update={"encoding": encoding})
        texts += read_to_classify(file, reading, trained.classes, column)
    elif not texts and not sys.stdin.isatty():
        texts = lines_of(decode(sys.stdin.buffer.read(), "stdin", encoding, ENCODING_FIX))
    if not texts:
        raise LabError("No text to classify. Give it in quotes, with --file, or on stdin.")
    predictions = trained.predict(texts)
    for number, prediction in enumerate(predictions, 1):
        for warning in prediction.warnings:
            log.warning(f"Text {number}: {warning}.")
    if as_json:
        print(json.dumps([prediction.as_json() for prediction in predictions], indent=1))
        return
    width = max(map(len, trained.classes))
    for prediction in predictions:
        text = "".join(c if c.isprintable() else " " for c in prediction.text[:61])
        confidence = prediction.probabilities[prediction.label]
        text = text[:60] + "…" * (len(text) > 60)
        print(f"{prediction.label:{width}}  {confidence:6.1%}  {text}")


def explain(
    run: RunPath,
    texts: Annotated[list[str], Argument(metavar="TEXT...", help="Each in quotes.")],
    to: PageFolder = None,
    trust_code: TrustCode = False,
    out: Out = Path("results"),
    against: Annotated[
        list[str] | None, Option(metavar="RUN", help="Another run to show beside it; repeatable.")
    ] = None,
) -> None:
    """Show each word's effect, every head's attention and the positions, as a page and PNGs."""
    from imdb_lab.api.inspecting import explain_run

    print(
        explain_run(run, texts, against=against or (), to=to, trust_code=trust_code, out=out).path
    )


def walkthrough(
    strings: Annotated[
        list[str] | None,
        Argument(
            metavar="[STRING]...",
            help=f"Up to {MAX_STRINGS} of a, b and c; 'ac{{100}}' repeats. Default: aac baac.",
        ),
    ] = None,
    to: PageFolder = None,
    out: Out = Path("results"),
) -> None:
    """Train a transformer of width 2 on a toy task, and draw its every step."""
    from imdb_lab.api.inspecting import run_walkthrough

    page = run_walkthrough(strings or (), to=to, out=out)
    print_blocks(page.blocks)
    print(f"\n{page.path}")


def generate(
    run: RunPath,
    prompt: Annotated[
        str, Argument(help="Text to continue, or for denoise to rebuild; [MASK] hides a word.")
    ],
    temperature: Annotated[
        float, Option(min=0, metavar="T", help="0 takes the likeliest token; above 0, samples.")
    ] = 0,
    max_tokens: Annotated[int, Option(min=1, max=10_000, metavar="N", help="The limit.")] = 60,
    seed: Annotated[int, Option(min=0, metavar="N", help="For sampling.")] = 0,
    objective: Annotated[
        str | None, Option(metavar="causal|denoise", help="Which, if an experiment has both.")
    ] = None,
    to: Annotated[
        Path | None, Option(metavar="DIR", help="For alignment.png. Default: RUN/explain.")
    ] = None,
    trust_code: TrustCode = False,
    out: Out = Path("results"),
) -> None:
    """Write text, token by token, with a causal or denoise pretrained model."""
    from imdb_lab.api.inspecting import generate_text

    print(
        generate_text(
            run,
            prompt,
            temperature=temperature,
            max_tokens=max_tokens,
            seed=seed,
            objective=objective,
            to=to,
            trust_code=trust_code,
            out=out,
        )
    )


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
    for name in ("diagnosis.png", *DIAGNOSED[1:], "details.md"):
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
