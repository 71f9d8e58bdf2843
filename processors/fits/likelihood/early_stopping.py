"""Detection of fits whose luminosity cannot reach the data, as with a redshift of 1e-9.

The posterior of such a fit is a spike in a corner of the prior. Resolving it takes hundreds of
times the usual number of likelihood calls, and the result has no use. A model that only has the
wrong shape is not stopped, because model comparison needs its evidence.
"""

from dataclasses import dataclass

import numpy as np

from sedcat.processors.arrays import Float64Array

_MIN_REDUCED_CHI2 = 10.0
_MAX_SCALE_ERROR = 10.0
_MIN_IMPROVEMENT_FACTOR = 2.0
_STALL_CALL_COUNT = 15_000


@dataclass
class StallDetector:
    """Tracks whether the best sample has stalled at over `_MAX_SCALE_ERROR` from `flux` (B,)."""

    flux: Float64Array
    _reference_chi2: float = np.inf
    _min_chi2: float = np.inf
    _calls_since_improvement: int = 0
    _least_squares_scale: float = 1.0

    def record_batch(
        self, chi2: Float64Array, prediction: Float64Array, variance: Float64Array
    ) -> None:
        """Update from `chi2` (n,), and `prediction` and `variance` (B, n)."""
        self._calls_since_improvement += len(chi2)
        best = chi2.argmin()
        if not chi2[best] < self._min_chi2:
            return
        self._min_chi2 = chi2[best]
        weighted = prediction[:, best] / variance[:, best]
        norm = weighted @ prediction[:, best] + 1e-300
        self._least_squares_scale = float(weighted @ self.flux / norm)
        if self._min_chi2 < self._reference_chi2 / _MIN_IMPROVEMENT_FACTOR:
            self._reference_chi2, self._calls_since_improvement = self._min_chi2, 0

    @property
    def is_stalled(self) -> bool:
        return (
            self._calls_since_improvement >= _STALL_CALL_COUNT
            and self._min_chi2 > _MIN_REDUCED_CHI2 * len(self.flux)
            and not 1 / _MAX_SCALE_ERROR < self._least_squares_scale < _MAX_SCALE_ERROR
        )
