"""Mean fluxes in the rest-frame windows from which every feature is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.physics.binning import Segment, bin_segments, estimate_missing_errors

Window = tuple[float, float]
"""Lower and upper wavelength, in um."""

N_DRAWS = 2000
MIN_SNR = 2.0


@dataclass(frozen=True)
class WindowFluxes:
    """For each window, (1 + N_DRAWS,): its measured mean flux, then draws from its error."""

    draws: dict[Window, Float64Array]
    detected: set[Window]

    @classmethod
    def from_segments(cls, segments: Sequence[Segment], windows: Sequence[Window]) -> WindowFluxes:
        """The windows must not overlap. One that is not fully covered is NaN."""
        edges = np.unique(windows)
        binned = bin_segments(map(estimate_missing_errors, segments), edges)
        bins = np.searchsorted(edges, [low for low, _ in windows])
        flux, error = binned.flux[bins], binned.error[bins]
        # The same draws for every object, so that equal spectra get equal errors.
        noise = np.random.default_rng(0).standard_normal((len(windows), 1 + N_DRAWS))
        noise[:, 0] = 0
        draws = flux[:, None] + error[:, None] * noise
        detected = set(compress(windows, flux > MIN_SNR * error))
        return cls(dict(zip(windows, draws, strict=True)), detected)

    def get_log_flux(self, window: Window) -> Float64Array:
        """Natural logarithms; NaN unless the window's flux is detected."""
        draws = self.draws[window]
        if window not in self.detected:
            return np.full_like(draws, np.nan)
        return np.asarray(np.log(np.maximum(draws, 1e-3 * draws[0])))

    def interpolate_log_continuum(
        self, anchors: Sequence[Window], wavelength_um: float
    ) -> Float64Array:
        """The logarithm of the log-log polynomial through the anchors: a power law for two."""
        offsets = np.log(np.mean(anchors, axis=1) / wavelength_um)
        weights = np.linalg.inv(np.vander(offsets))[-1]
        return np.asarray(weights @ [self.get_log_flux(anchor) for anchor in anchors])
