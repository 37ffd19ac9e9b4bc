"""The reviews that pretraining may read: unlabelled and training ones, never held-out ones."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedArrays, CachedCorpus, tokenized
from imdb_lab.data.copies import is_copy
from imdb_lab.data.dataset import build_vocabulary, review_ids
from imdb_lab.data.splits import Selection, fixed_order, split
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.data.text.vocabulary import Vocabulary
from imdb_lab.errors import LabError


@dataclass(frozen=True)
class PretrainingText:
    vocabulary: Vocabulary
    reviews: list[np.ndarray]  # whole, as ids
    validation: list[np.ndarray]
    removed: int
    origins: list[tuple[str, str, int]]  # of each review: its corpus's fingerprint, part and row

    @property
    def tokens(self) -> int:
        return sum(map(len, self.reviews))


def load_pretraining_text(
    corpus: CachedCorpus, unlabelled: str, settings: Settings
) -> PretrainingText:
    """`unlabelled` is the fingerprint of the unlabelled reviews, or empty."""
    selections = split(corpus, settings)
    train, validation = selections["train"], selections["validation"]
    tokenizer, read = Tokenizer.of(settings, corpus.info), cache(tokenized)
    labelled = read(corpus.fingerprint, tokenizer)
    vocabulary = build_vocabulary(labelled, train, settings)

    # Copies are found by their words, so a change of case or punctuation doesn't hide one.
    by_words = replace(tokenizer, linear=False)  # which drops punctuation
    held_out = {validation.part: validation.rows, "test": np.arange(len(corpus.labels("test")))}
    sources = [(corpus.fingerprint, train)]
    if unlabelled:
        count = len(CachedArrays(unlabelled).lengths("unlabelled"))
        sources.append((unlabelled, Selection("unlabelled", np.arange(count))))

    reviews, origins, removed = list[np.ndarray](), list[tuple[str, str, int]](), 0
    for source, offered in sources:
        copies = is_copy(
            read(source, by_words), offered.part, read(corpus.fingerprint, by_words), held_out
        )[offered.rows]
        kept = Selection(offered.part, offered.rows[~copies])
        reviews += review_ids(read(source, tokenizer), kept, vocabulary)
        origins += [(source, kept.part, row) for row in kept.rows.tolist()]
        removed += int(copies.sum())

    if not any(map(len, reviews)):
        raise LabError(
            f"nothing is left to pretrain on: {removed:,} training texts also appear in "
            "validation or test. Remove the copies."
        )
    # The corpus is sorted by label and movie, which word2vec's falling step size would remember.
    chosen = fixed_order(len(reviews))[: settings.pretrain.size]
    return PretrainingText(
        vocabulary,
        [reviews[index] for index in chosen],
        review_ids(labelled, validation, vocabulary),
        removed,
        [origins[index] for index in chosen],
    )
