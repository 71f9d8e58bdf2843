from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from sedcat.processors.models.panchromatic.histories import HISTORIES
from sedcat.processors.models.panchromatic.stellar_grid import AGE_EDGES_GYR

UNIVERSE_GYR = 9.0


def compute_fractions(name, values, edges=AGE_EDGES_GYR, universe_gyr=UNIVERSE_GYR):
    masses = HISTORIES[name].compute_masses(edges, np.array([values]), np.array([universe_gyr]))
    return masses[:, 0] / masses.sum()


@pytest.mark.parametrize("name", ["exponential", "delayed", "delayed_burst"])
@given(st.floats(0.15, 1), st.floats(0.3, 50), st.floats(0.01, 0.6), st.floats(-2, 2))
def test_parametric_masses_match_quadrature(name, age_fraction, tau, burst_age, log_ratio):
    age = age_fraction * UNIVERSE_GYR

    def compute_sfr(lookback):
        is_burst = name == "delayed_burst" and lookback < burst_age
        time = age - (burst_age if is_burst else lookback)
        return time ** (name != "exponential") * np.exp(-time / tau) * 10 ** (log_ratio * is_burst)

    edges = AGE_EDGES_GYR.clip(max=age)
    expected = np.array(
        [
            quad(compute_sfr, low, high, points=[np.clip(burst_age, low, high)])[0]
            for low, high in pairwise(edges)
        ]
    )
    fractions = compute_fractions(name, [age_fraction, tau, burst_age, log_ratio])
    assert fractions == pytest.approx(expected / expected.sum(), rel=2e-3, abs=1e-8)


def test_continuity_ratios_apply_between_adjacent_bins():
    log_ratios = [0.5, -0.2, 0.1, 0, 1, -0.7]
    edges = np.append([0, 0.03], np.geomspace(0.1, UNIVERSE_GYR, 6))
    log_sfr = np.log10(compute_fractions("continuity", log_ratios, edges) / np.diff(edges))
    assert -np.diff(log_sfr) == pytest.approx(log_ratios, abs=1e-3)


@pytest.mark.parametrize("name", HISTORIES)
@given(st.floats(0.1, 14), st.lists(st.floats(0, 1), min_size=6, max_size=6))
def test_no_stars_are_older_than_the_universe(name, universe_gyr, unit):
    parameters = zip(HISTORIES[name].parameters, unit, strict=False)
    values = [p.low + u * (p.high - p.low) for p, u in parameters]
    edges = np.array([0, universe_gyr * 1.0001, 100])
    assert compute_fractions(name, values, edges, universe_gyr).tolist() == [1, 0]
