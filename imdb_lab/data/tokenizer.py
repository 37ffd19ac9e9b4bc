"""Text to tokens, tokens to ids, and ids to rows of one length."""

import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from imdb_lab.config.schema import BUILT_IN_SOURCES, Settings
from imdb_lab.errors import LabError
from imdb_lab.files import read_json, write_json

# The ids of `keras.datasets.imdb`: these four, then words by falling frequency.
PADDING, START, UNKNOWN, MASK = range(4)
SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[UNK]", "[MASK]")
FIRST_WORD = len(SPECIAL_TOKENS)
VOCABULARY_FORMAT = 1

_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(string.punctuation.replace("'", ""), " "))


def tokenize(text: str, characters: bool = False) -> list[str]:
    return list(text) if characters else text.lower().translate(_PUNCTUATION_TO_SPACE).split()


def tokenize_for(source: str, text: str) -> list[str]:
    """IMDB is split as Keras's copy is. Other texts may hold any script's punctuation."""
    if source not in BUILT_IN_SOURCES:
        text = unicodedata.normalize("NFC", text).translate(_other_punctuation())
    return tokenize(text, characters=source == "toy")


@cache
def _other_punctuation() -> dict[int, str]:
    marks = (code for code in range(128, 0x10000) if unicodedata.category(chr(code))[0] == "P")
    return dict.fromkeys(marks, " ") | {0x2019: "'"}  # a curly apostrophe


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # words[0] has the id FIRST_WORD
    characters: bool = False

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, FIRST_WORD)}

    def ids(self, tokens: Sequence[str]) -> np.ndarray:
        return np.array([self._ids.get(token, UNKNOWN) for token in tokens], dtype="int32")

    def token(self, token_id: int) -> str:
        if token_id < FIRST_WORD:
            return SPECIAL_TOKENS[token_id]
        return self.words[token_id - FIRST_WORD]

    def save(self, path: Path) -> None:
        write_json(path, VOCABULARY_FORMAT, {"characters": self.characters, "words": self.words})

    @classmethod
    def load(cls, path: Path) -> Self:
        content = read_json(path, VOCABULARY_FORMAT)
        if content is None:
            raise LabError(f"{path}: missing or damaged. Run the sweep again to rebuild it.")
        return cls(content["words"], content["characters"])


@dataclass(frozen=True)
class Layout:
    """How a text is cut and padded to `maxlen` ids."""

    maxlen: int
    keep: str = "last"
    pad_front: bool = False
    start_first: bool = False  # the start token stands in column 0, whatever is cut or padded

    @classmethod
    def of(cls, settings: Settings) -> Self:
        pools_cls = settings.used_value("model.pooling") == "cls"
        return cls(settings.maxlen, settings.data.keep, not settings.model.mask_padding, pools_cls)

    def row(self, ids: np.ndarray) -> np.ndarray:
        """The start token and what survives of `ids`, padded: (maxlen,)."""
        row = np.full(self.maxlen, PADDING, dtype="int32")
        if self.start_first:
            row[0], free = START, row[1:]
        else:
            ids, free = np.concatenate([[START], ids]), row
        if len(ids) > len(free):
            head = {"first": len(free), "last": 0, "both": len(free) // 2}[self.keep]
            ids = np.concatenate([ids[:head], ids[len(ids) - (len(free) - head) :]])
        offset = len(free) - len(ids) if self.pad_front else 0
        free[offset : offset + len(ids)] = ids
        return row

    def rows(self, texts: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([self.row(ids) for ids in texts])
