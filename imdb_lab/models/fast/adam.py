"""Adam in fewer steps."""

from typing import Any

import keras
from keras import ops

from imdb_lab.models.tensor import Tensor


@keras.saving.register_keras_serializable(package="imdb_lab")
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
