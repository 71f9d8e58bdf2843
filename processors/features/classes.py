"""The nine classes of the diagram of Spoon et al. (2007)."""

import numpy as np
from numpy.typing import NDArray

EW_BOUNDS_UM = (0.07, 0.45)
"""Equivalent widths of the 6.2 um band that separate A from B, and B from C."""
STRENGTH_BOUNDS = (-0.8, -2.4)
"""Silicate strengths that separate 1 from 2, and 2 from 3."""

_NAMES = np.array([[row + column for column in "ABC"] for row in "123"])


def assign_spoon_class(
    ew_um: NDArray[np.float64], strength: NDArray[np.float64]
) -> NDArray[np.str_]:
    """Names such as "2B", from the 6.2 um equivalent width and the silicate strength."""
    return _NAMES[np.digitize(strength, STRENGTH_BOUNDS), np.digitize(ew_um, EW_BOUNDS_UM)]
