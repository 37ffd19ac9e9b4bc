"""A finished run, opened from its folder alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.paths import without_folders
from imdb_lab.config.variants import label_of
from imdb_lab.data.batches import may_trim, trimmed
from imdb_lab.data.text.tokenizer import Tokenizer, tokenize_for
from imdb_lab.errors import LabError
from imdb_lab.explain.naming import choose_run, find_named
from imdb_lab.explain.readers import LinearReader, NeuralReader, load_weights
from imdb_lab.store import runs
from imdb_lab.store.kept_code import check_same_layers, runnable_settings
from imdb_lab.store.records import RunRecord
from imdb_lab.store.runs import RunFolder
from imdb_lab.sweep import cost
from imdb_lab.usercode.blame import blamed


@dataclass(frozen=True)
class Prediction:
    text: str
    label: str
    probabilities: dict[str, float]
    warnings: list[str]

    def as_json(self) -> dict[str, Any]:
        by_class = list(self.probabilities.values())
        return vars(self) | ({"probability": by_class[1]} if len(by_class) == 2 else {})


class TrainedRun:
    """Has `settings`, `classes` and `record` at once; the model is loaded on first use."""

    def __init__(self, folder: Path, record: RunRecord, trust_code: bool = False) -> None:
        self.folder, self.record = folder, record
        self.settings = runnable_settings(folder, record, trust_code)
        self.classes = record.data.classes
        changed = without_folders(self.settings.changed())
        self.label = label_of(changed) if changed else "the default model"
        self.home = folder  # where pages about it go

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def title(self) -> str:
        return self.label + f", seed {self.record.seed}" * (not self.settings.is_linear)

    @cached_property
    def reader(self) -> LinearReader | NeuralReader:
        check_same_layers(self.folder, self.record, self.settings)
        with blamed():
            tokenizer = Tokenizer.of(self.settings, self.record.data)
            if self.settings.is_linear:
                return LinearReader(self.folder, self.settings, tokenizer)
            self._check_size()
            reader = NeuralReader(self.folder, self.settings, len(self.classes), tokenizer)
        is_early = "train.average" not in self.record.settings  # when flatten had a fixed scale
        if is_early and self.settings.used_value("model.pooling") == "flatten":
            pooling = reader.model.get_layer("pooled")
            pooling.divisor = pooling.maxlen**0.5
        return reader

    def _check_size(self) -> None:
        """Sizes that were edited upwards would fill the memory before loading found them wrong."""
        stored = (self.folder / runs.MODEL).stat().st_size
        # A weight takes four bytes, which leaves the rough count room to err.
        if not self.settings.has_own_layers and cost.weights(self.settings) > max(stored, 10**7):
            raise LabError(
                f"{self.folder / runs.RECORD}: its settings describe a far larger model than "
                f"{runs.MODEL} holds. Delete the run's folder and run the sweep again."
            )

    @property
    def model(self) -> Any:
        """The Keras model; for tfidf and nbsvm, their terms and weights."""
        return self.reader.model

    def test_predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """The stored class probabilities for the test set, and its true labels."""
        return RunFolder(self.folder).predictions()

    def probabilities(self, texts: str | Sequence[str]) -> np.ndarray:
        """(texts, classes)."""
        if not (texts := _as_list(texts)):
            return np.empty((0, len(self.classes)))
        return np.asarray(softmax(self.reader.logits(texts).astype("float64"), axis=1))

    def predict(self, texts: str | Sequence[str]) -> list[Prediction]:
        return [
            Prediction(
                text=text,
                label=self.classes[int(row.argmax())],
                probabilities=dict(zip(self.classes, row.tolist(), strict=True)),
                warnings=self._warnings(text),
            )
            for text, row in zip(_as_list(texts), self.probabilities(texts), strict=True)
        ]

    def _warnings(self, text: str) -> list[str]:
        reading = self.reader.read(text)
        warnings, kept, unknown = [], len(reading.words), reading.known.count(False)
        if kept < reading.total:
            end = {"both": "first and last"}.get(self.settings.data.keep, self.settings.data.keep)
            pieces = "words and marks" if self.settings.keeps_punctuation else "words"
            warnings.append(f"cut to its {end} {kept} of {reading.total} {pieces}")
        if 2 * unknown > kept:
            warnings.append(f"mostly unknown words ({unknown} of {kept})")
        count, usual = len(tokenize_for(self.record.data.source, text)), self.record.fewest_words
        if 2 * count < usual:
            warnings.append(
                f"far shorter than the training texts, of which 99% have {usual} words or more, so "
                "don't trust the percentage"
            )
        return warnings if kept else ["no words to go on"]

    def token_ids(self, texts: str | Sequence[str]) -> np.ndarray:
        """The model's input, (texts, length). Masked padding goes only as far as the longest."""
        if not isinstance(self.reader, NeuralReader):
            raise LabError(f"{self.folder}: {self.settings.model.kind} has no token ids or layers.")
        ids = self.reader.ids(_as_list(texts))
        return trimmed(ids, multiple=1) if may_trim(self.settings) else ids

    def activations(self, texts: str | Sequence[str]) -> dict[str, np.ndarray]:
        """The output and every intermediate; see `networks/intermediates.py` for the names."""
        ids = self.token_ids(texts)
        from imdb_lab.networks.intermediates import activations

        with blamed():
            return activations(self.model, ids)


def _as_list(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def load_run(
    path: str | PathLike[str],
    trust_code: bool = False,
    out: str | Path = "results",
) -> TrainedRun:
    """Opens a run's folder, or an experiment's best variant's best seed. Needs no corpus.

    A run's id, or a variant's label as in "heads:num_heads=8@1", is looked for in `out`.
    A run with code that you have not swept yourself opens only with `trust_code`.
    """
    named = find_named(path, out)
    folder = named.folder
    if results := named.results:
        variant, run = choose_run(results, list(named.variants))
        folder = results.store.folder(run.run_id).path
        # Files whose labels differ in letter case share runs, so the experiment names the classes.
        record = read_finished(folder).model_copy(update={"data": variant.record.data})
        trained = TrainedRun(folder, record, trust_code)
        trained.label, trained.home = variant.label, results.folder
        return trained
    record = read_finished(folder)
    if record.pretraining:
        raise LabError(
            f"{folder}: a pretraining run, which has no classifier. Give its experiment's folder."
        )
    return TrainedRun(folder, record, trust_code)


def read_finished(folder: Path) -> RunRecord:
    # A whole model needs no stored predictions; `test_predictions` refuses them if it is asked.
    if (damage := RunFolder(folder).damage()) and damage != runs.UNREADABLE_PREDICTIONS:
        raise LabError(
            f"{folder}: a file is missing or damaged ({damage}). Copy it again, or redo the sweep."
        )
    record = RunFolder(folder).unchecked_record()
    if record is None:
        raise LabError(
            f"{folder}: not a finished run. Give an experiment's folder, such as results/heads, or "
            "a run's folder under results/_runs."
        )
    if record.status != "done":
        raise LabError(f"{folder}: this run failed and has no model ({record.error})")
    return record


def each_model(
    variant: VariantResult, records: Sequence[RunRecord], trust_code: bool
) -> Iterator[TrainedRun]:
    """Seeds of one variant. They share one Keras model, which each loads its weights into."""
    shared: LinearReader | NeuralReader | None = None
    for folder in (variant.store.folder(record.run_id).path for record in records):
        record = read_finished(folder).model_copy(update={"data": variant.record.data})
        run = TrainedRun(folder, record, trust_code)
        if isinstance(shared, NeuralReader):
            load_weights(shared.model, folder)
            run.reader = shared
        shared = run.reader
        yield run
