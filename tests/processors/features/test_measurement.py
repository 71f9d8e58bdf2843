import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat.processors.features.classes import assign_spoon_class
from sedcat.processors.features.measurement import measure_features
from tests.support.spectral_features import (
    FEATURES,
    TRUTHS,
    WAVELENGTH_UM,
    compute_model_flux,
    measure_farrah_features,
    measure_noisy_copies,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def make_segment(flux, keep=slice(None), wavelength=WAVELENGTH_UM):
    return wavelength[keep], flux[keep], np.abs(flux[keep]) / 50


def list_missing_features(row):
    return [name for name in FEATURES if np.isnan(row[name])]


@pytest.mark.parametrize("slope", [-2, 0, 3])
def test_a_power_law_has_no_features(slope):
    row = measure_features([make_segment(WAVELENGTH_UM**slope)])
    assert [row[name] for name in FEATURES] == pytest.approx([0, 0, 0], abs=1e-3)


@pytest.mark.parametrize("wavelength", [WAVELENGTH_UM, np.geomspace(4.9, 28, 8000)])
@pytest.mark.parametrize("width", [0.05, 0.6])
def test_band_widths_are_recovered_at_any_sampling(width, wavelength):
    row = measure_features(
        [make_segment(compute_model_flux(width, width, 0, wavelength), wavelength=wavelength)]
    )
    assert [row["pah62_ew_um"], row["pah112_ew_um"]] == pytest.approx([width] * 2, rel=0.04)


@pytest.mark.parametrize(
    ("kind", "continuum", "name"),
    [
        ("quasar", "continuum", "1A"),
        ("composite", "pah", "1B"),
        ("starburst", "pah", "2C"),
        ("buried", "absorption", "3A"),
    ],
)
def test_each_kind_gets_its_continuum_strength_and_class(kind, continuum, name):
    row = measure_features([make_segment(compute_model_flux(*TRUTHS[kind]))])
    assert (row["silicate_continuum"], row["spoon_class"]) == (continuum, name)
    assert row["silicate_strength"] == pytest.approx(TRUTHS[kind][2], rel=0.04, abs=0.04)


@pytest.mark.parametrize(("strength", "limit"), [(0.5, 0.01), (-1, 0.02), (-3.5, 0.06)])
def test_the_silicate_wing_adds_little_to_the_band_on_it(strength, limit):
    assert (
        abs(measure_features([make_segment(compute_model_flux(0, 0, strength))])["pah112_ew_um"])
        < limit
    )


def test_ice_does_not_inflate_the_width():
    ice = np.where((WAVELENGTH_UM > 5.8) & (WAVELENGTH_UM < 6.7), 0.5, 0)
    row = measure_features(
        [make_segment(compute_model_flux(0.3, 0, -1.5) - ice * compute_model_flux(0, 0, -1.5))]
    )
    assert row["ice_correction"] == pytest.approx(2, rel=0.02)
    assert row["pah62_ew_um"] == pytest.approx(0.3, rel=0.04)


@pytest.mark.parametrize(("with_errors", "max_ratio"), [(True, 1.25), (False, 1.5)])
def test_errors_cover_the_scatter(with_errors, max_ratio):
    rows = measure_noisy_copies(TRUTHS["composite"], 20, 300, with_errors)
    assert set(rows["errors_estimated"]) == {not with_errors}
    for name in FEATURES:
        assert 0.9 < rows[f"{name}_error"].median() / rows[name].std() < max_ratio


def test_class_probability_is_one_half_on_a_boundary():
    row = measure_features([make_segment(compute_model_flux(0.07, 0, 0))])
    assert row["spoon_class_probability"] == pytest.approx(0.5, abs=0.1)


def test_all_nine_classes():
    width, strength = np.meshgrid([-0.01, 0.2, 0.7], [0.4, -1.0, -3.0])
    assert " ".join(assign_spoon_class(width, strength).ravel()) == "1A 1B 1C 2A 2B 2C 3A 3B 3C"


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 7, ["pah62_ew_um", "silicate_strength"]),
        (6.1, 6.4, ["pah62_ew_um"]),
        (9, 10.0, ["silicate_strength"]),
        (11.1, 11.6, ["pah112_ew_um"]),
        (13, 99, ["silicate_strength"]),
        (0, 99, list(FEATURES)),
    ],
)
def test_features_in_a_coverage_gap_are_missing(low, high, expected):
    keep = np.abs(WAVELENGTH_UM - (low + high) / 2) > (high - low) / 2
    row = measure_features([make_segment(compute_model_flux(*TRUTHS["composite"]), keep)])
    assert list_missing_features(row) == expected
    assert (row["spoon_class"] is None) == (expected != ["pah112_ew_um"])


@pytest.mark.parametrize("level", [0.0, -1.0, 1e-3])
def test_an_undetected_continuum_gives_no_features(level):
    ones = np.ones_like(WAVELENGTH_UM)
    assert list_missing_features(measure_features([(WAVELENGTH_UM, level * ones, ones)])) == list(
        FEATURES
    )


@given(scale=st.floats(1e-8, 1e8), seed=st.integers(0, 1000), with_errors=st.booleans())
def test_flux_scale_and_row_order_change_nothing(scale, seed, with_errors):
    generator = np.random.default_rng(seed)
    flux = compute_model_flux(*TRUTHS["starburst"]) * generator.normal(1, 0.03, WAVELENGTH_UM.size)
    error = flux * (0.03 if with_errors else np.nan)
    order = generator.permutation(flux.size)
    row = measure_features([(WAVELENGTH_UM[order], scale * flux[order], scale * error[order])])
    assert row == pytest.approx(measure_features([(WAVELENGTH_UM, flux, error)]))


def test_segments_are_combined():
    flux = compute_model_flux(*TRUTHS["starburst"])
    row = measure_features(
        [make_segment(flux, WAVELENGTH_UM < 10), make_segment(flux, WAVELENGTH_UM > 9.8)]
    )
    whole = measure_features([make_segment(flux)])
    assert [row[name] for name in FEATURES] == pytest.approx([whole[name] for name in FEATURES])


def test_real_galaxies(shared):
    rows = measure_farrah_features(shared)
    arp220, quasar = rows["Arp 220"], rows["3C 273"]
    assert (arp220["silicate_continuum"], arp220["spoon_class"]) == ("absorption", "3B")
    assert arp220["silicate_strength"] < -3
    assert quasar["silicate_strength"] > 3 * quasar["silicate_strength_error"]
    assert quasar["spoon_class"] == "1A"
    no_pah = rows["IRAS 08572+3915"]
    assert no_pah["pah112_ew_um"] < no_pah["pah112_ew_um_error"] < 0.1
    assert not any(map(list_missing_features, rows.values()))


def test_a_flux_step_between_overlapping_segments_is_removed():
    flux = compute_model_flux(*TRUTHS["starburst"])
    segments = [
        make_segment(flux, WAVELENGTH_UM < 14.4),
        make_segment(1.3 * flux, WAVELENGTH_UM > 13.9),
    ]
    row, expected = measure_features(segments), measure_features([make_segment(flux)])
    assert [row[name] for name in FEATURES] == pytest.approx([expected[name] for name in FEATURES])


@pytest.mark.parametrize("depth", [1, 2, 4])
@pytest.mark.parametrize("profile", ["gaussian", "drude"])
def test_a_silicate_trough_alone_gives_no_significant_pah_emission(depth, profile):
    flux = compute_model_flux(0, 0, -depth)
    if profile == "drude":
        flux = np.exp(-depth / (1 + ((WAVELENGTH_UM / 9.7 - 9.7 / WAVELENGTH_UM) / 0.25) ** 2))
    row = measure_features([(WAVELENGTH_UM, flux, flux / 1000)])
    assert abs(row["pah112_ew_um"]) < 1.2 * row["pah112_ew_um_error"]
