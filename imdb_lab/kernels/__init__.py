"""Faster routes to the same functions. Tests hold each to its plain formula, gradients included.

Nothing here is needed to understand the model.
"""

import keras

ON_TENSORFLOW = keras.backend.backend() == "tensorflow"
