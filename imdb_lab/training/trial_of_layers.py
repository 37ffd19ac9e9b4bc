"""Experiments on one layer or model of a student's, which judge it by what it does."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras import ops

from imdb_lab.config.offers import NO_CALLBACKS
from imdb_lab.kernels import ON_TENSORFLOW
from imdb_lab.messages import some
from imdb_lab.networks import own_probes as probes
from imdb_lab.networks.own import THE_MASK, OwnPart, own_part, remarks_on
from imdb_lab.networks.parts import Parts
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import HAS_DROPOUT
from imdb_lab.training.findings import Findings
from imdb_lab.training.steps import read_values, seeded
from imdb_lab.usercode.blame import own_line, place_of

Lines = dict[int, tuple[Any, str]]  # by its id: each variable, and the student's line that made it


def try_part(spec: RunSpec, key: str, found: Findings) -> OwnPart:
    settings, more = spec.settings, {"num_classes": len(spec.data.classes), "causal": False}
    is_in_blocks = key in ("model.block", "model.attention")
    wants_rotary = is_in_blocks and settings.model.positions == "rotary"
    if wants_rotary and not Parts(settings).takes(key, "rotary"):
        found.mistake(
            "takes no argument `rotary`, so it can't use model.positional: rotary. Add one, or use "
            "other positions."
        )
    with _noting_variables() as lines:
        # With another seed than the whole model's, to show what only a seed decides.
        with seeded(replace(spec, seed=spec.seed // 2 + 2**30)), _noting_callbacks(found):
            part = own_part(settings, key, "tried", **more)
        _try_what_is_set_up(part, found)
        found.where = part.where
        found.did(*read_values(part.weights), [weight.trainable for weight in part.weights])
        with probes.as_if_trained(part):
            if ON_TENSORFLOW and not _try_weights(part, lines, found):
                return part
            if not _try_scoring(part, found):
                return part
            if part.reads_ids or _try_mixing(part, found):
                place = place_of(part.reference, part.inner.call)
                found.remarks += [f"{place}: {remark}" for remark in remarks_on(part)]
    return part


@contextmanager
def _noting_variables() -> Iterator[Lines]:
    lines: Lines = {}

    def create(make: Any, **arguments: Any) -> Any:
        variable = make(**arguments)
        lines[id(variable)] = variable, own_line()
        return variable

    scope: Any = nullcontext()
    if ON_TENSORFLOW:
        import tensorflow as tf

        scope = tf.variable_creator_scope(create)
    with scope:
        yield lines


@contextmanager
def _noting_callbacks(found: Findings) -> Iterator[None]:
    stock = keras.callbacks.Callback.__init__

    def create(callback: Any) -> None:
        if line := own_line():
            found.remarks.append(f"{line}: this callback has no effect. {NO_CALLBACKS}")
        stock(callback)

    keras.callbacks.Callback.__init__ = create
    try:
        yield
    finally:
        keras.callbacks.Callback.__init__ = stock


def _try_what_is_set_up(part: OwnPart, found: Findings) -> None:
    """The lab has its own loop, so what only `fit` would use must not differ from the settings."""
    model, train = part.inner, part.settings.train
    if not isinstance(model, keras.Model):
        return
    for method in ("train_step", "compute_loss"):
        if getattr(type(model), method) is not getattr(keras.Model, method):
            found.mistake(
                f"has a `{method}` of its own, which the lab would never call. Remove it, and use "
                "train.loss, train.optimizer or `self.add_loss`."
            )
    if getattr(model, "optimizer", None) is None:
        return

    def described(optimizer: Any) -> Any:
        inner = getattr(optimizer, "inner_optimizer", optimizer)
        return type(inner), inner.get_config() | {"name": ""}

    lab = keras.optimizers.Adam(train.learning_rate, weight_decay=train.weight_decay or None)
    if train.optimizer != "adam" or described(model.optimizer) != described(lab):
        found.mistake(
            "compiles its model with an optimizer that the lab would ignore. Remove `compile`, and "
            "set train.optimizer and train.learning_rate in the experiment."
        )
    name = getattr(model.loss, "__name__", None) or getattr(model.loss, "name", str(model.loss))
    is_plain = "crossentropy" in name.lower() and "focal" not in name.lower()
    if model.loss and (not is_plain or getattr(model.loss, "label_smoothing", 0)):
        found.mistake(
            f"compiles its model with the loss {name}, which the lab would ignore. Remove "
            "`compile`, and set train.loss in the experiment."
        )


def _try_weights(part: OwnPart, lines: Lines, found: Findings) -> bool:
    """One step of training. Returns whether Keras knows of all its weights."""
    import tensorflow as tf

    x, mask = part.tensors(*probes.trial_input(part))
    earlier, weights, inputs = set(lines), part.trainable_weights, [x] * (not part.reads_ids)
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        output = ops.cast(part(x, padding_mask=mask, training=True), "float32")
        loss = ops.sum(output * probes.noise(output.shape))
        loss += sum(ops.cast(ops.sum(penalty), "float32") for penalty in part.losses)
    known = {id(weight.value) for weight in part.weights}
    strays = [id(variable) for variable in tape.watched_variables() if id(variable) not in known]
    made = [number for number, (v, _) in lines.items() if number not in earlier and v.trainable]
    for number in made or strays:
        problem = (
            "this makes new weights at every step. Make the layer in `__init__`."
            if made
            else "Keras doesn't know of this weight, so it would never be trained. Make it with "
            "`self.add_weight`, and keep each layer in an attribute or a list."
        )
        found.mistakes.append(f"{lines.get(number, (0, ''))[1] or part.where}: {problem}")
    if made or strays:
        return False

    gradients = [
        np.zeros(1) if gradient is None else np.asarray(tf.convert_to_tensor(gradient))
        for gradient in tape.gradient(loss, [*(weight.value for weight in weights), *inputs])
    ]
    limited = (np.asarray(w.constraint(100 * w)) for w in weights if w.constraint)
    found.did(np.asarray(loss), *gradients, *read_values(part.weights), *limited)
    if any(getattr(layer, "rate", 0) for layer in part._flatten_layers()):
        found.behaviour[f"{part.key} {HAS_DROPOUT}"] = "yes"
    _judge_gradients(part, gradients, found)
    return True


def _judge_gradients(part: OwnPart, gradients: list[np.ndarray], found: Findings) -> None:
    """They are those of its weights, then that of its input unless it reads ids."""
    weights = part.trainable_weights
    # Softmax cancels a bias of the keys, so a bias may be idle in right code.
    pairs = zip(weights, gradients, strict=False)
    idle = [w.path.removeprefix("tried/") for w, g in pairs if not g.any() and "bias" not in w.name]
    is_meant = "stop_gradient" in part.reference.words or part.settings.pretrain.freeze
    say = found.remark if is_meant else found.mistake
    causes = "Look for NumPy, `round` or `argmax` on the way, or a softmax over a single value."
    if not part.reads_ids and not gradients[-1].any():
        say(f"passes no gradient back to its input, so the layers before it can't learn. {causes}")
    elif weights and not any(gradient.any() for gradient in gradients[: len(weights)]):
        say(
            "has weights, but none of them gets a gradient, so it can't learn. Check that it "
            f"returns what it computes. {causes}"
        )
    elif idle:
        found.remark(f"has weights that get no gradient, and so never change: {some(idle)}.")


def _try_scoring(part: OwnPart, found: Findings) -> bool:
    """Returns whether a text has one result, without which no other experiment means anything."""
    x, real = probes.trial_input(part)
    # A graph would freeze Python's random numbers, so this call runs without one.
    together, mistakes = probes.output_of(part, x, real, as_graph=False), len(found.mistakes)
    found.did(together)
    alone = (probes.output_of(part, x[[row]], real[[row]]) for row in range(len(x)))
    if not np.isfinite(together).all():
        found.mistake(
            "returns values that are not numbers. Look for a division by 0, or the log or root of "
            "a negative number."
        )
    elif not probes.agree(together, probes.output_of(part, x, real)):
        found.mistake(
            "gives another result each time for the same text, so scores would be noisy. Draw "
            "random numbers only `if training:`, and pass `training=training` to dropout."
        )
    elif not probes.agree(together, np.concatenate([*alone])):
        found.mistake(
            "lets a text's result depend on the other texts in its batch. Axis 0 is the batch: "
            "don't average, sum or take a softmax over it, and don't pass `training=True`."
        )
    return len(found.mistakes) == mistakes


def _try_mixing(part: OwnPart, found: Findings) -> bool:
    """Which tokens bear on which. Returns whether it reads the mask the right way round."""
    _, real = probes.trial_input(part)
    padded = real & ~real.all(axis=1, keepdims=True)  # the real tokens of texts with padding
    is_pooling = part.key == "model.pooling"
    changed = padded & ((probes.noise(real.shape) > 0) | is_pooling)

    def of_words(mask: np.ndarray) -> float:
        return probes.effect(part, changed, padded & ~changed, mask)

    def of_padding(mask: np.ndarray) -> float:
        return probes.effect(part, ~real, padded, mask)

    words = of_words(real)
    if part.mask_name and of_words(~real) > words:
        if not words or of_padding(real) > 3 * of_padding(~real):
            found.mistake(
                "looks at the padding in place of the text, because it takes the mask to mark "
                f"padding, as some tutorials do. {THE_MASK}"
            )
            return False
    elif not words and not is_pooling and changed.any():
        found.remark("works on each token alone: changing some tokens changed no other's output.")
    return True
