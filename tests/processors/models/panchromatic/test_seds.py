import numpy as np
import pytest
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from astropy.modeling.models import BlackBody

from sedcat.processors.emulators.library import C_UM, L_SUN
from sedcat.processors.models.panchromatic.attenuation import compute_attenuation_basis
from sedcat.processors.models.panchromatic.dust_grid import compute_cmb_factor
from sedcat.processors.models.panchromatic.igm import interpolate_igm_transmission
from sedcat.processors.models.panchromatic.spectral_grid import LUMINOSITY_WEIGHTS, WAVELENGTH_UM
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.sed import draw_from_priors
from sedcat.schemas.errors import SedcatError
from tests.support.panchromatic import (
    BAND_NAMES,
    DUST_LUMINOSITY_PER_MASS,
    SURVIVING_FRACTION,
    build_values,
    create_sed,
    project_sed,
)

LOCAL = np.zeros(1)
FREE_GAS = {"log_u": {"uniform": [-3.5, -2]}, "bump": {"uniform": [0, 3]}}


def compute_spectra(sed, values, redshifts):
    rest_um = np.broadcast_to(WAVELENGTH_UM, (len(values), len(WAVELENGTH_UM)))
    return sed.compute_l_nu(values, redshifts, rest_um)


@pytest.mark.parametrize("redshift_range", [(0.01, 0.01), (3, 3), (0.9, 1.1), (0.01, 6)])
@pytest.mark.parametrize(
    ("library", "options"),
    [
        ("toy_stars", {}),
        ("toy_stars", {"sfh": "continuity", "attenuation": "charlot_fall", "priors": FREE_GAS}),
        ("toy_stars", {"nebular": False, "priors": {"metallicity": 1}}),
        ("toy_dust", {}),
        ("toy_dust", {"priors": {"log_tau": 0.3}}),
        ("accretion_disc", {"priors": {"ebv": {"uniform": [0, 0.5]}}}),
    ],
)
def test_band_fluxes_match_direct_integration_of_the_spectrum(library, options, redshift_range):
    sed = create_sed(library, **options)
    values, redshifts = draw_from_priors(sed, 40), np.linspace(*redshift_range, 40)
    expected = []
    for band in map(get_builtin_band, BAND_NAMES):
        widths = np.gradient(np.log(band.wavelength_um)).clip(max=0.02)
        observed_um = band.wavelength_um * np.exp(np.linspace(-0.4, 0.4, 5)[:, None] * widths)
        l_nu = sed.compute_l_nu(values, redshifts, observed_um.ravel() / (1 + redshifts[:, None]))
        expected.append(l_nu @ np.tile(band.weights / 5, 5) / L_SUN)
    fluxes, _ = project_sed(sed, values, redshifts)
    error = np.abs(fluxes - expected) / (expected + 0.01 * np.max(expected, axis=0) + 1e-99)
    assert np.percentile(error, 95) < 0.02


@pytest.mark.parametrize("attenuation", ["calzetti", "charlot_fall"])
def test_absorbed_and_emergent_starlight_sum_to_the_amplitude(attenuation):
    sed = create_sed("toy_stars", attenuation=attenuation)
    values, redshifts = draw_from_priors(sed, 50), np.zeros(50)
    emergent = compute_spectra(sed, values, redshifts) * LUMINOSITY_WEIGHTS
    absorbed = project_sed(sed, values, redshifts)[1]["absorbed"]
    assert absorbed == pytest.approx(1 - emergent.sum(axis=1), rel=0.02)
    assert sed.compute_luminosities(values, redshifts)["absorbed"] == pytest.approx(absorbed, 1e-4)
    infrared = emergent @ ((WAVELENGTH_UM > 1) & (WAVELENGTH_UM < 1000))
    assert sed.compute_infrared_fractions(values, redshifts)[:, 1] == pytest.approx(infrared, 0.1)


def test_properties_of_a_constant_star_formation_rate():
    sed, redshifts = create_sed("toy_stars", sfh="continuity"), np.ones(1)
    values = build_values(sed, av=0.7, birth_cloud_ratio=0)
    age_yr = FlatLambdaCDM(70, 0.3).age(1).to_value("yr")
    found = {name: row[0] for name, row in sed.compute_properties(values, redshifts).items()}
    log_ratio = found["log_stellar_mass"] - found["log_sfr"]
    assert log_ratio == pytest.approx(np.log10(SURVIVING_FRACTION * age_yr), abs=1e-3)
    assert found["mass_weighted_age_gyr"] == pytest.approx(age_yr / 2e9, rel=0.005)
    assert found["attenuation_v"] == pytest.approx(0.7, abs=0.005)
    assert np.log10(sed.compute_sfr_history(values, redshifts)[1]) == pytest.approx(
        found["log_sfr"], abs=1e-3
    )


def test_gas_replaces_the_ionising_continuum_with_lines():
    with_gas, without = (
        compute_spectra(sed, build_values(sed, av=0), LOCAL)[0]
        for sed in (create_sed("toy_stars"), create_sed("toy_stars", nebular=False))
    )
    ionising, h_alpha = np.searchsorted(WAVELENGTH_UM, [0.05, 0.6563])
    assert with_gas[ionising] < 0.1 * without[ionising]
    assert (
        with_gas[h_alpha - 1 : h_alpha + 1].sum() > 1.1 * without[h_alpha - 1 : h_alpha + 1].sum()
    )


def test_calzetti_curve_has_its_published_values():
    curve = 4.05 * compute_attenuation_basis("calzetti", np.array([0.16, 0.4861, 0.55, 0.6563]))[0]
    assert curve == pytest.approx([9.97, 4.60, 4.05, 3.33], abs=0.01)


@pytest.mark.parametrize(
    ("redshift", "expected"), [(1.5, (0.696, 0.942, 0.952, 1)), (3, (0.229, 0.742, 0.758, 1))]
)
def test_igm_transmission_matches_the_closed_forms_of_inoue(redshift, expected):
    found = interpolate_igm_transmission(np.array([redshift]), np.array([[0.08, 0.1, 0.11, 0.13]]))
    assert found[0] == pytest.approx(expected, abs=0.005)


def test_cmb_factor_is_heated_emission_minus_the_background():
    rest_um, cmb_k = np.array([100.0, 300, 1000]), 2.7255 * 6
    heated_k = (18**6 + cmb_k**6 - 2.7255**6) ** (1 / 6)
    cold, heated, cmb = (
        BlackBody(t * units.K)(rest_um * units.um).value for t in (18, heated_k, cmb_k)
    )
    assert compute_cmb_factor(18.0, 5.0, rest_um) == pytest.approx((heated - cmb) / cold, rel=1e-5)


@pytest.mark.parametrize("log_u_min", [-0.5, 1, 2.2])
def test_dust_has_unit_luminosity_and_a_mass_inverse_to_its_field(log_u_min):
    sed = create_sed("toy_dust")
    values = build_values(sed, log_u_min=log_u_min, log_gamma=-5, log_tau=-3)
    assert compute_spectra(sed, values, LOCAL) @ LUMINOSITY_WEIGHTS == pytest.approx(1, abs=0.005)
    expected = -np.log10(DUST_LUMINOSITY_PER_MASS) - log_u_min
    assert sed.compute_properties(values, LOCAL)["log_dust_mass"] == pytest.approx(
        expected, abs=0.005
    )


def test_the_peak_wavelength_follows_wiens_law_for_a_greybody():
    sed = create_sed("toy_dust")
    properties = sed.compute_properties(
        build_values(sed, log_u_min=0, log_gamma=-5, log_tau=-3), LOCAL
    )
    assert properties["peak_wavelength_um"] == pytest.approx(2898 / 18, rel=0.015)


def test_buried_dust_absorbs_silicates_and_keeps_its_luminosity():
    sed = create_sed("toy_dust")
    thin, buried = (
        compute_spectra(sed, build_values(sed, log_gamma=0, log_tau=log_tau), LOCAL)[0]
        for log_tau in (-3, np.log10(3))
    )
    silicate, submillimetre = np.interp([9.7, 800], WAVELENGTH_UM, buried / thin.clip(1e-99))
    assert silicate / submillimetre == pytest.approx(np.exp(-3), rel=0.05)
    assert buried @ LUMINOSITY_WEIGHTS == pytest.approx(1, abs=0.02)


def test_cold_dust_fades_against_the_cmb():
    sed, rest_um = create_sed("toy_dust"), np.array([[800.0]])
    values = build_values(sed, log_u_min=0, log_gamma=-5, log_tau=-3)
    ratio = sed.compute_l_nu(values, np.array([5.0]), rest_um) / sed.compute_l_nu(
        values, LOCAL, rest_um
    )
    assert ratio == pytest.approx(compute_cmb_factor(18.0, 5.0, rest_um), rel=0.03)


def test_synchrotron_follows_the_definition_of_q():
    sed = create_sed("synchrotron")
    l_nu = sed.compute_l_nu(np.array([[2.5, 0.7]]), LOCAL, C_UM / np.array([[1.4e9, 14e9]]))[0]
    assert np.log10(L_SUN / 3.75e12 / l_nu) == pytest.approx([2.5, 3.2])


@pytest.mark.parametrize("library", ["synchrotron", "radio_jet"])
def test_radio_band_fluxes_match_the_spectrum(library):
    sed, redshifts = create_sed(library), np.linspace(0, 2, 10)
    values, band = draw_from_priors(sed, 10), get_builtin_band("scuba2_850")
    expected = sed.compute_l_nu(values, redshifts, band.wavelength_um / (1 + redshifts[:, None]))
    fluxes, _ = project_sed(sed, values, redshifts, ["sdss_g0", band.name])
    assert not fluxes[0].any()
    assert fluxes[1] * L_SUN == pytest.approx(expected @ band.weights, rel=1e-3)


def test_an_unobscured_disc_has_unit_luminosity_and_a_quasar_slope():
    sed = create_sed("accretion_disc")
    spectrum = compute_spectra(sed, np.zeros((1, 1)), LOCAL)[0]
    assert spectrum @ LUMINOSITY_WEIGHTS == pytest.approx(1, abs=1e-3)
    blue, red = np.interp([0.22, 0.55], WAVELENGTH_UM, spectrum)
    assert np.log(red / blue) / np.log(0.55 / 0.22) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("library", "options"), [("toy_dust", {"sfh": "delayed"}), ("toy_stars", {"screen_av": 1})]
)
def test_inapplicable_options_are_rejected(library, options):
    with pytest.raises(SedcatError, match=f"sets {next(iter(options))}"):
        create_sed(library, **options)
