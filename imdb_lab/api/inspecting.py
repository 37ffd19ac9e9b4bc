"""Looking into trained models. The keywords are the commands' flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from imdb_lab.analysis.statistics import share_interval
from imdb_lab.api.result import SweepResult
from imdb_lab.api.stored import Place, as_result, load_one
from imdb_lab.api.sweeps import run_sweep
from imdb_lab.config.written import Overrides
from imdb_lab.data.builtin.toy import expand
from imdb_lab.data.sources import Sources
from imdb_lab.diagnosis.diagnose import diagnose
from imdb_lab.diagnosis.evaluate import Evaluation, describe, evaluate
from imdb_lab.errors import LabError
from imdb_lab.explain import MAX_STRINGS
from imdb_lab.explain.explanation import explain_text, position_vectors
from imdb_lab.explain.generation import load_writer
from imdb_lab.explain.naming import find_named, refuse_zip
from imdb_lab.explain.toy_steps import trace
from imdb_lab.explain.trained_run import TrainedRun, load_run
from imdb_lab.files import passing_over_open_files
from imdb_lab.messages import log, only_warnings
from imdb_lab.outputs import refuse_users_files
from imdb_lab.report.document.blocks import Block
from imdb_lab.report.figures.inside import draw_alignment
from imdb_lab.report.figures.style import save
from imdb_lab.report.formats.html import render_page
from imdb_lab.report.formats.markdown import to_markdown
from imdb_lab.report.pages import explain_page
from imdb_lab.report.pages.explain_page import Explained, write_explanations
from imdb_lab.report.pages.page import Page
from imdb_lab.report.pages.walkthrough_page import PAGE, PICTURES, write_walkthrough
from imdb_lab.report.publish import publish_diagnosis
from imdb_lab.shipped_files import shipped_root


def diagnose_result(
    result: Place,
    *,
    data: str | Path | None = None,
    offline: bool = False,
    trust_code: bool = False,
) -> SweepResult:
    """Probes the trained models. What it found is in the result's `diagnosis` and `findings`."""
    refuse_zip(result)
    results = load_one(result)
    found = diagnose(results, Sources(data, offline), trust_code)
    with passing_over_open_files():
        publish_diagnosis(results, *found)
    return as_result(results)


@dataclass(frozen=True, repr=False)
class Evaluated:
    variants: list[Evaluation]  # each with its `probabilities` and the file's `labels`
    blocks: list[Block]

    @property
    def summary(self) -> pd.DataFrame:
        rows = [
            [v.label, *v.right.shape, mean, *share_interval(mean, len(v.scored)), len(v.seen)]
            for v in self.variants
            for mean in [v.right.mean()]
        ]
        columns = ["variant", "n", "texts", "accuracy", "ci_low", "ci_high", "seen_in_training"]
        return pd.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        return to_markdown(self.blocks, Path())

    def _repr_html_(self) -> str:
        return render_page("fragment.html", blocks=self.blocks)


def evaluate_run(
    run: Place,
    file: Place,
    *,
    overrides: Overrides = (),
    data: str | Path | None = None,
    offline: bool = False,
    trust_code: bool = False,
    out: str | Path = "results",
) -> Evaluated:
    """Scores a run, a variant or a whole experiment on another labelled file."""
    sources = Sources(data, offline)
    found = evaluate(find_named(run, out), Path(file), overrides, sources, trust_code)
    return Evaluated(found, describe(found, Path(file)))


def explain_run(
    run: Place,
    texts: str | Sequence[str],
    *,
    against: Place | Sequence[Place] = (),
    to: Place | None = None,
    trust_code: bool = False,
    out: str | Path = "results",
) -> Page:
    """Writes a page of word effects, attention and positions, for `run` and those `against` it."""
    if to:
        refuse_users_files(Path(to, explain_page.PAGE))
    texts = [texts] if isinstance(texts, str) else texts
    names = [run, *([against] if isinstance(against, str | PathLike) else against)]
    runs = [n if isinstance(n, TrainedRun) else load_run(n, trust_code, out) for n in names]
    explained = [
        Explained(one, [explain_text(one, text) for text in texts], position_vectors(one))
        for one in runs
    ]
    return Page(write_explanations(explained, Path(to or runs[0].home / "explain")))


def run_walkthrough(
    strings: Sequence[str] = (), *, to: Place | None = None, out: str | Path = "results"
) -> Page:
    """Trains a transformer of width 2 on a toy task, or reuses it, and draws its every step."""
    typed = [strings] if isinstance(strings, str) else strings or ["aac", "baac"]
    if len(strings := [expand(written) for written in typed]) > MAX_STRINGS:
        raise LabError(
            f"{len(strings)} strings won't fit the pictures. Give {MAX_STRINGS} at most."
        )
    if to:
        refuse_users_files(*(Path(to, name) for name in (PAGE, *PICTURES)))
    config = shipped_root() / "configs" / "walkthrough.yaml"
    results = run_sweep(config, out=out).results
    folder = Path(to or results.folder)
    with only_warnings():
        steps = trace(load_run(results.folder), strings)
    return Page(folder / PAGE, write_walkthrough(results, steps, folder))


def generate_text(
    run: Place,
    prompt: str,
    *,
    temperature: float = 0,
    max_tokens: int = 60,
    seed: int = 0,
    objective: str | None = None,
    to: Place | None = None,
    trust_code: bool = False,
    out: str | Path = "results",
) -> str:
    """Writes text, token by token, with a causal or denoise pretrained model.

    A decoder with attention also leaves alignment.png, in the folder `to` or beside the run.
    """
    writer = load_writer(run, objective, trust_code, out)
    log.info(f"The {writer.settings.objective} model of run {writer.folder.name}:")
    written = writer.write(prompt, temperature, max_tokens, seed)
    for warning in written.warnings:
        log.warning(warning)
    if written.alignment:
        figure = draw_alignment(written.alignment, f"Run {writer.folder.name}.")
        path = Path(to or writer.home / "explain") / "alignment.png"
        if to:
            refuse_users_files(path)
        log.info(f"Where it looked: {save(figure, path)}")
    elif to:
        log.info("There is no alignment picture: that takes a denoise model with attention.")
    return written.text
