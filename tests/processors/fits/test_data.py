from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import LambdaCDM

from sedcat.processors.fits.data import Observations, create_monochromatic_band, prepare_data
from sedcat.processors.physics.cosmology import compute_luminosity_distance_mpc
from sedcat.schemas.errors import Skip
from sedcat.schemas.settings.fit import CosmologySettings, FitSettings
from tests.support.fit_quadrature import as_limit, create_toy_points

POINTS = create_toy_points()


def prepare_points(properties, points=POINTS, segments=(), **fit):
    return prepare_data(
        Observations(properties, points, segments), FitSettings(**fit), CosmologySettings()
    )


@pytest.mark.parametrize(("matter", "vacuum"), [(0.3, None), (0.3, 0), (0.5, 0.7), (1, None)])
def test_distances_match_astropy(matter, vacuum):
    z = np.array([1e-4, 0.01, 0.5, 2, 6, 15])
    ours = compute_luminosity_distance_mpc(
        z, CosmologySettings(h0=67, omega_m=matter, omega_lambda=vacuum)
    )
    theirs = LambdaCDM(67, matter, 1 - matter if vacuum is None else vacuum).luminosity_distance(z)
    np.testing.assert_allclose(ours, theirs.value, rtol=1e-7)


def test_the_range_is_in_the_rest_frame():
    data = prepare_points({"redshift": 4})
    assert [point.band.nominal_um for point in data.unused] == [4]
    assert len(data.points) == 5


@pytest.mark.parametrize(
    ("properties", "unused"),
    [
        ({"redshift": 2, "redshift_error": 0.5}, [3000]),
        ({"redshift_min": 1, "redshift_max": 4}, []),
        ({"redshift_min": 3, "redshift_max": 4}, [4]),
        ({"redshift_min": 0.6, "redshift_max": 1}, [3000]),
    ],
)
def test_a_free_redshift_keeps_points_that_are_slightly_out_of_range(properties, unused):
    millimetre = [replace(POINTS[0], band=create_monochromatic_band(um)) for um in (1300, 3000)]
    data = prepare_points(properties, POINTS + millimetre)
    assert [point.band.nominal_um for point in data.unused] == unused


@pytest.mark.parametrize(
    ("properties", "points", "reason"),
    [
        ({}, POINTS, "no redshift"),
        ({"redshift": 2, "redshift_error": 0.1, "redshift_max": 1}, POINTS, "2 is outside"),
        ({"redshift": -0.001}, POINTS, "distance_mpc"),
        ({"redshift": 0.1}, POINTS[:2], "too few points: 2"),
        (
            {"redshift": 0.1},
            [replace(p, flux_jy=0, error_jy=0) for p in POINTS],
            "needs an error, since its flux is 0",
        ),
    ],
)
def test_reasons_to_skip(properties, points, reason):
    with pytest.raises(Skip, match=reason):
        prepare_points(properties, points)


def test_a_distance_replaces_a_redshift():
    assert prepare_points({"redshift": -0.001, "distance_mpc": 0.78}).redshift.low == -0.001
    assert prepare_points({"distance_mpc": 460.3}).redshift.low == pytest.approx(0.1, rel=1e-3)


def test_row_order_does_not_matter():
    points = [as_limit(POINTS[0], 2), *POINTS[1:]]
    forward, backward = (
        prepare_points({"redshift": 0.1}, p).points for p in (points, points[::-1])
    )
    assert forward == backward
    assert forward[-1].is_limit


@pytest.mark.parametrize("n_pixels", [200, 20_000])
def test_a_spectrum_counts_the_same_however_many_points_it_has(n_pixels):
    um = np.geomspace(5, 37, n_pixels)
    data = prepare_points({"redshift": 0.1}, segments=[(um, um**2, um**2 / 10)])
    bins = [point for point in data.points if point.is_bin]
    assert sum(point.weight for point in bins) == pytest.approx(10)
    for point in bins:
        assert point.flux_jy == pytest.approx(
            point.band.weights @ point.band.wavelength_um**2, 1e-3
        )


def test_a_spectrum_without_errors_takes_them_from_its_scatter():
    um = np.geomspace(5, 37, 2000)
    flux = 1 + 0.3 * np.random.default_rng(0).standard_normal(len(um))

    def compute_median_error(error):
        data = prepare_points({"redshift": 0.1}, segments=[(um, flux, np.full(len(um), error))])
        return np.median([point.error_jy for point in data.points if point.is_bin])

    assert compute_median_error(np.nan) == pytest.approx(compute_median_error(0.3), rel=0.1)


def test_a_spectrum_coarser_than_the_bins_is_kept():
    um = np.geomspace(5, 37, 12)
    data = prepare_points({"redshift": 0.1}, segments=[(um, um, um / 10)])
    assert sum(point.is_bin for point in data.points) >= 10
