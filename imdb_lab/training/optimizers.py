"""Building the optimizer that the settings name."""

from typing import Any

import keras
from keras import ops

from imdb_lab.config.schema import TrainSettings
from imdb_lab.models.fast import ON_TENSORFLOW
from imdb_lab.models.tensor import Tensor


class FusedAdam(keras.optimizers.Optimizer):
    """`keras.optimizers.Adam` at its defaults, in one TensorFlow kernel for each variable."""

    BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7

    def build(self, variables: list[Any]) -> None:
        if not self.built:
            super().build(variables)
            self.means, self.squares = self.add_optimizer_variables(variables, ["mean", "square"])

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        import tensorflow as tf

        index, step = self._get_variable_index(variable), ops.cast(self.iterations + 1, "float32")
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self.means[index].value.handle,
            v=self.squares[index].value.handle,
            beta1_power=ops.power(self.BETA_1, step),
            beta2_power=ops.power(self.BETA_2, step),
            lr=learning_rate,
            beta1=self.BETA_1,
            beta2=self.BETA_2,
            epsilon=self.EPSILON,
            grad=gradient,
        )


def build_optimizer(train: TrainSettings, model: keras.Model) -> keras.optimizers.Optimizer:
    shared = {"learning_rate": train.learning_rate, "weight_decay": train.weight_decay or None}
    if train.optimizer == "sgd":
        optimizer = keras.optimizers.SGD(momentum=0.9, **shared)
    elif train.optimizer == "rmsprop":
        optimizer = keras.optimizers.RMSprop(**shared)
    else:
        optimizer = (FusedAdam if ON_TENSORFLOW else keras.optimizers.Adam)(**shared)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    if train.precision == "mixed_float16":
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer)  # small gradients underflow
    optimizer.build(model.trainable_variables)
    return optimizer
