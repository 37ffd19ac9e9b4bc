"""One training step and one prediction step, for a model that outputs logits."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from imdb_lab.config.schema import TrainSettings
from imdb_lab.models.fast import ON_TENSORFLOW
from imdb_lab.models.tensor import Tensor
from imdb_lab.training.optimizers import build_optimizer

Inputs = np.ndarray | dict[str, np.ndarray]  # token ids, alone or with other arrays


class Steps:
    """The steps through Keras's own trainer, which works on every back end."""

    # JAX compiles anew for every shape, so batch widths are rounded up coarsely.
    width_multiple = 64

    def __init__(self, model: keras.Model, train: TrainSettings) -> None:
        self.model = model
        self.optimizer = build_optimizer(train, model)
        self._prepare()

    def _prepare(self) -> None:
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        self.model.compile(self.optimizer, loss, metrics=["accuracy"], auto_scale_loss=False)
        self.variables = [*self.model.variables, *self.optimizer.variables]

    def train(self, ids: Inputs, labels: np.ndarray, rate: float) -> tuple[float, float]:
        """Updates the weights once, and returns the batch's mean loss and accuracy."""
        self.optimizer.learning_rate = rate
        self.model.reset_metrics()
        loss, accuracy = self.model.train_on_batch(ids, labels)
        return float(loss), float(accuracy)

    def warm_up(self, ids: Inputs, labels: np.ndarray) -> None:
        """Does any one-off work that should stay off the training clock."""

    def logits(self, ids: Inputs) -> np.ndarray:
        return np.asarray(self.model.predict_on_batch(ids))


class TensorFlowSteps(Steps):
    """The steps as two graphs that serve every batch shape, so each is traced only once."""

    width_multiple = 8

    def _prepare(self) -> None:
        import tensorflow as tf

        def train(ids: Tensor, labels: Tensor, rate: Tensor) -> Tensor:
            weights = self.model.trainable_variables
            with tf.GradientTape() as tape:
                logits = self.model(ids, training=True)
                loss = tf.reduce_mean(
                    tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
                )
                scaled_loss = self.optimizer.scale_loss(loss)
            # Embedding gradients arrive as one row per token. Optimizers would square those before
            # adding up repeats, which is not the textbook update; a dense gradient adds first.
            gradients = [tf.convert_to_tensor(g) for g in tape.gradient(scaled_loss, weights)]
            self.optimizer.learning_rate = rate
            self.optimizer.apply(gradients, weights)
            correct = tf.equal(tf.argmax(logits, -1, output_type=tf.int32), labels)
            return tf.stack([loss, ops.mean(ops.cast(correct, "float32"))])

        self._functions = {"train": train, "logits": lambda ids: self.model(ids)}
        self._graphs: dict[str, Any] = {}
        self.variables = [*self.model.variables, *self.optimizer.variables]

    def _graph(self, name: str, *arguments: Any) -> Any:
        if name not in self._graphs:
            import tensorflow as tf

            def any_size(array: np.ndarray) -> Any:
                """Batch and length may vary; features may not."""
                return tf.TensorSpec((None, None, *array.shape[2:])[: array.ndim], array.dtype)

            signature = keras.tree.map_structure(any_size, arguments)
            function = tf.function(self._functions[name], signature, autograph=False)
            self._graphs[name] = function.get_concrete_function()
        return self._graphs[name]

    def warm_up(self, ids: Inputs, labels: np.ndarray) -> None:
        self._graph("train", ids, labels, np.float32(0))

    def train(self, ids: Inputs, labels: np.ndarray, rate: float) -> tuple[float, float]:
        arguments = ids, labels, np.float32(rate)
        loss, accuracy = self._graph("train", *arguments)(*arguments).numpy()
        return float(loss), float(accuracy)

    def logits(self, ids: Inputs) -> np.ndarray:
        return np.asarray(self._graph("logits", ids)(ids).numpy())


def build_steps(model: keras.Model, train: TrainSettings) -> Steps:
    return (TensorFlowSteps if ON_TENSORFLOW else Steps)(model, train)


def read_values(variables: Sequence[Any]) -> list[np.ndarray]:
    return [np.array(variable.numpy()) for variable in variables]


def write_values(variables: Sequence[Any], values: Sequence[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
