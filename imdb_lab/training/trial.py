"""Trying a student's code on a few made-up texts, so that a mistake shows before training."""

from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from imdb_lab.config.offers import untaken
from imdb_lab.config.schema import Settings, TrainSettings
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.pretraining.exercises import make_exercise
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.errors import LabError
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import MODEL, RunFolder
from imdb_lab.usercode.blame import place_of

TEXTS = 7


def check(spec: RunSpec, folder: RunFolder) -> None:
    settings, remarks = spec.settings, []
    tokenizer = Tokenizer.of(settings, spec.data)
    for text in CachedCorpus(spec.data).texts("train", range(2)):
        tokenizer(text)
    if not settings.is_linear:
        remarks = _check_classifier(spec, folder)
    if spec.pretraining and settings.objective_row.passages:
        _check_language_model(spec.pretraining)
    spare = untaken(settings, len(spec.data.classes))
    folder.write(spec, status="done", untaken=spare, remarks=remarks)


def _check_classifier(spec: RunSpec, folder: RunFolder) -> list[str]:
    from imdb_lab.networks.build import build_classifier, logits_model
    from imdb_lab.networks.own import own_parts, remarks_on
    from imdb_lab.networks.own_probes import trial_ids
    from imdb_lab.networks.parts import Parts
    from imdb_lab.training.steps import build_steps, seeded
    from imdb_lab.training.transfer import named_weights

    settings, num_classes = spec.settings, len(spec.data.classes)
    if settings.model.positions == "rotary" and not Parts(settings).takes("model.block", "rotary"):
        _fail(
            settings,
            "model.block",
            "takes no argument `rotary`, so it can't use model.positional: rotary. "
            "Add one, or use other positions.",
        )
    with seeded(spec):
        model = build_classifier(settings, num_classes)
    for part in own_parts(model):
        _check_part(part, settings)
    if settings.is_pretrained:
        named_weights(model.layers, settings)

    on_ids = Settings.from_flat(settings.flat() | {"pretrain.freeze": False})  # not on features
    steps = build_steps(logits_model(model), settings.train, on_ids)
    ids, labels = trial_ids(settings, TEXTS), np.arange(TEXTS, dtype="int32") % num_classes
    loss, _ = steps.train(ids, labels, 1e-6)
    if not np.isfinite([loss, *steps.logits(ids).ravel()]).all() and (own := settings.own_code()):
        _fail(
            settings,
            [*own][0 if np.isfinite(loss) else -1],
            "leads to a loss or gradient that is not a number. "
            "Look for a division by 0, or the log or root of 0.",
        )

    model.save(folder.path / MODEL)
    with seeded(replace(spec, seed=spec.seed // 2 + 2**30)):
        reloaded = build_classifier(settings, num_classes)
    reloaded.load_weights(folder.path / MODEL)
    for part, twin in zip(own_parts(model), own_parts(reloaded), strict=True):
        if not _agree(_output(part, settings), _output(twin, settings)):
            raise LabError(
                f"{part.where} gives other results once it is saved and loaded, so it holds "
                "random numbers that Keras can't see. Make them with `self.add_weight`, and keep "
                "each layer in an attribute or a list."
            )
    return remarks_on(model)


def _check_part(part: Any, settings: Settings) -> None:
    from imdb_lab.kernels import ON_TENSORFLOW

    if ON_TENSORFLOW:
        import tensorflow as tf

        with tf.variable_creator_scope(_refuse_weights):
            _output(part, settings)
    together = _output(part, settings)
    if not np.isfinite(together).all():
        raise LabError(
            f"{part.where} returns values that are not numbers. "
            "Look for a division by 0, or the log or root of a negative number."
        )
    if not _agree(together, _output(part, settings)):
        raise LabError(
            f"{part.where} gives another result each time for the same text. Draw random numbers "
            "only `if training:`, and pass `training=training` to dropout."
        )
    alone = [_output(part, settings, slice(row, row + 1)) for row in range(len(together))]
    if not _agree(together, np.concatenate(alone)):
        raise LabError(
            f"{part.where} lets a text's result depend on the other texts in its batch. Axis 0 "
            "is the batch: don't average, sum or take a softmax over it, and don't pass "
            "`training=True`."
        )


def _refuse_weights(create: Any, **variable: Any) -> Any:
    if variable.get("trainable"):
        raise ValueError("this makes new weights at every step. Make the layer in `__init__`")
    return create(**variable)


def _output(part: Any, settings: Settings, rows: slice = slice(None)) -> np.ndarray:
    from imdb_lab.networks.own_probes import output_of, trial_input

    x, real = trial_input(part)
    return output_of(part, x[rows], real[rows])


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Up to rounding, which is coarse where the values came from 16 bits."""
    is_coarse = not (np.ascontiguousarray(first).view("uint32") & 0xFFF).any()
    limit = (0.05 if is_coarse else 1e-4) * np.abs(first).max()
    return first.shape == second.shape and bool(np.abs(first - second).max() <= limit)


def _check_language_model(spec: RunSpec) -> None:
    from imdb_lab.networks.language_model import LanguageModel
    from imdb_lab.training.steps import build_steps, seeded

    settings, random = spec.settings, np.random.RandomState(0)
    if not (own := settings.own_code(("model.block", "model.embedding"))):
        return
    with seeded(spec):
        model = LanguageModel(settings.used())
    passages = random.randint(4, settings.vocab_size, (TEXTS, settings.passage_length + 1))
    inputs, targets = make_exercise(settings.objective, passages, settings.vocab_size, random)
    build_steps(model, TrainSettings(), settings).train(inputs, targets, 1e-3)
    if settings.objective_row.causal:
        ids = inputs["ids"]
        half = ids.shape[1] // 2
        other_end = np.hstack([ids[:, :half], ids[::-1, half:]])
        first, second = (np.asarray(model.body({"ids": x}), "float32") for x in (ids, other_end))
        if not _agree(first[:, :half], second[:, :half]):
            _fail(
                settings,
                next(iter(own)),
                "lets a token see later ones, which would give away the answers of the "
                f"objective {settings.objective}. Take an argument `causal` and obey it, or "
                "use another objective.",
            )


def _fail(settings: Settings, key: str, problem: str) -> NoReturn:
    reference = settings.value(key)
    raise LabError(f"{place_of(reference)}: {reference.name} {problem}")
