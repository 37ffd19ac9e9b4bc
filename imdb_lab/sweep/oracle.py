"""KerasTuner's oracles behind ask and tell.

An oracle is never reloaded from disk, where it would keep an outdated space. A search resumes by
asking a fresh one the same questions and answering from the store.
"""

import hashlib
import itertools
import math
import random
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import keras_tuner

from imdb_lab.config.search import Choice, Range, Search

HYPERBAND_FACTOR = 3
SMALL_SPACE = 2000  # combinations; twice the most trials that a search may have


@dataclass(frozen=True)
class Proposal:
    values: dict[str, Any]
    validations: int | None  # how long Hyperband lets it train
    parent: str | None  # the id of the trial that it promotes
    trial: Any


def draw(hp: Any, key: str, parameter: Choice | Range) -> Any:
    """Declares the parameter in `hp`, and returns its current value."""
    if isinstance(parameter, Choice):
        # `hp.Choice` refuses None and mixed types, and turns booleans into integers.
        indices = list(range(len(parameter.values)))
        return parameter.values[hp.Choice(key, indices, ordered=len(indices) > 1)]
    sampling = "log" if parameter.log else "linear"
    if isinstance(parameter.min, int):
        return int(hp.Int(key, parameter.min, parameter.max, sampling=sampling))
    value = float(f"{hp.Float(key, parameter.min, parameter.max, sampling=sampling):.3g}")
    return min(max(value, parameter.min), parameter.max)


def spare_points(search: Search) -> Iterator[dict[str, Any]]:
    """For when the oracle has nothing new: all of a small space, shuffled, or endless draws."""
    chance, parameters = random.Random(search.options.seed), search.parameters
    if search.combinations() <= SMALL_SPACE:
        cells = itertools.product(*(parameter.points() for parameter in parameters.values()))
        # Of all its methods, only `random` is promised the same stream in every Python.
        for cell in sorted(cells, key=lambda _: chance.random()):
            yield dict(zip(parameters, cell, strict=True))
        return
    hp = keras_tuner.HyperParameters()
    for key, parameter in parameters.items():
        draw(hp, key, parameter)
    while True:
        hp.values = {p.name: p.prob_to_value(chance.random()) for p in hp.space}
        yield {key: draw(hp, key, parameter) for key, parameter in parameters.items()}


class Oracle:
    def __init__(self, search: Search, full_validations: int, scratch: str) -> None:
        self._search, self._full_validations, self._asked = search, full_validations, 0
        space = keras_tuner.HyperParameters()
        for key, parameter in search.parameters.items():
            draw(space, key, parameter)
        digest = hashlib.sha256(f"search {search.options.seed}".encode()).hexdigest()
        shared = {
            "objective": keras_tuner.Objective("score", "max"),
            "hyperparameters": space,
            # To KerasTuner 0 means unseeded, and nearby seeds propose nearly the same trials.
            "seed": 1 + int(digest[:7], 16),
            "max_consecutive_failed_trials": None,
        }
        # The caller counts trials. Nothing here sees `max_trials`, so raising it only appends.
        oracles, endless = keras_tuner.oracles, 999_999
        if search.options.method == "hyperband":
            # Three rungs at most, so that a laptop's budget reaches the top one: its first bracket
            # is 9 + 3 + 1 trials. Short runs and small spaces get two rungs.
            roomy = full_validations > HYPERBAND_FACTOR + 1 and search.combinations() >= 9
            self._longest = HYPERBAND_FACTOR ** (2 if roomy else 1)
            self._oracle = oracles.HyperbandOracle(
                max_epochs=self._longest,
                factor=HYPERBAND_FACTOR,
                hyperband_iterations=None,
                **shared,
            )
        elif search.options.method == "bayesian":
            first_at_random = max(len(search.parameters) + 1, 2 * search.options.parallel_trials)
            self._oracle = oracles.BayesianOptimizationOracle(
                max_trials=endless, num_initial_points=first_at_random, **shared
            )
        else:
            self._oracle = oracles.RandomSearchOracle(max_trials=endless, **shared)
        # A tuner is the public way to give an oracle its directory.
        keras_tuner.engine.base_tuner.BaseTuner(self._oracle, directory=scratch, overwrite=True)
        self._oracle.verbose = 0

    def ask(self) -> Proposal | None:
        """None when the oracle needs results first, or has run out of combinations."""
        self._asked += 1
        with warnings.catch_warnings(action="ignore"):  # the Gaussian process is talkative
            trial = self._oracle.create_trial(f"asker-{self._asked}")
        if trial.status != "RUNNING":
            return None
        hp = trial.hyperparameters
        values = {key: draw(hp, key, p) for key, p in self._search.parameters.items()}
        validations = None
        if length := hp.values.get("tuner/epochs"):
            validations = math.ceil(self._full_validations * length / self._longest)
        return Proposal(values, validations, hp.values.get("tuner/trial_id"), trial)

    def tell(self, proposal: Proposal, score: float) -> None:
        """Higher is better. Failures get a poor score too: a FAILED trial stalls its bracket."""
        with warnings.catch_warnings(action="ignore"):
            self._oracle.update_trial(proposal.trial.trial_id, {"score": score})
            proposal.trial.status = "COMPLETED"
            self._oracle.end_trial(proposal.trial)
