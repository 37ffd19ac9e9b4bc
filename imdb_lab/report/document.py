"""What a report says, apart from how any format shows it."""

import re

import numpy as np

from imdb_lab.analysis.caveats import caveats
from imdb_lab.analysis.findings import findings
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.statistics import confusion
from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import FIELDS, in_order, is_default
from imdb_lab.config.values import show
from imdb_lab.report.blocks import (
    Block,
    Bullets,
    Code,
    Heading,
    Notes,
    Paragraph,
    Picture,
    Quote,
    Table,
)
from imdb_lab.report.figures import CAPTIONS
from imdb_lab.report.notes import NOTES, read_discussion
from imdb_lab.report.summary import legend, readable_pretraining, readable_summary

CITATION = (
    "The reviews are the Large Movie Review Dataset v1.0, collected and labelled from star ratings "
    "by Andrew L. Maas, Raymond E. Daly, Peter T. Pham, Dan Huang, Andrew Y. Ng and Christopher "
    "Potts: “Learning Word Vectors for Sentiment Analysis”, ACL 2011."
)
MISTAKES_SHOWN = 3
MOST_COLUMNS = 6
ALWAYS_SHOWN = (
    *("data.vocab_size", "data.maxlen", "model.kind", "model.embed_dim", "model.num_blocks"),
    *("model.num_heads", "model.ff_dim", "model.positional", "model.pooling", "model.dropout"),
    *("train.epochs", "train.batch_size", "train.learning_rate", "train.optimizer"),
)


def build_document(experiments: list[Results]) -> list[Block]:
    """Expects each experiment's figures to be in its folder already."""
    several = len(experiments) > 1
    blocks: list[Block] = []
    if several:
        blocks += [Heading("Sentiment experiments", 1), Bullets([_title(r) for r in experiments])]
    for results in experiments:
        blocks += _experiment(results, level=1 + several)
    blocks += [Heading("Versions and hardware", 2), _environment(experiments)]
    if any(v.record.data.source.startswith("imdb") for r in experiments for v in r.variants):
        blocks += [Heading("Data credit", 2), Paragraph(CITATION)]
    return blocks


def _title(results: Results) -> str:
    return results.record.question or results.record.name


def _experiment(results: Results, level: int) -> list[Block]:
    def section(title: str, *content: Block) -> list[Block]:
        return [Heading(title, level + 1), *content] if content else []

    pictures = [Picture(results.folder / f"{name}.png", text) for name, text in CAPTIONS.items()]
    pictures = [picture for picture in pictures if picture.path.exists()]
    warnings, discussion = caveats(results), read_discussion(results.folder, level + 2)
    unwritten = Paragraph(f"Not written yet: it goes in {results.record.name}/{NOTES}.")
    return [
        Heading(_title(results), level),
        Paragraph(f"Experiment: {results.record.name}. Data: {results.data_name()}."),
        *section("Set-up", *_set_up(results)),
        *section("Results", readable_summary(results), Paragraph(legend(results))),
        *section("Pretraining", *readable_pretraining(results)),
        *section("Findings", Bullets(findings(results))),
        *(section("Keep in mind", Bullets(warnings)) if warnings else []),
        *section("Figures", *pictures),
        *section("Errors", *_errors(results)),
        *section("Discussion", Notes(discussion, results.folder) if discussion else unwritten),
        *section(
            "Reproduce",
            Code(results.record.command),
            Paragraph("The experiment's config.yaml describes the same runs, with every setting."),
        ),
    ]


def _set_up(results: Results) -> list[Block]:
    def choices(values: list[object]) -> str:
        return ", ".join(dict.fromkeys(map(show, values)))

    variants = results.variants
    sizes = {
        part: " or ".join(dict.fromkeys(f"{v.record.sizes[part]:,}" for v in variants))
        for part in ("train", "validation", "test")
    }
    sentence = (
        f"Texts: {sizes['train']} for training, {sizes['validation']} for validation and "
        f"{sizes['test']} for testing. Seeds: {choices([s for v in variants for s in v.runs])}."
    )
    if not results.validates_on_test:
        sentence += " Validation picks each run's checkpoint, which is scored once on the test set."
    varied, shared = [], []
    settings = [variant.effective_settings for variant in variants]
    searched = without_folders(results.record.config).get("search", {}).get("parameters", {})
    for key in in_order({key for used in settings for key in used} - searched.keys()):
        values = [used[key] for used in settings if key in used]
        if len(set(values)) > 1 or (key not in FIELDS and len(values) < len(settings)):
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


def _errors(results: Results) -> list[Block]:
    if not results.finished:
        return []
    # Validation scores on different texts can't be ranked.
    alike = [v for v in results.finished if v.validation_set == results.finished[0].validation_set]
    run = results.best_run(alike)
    label = next(variant.label for variant in results.finished if run in variant.done)
    which = "the first run" if results.validates_on_test else "the best run by validation"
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
        whole_words = re.sub(r"\S* … \S*", "…", mistake.excerpt)
        blocks.append(Quote(whole_words, f"Labelled {mistake.label}, {verdict}."))
    return blocks


def environments(experiments: list[Results]) -> dict[str, list[str]]:
    """Every value that any run recorded, for each package and piece of hardware."""
    found: dict[str, dict[str, None]] = {}
    for run in (run for results in experiments for v in results.variants for run in v.done):
        for name, value in run.environment.items():
            found.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in found.items()}


def _environment(experiments: list[Results]) -> Block:
    parts = [
        f"{name}: {' and '.join(values)}" for name, values in environments(experiments).items()
    ]
    return Paragraph("; ".join(parts) + "." if parts else "No run has finished.")
