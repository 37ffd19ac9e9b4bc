"""The details document: all that the lab works out and the paper leaves out."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from imdb_lab.analysis.caveats import remarks
from imdb_lab.analysis.findings import findings
from imdb_lab.analysis.reasons import reasons
from imdb_lab.analysis.results import Results
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import FIELDS, SUBSET_KEYS, in_order, is_default
from imdb_lab.config.values import show
from imdb_lab.report.document.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Notes,
    Paragraph,
    Picture,
    Quote,
    Table,
    bullets,
    paragraphs,
    section,
)
from imdb_lab.report.document.contents import build_document, figures, title_of
from imdb_lab.report.document.cover import Cover
from imdb_lab.report.document.own_files import (
    EDITS,
    edited_parts,
    own_data,
    package_edits,
    trained_sources,
)
from imdb_lab.report.document.pretraining import readable_pretraining
from imdb_lab.report.notes.prose import Prose
from imdb_lab.store.diagnosis import Diagnosis
from imdb_lab.training.scoring import confusion

MISTAKES_SHOWN = 3
MOST_COLUMNS = 6
MOST_LINES = 600  # of a listing
ALWAYS_SHOWN = (
    *("data.vocab_size", "data.maxlen", "model.kind", "model.embed_dim", "model.num_blocks"),
    *("model.num_heads", "model.ff_dim", "model.positional", "model.pooling", "model.dropout"),
    *("train.epochs", "train.batch_size", "train.learning_rate", "train.optimizer"),
)


def build_details(experiments: list[Results], cover: Cover, in_zip: bool = False) -> list[Block]:
    paper = build_document(experiments, cover)
    shown = {block.path.resolve() for block in paper if isinstance(block, Picture)}
    shown |= {path for block in paper if isinstance(block, Notes) for path in Prose(block).files}
    blocks = [Heading(f"Details: {title_of(experiments, cover)}", 1), *paragraphs(cover.byline())]
    level = 3 if experiments[1:] else 2
    for results in experiments:
        interprets, why = results.record.interprets, list[Block]()
        if diagnosis := results.diagnosis:
            why = bullets(reasons(diagnosis) * interprets) + disagreements(diagnosis)
        parts: dict[str, Sequence[Block]] = {
            "Findings": bullets(findings(results) * interprets + remarks(results)),
            "What the models have learned": why,
            "Pretraining": readable_pretraining(results),
            "More figures": [p for p in figures(results) if p.path.resolve() not in shown],
            "Mistakes": errors(results),
            "Set-up": set_up(results) + reproduce(results, in_zip),
        }
        blocks += [Heading(title_of([results], Cover()), 2)] * (level == 3)
        blocks += [block for title in parts for block in section(title, level, *parts[title])]
    blocks += section("Versions and hardware", 2, environment(experiments))
    return blocks + section("Own code", 2, *own_listings(experiments))


def set_up(results: Results) -> list[Block]:
    def choices(values: list[object]) -> str:
        return ", ".join(dict.fromkeys(map(show, values)))

    variants = results.variants
    sentence = f"Seeds: {choices([seed for variant in variants for seed in variant.runs])}."
    if len({len(v.runs) for v in variants if not v.settings.is_linear}) > 1:
        sentence += " Variants got the later seeds only while their answers were open."
    varied, shared = [], []
    settings = [variant.effective_settings for variant in variants]
    searched = without_folders(results.record.config).get("search", {}).get("parameters", {})
    for key in in_order({key for used in settings for key in used} - searched.keys()):
        values = [used[key] for used in settings if key in used]
        if len(set(values)) > 1 or (key not in FIELDS and len(values) < len(settings)):
            values = [value or "all" for value in values] if key in SUBSET_KEYS else values
            varied.append(f"{key}: {choices(values)}")
        elif key in ALWAYS_SHOWN or not is_default(key, values[0]):
            shared.append(f"{key} = {show(values[0])}")
    items = [f"Varied {line}." for line in varied]
    for key, space in searched.items():
        span = f"{show(space.get('min'))} to {show(space.get('max'))}"
        if "values" in space:
            span = choices(space["values"])
        elif space["log"]:
            span += " on a log scale"
        items.append(f"Searched {key}: {span}.")
    return [Paragraph(sentence), Bullets([*items, f"Shared: {', '.join(shared)}."])]


def confusion_table(
    probabilities: np.ndarray, labels: np.ndarray, classes: tuple[str, ...]
) -> Table:
    counts = confusion(probabilities, labels)
    if len(classes) > MOST_COLUMNS:
        wrong = counts - np.diag(counts.diagonal())
        rows = [
            [name, f"{row.sum():,}", f"{row[i]:,}", classes[bad.argmax()] if bad.any() else "–"]
            for i, (name, row, bad) in enumerate(zip(classes, counts, wrong, strict=True))
        ]
        return Table(["True label", "Texts", "Right", "Most often taken for"], rows, "lrrl")
    rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(classes, counts, strict=True)]
    header = ["True label", *(f"Predicted {name}" for name in classes)]
    return Table(header, rows, "l" + "r" * len(classes))


def errors(results: Results) -> list[Block]:
    if not results.finished:
        return []
    # Validation scores on different texts can't be ranked.
    alike = [v for v in results.finished if v.validation_set == results.finished[0].validation_set]
    run = results.best_run(alike)
    label = next(variant.label for variant in results.finished if run in variant.done)
    which = "the first run" if results.validates_on_test else "the best variant's best seed"
    if len(alike) < len(results.finished):
        which += f" among those validated on the same texts as {alike[0].label}"
    blocks: list[Block] = [
        Paragraph(f"Test predictions of {which} ({label}, seed {run.seed}):"),
        confusion_table(*results.store.folder(run.run_id).predictions(), run.data.classes),
    ]
    if run.mistakes:
        blocks.append(Paragraph("Its most confident mistakes, shortened:"))
    for mistake in run.mistakes[:MISTAKES_SHOWN]:
        verdict = f"predicted {mistake.predicted} ({mistake.confidence:.1%})"
        blocks.append(Quote(_whole_words(mistake.excerpt), f"Labelled {mistake.label}, {verdict}."))
    return blocks


def disagreements(diagnosis: Diagnosis) -> list[Block]:
    blocks: list[Block] = [Paragraph("The test texts on which two variants disagree most:")]
    for found in diagnosis.disagreements:
        sides = ", and ".join(f"{v} gives that {p:.0%}" for v, p in found.probabilities.items())
        blocks.append(Quote(_whole_words(found.excerpt), f"Labelled {found.label}: {sides}."))
    return blocks if diagnosis.disagreements else []


def _whole_words(excerpt: str) -> str:
    return re.sub(r"\S* … \S*", "…", excerpt)


def reproduce(results: Results, in_zip: bool) -> list[Block]:
    command, name = Code(results.record.command), results.record.name
    if not in_zip:
        return [Paragraph("To repeat it, run:"), command]
    first = [
        f"{Path(written).name} is not in the zip. First put it at {name}/{written}."
        for written, path in own_data(results).items()
        if path is None
    ]
    if package_edits(results):
        first.append(
            f"The package was edited. First copy the files in {name}/{EDITS} over those of the "
            "imdb-lab that you run."
        )
    return [*map(Paragraph, [*first, "To repeat it, run this in the unzipped folder:"]), command]


def own_listings(experiments: list[Results]) -> list[Block]:
    listings = []
    for results in experiments:
        listings += [item for files in trained_sources(results).values() for item in files.items()]
        listings += [(f"Edits to {name}", text) for name, text in edited_parts(results).items()]
    blocks: list[Block] = []
    for name, text in dict.fromkeys(listings):
        lines = text.splitlines()
        more = [f"... and {len(lines) - MOST_LINES:,} more lines"] * (len(lines) > MOST_LINES)
        blocks += [Heading(name, 3), Code("\n".join(lines[:MOST_LINES] + more))] * bool(lines)
    return blocks


def environments(experiments: list[Results]) -> dict[str, list[str]]:
    """Every value that any run recorded, for each package and piece of hardware."""
    found: dict[str, dict[str, None]] = {}
    for run in (run for results in experiments for v in results.variants for run in v.done):
        for name, value in run.environment.items():
            found.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in found.items()}


def environment(experiments: list[Results]) -> Block:
    parts = [
        f"{name}: {' and '.join(values)}" for name, values in environments(experiments).items()
    ]
    return Paragraph("; ".join(parts) + "." if parts else "No run has finished.")
