"""Made-up reviews that each test one skill, in the manner of CheckList (Ribeiro et al. 2020)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, product

import numpy as np

from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.own.labels import SENTIMENT_WORDS, label_key
from imdb_lab.store.diagnosis import CONTRAST, NAME, NEGATED, PLAIN, TYPO

FEWEST_TEXTS = 12
THINGS = ("film", "story", "acting", "ending", "script", "music")
# By class: negative, then positive.
WORDS = (
    ("bad", "boring", "awful", "dull", "poor", "weak"),
    ("good", "enjoyable", "beautiful", "great", "excellent", "convincing"),
)
NAMES = ("john", "mary", "david", "sarah", "paul", "anna", "james", "maria")


@dataclass(frozen=True)
class Case:
    text: str
    label: int | None = None  # the right class; or else,
    changed: str = ""  # a text that must get the same class as `text` does


def _cases() -> dict[str, list[Case]]:
    cases: dict[str, list[Case]] = {name: [] for name in (PLAIN, NEGATED, CONTRAST, NAME, TYPO)}
    names, places = cycle(zip(NAMES, NAMES[3:] + NAMES[:3], strict=True)), cycle(range(7))
    for at, label, index in product(range(len(THINGS)), (0, 1), range(len(WORDS[0]))):
        thing, other = THINGS[at], THINGS[at - 1]
        word, opposite, second = (
            WORDS[label][index],
            WORDS[1 - label][index],
            WORDS[label][index - 1],
        )
        cases[PLAIN].append(Case(f"the {thing} was {word}", label))
        cases[NEGATED].append(Case(f"the {thing} was not {word}", 1 - label))
        cases[CONTRAST].append(
            Case(f"the {other} was {opposite}, but the {thing} was {word}", label)
        )
        said = [f"{name} said that the {thing} was {word}" for name in next(names)]
        cases[NAME].append(Case(said[0], changed=said[1]))
        words = f"the {thing} was {word} and {second}".split()
        typed, wrong = words.copy(), next(places) % len(words)
        typed[wrong] = _with_typo(words[wrong])
        cases[TYPO].append(Case(" ".join(words), changed=" ".join(typed)))
    return cases


def _with_typo(word: str) -> str:
    """Its last two letters change places; a doubled one is dropped."""
    return word[:-1] if word[-1] == word[-2] else word[:-2] + word[-1] + word[-2]


def is_sentiment(data: CorpusInfo) -> bool:
    return data.source != "toy" and tuple(map(label_key, data.classes)) in SENTIMENT_WORDS


def readable_cases(is_known: Callable[[str], bool]) -> dict[str, list[Case]]:
    """Those whose words the model has met, since any other would test its vocabulary."""
    return {
        skill: [
            case
            for case in cases
            if is_known(case.text) and (skill != NAME or is_known(case.changed))
        ]
        for skill, cases in _cases().items()
    }


def passes(cases: list[Case], classify: Callable[[list[str]], np.ndarray]) -> np.ndarray:
    answers = classify([case.text for case in cases])
    if cases[0].label is not None:
        return np.asarray(answers == [case.label for case in cases])
    return np.asarray(answers == classify([case.changed for case in cases]))
