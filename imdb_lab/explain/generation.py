"""Writing text with a pretrained decoder, one token at a time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from imdb_lab.config.choices import OBJECTIVES
from imdb_lab.data.pretraining.exercises import as_source
from imdb_lab.data.text.tokenizer import SPACE, Tokenizer
from imdb_lab.data.text.vocabulary import FIRST_WORD, MASK, START, UNKNOWN, Vocabulary
from imdb_lab.errors import LabError
from imdb_lab.explain.naming import choose_run, find_named
from imdb_lab.explain.readers import load_weights
from imdb_lab.explain.trained_run import read_finished
from imdb_lab.quiet import import_keras
from imdb_lab.store.kept_code import check_same_layers, runnable_settings
from imdb_lab.store.records import stored_settings
from imdb_lab.store.runs import VOCABULARY

WRITING_OBJECTIVES = tuple(name for name, row in OBJECTIVES.items() if row.causal or row.decoder)


@dataclass(frozen=True)
class Alignment:
    """Where the decoder looked in its source as it wrote each token."""

    source: list[str]
    written: list[str]
    weights: np.ndarray  # (written, source)


@dataclass(frozen=True)
class Written:
    text: str
    warnings: list[str]
    alignment: Alignment | None = None


def decode(
    next_logits: Callable[[list[int]], np.ndarray], temperature: float, limit: int, seed: int = 0
) -> list[int]:
    """Word ids, until the last class (the end) or `limit`. `next_logits` gets those so far."""
    random, written = np.random.default_rng(seed), list[int]()
    while len(written) < limit:
        logits = next_logits(written)[FIRST_WORD:].astype("float64")  # never [UNK] or [MASK]
        # The largest of logits plus Gumbel noise is a draw from softmax(logits / temperature).
        choice = int(np.argmax(logits + temperature * random.gumbel(size=len(logits))))
        if choice == len(logits) - 1:
            break
        written.append(choice + FIRST_WORD)
    return written


class Writer:
    """A pretraining run of a causal or denoise model."""

    def __init__(self, folder: Path, trust_code: bool = False) -> None:
        self.folder, record = folder, read_finished(folder)
        self.home = folder  # where pictures of it go
        self.settings = runnable_settings(folder, record, trust_code)
        check_same_layers(folder, record, self.settings)
        self.tokenizer = Tokenizer.of(self.settings, record.data)
        self.vocabulary = Vocabulary.load(folder / VOCABULARY)
        import_keras()
        from imdb_lab.networks.build import predictor
        from imdb_lab.networks.language_model import LanguageModel

        self.model = LanguageModel(self.settings.used())
        self._predict = predictor(self.model)
        load_weights(self.model, folder)

    def write(
        self, prompt: str, temperature: float = 0, max_tokens: int = 60, seed: int = 0
    ) -> Written:
        """A causal model continues the prompt; a denoise model rebuilds it."""
        words, ids = self._read(prompt)
        length, rebuilds = self.settings.passage_length, self.settings.objective_row.decoder
        if rebuilds and not 0 < len(ids) <= length - 2:
            raise LabError(
                f"The prompt has {len(ids)} words, and this model rebuilds 1 to {length - 2}. "
                "Give it a passage of that length."
            )
        source = {"source": as_source(np.array([ids], dtype="int32"))} if rebuilds else {}

        def next_logits(written: list[int]) -> np.ndarray:
            seen = [START, *([] if rebuilds else ids), *written][-length:]
            # Padding keeps one shape, and can't reach back to earlier places.
            row = np.pad(np.array([seen], dtype="int32"), [(0, 0), (0, length - len(seen))])
            inputs = {"ids": row, "places": np.array([len(seen) - 1], dtype="int32")}
            logits = np.array(self._predict(inputs | source)[0])
            logits[FIRST_WORD + len(self.vocabulary.words) : -1] = -np.inf  # ids without a word
            return logits

        limit = min(max_tokens, length) if rebuilds else max_tokens
        written = decode(next_logits, temperature, limit, seed)
        warnings = []
        if unknown := [word for word, id_ in zip(words, ids, strict=True) if id_ == UNKNOWN]:
            warnings.append(f"Not in the vocabulary: {', '.join(dict.fromkeys(unknown))}.")
        if len(written) == limit:
            warnings.append(f"Stopped at the limit of {limit} tokens.")
        new = [self.vocabulary.token(token) for token in written]
        tokens = new if rebuilds else words + new
        text = (
            "".join(tokens).replace(SPACE, " ") if self.tokenizer.characters else " ".join(tokens)
        )
        return Written(text, warnings, self._align(words, source, written) if rebuilds else None)

    def _align(
        self, words: list[str], source: dict[str, np.ndarray], written: list[int]
    ) -> Alignment | None:
        """Of the last layer that attends to the source, averaged over its heads."""
        from keras import ops

        from imdb_lab.models.recording import recording

        with recording() as steps:
            self.model.body(source | {"ids": np.array([[START, *written[:-1]]], dtype="int32")})
        if not (written and steps["pattern"]):
            return None
        weights = ops.convert_to_numpy(steps["pattern"][-1])[0].mean(axis=0)
        edge = self.vocabulary.token(START)
        return Alignment([edge, *words, edge], [*map(self.vocabulary.token, written)], weights)

    def _read(self, prompt: str) -> tuple[list[str], list[int]]:
        mask = self.vocabulary.token(MASK)
        pieces = re.split(re.escape(mask), prompt, flags=re.IGNORECASE)
        words = [word for piece in pieces for word in (mask, *self.tokenizer(piece))][1:]
        ids = self.vocabulary.ids(words).tolist()
        return words, [MASK if w == mask else id_ for w, id_ in zip(words, ids, strict=True)]


def load_writer(
    path: str | PathLike[str],
    objective: str | None = None,
    trust_code: bool = False,
    out: str | Path = "results",
) -> Writer:
    """From a pretraining run, a classifier that started from one, or an experiment's best such."""
    named = find_named(path, out)
    folder, wanted = named.folder, (objective.lower(),) if objective else WRITING_OBJECTIVES
    if not set(wanted) <= set(WRITING_OBJECTIVES):
        raise LabError(f"--objective can't be '{objective}'. Use causal or denoise.")
    problem = LabError(
        f"{folder}: has no finished {' or '.join(wanted)} model. Train one with "
        f"`--set pretrain.objective={wanted[0]}`, or see configs/pretraining.yaml."
    )
    if results := named.results:
        able = [variant for variant in named.variants if variant.settings.objective in wanted]
        if not any(variant.done for variant in able):
            raise problem
        folder = results.store.folder(choose_run(results, able)[1].run_id).path
    record = read_finished(folder)
    if stored_settings(record.settings).objective not in wanted:
        raise problem
    source = folder.resolve().parent / record.pretrained if record.pretrained else folder
    writer = Writer(source, trust_code)
    writer.home = named.folder
    return writer
