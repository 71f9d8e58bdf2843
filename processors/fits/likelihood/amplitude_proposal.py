"""The proposal distribution of one amplitude, for a Gaussian likelihood and a log-uniform prior.

It is a mixture of three parts. The plateau, below a knee, covers amplitudes too small to affect
the likelihood. The main peak is at the least-squares value. The secondary peak covers the case in
which the component replaces another of similar shape. Both peaks are Student's t distributions
with two degrees of freedom.

A share prior has little mass far below the host's amplitude. The plateau follows it by being
log-uniform in amplitude + `offset`.
"""

import math

from sedcat.processors.fits.likelihood.kernels import compiled

_MIN_PLATEAU_MASS = 0.003
_PEAK_WIDTH_FACTOR = 0.9 * math.sqrt(2)

Peak = tuple[float, float, float, float]
"""Centre, width, and the `_compute_centred_cdf` at each end of its range."""


@compiled
def draw_amplitude(
    unit: float,
    mean: float,
    sigma: float,
    secondary: tuple[float, float, float],
    low: float,
    high: float,
    offset: float,
) -> tuple[float, float]:
    """Return the amplitude for a uniform `unit`, and the proposal density per ln(amplitude).

    `secondary` is the secondary peak's mass relative to the plateau's, its mean and its sigma.
    """
    t = mean / sigma
    knee = low + 0.6 * sigma / (1 + abs(mean - low) / sigma) + 1e-9 * low
    if knee < 0.99 * high:
        typical = 2 * knee + 0.5 * max(mean, 0)
        span = math.log1p((knee - low) / (low + offset))
        plateau = _estimate_plateau_mass(t, span * (1 + offset / typical))
    else:  # No allowed amplitude affects the likelihood.
        span, plateau = 0.97 * math.log1p((high - low) / (low + offset)), 0.97
        knee = low + (low + offset) * math.expm1(span)
    secondary_mass = secondary[0] * plateau / (1 + secondary[0] * plateau)
    plateau *= 1 - secondary_mass
    main_mass = 1 - plateau - secondary_mass

    if t < 0:
        main_peak = _create_peak(knee, sigma / (1 + (knee - mean) / sigma), knee, high)
    elif mean > high:
        main_peak = _create_peak(high, sigma / (1 + (mean - high) / sigma), knee, high)
    else:
        main_peak = _create_peak(
            max(mean - sigma * t / max(1, t * t), knee), _PEAK_WIDTH_FACTOR * sigma, knee, high
        )
    secondary_peak = (
        _create_peak(min(secondary[1], high), _PEAK_WIDTH_FACTOR * secondary[2], low, high)
        if secondary_mass
        else main_peak
    )

    if unit < plateau:
        amplitude = low + (low + offset) * math.expm1(span * unit / plateau)
    elif unit <= 1 - secondary_mass:
        amplitude = min(max(_compute_quantile(main_peak, (unit - plateau) / main_mass), knee), high)
    else:
        amplitude = min(
            max(_compute_quantile(secondary_peak, 1 - (1 - unit) / secondary_mass), low), high
        )
    if amplitude < knee:
        density = plateau * amplitude / (span * (amplitude + offset))
    else:
        density = main_mass * _compute_density(main_peak, amplitude)
    return amplitude, density + secondary_mass * _compute_density(
        secondary_peak, amplitude
    ) if secondary_mass else density


@compiled
def _estimate_plateau_mass(t: float, span: float) -> float:
    if t > 4.5:
        return _MIN_PLATEAU_MASS
    # An approximation to the main peak's mass divided by the plateau's height.
    main_peak = 0.5 if t < 0 else math.exp(0.5 * t * t) * (0.5 + t * (1.1 + t)) / (1 + 0.4 * t**3)
    return min(max(span / (span + main_peak), _MIN_PLATEAU_MASS), 0.97)


@compiled
def _compute_centred_cdf(offset: float, width: float) -> float:
    """Return 2 * CDF - 1."""
    return offset / math.sqrt(width * width + offset * offset)


@compiled
def _create_peak(centre: float, width: float, low: float, high: float) -> Peak:
    return (
        centre,
        width,
        _compute_centred_cdf(low - centre, width),
        _compute_centred_cdf(high - centre, width),
    )


@compiled
def _compute_quantile(peak: Peak, unit: float) -> float:
    centre, width, first, last = peak
    centred_cdf = first + (last - first) * unit
    return centre + width * centred_cdf / math.sqrt(max(1 - centred_cdf * centred_cdf, 1e-15))


@compiled
def _compute_density(peak: Peak, amplitude: float) -> float:
    centre, width, first, last = peak
    square = width * width + (amplitude - centre) ** 2
    return amplitude * width * width / (square * math.sqrt(square) * (last - first))
