"""A labelled corpus in memory, and what identifies it."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict

from imdb_lab.data.labels import label_key

IMDB_CLASSES = ("negative", "positive")


class CorpusInfo(BaseModel):
    """What a run remembers of its data."""

    model_config = ConfigDict(frozen=True)

    source: str
    title: str
    classes: tuple[str, ...]
    fingerprint: str
    whole_words: tuple[str, ...] = ()  # see `whole_word_tokenizers`
    test_fingerprint: str = ""  # of the test part's texts and labels alone; only for own data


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
        )

    def _test_fingerprint(self) -> str:
        test, names = self.parts["test"], [label_key(name) for name in self.classes]
        digest = hashlib.sha256()
        for text, label in zip(test.texts, test.labels.tolist(), strict=True):
            digest.update(f"{len(text)} {text}{names[label]}\n".encode())
        return digest.hexdigest()[:16]
