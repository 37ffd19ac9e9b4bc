"""Tokens to ids, and back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from imdb_lab.errors import LabError
from imdb_lab.files import read_json, write_json

# The ids of `keras.datasets.imdb`: these four, then words by falling frequency.
PADDING, START, UNKNOWN, MASK = range(4)
SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[UNK]", "[MASK]")
FIRST_WORD = len(SPECIAL_TOKENS)
SEPARATOR, SEPARATOR_TOKEN = FIRST_WORD, "[SEP]"  # only with `Settings.has_segments`
VOCABULARY_FORMAT = 1


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # words[0] has the id FIRST_WORD
    characters: bool = False
    splitter: str = field(default="", repr=False)  # a published model's tokenizer, as JSON

    @cached_property
    def _splitter(self) -> Any:
        import tokenizers

        splitter = tokenizers.Tokenizer.from_str(self.splitter)
        splitter.no_padding()
        splitter.no_truncation()
        splitter.encode_special_tokens = True  # "[SEP]" in a review is just text
        return splitter

    def pieces(self, text: str) -> list[str]:
        """A published model's tokens: common words whole, and others in parts."""
        text = text.replace("<br />", " ").encode(errors="replace").decode()
        return list(self._splitter.encode(text, add_special_tokens=False).tokens)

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
        published = {"splitter": self.splitter} if self.splitter else {}
        content = {"characters": self.characters, "words": self.words, **published}
        write_json(path, VOCABULARY_FORMAT, content)

    def as_array(self) -> np.ndarray:
        """To travel among a published model's weights."""
        return np.frombuffer(json.dumps([self.words, self.splitter]).encode(), dtype="uint8")

    @classmethod
    def from_array(cls, array: np.ndarray) -> Self:
        words, splitter = json.loads(array.tobytes())
        return cls(words, splitter=splitter)

    @classmethod
    def load(cls, path: Path) -> Self:
        content = read_json(path, VOCABULARY_FORMAT)
        if content is None:
            raise LabError(f"{path}: missing or damaged. Run the sweep again to rebuild it.")
        return cls(content["words"], content["characters"], content.get("splitter", ""))
