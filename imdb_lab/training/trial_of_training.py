"""Experiments on a student's loss and optimizer, and on the model that all their parts make."""

import numpy as np
from keras import ops

from imdb_lab.config.schema import ENCODER_PARTS, Settings, TrainSettings, is_own
from imdb_lab.data.pretraining.exercises import make_exercise
from imdb_lab.errors import LabError
from imdb_lab.kernels import ON_TENSORFLOW
from imdb_lab.networks import own_probes as probes
from imdb_lab.networks.build import build_classifier, logits_model
from imdb_lab.networks.language_model import LanguageModel
from imdb_lab.networks.own import OwnPart, own_parts
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.runs import MODEL, RunFolder
from imdb_lab.training.findings import Findings
from imdb_lab.training.losses import own_loss
from imdb_lab.training.optimizers import own_optimizer
from imdb_lab.training.steps import Steps, build_steps, read_values, seeded
from imdb_lab.training.transfer import named_weights

TEXTS = 7
FITTING_STEPS = 100
FITTING_RATE = 0.01


def _try_loss(spec: RunSpec, found: Findings) -> None:
    classes = len(spec.data.classes)
    loss, labels = own_loss(spec.settings, classes), np.arange(classes + 1) % classes

    def logits(answers: np.ndarray) -> object:
        return ops.convert_to_tensor(2 * np.eye(classes, dtype="float32")[answers % classes])

    truth = ops.convert_to_tensor(labels)
    right, wrong = (float(loss(truth, logits(labels + shift))) for shift in (0, 1))
    found.did(right, wrong)
    if right >= wrong:
        found.mistake(
            f"is {right:.3g} for right answers and {wrong:.3g} for wrong ones, but training makes "
            "a loss smaller. Check its sign, and that its arguments are (y_true, y_pred)."
        )
    elif ON_TENSORFLOW:
        import tensorflow as tf

        with tf.GradientTape() as tape:
            tape.watch(guess := logits(labels + 1))
            value = loss(truth, guess)
        if tape.gradient(value, guess) is None:
            found.mistake("has no gradient. Look for NumPy, `round`, `argmax` or a comparison.")


def _try_optimizer(spec: RunSpec, found: Findings) -> None:
    found.did(own_optimizer(spec.settings).get_config() | {"name": ""})


TRIALS = {"train.loss": _try_loss, "train.optimizer": _try_optimizer}


def try_together(
    spec: RunSpec, twins: dict[str, OwnPart], folder: RunFolder, found: Findings
) -> None:
    """`twins` are the same parts, built from another seed."""
    settings = spec.settings
    with seeded(spec):
        model = build_classifier(settings, len(spec.data.classes))
    if settings.is_pretrained:
        named_weights(model.layers, settings)
    changes = {"pretrain.freeze": False, "train.average": False}  # on ids, and not on features
    if not is_own(settings.train.optimizer):
        changes["train.optimizer"] = "adam"  # type: ignore[assignment]
    plain = Settings.from_flat(settings.flat() | changes)
    _try_fitting(spec, build_steps(logits_model(model), plain.train, plain), found)

    model.save(folder.path / MODEL)
    model.load_weights(folder.path / MODEL)
    for key, part in {part.key: part for part in own_parts(model)}.items():
        twins[key].set_weights(part.get_weights())
        outputs = (probes.output_of(each, *probes.trial_input(part)) for each in (part, twins[key]))
        if not found.mistakes and not probes.agree(*outputs):
            found.mistakes.append(
                f"{part.where} gives other results once it is saved and loaded, so it holds "
                "random numbers that Keras can't see. Make them with `self.add_weight`."
            )
    if spec.pretraining and settings.objective_row.passages:
        _try_language_model(spec.pretraining, found)


def _try_fitting(spec: RunSpec, steps: Steps, found: Findings) -> None:
    """Any sound model soon knows a handful of texts by heart."""
    settings = spec.settings
    ids = probes.trial_ids(settings, TEXTS)
    labels = np.arange(TEXTS, dtype="int32") % len(spec.data.classes)
    before = read_values(steps.model.trainable_weights)
    loss, accuracy = steps.train(ids, labels, 1e-6)
    if not np.isfinite([loss, *steps.logits(ids).ravel()]).all():
        found.turn_to("train.loss" if is_own(settings.train.loss) else found.key)
        raise LabError(
            f"{found.where} leads to a loss or gradient that is not a number. Look for a division "
            "by 0, or the log or root of 0."
        )
    is_quick = not settings.published and not settings.is_toy  # which has too few words
    for step in range(FITTING_STEPS if is_quick else 0):
        if (accuracy := steps.train(ids, labels, FITTING_RATE)[1]) == 1 and step:
            break
    if is_own(settings.train.optimizer):
        found.turn_to("train.optimizer")
        found.did(*(after := read_values(steps.model.trainable_weights)))
        if all(map(np.array_equal, before, after)):
            found.mistake("changes no weight, so nothing would be learned.")
    elif is_quick and accuracy < 1:
        found.remark(
            f"is part of a model that did not learn {TEXTS} made-up texts by heart in "
            f"{FITTING_STEPS} steps, as most do. It may learn little from real ones."
        )


def _try_language_model(spec: RunSpec, found: Findings) -> None:
    settings, random = spec.settings, np.random.RandomState(0)
    if not (own := settings.own_code(ENCODER_PARTS)):
        return
    found.turn_to(next(iter(own)))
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
        if not probes.agree(first[:, :half], second[:, :half]):
            found.mistake(
                "lets a token see later ones, which would give away the answers of the objective "
                f"{settings.objective}. Take an argument `causal` and obey it, or use another "
                "objective."
            )
