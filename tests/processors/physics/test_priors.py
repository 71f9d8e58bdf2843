import numpy as np
import pytest
from astropy.cosmology import LambdaCDM
from scipy import stats

from sedcat.processors.physics.cosmology import compute_age_gyr
from sedcat.processors.physics.priors import Prior
from sedcat.schemas.settings.fit import CosmologySettings
from sedcat.schemas.settings.priors import PriorSettings


def test_student_t_prior_matches_scipy():
    prior = Prior.from_settings(PriorSettings(student_t=(0.1, 0.3)), -2, 5, name="x")
    reference, unit = stats.t(2, 0.1, 0.3), np.linspace(0, 1, 21)
    values = prior.from_unit(unit)
    low, high = reference.cdf([-2, 5])
    assert values == pytest.approx(reference.ppf(low + unit * (high - low)))
    assert prior.to_unit(values) == pytest.approx(unit)
    assert np.diff(prior.log_density(values)) == pytest.approx(np.diff(reference.logpdf(values)))


@pytest.mark.parametrize(("matter", "vacuum"), [(0.3, 0.7), (1, 0), (0.25, 0.5)])
def test_the_age_of_the_universe_matches_astropy(matter, vacuum):
    redshifts = np.array([0, 0.5, 3, 12])
    ages = compute_age_gyr(redshifts, CosmologySettings(omega_m=matter, omega_lambda=vacuum))
    assert ages == pytest.approx(LambdaCDM(70, matter, vacuum).age(redshifts).value, rel=1e-5)
