"""Importing Keras without TensorFlow's start-up messages."""

import os
import platform
import sys
import tempfile


def fast_kernels() -> dict[str, str]:
    """oneDNN is off by default on AMD, and much faster."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return {"TF_ENABLE_ONEDNN_OPTS": "1"} if is_x86 else {}


def import_keras() -> None:
    """TensorFlow's C++ logs to descriptor 2 before it reads any setting, so that is diverted."""
    if "keras" in sys.modules:
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    for name, value in fast_kernels().items():
        os.environ.setdefault(name, value)
    stderr = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            import keras

            keras.ops.zeros(1)  # devices are looked for, noisily, on first use
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
