import pytest

from imdb_lab.analysis.phrases import points


@pytest.mark.parametrize(
    ("fraction", "shown"), [(0.0135, "+1.35"), (-0.0075, "-0.75"), (-0.00001, "+0.00")]
)
def test_a_difference_is_signed_after_rounding(fraction, shown):
    assert points(fraction, signed=True) == shown
