"""One training step and one prediction step, for a model that outputs logits."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.config.schema import Settings, TrainSettings, is_own
from imdb_lab.kernels import ON_TENSORFLOW
from imdb_lab.store.identity import RunSpec
from imdb_lab.training.average import FIRST_STEP, WeightAverage, newest_share
from imdb_lab.training.losses import own_loss
from imdb_lab.training.optimizers import build_optimizer, rate_scale
from imdb_lab.usercode.blame import debugging

Inputs = np.ndarray | dict[str, np.ndarray]  # token ids, alone or with other arrays


class Steps:
    """The steps through Keras's own trainer, which works on every back end.

    `settings` is needed only where a student's code takes part.
    """

    # JAX compiles anew for every shape, so batch widths are rounded up coarsely.
    width_multiple = 64

    def __init__(
        self, model: keras.Model, train: TrainSettings, settings: Settings | None = None
    ) -> None:
        self.model, self.settings = model, settings or Settings(train=train)
        self.optimizer = build_optimizer(train, model, self.settings)
        self.rate_scale = rate_scale(self.optimizer, train)
        self.loss = own_loss(self.settings, model.output.shape[-1]) if is_own(train.loss) else None
        self._prepare()
        self.average = WeightAverage(model.trainable_variables if train.average else [])
        self.variables = [*model.variables, *self.optimizer.variables, *self.average.values]
        self.length_groups = 1  # see `batches.length_groups`

    def _prepare(self) -> None:
        self.model.compile(
            self.optimizer,
            self.loss or keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            metrics=["accuracy"],
            auto_scale_loss=False,
            run_eagerly=debugging.get(),
        )

    def _set_rate(self, rate: Any) -> None:
        if self.rate_scale is not None:
            self.optimizer.learning_rate = rate if self.rate_scale == 1 else rate * self.rate_scale

    def train(self, ids: Inputs, labels: np.ndarray, rate: float) -> tuple[float, float]:
        """Updates the weights once, and returns the batch's mean loss and accuracy."""
        self._set_rate(rate)
        self.model.reset_metrics()
        loss, accuracy = self.model.train_on_batch(ids, labels)
        return float(loss), float(accuracy)

    def update_average(self, step: int) -> None:
        """Called with the number of steps taken, after each."""
        if self.average.values and (share := newest_share(step)):
            self._blend(np.float32(share))

    def _blend(self, share: np.float32) -> None:
        self.average.blend(float(share))

    @contextmanager
    def scored_weights(self, step: int) -> Iterator[None]:
        """In here the model has the averaged weights, if it has any by this step."""
        weights = self.average.weights if step >= FIRST_STEP else []
        raw = read_values(weights)
        write_values(weights, self.average.values[: len(weights)])
        yield
        write_values(weights, raw)

    def warm_up(self, ids: Inputs, labels: np.ndarray) -> None:
        """Does any one-off work that should stay off the training clock."""

    def start_stretch(self, seed: int, ids: Inputs, labels: np.ndarray) -> None:
        """Called after each checkpoint, with a seed of that stretch of steps."""

    def logits(self, ids: Inputs) -> np.ndarray:
        return np.asarray(self.model.predict_on_batch(ids))


class TensorFlowSteps(Steps):
    """The steps as two graphs that serve every batch shape, so each is traced only once."""

    width_multiple = 8

    def _prepare(self) -> None:
        self._graphs: dict[str, Any] = {}

    def _train(self, ids: Tensor, labels: Tensor, rate: Tensor) -> Tensor:
        import tensorflow as tf

        from imdb_lab.kernels.tensorflow_kernels import skipping_padding

        weights = self.model.trainable_variables
        with tf.GradientTape() as tape, skipping_padding(self.length_groups):
            logits = self.model(ids, training=True)
            measure = self.loss or tf.nn.sparse_softmax_cross_entropy_with_logits
            loss = tf.cast(tf.reduce_mean(measure(labels, logits)), "float32")
            for penalty in self.model.losses:  # from regularisers and `add_loss`
                loss += tf.cast(tf.reduce_sum(penalty), "float32")
            scaled_loss = self.optimizer.scale_loss(loss)
        # Embedding gradients arrive as one row per token. Optimizers would square those before
        # adding up repeats, which is not the textbook update; a dense gradient adds first.
        gradients = [
            tf.zeros_like(weight) if gradient is None else tf.convert_to_tensor(gradient)
            for gradient, weight in zip(tape.gradient(scaled_loss, weights), weights, strict=True)
        ]
        self._set_rate(rate)
        self.optimizer.apply(gradients, weights)
        correct = tf.equal(tf.argmax(logits, -1, output_type=tf.int32), labels)
        return tf.stack([loss, ops.mean(ops.cast(correct, "float32"))])

    def _logits(self, ids: Tensor) -> Tensor:
        from imdb_lab.kernels.tensorflow_kernels import skipping_padding

        with skipping_padding(self.length_groups):
            return self.model(ids, training=False)

    def _blend(self, share: np.float32) -> None:
        self._graph(self.average.blend, share)(share)

    def _graph(self, function: Any, *arguments: Any) -> Any:
        if function.__name__ not in self._graphs:
            self._graphs[function.__name__] = self._traced(function, arguments)
        return self._graphs[function.__name__]

    def _traced(self, function: Any, arguments: Any) -> Any:
        import tensorflow as tf

        def step_by_step(*arrays: Any) -> Tensor:
            return function(*keras.tree.map_structure(tf.convert_to_tensor, arrays))

        # A student's layer may count on knowing the length, which only a decoder's exercises vary.
        is_decoding = isinstance(arguments[0], dict) and "source" in arguments[0]
        has_fixed_width = self.settings.has_own_layers or self.settings.shares_features
        free_axes = 1 if has_fixed_width and not is_decoding else 2

        def any_size(array: np.ndarray) -> Any:
            shape = [None if axis < free_axes else size for axis, size in enumerate(array.shape)]
            return tf.TensorSpec(shape, array.dtype)

        if debugging.get():
            return step_by_step
        try:
            signature = keras.tree.map_structure(any_size, arguments)
            return tf.function(function, signature, autograph=False).get_concrete_function()
        except Exception:
            if not self.settings.own_code():
                raise
            return step_by_step  # Python that looks at a tensor's values can't be traced

    def warm_up(self, ids: Inputs, labels: np.ndarray) -> None:
        self._graph(self._train, ids, labels, np.float32(0))

    def start_stretch(self, seed: int, ids: Inputs, labels: np.ndarray) -> None:
        """A student's layer may draw random numbers that no checkpoint holds. They are then drawn
        anew from `seed`, so that a resumed run gets the same ones."""
        if self.settings.has_own_layers and self._draws_unsaved_numbers(ids):
            keras.utils.set_random_seed(seed)
            self._graphs.clear()
            self.warm_up(ids, labels)

    def _draws_unsaved_numbers(self, ids: Inputs) -> bool:
        saved, results = read_values(self.model.variables), []
        for _ in range(2):
            results.append(self.model(ids, training=True).numpy())
            write_values(self.model.variables, saved)
        return not np.array_equal(results[0], results[1], equal_nan=True)

    def train(self, ids: Inputs, labels: np.ndarray, rate: float) -> tuple[float, float]:
        arguments = ids, labels, np.float32(rate)
        loss, accuracy = self._graph(self._train, *arguments)(*arguments).numpy()
        return float(loss), float(accuracy)

    def logits(self, ids: Inputs) -> np.ndarray:
        return np.asarray(self._graph(self._logits, ids)(ids).numpy())


@contextmanager
def seeded(spec: RunSpec) -> Iterator[None]:
    """Layers made in here draw their weights and dropout from the run's seed, at its precision."""
    keras.utils.set_random_seed(spec.seed)
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy(spec.settings.train.precision)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)


def build_steps(
    model: keras.Model,
    train: TrainSettings,
    settings: Settings | None = None,
    length_groups: int = 1,
) -> Steps:
    steps = (TensorFlowSteps if ON_TENSORFLOW else Steps)(model, train, settings)
    steps.length_groups = length_groups
    return steps


def read_values(variables: Sequence[Any]) -> list[np.ndarray]:
    return [np.array(variable.numpy()) for variable in variables]


def write_values(variables: Sequence[Any], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
