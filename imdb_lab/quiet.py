"""Importing Keras without TensorFlow's start-up messages."""

import io
import logging
import os
import platform
import sys
import tempfile
from contextlib import redirect_stderr

from imdb_lab.errors import LabError
from imdb_lab.machine import backend_problem


def fast_kernels() -> dict[str, str]:
    """oneDNN is off by default on older AMD processors, and much faster."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return {"TF_ENABLE_ONEDNN_OPTS": "1"} if is_x86 else {}


def import_keras() -> None:
    """TensorFlow's C++ logs to descriptor 2 before it reads any setting, so that is diverted."""
    if "keras" in sys.modules:
        return
    if problem := backend_problem():
        raise LabError(problem)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    for name, value in fast_kernels().items():
        os.environ.setdefault(name, value)
    stderr = os.dup(2)
    # On Windows, writing to sys.stderr fails while its descriptor is not the console.
    with tempfile.TemporaryFile() as sink, redirect_stderr(io.StringIO()) as muted:
        os.dup2(sink.fileno(), 2)
        try:
            import keras

            keras.ops.zeros(1)  # devices are looked for, noisily, on first use
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
    logger = logging.getLogger("tensorflow")
    # It takes the first calls of several loaded models for one function that is traced too often.
    logger.addFilter(lambda record: "tf.function retracing" not in record.getMessage())
    for handler in logger.handlers:  # made during the import
        if isinstance(handler, logging.StreamHandler) and handler.stream is muted:
            handler.setStream(sys.stderr)
