import pytest
from helpers import stored_results, tiny_config

from imdb_lab import run_sweep
from imdb_lab.analysis.headline import headline
from imdb_lab.report.figures.heatmap import draw_heatmap
from imdb_lab.report.figures.lines import draw_lines, find_lines
from imdb_lab.training.neural import Classification

KINDS = {"small": {}, "wide": {"model.ff_dim": 64}}


def accuracy(job):
    return 0.5 + job.sizes["train"] / 2000 + 0.2 * (job.spec.settings.model.ff_dim == 64)


def test_variants_become_lines_and_are_compared_at_each_size(tmp_path):
    config = {"sweep": {"data.train_size": ["all", 4, 40]}, "variants": KINDS, "baseline": "small"}
    results = stored_results(tmp_path, config, accuracy)
    axes = draw_lines(results, find_lines(results)).axes[0]
    assert axes.get_xscale() == "log"
    for line, lead in zip(axes.lines, (0, 20), strict=True):
        assert list(line.get_xdata()) == [4, 40, 360]
        assert line.get_ydata() - lead == pytest.approx([50.5, 52.25, 68.25])
    gaps = [results.answers[variant.label].difference for variant in results.variants]
    assert gaps == pytest.approx([0, 0, 0, 0.2, 0.2, 0.2])
    assert "wide, train_size=all (by" in headline(results)[0]
    assert "better than small at the same train_size." in headline(results)[0]


@pytest.mark.parametrize(("shares", "label"), [(True, "masked"), (False, "masked, train_size=40")])
def test_a_pretraining_is_named_for_all_who_share_it(tmp_path, shares, label):
    variants = {"plain": {}, "masked": {"pretrain": {"objective": "masked", "all_texts": shares}}}
    config = {"sweep": {"data.train_size": [4, 40]}, "variants": variants, "baseline": "plain"}
    results = stored_results(tmp_path, config)
    assert results.pretraining_label(results.variants[-1]) == label


@pytest.mark.parametrize(
    ("sweep", "key", "is_logarithmic"),
    [
        (
            {"model.pooling": ["max", "cls"], "model.num_heads": [1, 2, 4, 8]},
            "model.num_heads",
            True,
        ),
        ({"model.dropout": [0, 0.1, 0.5], "model.ff_dim": [8, 64]}, "model.dropout", False),
        ({"train.epochs": [1, 2, 3, 4, 5], "model.residual": [True, False]}, "train.epochs", False),
        ({"model.pooling": ["max", "cls"], "model.residual": [True, False]}, None, None),
        ({"model.num_heads": [1, 2, 4]}, None, None),
    ],
)
def test_lines_need_a_number_and_something_else(tmp_path, sweep, key, is_logarithmic):
    lines = find_lines(stored_results(tmp_path, {"sweep": sweep, "seeds": 1}))
    assert (lines and lines.key, lines and lines.is_logarithmic) == (key, is_logarithmic)
    assert lines is None or len(lines.series) == 2


def test_a_small_training_set_is_repeated_to_fill_an_epoch(inline, tmp_path, monkeypatch):
    seen, batch = {}, Classification.batch
    monkeypatch.setattr(Classification, "batch", lambda t, n: seen.setdefault(n, batch(t, n)))
    values = {"data.train_size": 40, "train.min_epoch_size": 100, "train.epochs": 2}
    run_sweep(tiny_config(values, seeds=1), out=tmp_path)
    assert sum(len(labels) for _, labels in seen.values()) == 2 * 120


@pytest.mark.parametrize(("gap", "span"), [(0.0025, 2), (0.1, 10)])
def test_a_heatmap_does_not_paint_tiny_gaps_in_strong_colours(tmp_path, gap, span):
    config = {"sweep": {"model.embed_dim": [16, 32], "model.num_heads": [1, 2]}}
    results = stored_results(
        tmp_path, config, lambda job: 0.7 + gap * job.spec.settings.model.num_heads
    )
    low, high = draw_heatmap(results).axes[0].images[0].get_clim()
    assert high - low == pytest.approx(span)
