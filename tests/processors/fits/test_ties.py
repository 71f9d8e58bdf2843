"""Tied amplitudes and physical properties, on an SED that is evaluated without an emulator."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.special import logsumexp

from sedcat.processors.fits.data import (
    DataPoint,
    Observations,
    create_monochromatic_band,
    prepare_data,
)
from sedcat.processors.fits.fitting import fit, fit_prepared_data
from sedcat.processors.fits.likelihood import released_ties
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.sed import PhysicalProperty, Sed, SedParameter, resolve_priors
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.settings.fit import FitSettings
from sedcat.schemas.settings.root import Settings
from tests.support.fit_quadrature import (
    BANDS_UM,
    REDSHIFT,
    compute_curved_sed,
    compute_hot_sed,
    compute_log_share_prior,
    create_exact_emulators,
    create_normal_cells,
    create_toy_points,
    create_uniform_cells,
    to_jy,
)

DUST = {"library": "curved", "priors": {"slope": 1, "curvature": 1}, "tied_to": "stars"}


class AbsorbedSed(Sed):
    """A fixed shape, of which the fraction `absorbed` is removed."""

    parameters = (SedParameter("absorbed", 0.1, 0.9),)
    properties = (PhysicalProperty("log_mass", scales_with_amplitude=True, is_model_level=True),)
    luminosity_names = ("absorbed",)
    wavelength_range_um = (0.5, 2000)

    def create_sed(self, component_name, settings, cosmology):
        self.priors = resolve_priors(component_name, settings, self.parameters)
        return self

    def create_projector(self, passbands, min_redshift, max_redshift):
        l_nu = 10 ** compute_hot_sed(np.exp(passbands.log_um) / (1 + min_redshift))
        flux = np.bincount(passbands.band, passbands.weights * l_nu)
        return AbsorbedProjector(flux, np.zeros(len(flux)))

    def compute_l_nu(self, values, redshifts, rest_um):
        return (1 - values) * 10 ** compute_hot_sed(rest_um)

    def compute_infrared_fractions(self, values, redshifts):
        return (1 - values) * np.ones(2)

    def compute_luminosities(self, values, redshifts):
        return {"absorbed": values[:, 0]}

    def compute_properties(self, values, redshifts):
        return {"log_mass": np.full(len(values), -1.0)}


@dataclass
class AbsorbedProjector:
    flux: np.ndarray
    fractional_error: np.ndarray

    def compute_fluxes(self, values, redshifts, out):
        out[:] = np.outer(self.flux, 1 - values)
        return {"absorbed": values[:, 0]}


def build_model(**components):
    components = {"stars": {"library": "absorbed"}} | components
    settings = Settings(
        components=components,
        models={"m": {"components": [*components]}},
        fit={"model_error": 0},
    )
    return SedModel.from_settings(
        settings, "m", create_exact_emulators() | {"absorbed": AbsorbedSed()}
    )


@pytest.mark.parametrize("has_agn", [False, True])
def test_the_evidence_with_a_tied_amplitude_matches_quadrature(has_agn):
    rest_um = BANDS_UM / (1 + REDSHIFT)
    hot_jy, dust_jy = to_jy(compute_hot_sed(rest_um)), to_jy(compute_curved_sed(rest_um, 1, 1))
    points = [
        replace(point, flux_jy=point.flux_jy + 3e10 * flux)
        for point, flux in zip(create_toy_points(), hot_jy, strict=True)
    ]
    axes = [
        create_uniform_cells(0.1, 0.9, 60),
        create_uniform_cells(10.5, 12.5, 120, 10),
        create_normal_cells(-0.6, 0.6, 30, 0, 0.1),
    ]
    axes.append(
        create_uniform_cells(6, 11, 100, 10) if has_agn else (np.array([-99.0]), np.zeros(1))
    )
    absorbed, log_l, log_ratio, agn_log_l = np.ix_(*(centres for centres, _ in axes))
    dust_log_l = log_l + np.log10(absorbed) + log_ratio
    total = sum(np.ix_(*(log_masses for _, log_masses in axes)))
    total = total + (compute_log_share_prior(agn_log_l, dust_log_l) if has_agn else 0)
    hot_amplitude, dust_amplitude = (1 - absorbed) * 10**log_l + 10**agn_log_l, 10**dust_log_l
    for point, hot_flux, dust_flux in zip(points, hot_jy, dust_jy, strict=True):
        flux = hot_amplitude * hot_flux + dust_amplitude * dust_flux
        total -= 0.5 * ((flux - point.flux_jy) / point.compute_sigma_jy(FitSettings())) ** 2

    model = build_model(dust=DUST, **({"agn": {"library": "hot"}} if has_agn else {}))
    rows = fit(model, Observations({"redshift": REDSHIFT}, points), seed=0)
    assert rows["evidences"]["ln_z"][0] == pytest.approx(logsumexp(total), abs=0.08)
    arrays = rows["posterior_arrays"]
    samples = dict(zip(arrays["parameter"], arrays["samples"], strict=True))
    log_absorbed = samples["stars.log_l"] + np.log10(samples["stars.absorbed"])
    np.testing.assert_allclose(
        samples["dust.log_l"], log_absorbed + samples["dust.log_ratio"], rtol=1e-6
    )
    np.testing.assert_allclose(samples["log_mass"], samples["stars.log_l"] - 1, rtol=1e-6)


@pytest.mark.parametrize("has_agn", [False, True])
def test_solving_a_tied_amplitude_preserves_the_posterior(has_agn, monkeypatch):
    bands_um = np.array([1.5, 2.5, *BANDS_UM])
    rest_um = bands_um / (1 + REDSHIFT)
    fluxes = 3e10 * to_jy(compute_hot_sed(rest_um))
    fluxes += 1e11 * to_jy(compute_curved_sed(rest_um, 1, 1))
    points = [
        DataPoint(create_monochromatic_band(um), flux, 0.01 * flux)
        for um, flux in zip(bands_um, fluxes, strict=True)
    ]
    model = build_model(dust=DUST, **({"agn": {"library": "hot"}} if has_agn else {}))
    data = prepare_data(Observations({"redshift": REDSHIFT}, points), model.fit, model.cosmology)
    results = []
    for is_solved in (True, False):
        if not is_solved:
            monkeypatch.setattr(released_ties, "_MIN_DETECTION_COUNT", 99)
        assert len(Likelihood(model, data).solved_axes) == 1 + has_agn + is_solved
        rows = fit_prepared_data(model, data, seed=0)
        summaries = rows["posterior_summaries"]
        index = list(summaries["parameter"]).index("dust.log_ratio")
        results.append(
            [rows["evidences"]["ln_z"][0], *(summaries[q][index] for q in ("p16", "p84"))]
        )
    assert results[0][0] == pytest.approx(results[1][0], abs=0.1)
    assert results[0][1:] == pytest.approx(results[1][1:], abs=0.025)


def test_a_chain_of_ties_does_not_depend_on_the_order_of_components():
    model = build_model(cirrus={"library": "hot", "tied_to": "dust"}, dust=DUST)
    samples = {"stars.log_l": 10, "stars.absorbed": 0.1, "dust.log_ratio": 0.5}
    log_l = model.compute_log_l(samples | {"cirrus.log_ratio": -2}, np.zeros(1))
    assert [component.name for component in model.components] == ["cirrus", "dust", "stars"]
    np.testing.assert_allclose(log_l[:, 0], [7.5, 9.5, 10])


@pytest.mark.parametrize(
    ("components", "message"),
    [
        ({"dust": DUST | {"tied_to": "star"}}, "Did you mean 'stars'"),
        ({"dust": DUST | {"tied_to": "stars.emitted"}}, "are: absorbed"),
        ({"dust": DUST | {"tied_to": "dust"}}, "cycle"),
        ({"dust": DUST | {"library": "absolute"}}, "sets its own luminosity"),
        ({"dust": DUST | {"priors": {"log_l": 10}}}, "log_ratio"),
        ({"dust": DUST | {"tied_to": "agn"}, "agn": {"library": "hot"}}, "needs role"),
    ],
)
def test_invalid_ties_are_rejected(components, message):
    with pytest.raises(SedcatError, match=message):
        build_model(**components)
