"""Trying a student's code on a few texts, so that every mistake shows before training."""

from contextlib import suppress

import numpy as np

from imdb_lab.config.offers import untaken
from imdb_lab.config.schema import MODEL_PARTS, Settings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import RunFolder
from imdb_lab.training.findings import Findings
from imdb_lab.training.schedule import rates

TEXTS = 200
STEPS_PER_EPOCH = 100


def check(spec: RunSpec, folder: RunFolder) -> None:
    """Each part alone, and then, if they are sound, all of them together."""
    settings, found, spare = spec.settings, Findings(spec.settings), []
    for key in settings.own_code(["data.preprocess"]):
        with found.trying(key):
            _try_preprocessing(spec, found)
    for key in settings.own_code(["train.schedule"]):
        with found.trying(key):
            _try_schedule(settings, found)
    if own := settings.own_code([*MODEL_PARTS, "train.optimizer", "train.loss"]):
        from imdb_lab.training import trial_of_layers, trial_of_training  # these import Keras

        twins = {}
        for key in own:
            with found.trying(key):
                if key in MODEL_PARTS:
                    twins[key] = trial_of_layers.try_part(spec, key, found)
                else:
                    trial_of_training.TRIALS[key](spec, found)
        if not found.mistakes:
            with found.trying(next(iter(own))):
                trial_of_training.try_together(spec, twins, folder, found)
    with suppress(Exception):  # code that can't be loaded is among the mistakes
        spare = untaken(settings, len(spec.data.classes))
    folder.write(
        spec,
        status="failed" if found.mistakes else "done",
        error="\n\n".join(found.mistakes),
        untaken=spare,
        remarks=found.remarks,
        behaviour=found.behaviour,
    )


def _try_preprocessing(spec: RunSpec, found: Findings) -> None:
    corpus, settings = CachedCorpus(spec.data), spec.settings
    count = len(corpus.labels("train"))
    texts = corpus.texts("train", range(0, count, count // TEXTS + 1))
    tokens = [*map(Tokenizer.of(settings, spec.data), texts)]
    found.did(tokens)
    if tokens[:10] != [*map(Tokenizer.of(settings, spec.data), texts[:10])]:
        found.mistake(
            "gives another result each time for the same text. Draw random numbers with the "
            "functions of `random` or `numpy.random`, which the lab seeds."
        )
    elif not any(tokens):
        found.mistake(f"leaves no word in any of {len(texts)} training texts.")
    plain = Settings.from_flat(settings.flat() | {"data.preprocess": None})
    if tokens == [*map(Tokenizer.of(plain, spec.data), texts)]:
        found.remark(f"changed no token in a sample of {len(texts)} training texts.")


def _try_schedule(settings: Settings, found: Findings) -> None:
    rate = rates(settings.train, STEPS_PER_EPOCH, settings)
    steps = np.linspace(0, settings.train.epochs * STEPS_PER_EPOCH - 1, 200, dtype=int).tolist()
    found.did(values := [rate(step) for step in steps])
    if not any(values):
        found.mistake("gives a learning rate of 0 at every step, so nothing would be learned.")
