import numpy as np
import pytest
from astropy import constants, units
from astropy.modeling.models import BlackBody
from hypothesis import given
from hypothesis import strategies as st

from sedcat.processors.models import EMULATED_LIBRARIES
from sedcat.processors.models.grid import WAVELENGTH_UM
from sedcat.processors.models.libraries import MODELS, build_builtin_library
from sedcat.processors.physics.bands import get_builtin_band
from tests.support.builtin_fits import bin_spectrum, fit_least_squares, read_farrah_spectra

FREQUENCY_HZ = constants.c.to_value("um/s") / WAVELENGTH_UM
STARBURST = {"log_u": 1, "log_warm": -1, "log_pah": -1, "log_tau": -0.5, "log_hot": -2}
TORUS = {"slope": 0.3, "log_t_out": 2.1, "log_tau_cloud": 0.3, "log_tau": -1.7, "log_covering": -2}


def compute_sed(library, defaults=(), **values):
    return MODELS[library].compute_seds(dict(defaults) | values)[0]


def interpolate_flux(wavelength_um, f_nu):
    return np.exp(np.interp(np.log(wavelength_um), np.log(WAVELENGTH_UM), np.log(f_nu)))


def compute_band_flux(name, f_nu):
    band = get_builtin_band(name)
    return band.weights @ interpolate_flux(band.wavelength_um, f_nu)


def compute_colour(blue, red, f_nu):
    vegas = [compute_band_flux(name, f_nu) / get_builtin_band(name).vega_jy for name in (blue, red)]
    return 2.5 * np.log10(vegas[1] / vegas[0])


def compute_silicate_strength(f_nu):
    return np.log(
        interpolate_flux(9.7, f_nu)
        / np.sqrt(interpolate_flux(6.7, f_nu) * interpolate_flux(14, f_nu))
    )


@pytest.mark.parametrize("name", EMULATED_LIBRARIES)
def test_a_library_fills_its_ranges_with_positive_unit_luminosity_seds(name):
    library = build_builtin_library(name)
    assert library.values.min(0).tolist() == [p.low for p in library.parameters]
    assert library.values.max(0).tolist() == [p.high for p in library.parameters]
    assert len(np.unique(library.values, axis=0)) == len(library.flux)
    assert library.flux.min() > 0
    assert -np.trapezoid(library.flux, FREQUENCY_HZ) == pytest.approx(1, abs=0.002)


def test_builtin_library_names_match_models():
    assert sorted(MODELS) == sorted(EMULATED_LIBRARIES)


@given(st.sampled_from(EMULATED_LIBRARIES), st.lists(st.floats(0, 1), min_size=5, max_size=5))
def test_seds_are_smooth_in_their_parameters(name, position):
    steps = np.array([-0.001, 0, 0.001])
    parameters = zip(MODELS[name].parameters, position, strict=False)
    values = {p.name: p.low + (p.high - p.low) * (u + steps) for p, u in parameters}
    log_flux = np.log10(MODELS[name].compute_seds(values))
    assert np.abs(np.diff(log_flux, 2, axis=0)).max() < 0.01


@pytest.mark.filterwarnings("ignore:overflow")
@given(st.floats(10, 120), st.floats(1, 3))
def test_greybody_is_planck_times_a_power_law(temperature, beta):
    expected = BlackBody(temperature * units.K)(WAVELENGTH_UM * units.um).value * FREQUENCY_HZ**beta
    bright = expected > 1e-3 * expected.max()
    ratio = (compute_sed("greybody", temperature=temperature, beta=beta) / expected.clip(1e-300))[
        bright
    ]
    assert ratio / ratio.min() == pytest.approx(1, abs=2e-3)


def test_dust_temperature_rises_as_the_sixth_root_of_the_field():
    def find_peak_um(log_u):
        power = compute_sed("starburst", STARBURST, log_u=log_u, log_warm=-4) * FREQUENCY_HZ
        near = (power > 0.8 * power[WAVELENGTH_UM > 30].max()) & (WAVELENGTH_UM > 30)
        return np.exp(np.log(WAVELENGTH_UM[near]).mean())

    assert find_peak_um(0) == pytest.approx(135, rel=0.1)  # Milky Way cirrus
    assert find_peak_um(0) / find_peak_um(2) == pytest.approx(100 ** (1 / 6), rel=0.07)


def test_only_compact_starbursts_are_opaque_in_the_far_infrared():
    def compute_spectral_index(**values):
        f_nu = compute_sed("starburst", STARBURST, log_u=3, **values)
        return np.log(interpolate_flux(100, f_nu) / interpolate_flux(150, f_nu)) / np.log(1.5)

    assert compute_spectral_index(log_tau=-1) - compute_spectral_index(log_tau=0.9) > 0.4
    cirrus = [compute_sed("starburst", STARBURST, log_u=0, log_tau=tau) for tau in (-1, 0.5)]
    thin, dusty = (interpolate_flux(250, f_nu) / interpolate_flux(500, f_nu) for f_nu in cirrus)
    assert dusty == pytest.approx(thin, rel=0.01)


def test_silicates_go_from_emission_to_deep_absorption():
    assert 0.1 < compute_silicate_strength(compute_sed("torus", TORUS)) < 0.6
    assert compute_silicate_strength(compute_sed("torus", TORUS, log_tau=0.9)) < -4
    assert (
        compute_silicate_strength(compute_sed("starburst", STARBURST, log_warm=-0.2, log_tau=0.8))
        < -2
    )


def test_wise_colours_separate_stars_starbursts_and_quasars():
    # W1 - W2 > 0.8 is the usual cut for AGN.
    stars = compute_sed("stars", temperature=3700, av=0, log_dust=-3)
    assert compute_colour("twomass_J", "twomass_H", stars) == pytest.approx(0.7, abs=0.08)
    assert compute_colour("twomass_H", "twomass_Ks", stars) == pytest.approx(0.22, abs=0.05)
    assert compute_colour("wise_w1", "wise_w2", stars) == pytest.approx(-0.03, abs=0.05)
    disc = stars + 0.5 * compute_sed("starburst", STARBURST, log_pah=-0.7, log_tau=-1)
    assert 0 < compute_colour("wise_w1", "wise_w2", disc) < 0.4
    assert 2.5 < compute_colour("wise_w2", "wise_w3", disc) < 4.5
    assert compute_colour("wise_w1", "wise_w2", compute_sed("torus", TORUS)) > 0.8


def test_starburst_subcomponents_are_positive():
    colder = compute_sed(
        "starburst", STARBURST, log_u=-1, log_warm=-0.05, log_pah=-0.45, log_tau=-1.3
    )
    warmer = compute_sed(
        "starburst", STARBURST, log_u=0, log_warm=-0.05, log_pah=-0.45, log_tau=-1.3
    )
    assert interpolate_flux(850, colder) > interpolate_flux(850, warmer) > 0


def test_torus_colours_are_redder_than_starlight():
    tori = build_builtin_library("torus").flux[::16]
    assert min(compute_colour("wise_w1", "wise_w2", torus) for torus in tori) > 0.7


@pytest.mark.parametrize(
    ("name", "libraries", "rms"),
    [
        ("IRAS 13120-5453", ("starburst", "stars"), 0.08),
        ("Arp 220", ("starburst", "stars"), 0.14),
        ("Mrk 231", ("starburst", "torus"), 0.06),
        ("PG 1211+143", ("torus",), 0.06),
    ],
)
def test_real_spectra_need_only_the_expected_libraries(shared, name, libraries, rms):
    assert fit_least_squares(*read_farrah_spectra(shared / "data")[name], libraries)[0] < rms


def test_a_star_forming_template_attributes_near_infrared_to_stars(shared):
    path = shared / "data/formats/spectra/Lai2020_1C_akari_spitzer.ecsv"
    rms, (_, torus, stars) = fit_least_squares(
        *bin_spectrum(*np.loadtxt(path, skiprows=7, usecols=(0, 1)).T)
    )
    assert rms < 0.08
    assert torus[:12].mean() < 0.15
    assert stars[:3].mean() > 0.8


def test_a_hot_dusty_galaxy_at_redshift_three(shared):
    row = (shared / "data/formats/photometry/bayesed_input.txt").read_text().splitlines()[2].split()
    bands = [f"wise_w{n}" for n in (1, 2, 3, 4)] + ["herschel_pacs_70", "herschel_pacs_160"]
    bands += [f"herschel_spire_{um}" for um in (250, 350, 500)]
    spikes = np.eye(len(WAVELENGTH_UM))
    response = [
        [b.weights @ np.interp(b.wavelength_um / 3.904, WAVELENGTH_UM, s) for s in spikes]
        for b in map(get_builtin_band, bands)
    ]
    assert fit_least_squares(np.array(row[17:35:2], float), np.transpose(response))[0] < 0.08


def test_circumstellar_dust_gives_the_mid_infrared_excess_of_an_elliptical():
    """NGC 3379 has W3 / W1 = 0.18 in Brown et al. (2014)."""

    def compute_ratio(log_dust):
        f_nu = compute_sed("stars", temperature=4000, av=0, log_dust=log_dust)
        return compute_band_flux("wise_w3", f_nu) / compute_band_flux("wise_w1", f_nu)

    assert compute_ratio(-9) < 0.13
    assert compute_ratio(-3.1) < 0.18 < compute_ratio(-2.25)


def test_hot_dust_needs_a_strong_field():
    def compute_gain(log_u):
        hot, cool = (
            compute_sed("starburst", STARBURST, log_u=log_u, log_warm=-0.2, log_pah=-2.5, log_hot=x)
            for x in (0, -2)
        )
        return interpolate_flux(5, hot) / interpolate_flux(5, cool)

    assert compute_gain(-1) < 1.1 < 2 < compute_gain(2.5)


def test_a_torus_inside_a_closed_screen_conserves_energy():
    """At 1 um only the scattered light escapes, which measures the intrinsic luminosity."""
    clear, buried = (
        compute_sed("torus", TORUS, log_tau=log_tau, log_covering=0) for log_tau in (-9, 0.9)
    )
    assert interpolate_flux(1, buried) / interpolate_flux(1, clear) == pytest.approx(1e-3, rel=0.02)
    assert interpolate_flux(60, buried) > 5 * interpolate_flux(60, clear)
