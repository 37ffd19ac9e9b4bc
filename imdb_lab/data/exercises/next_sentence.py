"""BERT's two tasks at once: fill in hidden tokens, and tell whether segment B follows segment A."""

import numpy as np

from imdb_lab.data.pretraining.passages import Exercise, make_exercise
from imdb_lab.data.text.vocabulary import SEPARATOR, START, UNKNOWN


def exercise(
    passages: np.ndarray, others: np.ndarray, vocab_size: int, random: np.random.RandomState
) -> Exercise:
    """Rows are [CLS] A [SEP] B [SEP]. In half of them, B comes from `others`."""
    count, length = len(passages), passages.shape[1] - 1
    words = length - 3
    cut = words // 2
    is_next = (random.permutation(count) + random.randint(2)) % 2
    text = np.hstack([passages[:, :cut], np.where(is_next[:, None], passages, others)[:, cut:]])
    inputs, targets = make_exercise("masked", text[:, : words + 1], vocab_size, random)

    shown = np.where(inputs["ids"] == SEPARATOR, UNKNOWN, inputs["ids"])  # a swap may have drawn it
    ids = np.insert(shown, [0, cut, words], [START, SEPARATOR, SEPARATOR], axis=1)
    row, column = np.divmod(inputs["places"], words)
    places = row * length + column + 1 + (column >= cut)
    inputs = {"ids": ids, "places": places, "is_next": is_next}
    return Exercise({name: array.astype("int32") for name, array in inputs.items()}, targets)
