"""Rest wavelengths at which a spectrum is not fitted.

Emission lines depend on ionisation and shocks, and absorption bands on the composition of ices and
gas. No dust library predicts them, and they would dominate the residuals of a good continuum fit.
"""

import numpy as np

from sedcat.processors.physics.bands import Band
from sedcat.processors.physics.priors import Prior

MASKED_FEATURES_UM = {
    "H2O ice stretch": (2.95, 3.15),
    "Br alpha": (4.05, 4.05),
    "CO2 ice": (4.27, 4.27),
    "CO gas": (4.55, 4.8),
    "[Ar II], H2 S(5) and aliphatic C-H": (6.85, 6.99),
    "H2 S(3)": (9.66, 9.66),
    "[S IV]": (10.51, 10.51),
    "[Ne II]": (12.81, 12.81),
    "[Ne V]": (14.32, 14.32),
    "[Ne III]": (15.56, 15.56),
    "H2 S(1)": (17.03, 17.03),
    "[S III] 19": (18.71, 18.71),
    "[O IV]": (25.89, 25.89),
    "[S III] 33 and [Si II]": (33.48, 34.82),
}
# In ln(wavelength).
_LINE_HALF_WIDTH, _MAX_BIN_WIDTH, _MAX_REDSHIFT_RANGE = 0.005, 0.1, 0.05


def is_masked(band: Band, redshift: Prior) -> bool:
    """Whether a bin can hold a masked feature. Wide bins and uncertain redshifts dilute them."""
    log_um = np.log(band.wavelength_um[[0, -1]])
    shifts = np.log1p([redshift.high, redshift.low])
    if np.ptp(log_um) > _MAX_BIN_WIDTH or np.ptp(shifts) > _MAX_REDSHIFT_RANGE:
        return False
    first, last = np.exp(log_um - shifts + [-_LINE_HALF_WIDTH, _LINE_HALF_WIDTH])
    return any(low <= last and high >= first for low, high in MASKED_FEATURES_UM.values())
