"""The negation task: generated film reviews whose label depends on the order of their words.

A review's label is that of its opinions, where "not" turns praise into a complaint and a complaint
into praise. If it has a "but", only the opinions after that count.

Most reviews come in twins, which have the same words and opposite labels, so a model that ignores
order gets exactly half of those right:

    The plot was not good and the cast was weak.     The plot was good, but the cast was weak.
    The plot was good and the cast was not weak.     The cast was weak, but the plot was good.

Any change to the words, the shares or the order of the draws makes another corpus.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from imdb_lab.data.corpus import IMDB_CLASSES, Corpus, Reviews

SIZES = {"train": 32_000, "validation": 2000, "test": 5000}
# Among twins alone every word is positive as often as negative, which gives training no start.
# With twice as many plain reviews, some seeds stopped at counting words.
PLAIN_SHARE = 0.16
# Short reviews keep their words in the same places, so a model soon discovers order. Long ones
# move them about, which keeps the score below 100%.
LONG_SHARE = 0.3

PRAISE = (
    *("good", "strong", "clever", "charming", "moving", "convincing"),
    *("enjoyable", "impressive", "memorable", "beautiful", "original", "engaging"),
)
COMPLAINTS = (
    *("bad", "weak", "dull", "boring", "clumsy", "tedious"),
    *("silly", "poor", "bland", "disappointing", "annoying", "predictable"),
)
ASPECTS = (
    *("plot", "acting", "script", "music", "ending", "dialogue"),
    *("cast", "story", "editing", "direction", "photography", "opening"),
)
WHOLE = ("film", "movie")  # judged only alone: beside an aspect, it would outweigh it
ADVERBS = ("very", "really")
SUBJECTS = ("the {} was", "the {} is", "I thought the {} was", "to me the {} was")
# These say nothing about the film, with "not" or without.
ASIDES = (
    *("I had {}read the book.", "I had {}seen the trailer.", "We were {}at the premiere."),
    *("It is {}a remake.", "I was {}alone.", "It was {}shot in Paris."),
)

Item = TypeVar("Item")
Pair = tuple[str, str]  # a negative review and a positive one


@dataclass(frozen=True)
class Opinion:
    subject: str  # "the plot was"
    quality: str  # "very good"
    negated: bool

    def __str__(self) -> str:
        return f"{self.subject} {'not ' * self.negated}{self.quality}"

    def opposite(self) -> "Opinion":
        return replace(self, negated=not self.negated)


def make_negation() -> Corpus:
    random = np.random.RandomState(0)  # unlike Generator, its stream is the same in every NumPy
    pairs = _distinct_pairs(random, sum(SIZES.values()) // 2)
    # The shortest reviews run out early, so unshuffled they would all be in the first part.
    order = iter(random.permutation(len(pairs)))
    parts = {}
    for name, size in SIZES.items():
        groups = np.fromiter(order, int, size // 2)
        texts = [text for group in groups for text in pairs[group]]
        parts[name] = Reviews(texts, np.tile([0, 1], size // 2), groups.repeat(2))
    return Corpus("negation", "Negation reviews", IMDB_CLASSES, parts)


def _distinct_pairs(random: np.random.RandomState, count: int) -> list[Pair]:
    """No review has the words of one in another pair, in any order."""
    twins = (Writer.not_twins, Writer.but_twins, Writer.but_not_twins)
    seen: set[tuple[str, ...]] = set()
    pairs: list[Pair] = []
    while len(pairs) < count:
        write = Writer.plain if random.rand() < PLAIN_SHARE else twins[random.randint(len(twins))]
        is_long = random.rand() < LONG_SHARE
        while True:  # keeps the kind and length, or the shares would drift as short ones run out
            pair = write(Writer(random, is_long))
            bags = {tuple(sorted(re.findall(r"\w+", text.lower()))) for text in pair}
            if seen.isdisjoint(bags):
                break
        seen |= bags
        pairs.append(pair)
    return pairs


class Writer:
    """Writes one pair of reviews, and judges no aspect twice."""

    def __init__(self, random: np.random.RandomState, is_long: bool) -> None:
        self.random, self.is_long = random, is_long
        self.aspects = list(ASPECTS)

    def plain(self) -> Pair:
        """Not twins: the words give the label away, in any order."""
        count, negated = self.pick([(2, False), (2, False), (1, False), (1, True)])
        if count == 1:
            self.aspects += WHOLE
        negative, positive = (
            [self.opinion(praises, negated) for _ in range(count)] for praises in (False, True)
        )
        return self.reviews(_joined(negative), _joined(positive))

    def not_twins(self) -> Pair:
        """The "not" moves from one opinion to the other."""
        negations = self.pick([(False, True), (True, False)])
        complaints = [self.opinion(praises=False, negated=negated) for negated in negations]
        praise = [opinion.opposite() for opinion in complaints]
        return self.reviews(_joined(complaints), _joined(praise))

    def but_twins(self) -> Pair:
        """The two sides of "but" change places."""
        return self.contrast([False] * self.side_size(), [False] * self.side_size())

    def but_not_twins(self) -> Pair:
        """The same, with a "not" on one side or both."""
        sides = [
            [first, self.pick([False, True])][: self.side_size()]
            for first in self.pick([(False, True), (True, False), (True, True)])
        ]
        return self.contrast(*sides)

    def contrast(self, complaints_negated: list[bool], praise_negated: list[bool]) -> Pair:
        complaints = _joined([self.opinion(False, negated) for negated in complaints_negated])
        praise = _joined([self.opinion(True, negated) for negated in praise_negated])
        return self.reviews(f"{praise}, but {complaints}", f"{complaints}, but {praise}")

    def side_size(self) -> int:
        return 2 if self.embellishes(0.4) else 1

    def opinion(self, praises: bool, negated: bool) -> Opinion:
        aspect = self.aspects.pop(self.random.randint(len(self.aspects)))
        subject = self.pick(SUBJECTS) if self.is_long else SUBJECTS[0]
        adverb = f"{self.pick(ADVERBS)} " if self.embellishes(0.4) else ""
        adjective = self.pick(PRAISE if praises != negated else COMPLAINTS)
        return Opinion(subject.format(aspect), adverb + adjective, negated)

    def reviews(self, negative: str, positive: str) -> Pair:
        """Each as a sentence, between the same asides."""
        asides = list(ASIDES)
        before, after = (
            asides.pop(self.random.randint(len(asides))).format(self.pick(["", "not "]))
            if self.embellishes(0.6)
            else ""
            for _ in range(2)
        )

        def review(opinions: str) -> str:
            return f"{before} {opinions[0].upper()}{opinions[1:]}. {after}".strip()

        return review(negative), review(positive)

    def embellishes(self, chance: float) -> bool:
        return self.is_long and self.random.rand() < chance

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.random.randint(len(items))]


def _joined(opinions: list[Opinion]) -> str:
    return " and ".join(map(str, opinions))
