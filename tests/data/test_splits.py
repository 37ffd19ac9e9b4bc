from types import SimpleNamespace

import numpy as np
import pytest

from imdb_lab.config.schema import Settings
from imdb_lab.data.splits import SplitError, hold_out_groups, split


@pytest.mark.parametrize("seed", range(5))
def test_folds_share_no_movie_and_cover_nearly_all(seed):
    random = np.random.default_rng(seed)
    movies = random.integers(0, 300, 3000)
    labels = (movies % 3 == 0) ^ (random.random(3000) < 0.1)
    folds = np.array([hold_out_groups(movies, labels.astype(int), 0.2, n) for n in range(5)])
    assert folds.sum(axis=0).max() == 1
    assert folds.any(axis=0).mean() > 0.97
    for fold in folds:
        assert not set(movies[fold]) & set(movies[~fold])
        assert fold.mean() == pytest.approx(0.2, abs=0.04)
        assert labels[fold].mean() == pytest.approx(labels.mean(), abs=0.05)


def test_a_fold_that_the_data_is_too_small_for_is_refused():
    with pytest.raises(SplitError, match="too small for a fold 6"):
        hold_out_groups(np.arange(106), np.repeat([0, 1], [100, 6]), 0.1, 6)


@pytest.mark.parametrize(("share", "folds"), [(0.1, 10), (0.2, 5), (0.25, 4), (0.5, 2)])
def test_the_offline_copy_has_every_fold_and_none_shares_a_row(share, folds):
    # The offline copy's shape: 160 blocks of 125 training reviews.
    rows = np.arange(20_000)
    corpus = SimpleNamespace(
        info=SimpleNamespace(source="imdb-offline", uneven=()),
        labels=lambda part: rows // 10_000,
        groups=lambda part: rows // 125,
    )
    held_out = [
        split(corpus, Settings.from_flat({"data.validation": share, "data.fold": fold}))
        for fold in range(folds)
    ]
    first, *others = (selections["validation"].rows for selections in held_out)
    assert sorted(np.concatenate([first, *others])) == rows.tolist()
    assert len(first) == share * 25_000
    assert np.ptp([len(fold) for fold in others]) <= 2 * 125
