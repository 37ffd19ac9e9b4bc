"""What a report says, apart from how any format shows it."""

import re

import numpy as np

from imdb_lab.analysis.caveats import about_learning, about_set_up
from imdb_lab.analysis.findings import comparisons, differences
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.reasons import main_reason, reasons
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
from imdb_lab.report.summary import key_to_answers, legend, readable_pretraining, readable_summary
from imdb_lab.store.diagnosis import Diagnosis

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

    def bullets(items: list[str]) -> list[Block]:
        return [Bullets(items)] if items else []

    def pictures(*names: str) -> list[Block]:
        found = (Picture(results.folder / f"{name}.png", CAPTIONS[name]) for name in names)
        return [picture for picture in found if picture.path.exists()]

    diagnosis = results.diagnosis
    why = (
        [Bullets(reasons(diagnosis)), *pictures("diagnosis"), *_disagreements(diagnosis)]
        if diagnosis
        else []
    )
    others = [name for name in CAPTIONS if name not in ("comparison", "overfitting", "diagnosis")]
    discussion = read_discussion(results.folder, level + 2)
    unwritten = Paragraph(f"Not written yet: it goes in {results.record.name}/{NOTES}.")
    return [
        Heading(_title(results), level),
        Paragraph(f"Experiment: {results.record.name}. Data: {results.data_name()}."),
        *section("Answer", *_answer(results)),
        *section("Results", readable_summary(results), Paragraph(legend(results))),
        *section("Pretraining", *readable_pretraining(results)),
        *section("Findings", Bullets(comparisons(results)), *pictures("comparison")),
        *section(
            "What did differ" if len(results.variants) > 1 else "How it learned",
            *bullets(differences(results) + about_learning(results)),
            *pictures("overfitting"),
        ),
        *section("Why: what the models have learned", *why),
        *section("Keep in mind", *bullets(about_set_up(results))),
        *section("Figures", *pictures(*others)),
        *section("Errors", *_errors(results)),
        *section("Discussion", Notes(discussion, results.folder) if discussion else unwritten),
        *section("Set-up", *_set_up(results)),
        *section(
            "Reproduce",
            Code(results.record.command),
            Paragraph("The experiment's config.yaml describes the same runs, with every setting."),
        ),
    ]


def _answer(results: Results) -> list[Block]:
    if not (sentences := headline(results)):
        return []
    blocks: list[Block] = [Paragraph(sentences[0])]
    if sentences[1:]:
        blocks += [Bullets(sentences[1:]), Paragraph(key_to_answers(results))]
    if (diagnosis := results.diagnosis) and (why := main_reason(diagnosis)):
        blocks.append(Paragraph(why))
    return blocks


def _disagreements(diagnosis: Diagnosis) -> list[Block]:
    blocks: list[Block] = [Paragraph("The test texts on which two variants disagree most:")]
    for found in diagnosis.disagreements:
        sides = ", and ".join(f"{v} gives that {p:.0%}" for v, p in found.probabilities.items())
        blocks.append(Quote(_whole_words(found.excerpt), f"Labelled {found.label}: {sides}."))
    return blocks if diagnosis.disagreements else []


def _whole_words(excerpt: str) -> str:
    return re.sub(r"\S* … \S*", "…", excerpt)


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
    if len({len(v.runs) for v in variants if not v.settings.is_linear}) > 1:
        sentence += " Variants got the later seeds only while their answers were open."
    if not any(variant.settings.keeps_last for variant in variants):
        sentence += " Validation picks each run's checkpoint, which is scored once on the test set."
    elif all(variant.settings.keeps_last for variant in variants):
        sentence += " Each run is scored once on the test set, as it stands at its last step."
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
        blocks.append(Quote(_whole_words(mistake.excerpt), f"Labelled {mistake.label}, {verdict}."))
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
