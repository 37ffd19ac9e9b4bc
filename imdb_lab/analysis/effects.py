"""A grid of two settings: what each does on its own, and whether that depends on the other."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from imdb_lab.analysis.answers import Answer
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.statistics import Gap
from imdb_lab.config.variants import label_of


@dataclass(frozen=True)
class Effect:
    key: str
    value: str  # such as "embed_dim=64"
    against: str
    other_key: str
    answer: Answer
    # If given, the answer is about how much larger the effect is at the first than at the second.
    between: tuple[str, str] | None = None


def effects(results: Results) -> list[Effect]:
    """Empty unless every cell has finished the same two or more seeds, on the same test set."""
    keys, variants = results.record.grid, results.variants
    if len(keys) != 2 or any(map(results.has_lost_seeds, variants)):
        return []
    if results.rows and any(any(variant.stuck) for variant in variants):
        return []  # an average over values would count a failure to learn
    seeds = set.intersection(*({run.seed for run in variant.done} for variant in variants))
    enough = len(seeds) > 1 or all(variant.settings.is_linear and seeds for variant in variants)
    if not enough or len({variant.test_set for variant in variants}) > 1:
        return []
    names = [[label_of({k: v}) for v in results.record.config["sweep"][k]] for k in keys]
    shape = (len(names[0]), len(names[1]))
    if min(shape) < 2:
        return []
    cells = [v.per_review(results.metric)[[r.seed in seeds for r in v.done]] for v in variants]
    # (rows, columns, seeds, reviews). Cells with one seed share their luck, so they are combined
    # within each seed before any spread is taken.
    scores = results.metric.sign * np.array(cells, "float32").reshape(*shape, len(seeds), -1)
    base = divmod([v.label for v in variants].index(results.record.baseline), shape[1])

    found: list[tuple[int, int, tuple[str, str] | None]] = []
    gaps = []
    for axis, other in ((0, 1), (1, 0)):
        means = scores.mean(axis=other)
        for index in (index for index in range(shape[axis]) if index != base[axis]):
            found.append((axis, index, None))
            gaps.append(Gap.of(means[index], means[base[axis]]))
    for row, column in product(*map(range, shape)):
        if row != base[0] and column != base[1]:
            change = scores[row] - scores[base[0]]
            found.append((0, row, (names[1][column], names[1][base[1]])))
            gaps.append(Gap.of(change[column], change[base[1]]))
    return [
        Effect(
            keys[axis], names[axis][at], names[axis][base[axis]], keys[1 - axis], answer, between
        )
        for (axis, at, between), answer in zip(found, results.answer_all(gaps), strict=True)
    ]
