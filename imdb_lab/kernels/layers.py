"""Stock Keras layers that take a quicker route on TensorFlow."""

import keras
from keras import KerasTensor as Tensor

from imdb_lab.kernels import ON_TENSORFLOW

if ON_TENSORFLOW:
    from imdb_lab.kernels import tensorflow_kernels

# Centring by matrix product costs width² a token, which stops paying off beyond this.
WIDEST_FAST_NORM = 128


@keras.saving.register_keras_serializable(package="imdb_lab")
class LayerNormalization(keras.layers.LayerNormalization):
    """`keras.layers.LayerNormalization`, quicker over the last axis."""

    def call(self, inputs: Tensor) -> Tensor:
        suits = self.compute_dtype == "float32" and inputs.shape[-1] <= WIDEST_FAST_NORM
        is_plain = self.axis in (-1, [-1], [len(inputs.shape) - 1]) and self.center and self.scale
        if ON_TENSORFLOW and suits and is_plain:
            return tensorflow_kernels.layer_norm(inputs, self.gamma, self.beta, self.epsilon)
        return super().call(inputs)


@keras.saving.register_keras_serializable(package="imdb_lab")
class Dropout(keras.layers.Dropout):
    """`keras.layers.Dropout`, quicker for single elements."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        if ON_TENSORFLOW and training and self.rate > 0 and self.noise_shape is None:
            return tensorflow_kernels.dropout(inputs, self.rate, self.seed_generator.next())
        return super().call(inputs, training=training)
