"""The toy task: a string over a, b and c is positive when it holds both an a and a b."""

import re

import numpy as np

from imdb_lab.config.schema import TOY_LONGEST
from imdb_lab.data.corpus import IMDB_CLASSES, Corpus, Reviews
from imdb_lab.errors import LabError

ALPHABET = "abc"
TRAIN_LONGEST = 10
SIZES = {"train": 6000, "validation": 1200, "test": 2400}
MAX_WRITTEN_LENGTH = 1000
# Half are positive; the other half are the three kinds of negative in equal shares.
REQUIRED_LETTERS = ("ab", "a", "ab", "b", "ab", "")


def is_positive(text: str) -> bool:
    return "a" in text and "b" in text


def make_toy() -> Corpus:
    random = np.random.RandomState(0)  # unlike Generator, its stream is the same in every NumPy
    seen: set[str] = set()
    parts = {}
    for name, size in SIZES.items():
        texts: list[str] = []
        while len(texts) < size:
            text = _draw(random, REQUIRED_LETTERS[len(texts) % 6], long=name != "train")
            # There are too few strings of only c to go round; each part gets its own lengths.
            if name != "train" and set(text) == {"c"}:
                if len(text) % 2 != (name == "test"):
                    continue
            elif name != "train" and text in seen:
                continue
            seen.add(text)
            texts.append(text)
        labels = np.array([int(is_positive(text)) for text in texts])
        parts[name] = Reviews(texts, labels, np.arange(size))
    return Corpus("toy", "Toy strings", IMDB_CLASSES, parts)


def _draw(random: np.random.RandomState, required: str, long: bool) -> str:
    shortest, longest = (TRAIN_LONGEST + 1, TOY_LONGEST) if long else (len(required), TRAIN_LONGEST)
    length = random.randint(max(shortest, 1), longest + 1)
    # A low concentration makes lopsided strings, such as one a among a hundred c's.
    shares = random.dirichlet([0.2 if long else 1.0] * (len(required) + 1))
    letters = [*required, *random.choice([*required, "c"], length - len(required), p=shares)]
    return "".join(random.permutation(letters))


def expand(written: str) -> str:
    """`ac{3}` as `accc`."""
    letters = ""
    for match in re.finditer(r"([abc])(?:\{(\d+)\})?|(.)", written.strip().lower(), re.DOTALL):
        letter, count, stray = match.groups()
        if stray:
            raise LabError(
                f"'{written[:40]}': can't read {stray!r} at position {match.start() + 1}. Use only "
                "a, b and c, with repeats written like c{100}."
            )
        if len(count or "") > 9 or len(letters) + int(count or 1) > MAX_WRITTEN_LENGTH:
            raise LabError(
                f"'{written[:40]}': longer than {MAX_WRITTEN_LENGTH:,} characters. Repeat less."
            )
        letters += letter * int(count or 1)
    return letters


def abbreviate(text: str) -> str:
    """`accccc` as `ac{5}`."""
    return re.sub(r"(.)\1{4,}", lambda run: f"{run[1]}{{{len(run[0])}}}", text)
