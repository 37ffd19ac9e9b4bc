"""What `--quick` does to an experiment."""

from collections.abc import Collection
from typing import Any

from imdb_lab.config.schema import Settings

MAX_SEEDS = 2
SIZES = {"data.train_size": 8000, "data.test_size": 2500}


def quick_settings(settings: Settings, varied: Collection[str]) -> Settings:
    """Fewer and shorter reviews. A varied size is scaled, not capped, so variants stay apart."""
    values: dict[str, Any] = settings.flat()
    values["data.maxlen"] = max(values["data.maxlen"] // 2, 2)
    for key, cap in SIZES.items():
        if values[key] is None:
            values[key] = cap
        else:
            values[key] = max(values[key] // 3, 2) if key in varied else min(values[key], cap)
    return Settings.from_flat(values)


def quick_trials(max_trials: int) -> int:
    return min(max_trials, max(max_trials // 2, 4))
