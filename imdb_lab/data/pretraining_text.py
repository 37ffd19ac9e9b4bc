"""The reviews that pretraining may read: unlabelled and training ones, never held-out ones."""

from dataclasses import dataclass

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedCorpus, tokenized
from imdb_lab.data.dataset import build_vocabulary, review_ids
from imdb_lab.data.splits import fixed_order, split
from imdb_lab.data.tokenizer import Tokenizer
from imdb_lab.data.vocabulary import Vocabulary
from imdb_lab.errors import LabError


@dataclass(frozen=True)
class PretrainingText:
    vocabulary: Vocabulary
    reviews: list[np.ndarray]  # whole, as ids
    validation: list[np.ndarray]
    removed: int

    @property
    def tokens(self) -> int:
        return sum(map(len, self.reviews))


def load_pretraining_text(
    corpus: CachedCorpus, unlabelled: str, settings: Settings
) -> PretrainingText:
    """`unlabelled` is the fingerprint of the unlabelled reviews, or empty."""
    selections = split(corpus, settings)
    train, validation = selections["train"], selections["validation"]
    tokenizer = Tokenizer.of(settings, corpus.info)
    labelled = tokenized(corpus.fingerprint, tokenizer)
    vocabulary = build_vocabulary(labelled, train, settings)

    # Copies are found by their words, so a change of case or punctuation doesn't hide one.
    tokens = labelled.tokens(validation.part)
    held_out = {tokens[row].tobytes() for row in validation.rows}
    held_out |= {review.tobytes() for review in labelled.tokens("test")}
    tokens = labelled.tokens(train.part)
    sources = [(labelled.words(), [tokens[row] for row in train.rows])]
    if unlabelled:
        cached = tokenized(unlabelled, tokenizer)
        sources.append((cached.words(), cached.tokens("unlabelled")))

    numbers = {word: number for number, word in enumerate(sources[0][0])}
    reviews, removed = list[np.ndarray](), 0
    for words, candidates in sources:
        as_in_corpus = np.array([numbers.get(word, -1) for word in words], dtype="int32")
        as_ids = vocabulary.ids(words)
        kept = [as_ids[r] for r in candidates if as_in_corpus[r].tobytes() not in held_out]
        reviews, removed = reviews + kept, removed + len(candidates) - len(kept)

    if not any(map(len, reviews)):
        raise LabError(
            f"nothing is left to pretrain on: {removed:,} training texts also stand in validation "
            "or test. Remove the copies."
        )
    # The corpus is sorted by label and movie, which word2vec's falling step size would remember.
    chosen = [reviews[index] for index in fixed_order(len(reviews))[: settings.pretrain.size]]
    return PretrainingText(
        vocabulary, chosen, review_ids(labelled, validation, vocabulary), removed
    )
