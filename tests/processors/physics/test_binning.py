import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat.processors.physics.binning import bin_segments

EDGES = np.linspace(5, 9, 11)
CENTRES = (EDGES[1:] + EDGES[:-1]) / 2


def make_linear_segment(low, high, step=0.05, scale=1.0, error=0.1):
    x = np.arange(low, high + step / 2, step)
    return x, scale * (1 + 2 * x), np.full(len(x), error)


def list_covered_bins(binned):
    return np.flatnonzero(np.isfinite(binned.flux)).tolist()


def test_the_mean_does_not_follow_the_density_of_points():
    x = np.concatenate([np.linspace(4.9, 6.1, 900), np.linspace(6.11, 9.1, 300)])
    binned = bin_segments([(x, x**2, x * np.nan)], EDGES)
    np.testing.assert_allclose(binned.flux, np.diff(EDGES**3) / 3 / 0.4, rtol=1e-6)
    assert np.isnan(binned.error).all()
    assert np.isnan(binned.mismatch)


def test_errors_match_the_scatter_of_noisy_repeats():
    rng = np.random.default_rng(0)
    segments = [
        make_linear_segment(4.9, 7.3, 0.17, error=0.1),
        make_linear_segment(6.5, 9.1, 0.06, error=0.3),
    ]
    repeats = [
        bin_segments([(x, rng.normal(y, error), error) for x, y, error in segments], EDGES).flux
        for _ in range(600)
    ]
    np.testing.assert_allclose(np.std(repeats, axis=0), bin_segments(segments, EDGES).error, 0.1)


def test_only_full_bins_count():
    assert list_covered_bins(bin_segments([make_linear_segment(5.1, 8.7)], EDGES)) == list(
        range(1, 9)
    )


@pytest.mark.parametrize("joined", [False, True])
def test_a_gap_is_never_bridged(joined):
    segments = [make_linear_segment(4.9, 6.65), make_linear_segment(6.95, 9.1)]
    if joined:
        segments = [np.concatenate(segments, axis=1)]
    assert list_covered_bins(bin_segments(segments, EDGES)) == [0, 1, 2, 3, 5, 6, 7, 8, 9]


def test_a_missing_pixel_is_no_gap():
    x, y, error = make_linear_segment(4.9, 9.2, 0.15)
    y[12] = np.nan
    np.testing.assert_allclose(bin_segments([(x, y, error)], EDGES).flux, 1 + 2 * CENTRES)


def test_segments_that_meet_inside_a_bin_cover_it():
    binned = bin_segments([make_linear_segment(4.9, 6.75), make_linear_segment(6.8, 9.1)], EDGES)
    np.testing.assert_allclose(binned.flux, 1 + 2 * CENTRES, rtol=1e-3)


def test_sparse_points_fill_no_bins():
    assert list_covered_bins(bin_segments([make_linear_segment(4, 10, 1.0)], EDGES)) == []


@pytest.mark.parametrize(
    "segments", [[], [([], [], [])], [([6.0], [1.0], [0.1])], [make_linear_segment(20, 30)]]
)
def test_nothing_to_bin(segments):
    assert list_covered_bins(bin_segments(segments, EDGES)) == []


def test_overlaps_are_weighted_and_their_mismatch_is_reported():
    one, other = (
        make_linear_segment(4.9, 9.1, error=0.1),
        make_linear_segment(4.9, 9.1, scale=1.2, error=0.2),
    )
    binned = bin_segments([one, other], EDGES)
    np.testing.assert_allclose(binned.flux, (0.8 + 0.2 * 1.2) * (1 + 2 * CENTRES))
    np.testing.assert_allclose(binned.error, bin_segments([one], EDGES).error * np.sqrt(0.8))
    assert binned.mismatch == pytest.approx(0.2)


def test_a_segment_without_errors_gets_equal_weight():
    binned = bin_segments(
        [make_linear_segment(4.9, 9.1), make_linear_segment(7, 9.1, scale=1.2, error=np.nan)], EDGES
    )
    np.testing.assert_allclose(binned.flux / (1 + 2 * CENTRES), [1] * 5 + [1.1] * 5)
    assert np.isfinite(binned.error).tolist() == [True] * 5 + [False] * 5


def test_a_few_missing_errors_are_taken_from_their_neighbours():
    x, y, error = make_linear_segment(4.9, 9.1)
    patchy = error.copy()
    patchy[[5, 6, 30, 50]] = np.nan, 0, -1, np.inf
    expected = bin_segments([(x, y, error)], EDGES).error
    np.testing.assert_allclose(bin_segments([(x, y, patchy)], EDGES).error, expected)


@given(st.integers(0, 10**6))
def test_row_order_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    points = np.array([rng.uniform(4.8, 9.2, 300).round(2), *rng.uniform(0.1, 1, (2, 300))])
    one, other = (bin_segments([p], EDGES) for p in (points, rng.permutation(points, axis=1)))
    np.testing.assert_array_equal(one.flux, other.flux)
    np.testing.assert_array_equal(one.error, other.error)
