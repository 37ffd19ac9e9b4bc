"""Adam in fewer steps."""

from functools import partial
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops


@keras.saving.register_keras_serializable(package="imdb_lab")
class FusedAdam(keras.optimizers.Optimizer):
    """`keras.optimizers.Adam` at its defaults, in one TensorFlow kernel for each variable."""

    BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7

    def build(self, variables: list[Any]) -> None:
        if not self.built:
            super().build(variables)
            self.means, self.squares = self.add_optimizer_variables(variables, ["mean", "square"])

    def _backend_update_step(self, gradients: Any, variables: Any, learning_rate: Tensor) -> None:
        import tensorflow as tf

        step = ops.cast(self.iterations + 1, "float32")
        update = partial(
            tf.raw_ops.ResourceApplyAdam,
            beta1_power=ops.power(self.BETA_1, step),
            beta2_power=ops.power(self.BETA_2, step),
            lr=learning_rate,
            beta1=self.BETA_1,
            beta2=self.BETA_2,
            epsilon=self.EPSILON,
        )
        for gradient, variable in zip(gradients, variables, strict=True):
            index = self._get_variable_index(variable)
            mean, square = self.means[index].value, self.squares[index].value
            update(var=variable.handle, m=mean.handle, v=square.handle, grad=gradient)
