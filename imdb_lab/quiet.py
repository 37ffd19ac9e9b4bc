"""Importing Keras without TensorFlow's start-up messages."""

import os
import sys
import tempfile


def import_keras() -> None:
    """TensorFlow's C++ logs to descriptor 2 before it reads any setting, so that is diverted."""
    if "keras" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    stderr = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            import keras

            keras.ops.zeros(1)  # devices are looked for, noisily, on first use
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
