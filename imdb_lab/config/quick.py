"""What `--quick` does to an experiment."""

from collections.abc import Collection
from typing import Any

from imdb_lab.config.schema import SHORTEST_PAIR, SHORTEST_PASSAGE, Settings

MAX_SEEDS = 2
MOST_GUESSED = 8000
SIZES = {"data.train_size": 8000, "data.test_size": 2500, "pretrain.size": 8000}


def quick_settings(settings: Settings, varied: Collection[str]) -> Settings:
    """Fewer and shorter reviews. Varied sizes stay, or their labels would be wrong."""
    values: dict[str, Any] = settings.flat()
    smaller = {key: min(values[key] or cap, cap) for key, cap in SIZES.items()}
    smaller["train.self_training"] = min(values["train.self_training"], MOST_GUESSED)
    shortest = SHORTEST_PASSAGE if settings.objective_row.passages else 2
    shortest = SHORTEST_PAIR if settings.has_segments else shortest
    smaller["data.maxlen"] = max(values["data.maxlen"] // 2, shortest)
    values |= {key: size for key, size in smaller.items() if key not in varied}
    return Settings.from_flat(values)


def quick_trials(max_trials: int) -> int:
    return min(max_trials, max(max_trials // 2, 4))
