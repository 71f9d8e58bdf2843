import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedcat.processors.physics.bands import build_band
from sedcat.schemas.errors import SedcatError


@given(st.floats(0.2, 500), st.floats(1.001, 3), st.floats(1.5, 5))
def test_top_hat_matches_analytic_power_law_integral(low, ratio, power):
    high = low * ratio
    means = {
        "photon": (high**power - low**power) / power / np.log(ratio),
        "energy": (high ** (power - 1) - low ** (power - 1)) / (power - 1) / (1 / low - 1 / high),
    }
    for detector, mean in means.items():
        band = build_band("box", [low, high], [1, 1], detector=detector)
        assert band.weights @ band.wavelength_um**power == pytest.approx(mean, rel=3e-4)


@given(st.permutations(range(6)), st.floats(1e-6, 1e6))
def test_band_is_invariant_to_order_scale_and_padding(order, scale):
    wavelength, response = np.array([1, 9, 10, 11, 12, 500]), np.array([0, 0, 1, 0.5, 0, 0])
    plain = build_band("a", wavelength[1:-1], response[1:-1], detector="photon")
    other = build_band("a", wavelength[order], scale * response[order], detector="photon")
    assert other.weights == pytest.approx(plain.weights)
    assert other.wavelength_um == pytest.approx(plain.wavelength_um)


@pytest.mark.parametrize(
    ("wavelength", "response", "options", "message"),
    [
        ([1, 2], [0, 0], {}, "some positive response"),
        ([1, 1], [1, 1], {}, "two wavelengths"),
        ([0, 2], [1, 1], {}, "positive wavelength"),
        ([1, 2], [1, np.nan], {}, "every row"),
        ([1, 2, 3], [1, -99, 1], {}, "too negative"),
        ([1, 2], [1, 1], {"nominal_um": 15_000}, "outside its curve"),
        ([1, 2], [1, 1], {"reference": "vega"}, "Choose from"),
    ],
)
def test_invalid_curves_are_rejected(wavelength, response, options, message):
    with pytest.raises(SedcatError, match=message):
        build_band("bad", wavelength, response, detector="photon", **options)
