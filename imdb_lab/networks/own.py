"""Standing a student's layer or model where the lab's would be, however plainly it is written."""

import sys
import warnings
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.config.offers import arguments_for, load_callable
from imdb_lab.config.schema import Settings
from imdb_lab.data.text.vocabulary import FIRST_WORD, PADDING, START
from imdb_lab.errors import LabError
from imdb_lab.kernels import ON_TENSORFLOW
from imdb_lab.usercode.arguments import accepts, required
from imdb_lab.usercode.blame import blame, debugging, place_of, reason

MASK_NAMES = ("padding_mask", "mask")
TRIAL_BATCH = 3
AXES = {
    "model.embedding": "(batch, maxlen, embed_dim)",
    "model.block": "(batch, maxlen, embed_dim)",
    "model.pooling": "(batch, any width)",
    "model.kind": "(batch, num_classes)",
}


def trial_ids(settings: Settings, count: int = TRIAL_BATCH) -> np.ndarray:
    """Made-up texts of different lengths: (count, maxlen)."""
    ids = np.random.RandomState(0).randint(
        FIRST_WORD, settings.vocab_size, (count, settings.maxlen)
    )
    ids[:, 0] = START
    lengths = np.linspace(settings.maxlen, 2, count).round()
    return np.where(np.arange(settings.maxlen) < lengths[:, None], ids, PADDING).astype("int32")


class OwnPart(keras.layers.Layer):
    """Passes `inner` only the arguments that it takes, and saves only its weights.

    It is built by running on real numbers, so `inner` needs no `build` and no output shape.
    """

    def __init__(self, inner: Any, settings: Settings, key: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.inner, self.key, self.reference = inner, key, settings.value(key)
        self.where = f"{place_of(self.reference, inner.call)}: {self.reference.name}"
        self.mask_name = next((name for name in MASK_NAMES if accepts(inner.call, name)), None)
        self.untraceable = ""  # why it can't run as a graph, if it can't
        if extra := set(required(inner.call)[1:]) - {*MASK_NAMES, "training"}:
            raise LabError(
                f"{self.where} is called with one tensor, and with `padding_mask` and `training` "
                f"if it asks for them, but its `call` also needs '{min(extra)}'. Remove that."
            )
        self.output_shape_seen = self._try(settings, key)
        self.built = True

    @property
    def reads_ids(self) -> bool:
        return self.key in ("model.embedding", "model.kind")

    def trial_input(self, settings: Settings) -> tuple[Tensor, Tensor | None]:
        """A made-up batch for this part, and its padding mask."""
        ids = trial_ids(settings)
        if self.reads_ids:
            return ops.convert_to_tensor(ids), None
        vectors = np.random.RandomState(0).normal(size=(*ids.shape, settings.model.embed_dim))
        mask = ops.convert_to_tensor(ids != PADDING) if settings.model.mask_padding else None
        return ops.cast(vectors, self.compute_dtype), mask

    def _try(self, settings: Settings, key: str) -> tuple[int, ...]:
        x, mask = self.trial_input(settings)
        if not self.inner.built and type(self.inner).build is keras.layers.Layer.build:
            self.inner.built = True  # or Keras would first call it on tensors without values
        with redirect_stdout(sys.stdout if debugging.get() else StringIO()):
            output = self._call_inner(x, mask, training=False)
            if not ops.is_tensor(output):
                raise LabError(
                    f"{self.where} must return one tensor of shape {AXES[key]}, but it returned "
                    f"{'nothing' if output is None else f'a {type(output).__name__}'}."
                )
            if ON_TENSORFLOW and not debugging.get():
                self._try_as_graph(x, mask)
        shape = tuple(output.shape)
        per_token = key in ("model.embedding", "model.block")
        expected = (
            (TRIAL_BATCH, settings.maxlen, settings.model.embed_dim)
            if per_token
            else (TRIAL_BATCH, *(shape[1:] or (1,))[-1:])
        )
        if shape != expected and (key, shape) != ("model.kind", (TRIAL_BATCH,)):
            numbers = f" = {expected}" if per_token else ""
            raise LabError(
                f"{self.where} must return the shape {AXES[key]}{numbers}, but for an input of "
                f"shape {tuple(x.shape)} it returned {shape}."
            )
        return shape

    def _try_as_graph(self, x: Tensor, mask: Tensor | None) -> None:
        import tensorflow as tf

        def run(x: Tensor, mask: Tensor | None) -> list[Tensor]:
            return [self._call_inner(x, mask, training) for training in (False, True)]

        any_batch = [
            t if t is None else tf.TensorSpec((None, *t.shape[1:]), t.dtype) for t in (x, mask)
        ]
        try:
            tf.function(run, autograph=False).get_concrete_function(*any_batch)
        except Exception as error:  # such as a Python `if` on a tensor's value
            self.untraceable = (blame(error) or self.where).split(": ")[0]

    def call(self, x: Tensor, padding_mask: Tensor | None = None, training: bool = False) -> Tensor:
        if training or not self.untraceable:
            return self._call_inner(x, padding_mask, training)
        # Python may decide by the whole batch's values, so each text is a batch of its own.
        rows = (slice(row, row + 1) for row in range(len(x)))
        masks = padding_mask is not None
        return ops.concatenate(
            [self._call_inner(x[r], padding_mask[r] if masks else None, False) for r in rows]  # type: ignore[index]
        )

    def _call_inner(self, x: Tensor, padding_mask: Tensor | None, training: bool) -> Tensor:
        arguments: dict[str, Any] = (
            {"training": bool(training)} if accepts(self.inner.call, "training") else {}
        )
        if self.mask_name and not self.reads_ids:
            unmasked = padding_mask is None
            arguments[self.mask_name] = (
                ops.cast(ops.ones_like(x[:, :, 0]), "bool") if unmasked else padding_mask
            )
        elif self.mask_name in required(self.inner.call):
            arguments[str(self.mask_name)] = ops.not_equal(x, PADDING)
        try:
            with warnings.catch_warnings(action="ignore"):  # about masks that stock layers drop
                output = self.inner(x, **arguments)
        except Exception as error:
            if blame(error) or debugging.get() or isinstance(error, LabError):
                raise
            # No line of the student's ran, as in a model made of stock layers alone.
            raise LabError(
                f"{self.where} failed on the shape {tuple(x.shape)}. {reason(error)}"
            ) from error
        # A copy carries no Keras mask, which the lab's layers would take for the padding's.
        return ops.copy(output) if ops.is_tensor(output) else output

    def compute_output_spec(
        self, x: Tensor, padding_mask: Tensor | None = None, training: bool = False
    ) -> Tensor:
        shape = self.output_shape_seen
        leading = x.shape[:2] if len(shape) == 3 else x.shape[:1]
        return keras.KerasTensor((*leading, *shape[len(leading) :]), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "part": self.reference.short}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        raise LabError(
            f"This model has a part of your own, {config['part']}, so open it with "
            "`imdb_lab.load_run(folder).model`."
        )


def own_part(settings: Settings, key: str, name: str, **more: Any) -> OwnPart:
    target, reference = load_callable(settings, key), settings.value(key)
    inner = target(**arguments_for(target, settings, key, **more))
    if not isinstance(inner, keras.layers.Layer):
        wanted = "keras.Model" if key == "model.kind" else "keras.layers.Layer"
        got = "nothing" if inner is None else f"a {type(inner).__name__}"
        raise LabError(
            f"{place_of(reference)}: {key} needs a {wanted}, or a function that returns one, but "
            f"{reference.name} gives {got}."
        )
    if not hasattr(inner, "built"):
        raise LabError(
            f"{place_of(reference, type(inner).__init__)}: {reference.name} must begin its "
            "`__init__` with `super().__init__()`."
        )
    if type(inner).call in (keras.layers.Layer.call, keras.Model.call):
        raise LabError(f"{place_of(reference)}: {reference.name} needs a method `call(self, x)`.")
    return OwnPart(inner, settings, key, name=name)


def own_parts(model: keras.Model) -> list[OwnPart]:
    layers = [inner for layer in model.layers for inner in getattr(layer, "layers", [layer])]
    return [layer for layer in layers if isinstance(layer, OwnPart)]


def own_model(ids: Tensor, settings: Settings, num_classes: int) -> Tensor:
    """The probabilities of a student's model, whether that gives probabilities or logits."""
    model = own_part(settings, "model.kind", "own", num_classes=num_classes)
    width = (*model.output_shape_seen, 1)[1]
    if width != num_classes and (width, num_classes) != (1, 2):
        raise LabError(
            f"{model.where} must return the shape (batch, num_classes), with {num_classes} "
            f"classes, but it returned {model.output_shape_seen}. End it with Dense(num_classes)."
        )
    x = ops.reshape(ops.cast(model(ids), "float32"), (-1, width))
    if _gives_probabilities(model, trial_ids(settings)):
        both = ops.concatenate([1 - x, x], axis=1) if width == 1 else x
        x = ops.log(both + 1e-30)  # softmax turns these back into the probabilities
    elif width == 1:
        x = ops.pad(x, [[0, 0], [1, 0]])
    logits = keras.layers.Identity(dtype="float32", name="logits")(x)
    return keras.layers.Softmax(dtype="float32", name="probabilities")(logits)


def _gives_probabilities(model: OwnPart, ids: np.ndarray) -> bool:
    """Whether its outputs lie between 0 and 1, whatever its weights are."""
    weights, random = model.trainable_weights, np.random.RandomState(0)
    original, outputs = [np.array(weight.numpy()) for weight in weights], []
    for spread in (0.3, 0.3, 1, 1, 3, 3):
        for weight in weights:
            weight.assign(random.normal(0, spread, weight.shape))
        with redirect_stdout(StringIO()):
            outputs.append(ops.convert_to_numpy(ops.cast(model(ids), "float32")))
    for weight, value in zip(weights, original, strict=True):
        weight.assign(value)
    return not ((np.array(outputs) < 0) | (np.array(outputs) > 1.01)).any()


def remarks_on(model: keras.Model, settings: Settings) -> list[str]:
    """What a reader must know to compare a student's parts fairly with the lab's."""
    remarks = []
    for part in own_parts(model):
        name = part.reference.name
        if settings.model.mask_padding and not part.reads_ids and not part.mask_name:
            remarks.append(
                f"{name} reads padding like words, which the lab's layers don't. To leave it out, "
                "give its `call` the argument `padding_mask`."
            )
        if part.untraceable:
            remarks.append(
                f"{name} runs slowly, a step at a time, because {Path(part.untraceable).name} "
                "needs a tensor's values or batch size in Python. Try keras.ops.where or "
                "keras.ops.shape there."
            )
    return list(dict.fromkeys(remarks))


def word_table(layer: Any, settings: Settings) -> Any:
    """The variable that holds an embedding's or a model's word vectors."""
    if not isinstance(layer, OwnPart):
        return layer.tokens.embeddings
    shape = (settings.vocab_size, settings.model.embed_dim)
    if tables := [weight for weight in layer.weights if tuple(weight.shape) == shape]:
        return tables[0]
    raise LabError(
        f"{layer.where} has nowhere to put pretrained word vectors. Give it a "
        "keras.layers.Embedding(vocab_size, embed_dim), or turn pretraining off."
    )
