"""How each family of models gets from text to logits."""

import zipfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.batches import predict_in_batches
from imdb_lab.data.builtin import toy
from imdb_lab.data.text.layout import Layout
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.data.text.vocabulary import SEPARATOR, UNKNOWN, Vocabulary
from imdb_lab.errors import LabError
from imdb_lab.files import DAMAGED_RUN
from imdb_lab.quiet import import_keras
from imdb_lab.store.runs import MODEL, VOCABULARY
from imdb_lab.usercode.blame import blamed

HIDDEN_WORD = "hidden_by_imdb_lab"  # in no vocabulary


@dataclass(frozen=True)
class Reading:
    """A text as a model sees it."""

    words: list[str]  # those that survive cutting
    known: list[bool]
    total: int  # words before cutting


class LinearReader:
    def __init__(self, folder: Path, settings: Settings, tokenizer: Tokenizer) -> None:
        from imdb_lab.training.linear import LinearModel

        self.model = LinearModel.load(folder, settings.model, tokenizer)
        self._terms = set(self.model.terms)

    @blamed()
    def read(self, text: str) -> Reading:
        words = self.model.tokenizer(text)
        return Reading(words, [word in self._terms for word in words], len(words))

    @blamed()
    def logits(self, texts: list[str]) -> np.ndarray:
        return self.model.logits(self.model.features(texts))

    def logits_hiding_each_word(self, text: str) -> np.ndarray:
        words = self.read(text).words
        hidden = ([*words[:i], HIDDEN_WORD, *words[i + 1 :]] for i in range(len(words)))
        already_split = replace(self.model, tokenizer=str.split)
        return self.model.logits(already_split.features([" ".join(text) for text in hidden]))


def load_weights(model: Any, folder: Path) -> None:
    """Only weights are read: the layers that someone else's file names are never built."""
    try:
        model.load_weights(folder / MODEL)
    except (ValueError, KeyError, OSError, zipfile.BadZipFile):
        raise LabError(f"{folder / MODEL}: {DAMAGED_RUN}") from None


class NeuralReader:
    def __init__(
        self, folder: Path, settings: Settings, num_classes: int, tokenizer: Tokenizer
    ) -> None:
        import_keras()
        from imdb_lab.networks.build import build_classifier, logits_model, predictor

        self.settings, self.vocabulary = settings, Vocabulary.load(folder / VOCABULARY)
        self.tokenizer = tokenizer.suited_to(self.vocabulary)
        self.model = build_classifier(settings, num_classes)
        load_weights(self.model, folder)
        self._predict = predictor(logits_model(self.model))

    @blamed()
    def _words(self, text: str) -> list[str]:
        text = toy.expand(text) if self.settings.is_toy else text
        return self.tokenizer(text)

    def _layout(self, longest: int) -> Layout:
        layout, model = Layout.of(self.settings), self.settings.model
        if not self.settings.is_toy or longest < layout.maxlen:
            return layout
        # Toy strings are never cut.
        if model.learns_positions or model.pools_by == "flatten" or self.settings.has_own_layers:
            raise LabError(
                f"This model has room for {layout.maxlen - 1} characters, not {longest}. Shorten "
                "the string, or train without learned positions, flattening and layers of your own."
            )
        return replace(layout, maxlen=longest + 1)

    def ids(self, texts: list[str]) -> np.ndarray:
        """(texts, maxlen), exactly as in training."""
        ids = [self.vocabulary.ids(self._words(text)) for text in texts]
        return self._layout(max(map(len, ids))).rows(ids)

    def word_positions(self, text: str) -> np.ndarray:
        """For each column of the text's row, the index of its word; negative where it has none."""
        count = len(self._words(text))
        return self._layout(count).row(np.arange(count) + SEPARATOR + 1) - SEPARATOR - 1

    def read(self, text: str) -> Reading:
        words = self._words(text)
        kept = [words[index] for index in self.word_positions(text) if index >= 0]
        return Reading(kept, (self.vocabulary.ids(kept) != UNKNOWN).tolist(), len(words))

    def logits(self, texts: list[str]) -> np.ndarray:
        return self.logits_of_ids(self.ids(texts))

    @blamed()
    def logits_of_ids(self, ids: np.ndarray) -> np.ndarray:
        return predict_in_batches(self._predict, ids, self.settings)

    def logits_hiding_each_word(self, text: str) -> np.ndarray:
        if self.settings.is_toy:  # the toy task has no unknown letter, so a letter is taken out
            letters = toy.expand(text)
            return self.logits([letters[:i] + letters[i + 1 :] for i in range(len(letters))])
        columns = np.flatnonzero(self.word_positions(text) >= 0)
        ids = self.ids([text]).repeat(len(columns), axis=0)
        ids[np.arange(len(columns)), columns] = UNKNOWN
        return self.logits_of_ids(ids)
