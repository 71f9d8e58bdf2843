import numpy as np

from sedcat.processors.fast_math import MAX_EXPONENT, apply_exp, apply_tanh


def test_exp_matches_numpy_and_clips():
    values, bias = np.linspace(-200, 200, 40_000, dtype="f4").reshape(2, -1), np.float32([3, -2])
    expected = np.exp((values + bias[:, None]).astype(float).clip(-MAX_EXPONENT, MAX_EXPONENT))
    apply_exp(values, bias)
    np.testing.assert_allclose(values, expected, rtol=1e-5)


def test_tanh_matches_numpy():
    values = np.linspace(-30, 30, 40_000, dtype="f4").reshape(2, -1)
    expected = np.tanh(values.astype(float))
    apply_tanh(values)
    np.testing.assert_allclose(values, expected, atol=3e-7)
