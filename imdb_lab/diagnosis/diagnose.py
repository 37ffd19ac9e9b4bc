"""Diagnosing every variant of an experiment."""

import numpy as np
import pandas as pd

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.diagnosis import slices
from imdb_lab.diagnosis.probes import probe
from imdb_lab.diagnosis.reviews import corpus_of
from imdb_lab.messages import log
from imdb_lab.store.diagnosis import Diagnosis
from imdb_lab.store.kept_code import runnable_settings


def diagnose(
    results: Results, sources: Sources, trust_code: bool
) -> tuple[Diagnosis, pd.DataFrame]:
    """The diagnosis, and a row for each test text."""
    for variant in results.finished:  # so that untrusted code is refused before the work starts
        run = variant.done[0]
        runnable_settings(results.store.folder(run.run_id).path, run, trust_code)
    by_test_set: dict[object, list[VariantResult]] = {}
    for variant in results.finished:
        by_test_set.setdefault((variant.test_set, variant.record.data.classes), []).append(variant)

    measures, disagreements, tables = {}, [], []
    for variants in by_test_set.values():
        first = variants[0]
        corpus = corpus_of(first.record.data, first.settings, results.folder, sources)
        test = split(corpus, first.settings)["test"]
        texts, stars = corpus.texts(test.part, test.rows), corpus.stars(test.part)
        lengths = np.array([len(tokens) for tokens in corpus.tokens(test.part)])[test.rows]
        for variant in variants:
            log.info(f"Probing {variant.label}.")
            right = variant.correct().mean(axis=0)
            measures[variant.label] = [
                *probe(variant, texts, trust_code),
                *slices.by_length(right, lengths),
                *slices.by_stars(right, None if stars is None else stars[test.rows]),
                *slices.calibration(*variant.predictions()),
            ]
        disagreements += slices.disagreements(variants, texts)
        tables.append(slices.predictions_table(variants, texts))
    diagnosis = Diagnosis(
        runs=results.finished_runs,
        measures={variant.label: measures[variant.label] for variant in results.finished},
        disagreements=disagreements,
    )
    return diagnosis, pd.concat(tables, ignore_index=True)
