"""Poolings, one to a file. `config/choices.py` lists them.

In each `pool`, `x` is (batch, length, width), and `real` is (batch, length): 1 for a token and 0
for padding. `layer` is the `Pooling` that holds any weights.
"""
