"""Everything that `explain` shows about a text, as plain arrays."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from imdb_lab.errors import LabError
from imdb_lab.explain.readers import NeuralReader, Reading
from imdb_lab.explain.trained_run import Prediction, TrainedRun

MAX_WORDS = 3000
MAX_ATTENTION_TOKENS = 400


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    reading: Reading
    target: str  # the class that a positive effect speaks for
    effects: np.ndarray  # (words,), in log-odds
    tokens: list[str]  # along attention's axes, padding included where the model reads it
    patterns: dict[str, np.ndarray]  # (tokens, tokens) by title, such as "block 0, head 1"
    attention_is_cropped: bool


def log_odds(logits: np.ndarray, target: int) -> np.ndarray:
    logits = logits.astype("float64")
    return np.asarray(logits[:, target] - logsumexp(np.delete(logits, target, axis=1), axis=1))


def word_effects(run: TrainedRun, text: str, target: int) -> np.ndarray:
    """Occlusion: how far the class's log-odds fall when each word in turn is hidden."""
    if not run.reader.read(text).words:
        return np.empty(0)
    whole, hidden = run.reader.logits([text]), run.reader.logits_hiding_each_word(text)
    return np.asarray(log_odds(whole, target) - log_odds(hidden, target))


def explain_text(run: TrainedRun, text: str) -> Explanation:
    reading = run.reader.read(text)
    if len(reading.words) > MAX_WORDS:
        raise LabError(f"'{text[:40]}…' has over {MAX_WORDS:,} words. Explain a shorter passage.")
    prediction = run.predict(text)[0]
    target = 1 if len(run.classes) == 2 else run.classes.index(prediction.label)
    tokens, patterns, shown = list[str](), {}, slice(MAX_ATTENTION_TOKENS)
    if isinstance(run.reader, NeuralReader):
        words, positions = iter(reading.words), run.reader.word_positions(text)
        tokens = [
            next(words) if position >= 0 else run.reader.vocabulary.token(token)
            for token, position in zip(run.token_ids(text)[0], positions, strict=False)
        ]
        # Where a student's part reads all the padding, the rows of the text itself are enough.
        length = run.token_ids(text).shape[1]
        if run.settings.model.mask_padding:
            tokens = tokens[: np.count_nonzero(run.token_ids(text))]
            shown = slice(min(len(tokens), MAX_ATTENTION_TOKENS))
        for name, values in run.activations(text).items():
            block, _, step = name.replace("_", " ").partition(".")
            if step == "pattern" and values.shape[-2:] == (length, length):
                for head, pattern in enumerate(values.reshape(-1, length, length)):
                    patterns[f"{block}, head {head}"] = pattern[shown, shown]
        tokens = tokens if patterns else []
    effects = word_effects(run, text, target)
    cropped = len(tokens) > MAX_ATTENTION_TOKENS
    return Explanation(
        prediction, reading, run.classes[target], effects, tokens[shown], patterns, cropped
    )


def position_vectors(run: TrainedRun) -> np.ndarray | None:
    """(maxlen, features). For rotary positions: the sines and cosines that do the turning."""
    if run.settings.model.positions == "none":
        return None
    embeddings = run.model.get_layer("embeddings")
    from keras import ops

    from imdb_lab.models.positions import sinusoids

    if run.settings.model.positions == "rotary":
        vectors = sinusoids(run.settings.maxlen, run.settings.model.head_size)
    else:
        shows = getattr(getattr(embeddings, "inner", embeddings), "position_vectors", None)
        vectors = shows(run.settings.maxlen) if shows else None
    return None if vectors is None else np.asarray(ops.convert_to_numpy(vectors))
