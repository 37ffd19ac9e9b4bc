"""Better, worse, the same or still open. CONTRIBUTING.md explains the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.special import ndtri, stdtrit

from imdb_lab.analysis.statistics import ALPHA, Gap

BETTER, WORSE, SAME, OPEN = "better", "worse", "same", "open"
TOO_FEW_TEXTS = "the test set is too small for any number of seeds"
MOST_SEEDS = 100  # no need beyond this is estimated

# With two or three seeds, t allows for spreads that no score could have. So the spread of seeds is
# taken to be at most this many points, or this many times the one seen if that is more.
WIDEST_SPREAD, WIDEST_RATIO = 5, 3

# Settling looks again and again, and an unlucky seed may not have come up yet.
BOLDEST_LOOK = 12  # seeds; looks before and after it get less of the 5%
LOOKS_PENALTY = 2.5
SKEWED_FREEDOM = 0.7  # skewed seeds tell less about their spread than normal ones
UNSEEN_SEED = 1  # points by which one more seed might fall short

# Steadily scored seeds lie close together, so "same" needs less caution. Simulation set these.
STEADY_LOOKS_PENALTY = 3
STEADY_FREEDOM = 1  # added to Welch's, which three seeds estimate too low as often as not
STEADY_UNSEEN_SEED = 2.6  # not added, but a floor for seeds that agree by luck


@dataclass(frozen=True)
class Answer:
    word: str
    difference: float = math.nan
    low: float = math.nan  # the true gap lies in here, for all of the comparisons at once
    high: float = math.nan
    more_seeds: int | None = None  # about how many would close it
    why_open: str = ""

    @property
    def is_real(self) -> bool:
        """Whether the gap is more than luck. One that is `SAME` can be."""
        return self.low * self.high > 0


@dataclass(frozen=True)
class Rule:
    margin: float = 0.01  # the smallest gap worth caring about
    settling: bool = False  # seeds are added for as long as the answer is open
    point: float = 0.01  # the size of a difference that counts as one point of accuracy does
    steady: bool = False  # every run was steadily scored, and had stopped improving

    def reach(self, gap: Gap, comparisons: int) -> float:
        """Half the width of the interval."""
        return gap.tuning.widen(self._plain_reach(gap, comparisons))

    def _plain_reach(self, gap: Gap, comparisons: int) -> float:
        """For the settings as they were chosen, which is what "same" is about."""
        level, freedom, unseen = ALPHA / comparisons, gap.seed_freedom, 0.0
        if self.settling and gap.sides:
            level *= min(gap.seeds / BOLDEST_LOOK, BOLDEST_LOOK / gap.seeds) ** 2 / LOOKS_PENALTY
            freedom, unseen = SKEWED_FREEDOM * freedom, UNSEEN_SEED * self.point / gap.seeds
        return self._reach(gap, level, freedom) + unseen

    def _steady_reach(self, gap: Gap, comparisons: int) -> tuple[float, float]:
        """The narrower one that may show a gap to be the same; and the same without its allowance
        for an unlucky seed."""
        if not (self.steady and self.settling and gap.seeds >= 3):
            return math.inf, math.inf
        level = ALPHA / comparisons / STEADY_LOOKS_PENALTY
        reach = self._reach(gap, level, gap.seed_freedom + STEADY_FREEDOM)
        return max(reach, STEADY_UNSEEN_SEED * self.point / gap.seeds), reach

    def _reach(self, gap: Gap, level: float, freedom: float) -> float:
        """Each variance gets its own critical value (Banerjee's rule). Pooling their degrees of
        freedom would let thousands of reviews vouch for a spread estimated from three seeds."""
        widest = sum(
            max((WIDEST_SPREAD * self.point) ** 2, WIDEST_RATIO**2 * side.variance) / side.seeds
            for side in gap.sides
        )
        t, z = stdtrit(freedom, level / 2), ndtri(level / 2)
        from_seeds = min(t**2 * gap.seed_variance, z**2 * widest)
        return math.sqrt(from_seeds + z**2 * gap.review_variance)

    def word(self, gap: Gap, comparisons: int) -> str:
        size, reach = abs(gap.value), self._plain_reach(gap, comparisons)
        if size + min(reach, self._steady_reach(gap, comparisons)[0]) < self.margin:
            return SAME
        return OPEN if size <= gap.tuning.widen(reach) else BETTER if gap.value > 0 else WORSE

    def answers(self, gaps: Sequence[Gap]) -> list[Answer]:
        """For one family of comparisons."""
        count = len(gaps)
        among = [count] * len(gaps)
        # Holm: on a single look, each real gap that is found leaves one fewer to allow for.
        while not self.settling:
            left = count - sum(
                abs(g.value) > self.reach(g, n) for g, n in zip(gaps, among, strict=True)
            )
            closing = [
                index
                for index, gap in enumerate(gaps)
                if self.word(gap, among[index]) == OPEN and abs(gap.value) > self.reach(gap, left)
            ]
            if not closing:
                break
            among = [left if index in closing else n for index, n in enumerate(among)]
        return [self._answer(gap, n) for gap, n in zip(gaps, among, strict=True)]

    def _answer(self, gap: Gap, comparisons: int) -> Answer:
        word, away = self.word(gap, comparisons), self.reach(gap, comparisons)
        towards = away  # 0
        if word == SAME:
            plain = self._plain_reach(gap, comparisons)
            away, towards = (min(plain, end) for end in self._steady_reach(gap, comparisons))
            towards = min(gap.tuning.widen(towards), self.margin)
        below, above = (towards, away) if gap.value > 0 else (away, towards)
        answer = Answer(word, gap.value, gap.value - below, gap.value + above)
        if answer.word != OPEN:
            return answer
        endless = Gap(gap.value, (), gap.with_seeds(10**9).review_variance)
        if self.word(endless, comparisons) == OPEN:
            return replace(answer, why_open=TOO_FEW_TEXTS)
        settling = replace(self, settling=True)  # whoever adds seeds has looked already
        for seeds in range(gap.seeds + 1, MOST_SEEDS + 1):
            if settling.word(gap.with_seeds(seeds), comparisons) != OPEN:
                more = seeds - gap.seeds
                why = f"it needs about {more} more seed{'s' * (more > 1)}"
                return replace(answer, more_seeds=more, why_open=why)
        if abs(gap.value) < gap.tuning.widen(0):
            return replace(answer, why_open="another of the values tried might close the gap")
        return replace(answer, why_open=f"it needs over {MOST_SEEDS} seeds")

    def next_look(self, seeds: int) -> int:
        """How many seeds an open comparison gets next."""
        looks = (3, 4, 5, 6, 8, 10, 12) if self.steady else (3, 6, 9, 12)
        return next((look for look in looks if look > seeds), seeds + seeds // 2)
