"""Sweep a small Keras transformer on IMDB sentiment and learn which differences are real."""

import os

import lazy_loader

# Otherwise the first process to compute anything, be it a notebook or a search, takes all of a
# GPU's memory and leaves none for the workers. Both are read on first use, not on import.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

# __init__.pyi lists the names. Each is imported on first use, so that `imdb-lab --help` doesn't
# wait for pandas or TensorFlow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
