"""Scoring stored models on another labelled file."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from imdb_lab.analysis.phrases import listed, points
from imdb_lab.analysis.statistics import share_interval
from imdb_lab.config.schema import DataSettings, Settings
from imdb_lab.config.written import Overrides, load_document
from imdb_lab.data.cache import CachedArrays, CachedCorpus, corpus_path, is_whole
from imdb_lab.data.copies import copy_key
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.dataset import texts_of
from imdb_lab.data.own.labelled import Labelled, read_with_classes
from imdb_lab.data.pretraining.texts import load_pretraining_text
from imdb_lab.data.pretraining.unlabelled import guessed_reviews
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.diagnosis.reviews import corpus_of
from imdb_lab.errors import LabError
from imdb_lab.explain.naming import Named
from imdb_lab.explain.trained_run import TrainedRun, each_model, load_run
from imdb_lab.messages import collected, log, some
from imdb_lab.report.document.blocks import Block, Bullets, Heading, Paragraph, Table
from imdb_lab.report.document.details import confusion_table
from imdb_lab.store.identity import pretraining_settings

FILE_KEYS = ("data.text_column", "data.label_column", "data.header", "data.encoding")


@dataclass(frozen=True)
class Evaluation:
    """One variant's models on the file."""

    label: str
    classes: tuple[str, ...]
    seeds: list[int]  # the best by validation comes first
    probabilities: np.ndarray  # (seeds, texts, classes)
    labels: np.ndarray
    seen: dict[int, str]  # where each text stands that any variant trained on, by row

    @property
    def scored(self) -> np.ndarray:
        """The rows that no model has read, or all if none is left."""
        rows = np.arange(len(self.labels))
        return rows if len(self.seen) == len(rows) else np.delete(rows, list(self.seen))

    @property
    def right(self) -> np.ndarray:
        """(seeds, scored texts)"""
        return np.asarray(self.probabilities.argmax(axis=2) == self.labels)[:, self.scored]


def _read_either(
    file: Path, own: DataSettings, usual: DataSettings, classes: tuple[str, ...]
) -> tuple[Labelled, np.ndarray]:
    try:
        return read_with_classes(file, own, classes)
    except LabError:  # the file need not have the columns of the one that the model trained on
        with suppress(LabError):
            return read_with_classes(file, usual, classes)
        raise


def evaluate(
    named: Named, file: Path, overrides: Overrides, sources: Sources, trust_code: bool
) -> list[Evaluation]:
    """`overrides` say how to read the file."""
    given, usual = _reading(overrides), Settings().data
    warn_once = cache(log.warning)  # variants would repeat each remark

    @cache
    def read(data: DataSettings, classes: tuple[str, ...]) -> tuple[Labelled, np.ndarray]:
        own = data.model_copy(update={"encoding": usual.encoding} | given)
        with collected() as remarks:
            found = _read_either(file, own, usual.model_copy(update=given), classes)
        for remark in remarks:
            warn_once(remark)
        return found

    @cache
    def trained_on(corpus: CorpusInfo, beside: str, settings: Settings) -> set[bytes]:
        try:
            found = corpus_of(corpus, settings, named.folder, sources)
            if beside and not is_whole(corpus_path(beside)) and sources.has_imdb():
                sources.pretraining_data(Settings.from_flat({"train.self_training": 1}))
            return set(map(copy_key, _texts_read(found, beside, settings)))
        except (LabError, OSError):
            warn_once(
                f"Not checked: whether texts of {file.name} appeared in training. That needs the "
                f"data that the models trained on ({corpus.title}); for IMDB, give --data."
            )
            return set()

    found: list[tuple[Evaluation, Labelled]] = []
    known = set[bytes]()  # by any variant, so that all are scored on the same texts
    for label, settings, runs in _models(named, trust_code):
        seeds, probabilities = [], []
        for run in runs:
            rows, labels = read(settings.data, run.classes)
            seeds.append(run.record.seed)
            probabilities.append(run.probabilities(rows.texts))
        reads_more = settings.self_training or settings.objective != "none"
        known |= trained_on(
            run.record.data,
            run.record.pretraining_data if reads_more else "",
            run.settings if reads_more else Settings(data=settings.data),
        )
        found.append(
            (Evaluation(label, run.classes, seeds, np.array(probabilities), labels, {}), rows)
        )
    return [replace(evaluation, seen=_places(rows, known)) for evaluation, rows in found]


def _places(rows: Labelled, known: set[bytes]) -> dict[int, str]:
    return {n: rows.where(n) for n, text in enumerate(rows.texts) if copy_key(text) in known}


def _reading(overrides: Overrides) -> dict[str, object]:
    document = load_document({}, overrides)
    given = document.pinned | document.top
    for key in given.keys() - set(FILE_KEYS):
        given[key].fail(f"`evaluate` trains nothing, so it takes only {listed([*FILE_KEYS])}.")
    return {key.removeprefix("data."): located.value for key, located in given.items()}


def _models(named: Named, trust_code: bool) -> Iterator[tuple[str, Settings, Iterator[TrainedRun]]]:
    if (results := named.results) is None:
        run = load_run(named.folder, trust_code)
        yield f"run {run.record.run_id}", run.settings, iter([run])
        return
    for variant in (variant for variant in named.variants if variant.done):
        best = results.best_run([variant])
        ordered = sorted(variant.done, key=lambda record: record is not best)
        yield variant.label, variant.settings, each_model(variant, ordered, trust_code)


def _texts_read(corpus: CachedCorpus, unlabelled: str, settings: Settings) -> Iterator[str]:
    """In training, in self-training and in pretraining."""
    yield from texts_of(corpus, split(corpus, settings)["train"])
    if settings.self_training:
        guessed = guessed_reviews(corpus, unlabelled, settings)
        yield from CachedArrays(unlabelled).texts(guessed.part, guessed.rows)
    if settings.objective != "none":
        origins = load_pretraining_text(corpus, unlabelled, pretraining_settings(settings)).origins
        for (source, part), group in groupby(sorted(origins), lambda origin: origin[:2]):
            yield from CachedArrays(source).texts(part, (row for *_, row in group))


def describe(evaluations: list[Evaluation], file: Path) -> list[Block]:
    header = ["Variant", "Runs", "Texts", "Accuracy", "95% interval", "Worst to best seed"]
    rows, remarks = [], []
    tables: list[Block] = []
    for found in evaluations:
        right, scored, count = found.right, found.scored, len(found.scored)
        by_seed = right.mean(axis=1)
        spans = [share_interval(right.mean(), count), (by_seed.min(), by_seed.max())]
        ends = [" to ".join(map(points, span)) for span in spans]
        rows.append([found.label, str(len(right)), f"{count:,}", points(right.mean()), *ends])
        if found.seen:
            outcome = "They are left out, because a model scores too high on what it has read."
            if count == len(found.labels):
                outcome = "So these scores don't tell how a model does on new texts."
            remarks.append(
                f"Texts that appeared in the training set: {len(found.seen):,} of "
                f"{len(found.labels):,} ({some(list(found.seen.values()))}). {outcome}"
            )
        which = ", its best by validation" * (len(right) > 1)
        tables += [
            Heading(f"{found.label}, seed {found.seeds[0]}{which}", 2),
            confusion_table(found.probabilities[0, scored], found.labels[scored], found.classes),
        ]
    shown = len(header) - all(len(found.seeds) == 1 for found in evaluations)
    labels = evaluations[0].labels[evaluations[0].scored]
    commonest = np.bincount(labels).max() / len(labels)
    key = (
        "Accuracy is in %, averaged over the runs. Its interval allows for the choice of texts. "
        f"Always answering the commonest class scores {commonest:.2%}."
    )
    return [
        Heading(f"Scores on {file.name}", 1),
        Table(header[:shown], [row[:shown] for row in rows], "lrrrrr"[:shown]),
        Paragraph(key),
        Bullets(list(dict.fromkeys(remarks))),
        *tables,
    ]
