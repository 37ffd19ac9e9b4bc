"""A labelled corpus in memory, and what identifies it."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict

from imdb_lab.data.own.labels import label_key

IMDB_CLASSES = ("negative", "positive")
LEFT_OUT = (
    "Rows left out, so that no text or group appears in two of the training, validation and test "
    "parts: {:,}."
)
EVEN_RATIO = 1.05  # of the largest class to the smallest


class CorpusInfo(BaseModel):
    """What a run remembers of its data."""

    model_config = ConfigDict(frozen=True)

    source: str
    title: str
    classes: tuple[str, ...]
    fingerprint: str
    whole_words: tuple[str, ...] = ()  # see `whole_word_tokenizers`
    test_fingerprint: str = ""  # of the test part's texts and labels alone; only for own data
    # The rest is only for own data too. Earlier releases recorded none of it, and the defaults
    # say what they did, so their runs are read and split as they were trained.
    checked: bool = False  # for copies, lists of labels, and rows lost between stray quotes
    left_out: int = 0  # rows whose text or group stands in another part too
    uneven: tuple[str, ...] = ()  # the parts whose classes differ in size
    auto_tokens: str = "words"  # see `suited_tokens`


@dataclass(frozen=True)
class Reviews:
    texts: list[str]
    labels: np.ndarray  # indices into the classes
    groups: np.ndarray  # reviews of one group, such as a movie, stay on one side of a split
    stars: np.ndarray | None = None  # IMDB's ratings; nothing trains on them


@dataclass(frozen=True)
class Corpus:
    source: str
    title: str
    classes: tuple[str, ...]
    parts: dict[str, Reviews]  # "train", "test", and "validation" where it is not split off train
    checked: bool = False  # see `CorpusInfo`
    left_out: int = 0

    def info(self) -> CorpusInfo:
        """The fingerprint covers content alone, so an archive and its folder are the same data."""
        digest = hashlib.sha256(json.dumps([name.casefold() for name in self.classes]).encode())
        for name, part in sorted(self.parts.items()):
            content = [name, part.texts, part.labels.tolist(), part.groups.tolist()]
            digest.update(json.dumps(content).encode())
        return CorpusInfo(
            source=self.source,
            title=self.title,
            classes=self.classes,
            fingerprint=digest.hexdigest()[:16],
            test_fingerprint=self._test_fingerprint() if self.source == "own" else "",
            checked=self.checked,
            left_out=self.left_out,
            uneven=tuple(name for name in self.parts if self.checked and self._is_uneven(name)),
        )

    def _is_uneven(self, part: str) -> bool:
        _, counts = np.unique(self.parts[part].labels, return_counts=True)
        return bool(counts.max() > EVEN_RATIO * counts.min() + 1)

    def _test_fingerprint(self) -> str:
        test, names = self.parts["test"], [label_key(name) for name in self.classes]
        digest = hashlib.sha256()
        for text, label in zip(test.texts, test.labels.tolist(), strict=True):
            digest.update(f"{len(text)} {text}{names[label]}\n".encode())
        return digest.hexdigest()[:16]
