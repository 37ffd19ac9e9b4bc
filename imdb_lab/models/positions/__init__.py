"""Positional encodings, one to a file. `config/choices.py` lists them."""

from imdb_lab.models.positions.rotary import rotate
from imdb_lab.models.positions.sinusoidal import position_angles, sinusoids

__all__ = ["position_angles", "rotate", "sinusoids"]
