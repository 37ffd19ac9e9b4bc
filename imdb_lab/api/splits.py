"""An experiment's data, for a look or for a student's own `fit`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from imdb_lab.api.stored import Place, load_one
from imdb_lab.config.experiment import Experiment, load_experiment
from imdb_lab.config.schema import Settings
from imdb_lab.config.written import Overrides
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.dataset import load_dataset, texts_of
from imdb_lab.data.pretraining.published_weights import cached_vocabulary
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.data.text.vocabulary import Vocabulary
from imdb_lab.diagnosis.reviews import corpus_of
from imdb_lab.errors import LabError
from imdb_lab.explain.naming import IN_A_ZIP, matching_labels
from imdb_lab.messages import some
from imdb_lab.store.kept_code import runnable_settings
from imdb_lab.store.runs import VOCABULARY
from imdb_lab.sweep.plan import Planner
from imdb_lab.usercode.blame import blamed


@dataclass(frozen=True)
class Split:
    texts: list[str]
    ids: np.ndarray  # (texts, maxlen), padded with 0
    labels: np.ndarray  # indices into the classes

    def __repr__(self) -> str:
        return f"Split({len(self.texts):,} texts, ids of shape {self.ids.shape})"


@dataclass(frozen=True)
class Splits:
    title: str
    classes: tuple[str, ...]
    train: Split
    validation: Split
    test: Split
    vocabulary: Vocabulary = field(repr=False)


def load_data(
    experiment: Place | Mapping[str, Any] | None = None,
    *,
    variant: str | None = None,
    overrides: Overrides = (),
    quick: bool = False,
    data: str | Path | None = None,
    offline: bool = False,
    trust_code: bool = False,
) -> Splits:
    """The labelled texts exactly as a variant trains on them; by default the baseline's.

    `experiment` is a config, as `run_sweep` takes it, or a stored result.
    """
    sources, source = Sources(data, offline), {} if experiment is None else experiment
    source = source if isinstance(source, Mapping) else Path(source)
    if isinstance(source, Path) and (source.is_dir() or IN_A_ZIP.fullmatch(str(source))):
        if overrides or quick:
            raise LabError(f"{source}: to change its settings, give its config.yaml.")
        corpus, settings, published = _stored(source, variant, sources, trust_code)
    else:
        planned = load_experiment(source, overrides, quick, offline=offline)
        corpus, settings, published = _planned(planned, variant, sources)
    with blamed():
        dataset = load_dataset(corpus, settings, published)
    parts = {
        name: Split(texts_of(corpus, chosen), examples.ids.copy(), examples.labels.copy())
        for name, chosen in split(corpus, settings).items()
        for examples in [getattr(dataset, name)]
    }
    return Splits(corpus.info.title, corpus.info.classes, **parts, vocabulary=dataset.vocabulary)


def _index(typed: str, labels: list[str]) -> int:
    if len(found := matching_labels(typed, labels)) != 1:
        raise LabError(f"'{typed}' doesn't name one variant. Use {some(labels)}.")
    return labels.index(found[0])


def _planned(
    experiment: Experiment, label: str | None, sources: Sources
) -> tuple[CachedCorpus, Settings, Vocabulary | None]:
    index = _index(label or experiment.baseline, [v.label for v in experiment.variants])
    spec = Planner(experiment, sources).job(experiment.variants[index], 0).spec
    published = cached_vocabulary(spec.pretraining_data) if spec.settings.published else None
    return CachedCorpus(spec.data), spec.settings, published


def _stored(
    place: Place, label: str | None, sources: Sources, trust_code: bool
) -> tuple[CachedCorpus, Settings, Vocabulary | None]:
    results = load_one(place)
    variant = results.finished[
        _index(label or results.record.baseline, [v.label for v in results.finished])
    ]
    run, settings = variant.done[0], variant.settings
    folder = results.store.folder(run.run_id).path
    if settings.own_code(["data.preprocess"]):
        settings = runnable_settings(folder, run, trust_code)
    corpus = corpus_of(variant.record.data, variant.settings, results.folder, sources)
    return corpus, settings, Vocabulary.load(folder / VOCABULARY) if settings.published else None
