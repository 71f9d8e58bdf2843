import numpy as np
import polars as pl
import pytest
from astropy import constants, units
from astropy.cosmology import FlatLambdaCDM

from sedcat.demo.population import CLASSES, draw_population
from sedcat.demo.survey import simulate_survey
from sedcat.processors.models.grid import WAVELENGTH_UM


def test_a_seed_fixes_the_survey():
    first, again, other = (simulate_survey(5, seed=seed) for seed in (1, 1, 2))
    assert first.spectra.equals(again.spectra)
    assert first.photometry.equals(again.photometry)
    assert not first.spectra.equals(other.spectra)


def test_the_default_survey_is_labelled_and_spans_every_class():
    survey = simulate_survey()
    assert survey.objects["object"].str.starts_with("SIM-").all()
    assert survey.objects["simulated"].all()
    counts = dict(survey.objects.group_by("true_class").len().rows())
    assert all(counts[kind] >= 10 for kind in CLASSES)
    assert survey.spectra["object"].n_unique() == 100
    assert survey.photometry["object"].n_unique() == 12
    assert survey.photometry["limit_sigma"].count() > 0


@pytest.mark.parametrize(("n", "n_photometry"), [(1, 12), (3, 0), (1200, 2)])
def test_survey_has_the_requested_size(n, n_photometry):
    survey = simulate_survey(n, n_photometry=n_photometry)
    assert survey.objects["object"].is_sorted()
    assert survey.spectra["object"].n_unique() == n
    assert survey.photometry["object"].n_unique() == min(n, n_photometry)


def test_seds_have_their_stated_luminosities():
    population = draw_population(50, np.random.default_rng(0))
    wavelength = np.geomspace(8, 1000, 5000)
    l_nu = [np.interp(wavelength, WAVELENGTH_UM, sed) for sed in population.l_nu]
    lir = -np.trapezoid(l_nu, constants.c.to_value("um/s") / wavelength)
    assert np.log10(lir) == pytest.approx(population.truth["log_lir"], abs=0.005)


def test_fluxes_follow_from_the_seds_with_calibrated_errors():
    survey, population = simulate_survey(20), draw_population(20, np.random.default_rng(0))
    for (name, z), l_nu in zip(survey.objects[:, :2].rows(), population.l_nu, strict=True):
        area = 4 * np.pi * FlatLambdaCDM(70, 0.3).luminosity_distance(z) ** 2
        true_jy = ((1 + z) * l_nu * units.L_sun / units.Hz / area).to_value("Jy")
        _, um, flux, error = survey.spectra.filter(pl.col("object") == name)
        pulls = (flux - np.interp(um / (1 + z), WAVELENGTH_UM, true_jy)) / error
        assert (pulls.mean(), pulls.std()) == pytest.approx((0, 1), abs=0.2)
