"""Shares and changes in shares, with their 95% intervals over texts."""

import math

import numpy as np

from imdb_lab.analysis.statistics import Z, mean_interval, share_interval
from imdb_lab.store.diagnosis import Measure


def share(probe: str, case: str, right: np.ndarray) -> Measure:
    """`right` has an entry from 0 to 1 for each text, such as the share of seeds that got it."""
    low, high = share_interval(right.mean(), len(right))
    return Measure(probe=probe, case=case, texts=len(right), value=right.mean(), low=low, high=high)


def changed_share(probe: str, case: str, right: np.ndarray, right_before: np.ndarray) -> Measure:
    """Agresti and Min's interval, which has some width even if no answer changed."""
    gained, lost = (right & ~right_before).sum() + 0.5, (~right & right_before).sum() + 0.5
    count = len(right) + 2
    centre = (gained - lost) / count
    reach = Z * math.sqrt(gained + lost - count * centre**2) / count
    change = {
        "change": float(gained - lost) / len(right),
        "change_low": max(float(centre - reach), -1),
        "change_high": min(float(centre + reach), 1),
    }
    return share(probe, case, right).model_copy(update=change)


def average(probe: str, case: str, values: np.ndarray) -> Measure:
    mean, low, high = np.clip(np.nan_to_num(mean_interval(list(values))), 0, 1)
    return Measure(probe=probe, case=case, texts=len(values), value=mean, low=low, high=high)
