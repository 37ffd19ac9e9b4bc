"""Standing a student's layer or model where the lab's would be, however plainly it is written."""

import sys
import warnings
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.config.offers import arguments_for, load_callable, refuse_callback
from imdb_lab.config.schema import Settings
from imdb_lab.data.text.vocabulary import FIRST_WORD, PADDING
from imdb_lab.errors import LabError
from imdb_lab.kernels import ON_TENSORFLOW
from imdb_lab.networks import own_probes as probes
from imdb_lab.networks.own_probes import TRIAL_BATCH
from imdb_lab.usercode.arguments import accepts, required
from imdb_lab.usercode.blame import blame, debugging, place_of, reason
from imdb_lab.usercode.following import inside

MASK_NAMES = ("padding_mask", "mask")
PER_TOKEN = "(batch, maxlen, embed_dim)"
AXES = {"model.pooling": "(batch, any width)", "model.kind": "(batch, num_classes)"}
THE_MASK = (
    "The lab's mask has the shape (batch, maxlen), and is True for real tokens and False for "
    "padding. For scores of shape (batch, queries, keys), write "
    "`scores = keras.ops.where(mask[:, None, :], scores, -1e9)`; with heads, use "
    "`mask[:, None, None, :]`."
)


class OwnPart(keras.layers.Layer):
    """Passes `inner` only the arguments that it takes, and saves only its weights.

    It is built by running on real numbers, so `inner` needs no `build` and no output shape.
    """

    def __init__(
        self, inner: Any, settings: Settings, key: str, causal: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.inner, self.settings, self.key, self.causal = inner, settings, key, causal
        self.reference = settings.value(key)
        self.where = f"{place_of(self.reference, inner.call)}: {self.reference.name}"
        self.reads_ids = key in ("model.embedding", "model.kind")
        self.untraceable = ""  # why it can't run as a graph, if it can't
        self.pads_in_front = False
        self._graph: Any = None
        self._read_signature()
        self.built = True
        with redirect_stdout(sys.stdout if debugging.get() else StringIO()):
            self.output_shape_seen = self._try()
            self.pads_in_front = self._needs_padding_in_front()

    def _read_signature(self) -> None:
        call, is_attention = self.inner.call, self.key == "model.attention"
        names = (*MASK_NAMES, *["attention_mask"] * is_attention)
        self.mask_name = next((name for name in names if accepts(call, name)), None)
        # In self-attention, the queries, keys and values all come from the one input.
        self.copies = tuple(n for n in required(call)[1:] if n not in (*names, "training"))
        if self.copies and not is_attention:
            raise LabError(
                f"{self.where} is called with one tensor, and with `padding_mask` and `training` "
                f"if it asks for them, but its `call` also needs '{self.copies[0]}'. Remove that."
                + " For attention alone, use model.attention."
                * (self.key == "model.block")
            )

    def tensors(self, x: Any, real: Any) -> tuple[Tensor, Tensor | None]:
        """The input and the mask as this part gets them."""
        x, real = ops.convert_to_tensor(x), ops.convert_to_tensor(real)
        if self.reads_ids:
            return x, None
        return ops.cast(x, self.compute_dtype), real if self.settings.model.mask_padding else None

    def _try(self) -> tuple[int, ...]:
        x, mask = self.tensors(*probes.trial_input(self))
        if not self.inner.built and type(self.inner).build is keras.layers.Layer.build:
            self.inner.built = True  # or Keras would first call it on tensors without values
        if self.reads_ids and self.compute_dtype != "float32" and not self.reference.is_early:
            self._call_inner(ops.minimum(x, FIRST_WORD), mask, training=False)  # this builds it
            _keep_ids_whole(self.inner)
        output = self._call_inner(x, mask, training=False)
        axes = AXES.get(self.key, PER_TOKEN)
        if not ops.is_tensor(output):
            raise LabError(
                f"{self.where} must return one tensor of shape {axes}, but it returned "
                f"{'nothing' if output is None else f'a {type(output).__name__}'}."
            )
        shape, expected = tuple(output.shape), (*x.shape[:2], self.settings.model.embed_dim)
        if axes != PER_TOKEN:
            expected = (TRIAL_BATCH, *(shape[1:] or (1,))[-1:])
        if shape != expected and (self.key, shape) != ("model.kind", (TRIAL_BATCH,)):
            numbers = f" = {expected}" if axes == PER_TOKEN else ""
            raise LabError(
                f"{self.where} must return the shape {axes}{numbers}, but for an input of "
                f"shape {tuple(x.shape)} it returned {shape}."
            )
        if ON_TENSORFLOW and not debugging.get():
            self._try_as_graph(x, mask)
        return shape

    def _try_as_graph(self, x: Tensor, mask: Tensor | None) -> None:
        import tensorflow as tf

        def traced(training: bool) -> Any:
            run = tf.function(lambda x, mask: self._call_inner(x, mask, training), autograph=False)
            return run.get_concrete_function(*any_batch)

        any_batch = [
            t if t is None else tf.TensorSpec((None, *t.shape[1:]), t.dtype) for t in (x, mask)
        ]
        try:
            traced(training=True)
            self._graph = partial(traced(training=False))  # wrapped, or TensorFlow would track it
        except Exception as error:  # such as a Python `if` on a tensor's value
            self.untraceable = str(blame(error) or error).split(": ")[0]

    def score(self, x: Tensor, mask: Tensor | None) -> Tensor:
        return self._graph(self._arranged(x, mask), mask) if self._graph else self(x, mask)

    def _arranged(self, x: Tensor, mask: Tensor | None) -> Tensor:
        if not self.pads_in_front:
            return x
        return _padding_first(x, ops.not_equal(x, PADDING) if self.reads_ids else mask)

    def _needs_padding_in_front(self) -> bool:
        """A recurrent layer that reads the padding last has forgotten the text by then."""
        is_pooling = self.key == "model.pooling" and not self.mask_name
        may_need = self.key == "model.kind" or is_pooling
        if not may_need or not self.settings.model.mask_padding or self.reference.is_early:
            return False
        with probes.as_if_trained(self):
            return probes.reads_padding(self) and (not is_pooling or probes.favours_the_end(self))

    def build(self, input_shape: tuple) -> None:
        """`__init__` has done that."""

    def call(self, x: Tensor, padding_mask: Tensor | None = None, training: bool = False) -> Tensor:
        x = self._arranged(x, padding_mask)
        if training or not self.untraceable:
            return self._call_inner(x, padding_mask, training)
        # Python may decide by the whole batch's values, so each text is a batch of its own.
        rows = (slice(row, row + 1) for row in range(len(x)))
        masks = padding_mask is not None
        return ops.concatenate(
            [self._call_inner(x[r], padding_mask[r] if masks else None, False) for r in rows]  # type: ignore[index]
        )

    def _arguments(self, x: Tensor, mask: Tensor | None, training: bool) -> dict[str, Any]:
        call, arguments = self.inner.call, dict[str, Any].fromkeys(self.copies, x)
        if accepts(call, "training"):
            arguments["training"] = bool(training)
        if self.causal and accepts(call, "use_causal_mask"):
            arguments["use_causal_mask"] = True
        if self.mask_name and not self.reads_ids:
            mask = ops.cast(ops.ones_like(x[:, :, 0]), "bool") if mask is None else mask
            is_stock_style = self.mask_name == "attention_mask" and self.copies
            arguments[self.mask_name] = mask[:, None, :] if is_stock_style else mask
        elif self.mask_name in required(call):
            arguments[str(self.mask_name)] = ops.not_equal(x, PADDING)
        return arguments

    def _call_inner(self, x: Tensor, padding_mask: Tensor | None, training: bool) -> Tensor:
        try:
            # The warnings are about masks that stock layers drop.
            with warnings.catch_warnings(action="ignore"), inside(self.reference):
                output = self.inner(x, **self._arguments(x, padding_mask, training))
        except Exception as error:
            if debugging.get() or isinstance(error, LabError):
                raise
            if not (found := blame(error)):  # as in a model made of stock layers alone
                found = f"{self.where} failed on the shape {tuple(x.shape)}. {reason(error)}"
            if self.reads_ids and "is not in [0," in found:
                found += "\nTake the arguments `vocab_size` and `maxlen` for an Embedding's size."
            is_about_mask = self.mask_name and "mask" in found.split(": ", 1)[1]
            raise LabError(found + f"\n{THE_MASK}" * bool(is_about_mask)) from error
        if isinstance(output, tuple | list) and output:  # attention weights often come second
            output = output[0]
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


def _padding_first(x: Tensor, real: Tensor) -> Tensor:
    """Each row of ids or vectors with its padding moved to the front, as `pad_sequences` has it."""
    length = ops.shape(x)[1]
    order = ops.argsort(ops.cast(real, "int32") * length + ops.arange(length), axis=1)
    moved = ops.take_along_axis(x, order if len(x.shape) == 2 else order[:, :, None], axis=1)
    return ops.reshape(moved, (-1, *ops.shape(x)[1:]))  # a traced graph forgets the sizes


def _keep_ids_whole(layer: Any) -> None:
    """A Keras model's input is a float unless it says otherwise, and 16 bits would round an id."""
    for model in (inner for inner in layer._flatten_layers() if isinstance(inner, keras.Model)):
        embeds = any(isinstance(inner, keras.layers.Embedding) for inner in model._flatten_layers())
        for ids in getattr(model, "inputs", None) or ():
            if embeds and len(ids.shape) == 2:
                ids._dtype = "int32"


def own_part(settings: Settings, key: str, name: str, **more: Any) -> OwnPart:
    target, reference = load_callable(settings, key), settings.value(key)
    with inside(reference):
        inner = target(**arguments_for(target, settings, key, **more))
    refuse_callback(inner, reference)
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
    return OwnPart(inner, settings, key, more.get("causal", False), name=name)


def own_parts(model: keras.Layer) -> list[OwnPart]:
    return [layer for layer in model._flatten_layers() if isinstance(layer, OwnPart)]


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
    with redirect_stdout(StringIO()):
        gives_probabilities = probes.gives_probabilities(model)
    if gives_probabilities:
        both = ops.concatenate([1 - x, x], axis=1) if width == 1 else x
        x = ops.log(both + 1e-30)  # softmax turns these back into the probabilities
    elif width == 1:
        x = ops.pad(x, [[0, 0], [1, 0]])
    logits = keras.layers.Identity(dtype="float32", name="logits")(x)
    return keras.layers.Softmax(dtype="float32", name="probabilities")(logits)


def remarks_on(model: keras.Layer) -> list[str]:
    """What a reader must know to compare a student's parts fairly with the lab's."""
    remarks = []
    for part in {part.key: part for part in own_parts(model)}.values():
        name = part.reference.name
        if part.pads_in_front:
            remarks.append(
                f"{name} reads padding like words, so it gets its padding in front, as Keras's "
                "`pad_sequences` gives it."
            )
        elif part.settings.model.mask_padding and not part.reads_ids:
            with probes.as_if_trained(part):
                if probes.reads_padding(part):
                    fix = f"although it takes `{part.mask_name}`" if part.mask_name else ""
                    remarks.append(
                        f"Padding changes what {name} computes for real tokens, "
                        f"{fix or 'as its `call` has no argument `padding_mask`'}. The lab's "
                        "layers leave padding out."
                    )
        if part.untraceable:
            remarks.append(
                f"{name} runs slowly, a step at a time, because {Path(part.untraceable).name} "
                "needs a tensor's values or batch size in Python. Try keras.ops.where or "
                "keras.ops.shape there."
            )
    return remarks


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
