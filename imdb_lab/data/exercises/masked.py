"""Fill in hidden tokens, as BERT does."""

import numpy as np

from imdb_lab.data.pretraining.passages import MASKED_SHARE, Exercise
from imdb_lab.data.text.vocabulary import FIRST_WORD, MASK


def exercise(passages: np.ndarray, vocab_size: int, random: np.random.RandomState) -> Exercise:
    """Of the chosen tokens, 80% are masked, 10% swapped and 10% left, as in BERT: the classifier
    will never see a mask token, so real ones must get useful vectors too."""
    ids = passages[:, :-1].flatten()
    places = np.sort(random.permutation(ids.size)[: max(round(MASKED_SHARE * ids.size), 1)])
    targets, fate = ids[places], random.random(len(places))
    swapped = random.randint(FIRST_WORD, vocab_size, len(places))
    ids[places] = np.select([fate < 0.8, fate < 0.9], [MASK, swapped], targets)
    return Exercise({"ids": ids.reshape(len(passages), -1), "places": places}, targets)
