"""Quoted fluxes against the colour corrections and zero points that the instruments publish."""

import numpy as np
import pytest
from astropy import units
from astropy.modeling.models import BlackBody
from sedpy import observate

from sedcat.processors.physics.bands import get_builtin_band, list_builtin_bands
from sedcat.processors.physics.bands.vega import compute_vega_flux_jy
from tests.support.bands import compute_outline_errors, compute_w4_ratios, read_measured_band


def make_greybody(temperature, beta=0):
    return lambda um: BlackBody(temperature * units.K)(um * units.um).value * um**-beta


def make_power_law(alpha):
    return lambda um: um ** -float(alpha)


def compute_correction(name, f_nu):
    """Quoted flux over the true one at the nominal wavelength."""
    band = get_builtin_band(name)
    return band.weights @ f_nu(band.wavelength_um) / f_nu(band.nominal_um)


# WISE's colour corrections for f_nu ~ nu^alpha.
WISE = {
    3: (1.0283, 1.0206, 1.1344, 1.0142),
    2: (1.0084, 1.0066, 1.0088, 1.0013),
    0: (0.9907, 0.9935, 0.9169, 0.9905),
    -2: (1, 1, 1, 1),
    -4: (1.0347, 1.0265, 1.2687, 1.0319),
}
# Poglitsch et al. (2010), Table 3.
PACS = [
    (make_greybody(10_000), (1.02, 1.03, 1.07)),
    (make_greybody(100), (0.99, 1.01, 1.04)),
    (make_greybody(50), (0.98, 0.99, 1.01)),
    (make_greybody(20), (1.22, 1.04, 0.96)),
    (make_greybody(15), (1.61, 1.16, 0.99)),
    (make_power_law(-3), (1.04, 1.04, 1.06)),
    (make_power_law(3), (1.04, 1.07, 1.14)),
]
# Factors that multiply SPIRE's point-source fluxes, for beta = 2 (A&A, aa19216-12, Table 2).
SPIRE = {10: (1.023, 0.995, 0.959), 20: (0.955, 0.938, 0.896), 30: (0.924, 0.917, 0.876)}
# JAXA's K_const.
FIS = {"N60": 1.000938, "Wide-S": 1.075699, "Wide-L": 0.963761, "N160": 0.992297}


@pytest.mark.parametrize("alpha", WISE)
def test_wise_colour_corrections(alpha):
    found = [compute_correction(f"wise_w{n}", make_power_law(alpha)) for n in (1, 2, 3)]
    assert found == pytest.approx(WISE[alpha][:3], rel=0.005)


@pytest.mark.parametrize(("f_nu", "published"), PACS)
def test_pacs_colour_corrections(f_nu, published):
    found = [compute_correction(f"herschel_pacs_{um}", f_nu) for um in (70, 100, 160)]
    assert found == pytest.approx(published, rel=0.025)


@pytest.mark.parametrize("temperature", SPIRE)
def test_spire_colour_corrections(temperature):
    f_nu = make_greybody(temperature, beta=2)
    found = [1 / compute_correction(f"herschel_spire_{um}", f_nu) for um in (250, 350, 500)]
    assert found == pytest.approx(SPIRE[temperature], rel=0.003)


@pytest.mark.parametrize("file", FIS)
def test_energy_responses_of_akari(shared, file):
    real = read_measured_band(shared / f"data/filters/{file}.dat")
    assert real.weights.sum() == pytest.approx(FIS[file], rel=3e-4)
    assert compute_correction(real.name, make_power_law(0)) == pytest.approx(FIS[file], rel=5e-3)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("spitzer_irac_ch4", make_power_law(-1)),
        ("iras_25", make_power_law(-1)),
        ("spitzer_mips_24", make_greybody(10_000)),
        ("spitzer_mips_160", make_greybody(10_000)),
        ("jwst_f2100w", make_power_law(0)),
    ],
)
def test_the_reference_spectrum_needs_no_correction(name, reference):
    assert compute_correction(name, reference) == pytest.approx(1, rel=1e-6)


def test_vega_gives_the_published_zero_points():
    # W4 is left out: WISE's own calibration departs from Vega's spectrum there.
    names = [
        n for n in list_builtin_bands() if get_builtin_band(n).published_vega_jy and n != "wise_w4"
    ]
    assert len(names) == 11
    for band in map(get_builtin_band, names):
        vega = band.weights @ compute_vega_flux_jy(band.wavelength_um)
        assert vega == pytest.approx(band.vega_jy, rel=0.03), band.name


@pytest.mark.parametrize("name", ["sdss_g0", "bessell_V", "galex_NUV", "jwst_f444w", "jwst_f770w"])
def test_ab_bands_agree_with_sedpy(name):
    theirs, ours = observate.Filter(name), get_builtin_band(name)
    angstrom = np.geomspace(1e3, 2e5, 20_000)
    f_lambda = (angstrom / 1e4) ** 3 * 3631e-23 * 2.998e18 / angstrom**2
    magnitude = -2.5 * np.log10(ours.weights @ ours.wavelength_um**3)
    assert magnitude == pytest.approx(theirs.ab_mag(angstrom, f_lambda), abs=0.002)
    assert ours.nominal_um == pytest.approx(theirs.wave_pivot / 1e4, rel=0.003)
    assert 2.5 * np.log10(ours.vega_jy / 3631) == pytest.approx(theirs.ab_to_vega, abs=0.003)


def test_every_sedpy_filter_is_a_band():
    expected = {n for n in observate.list_available_filters() if not n.startswith("spherex")}
    assert expected < set(list_builtin_bands())
    for band in map(get_builtin_band, list_builtin_bands()):
        assert (np.diff(band.wavelength_um) > 0).all(), band.name
        assert (band.weights > 0).all(), band.name
        assert 0.8 < band.weights.sum() < 1.2, band.name


def test_spherex_channels_step_along_the_detector():
    nominal = [get_builtin_band(f"spherex_band4_ch{n:02}").nominal_um for n in range(1, 18)]
    assert nominal == sorted(nominal)
    assert (nominal[0], nominal[-1]) == pytest.approx((2.42, 3.82), rel=0.03)


def test_outline_bands_match_measured_curves_within_three_percent(shared):
    errors = compute_outline_errors(shared / "data/filters", 50)
    assert len(errors) == 12
    for name, error in errors.items():
        assert np.percentile(np.abs(error), 95) < 0.03, name


def test_w4_preserves_stellar_fluxes_and_raises_red_fluxes():
    assert compute_correction("wise_w4", make_power_law(2)) == pytest.approx(WISE[2][3], rel=0.002)
    # Stretching a response by s multiplies the signal of f_nu ~ nu^alpha by s^-alpha.
    for alpha, published in WISE.items():
        expected = published[3] * 1.033 ** (2 - alpha)
        assert compute_correction("wise_w4", make_power_law(alpha)) == pytest.approx(
            expected, rel=0.005
        )


def test_w4_matches_irs_spectra_of_red_galaxies(shared):
    ratios = compute_w4_ratios(shared / "data/brown2014")
    assert len(ratios) > 20
    assert np.median(ratios) == pytest.approx(1, abs=0.04)
