"""Slow reference values of log10 R (Farrah et al. 2009, eq. A29), sharing no code with sedcat."""

import numpy as np
from scipy import special, stats

LOG_CUTOFF = 16.0
"""Grid cells this far below the maximum of the log integrand are negligible."""


def integrate_printed_equation(flux_a, error_a, flux_b, error_b, opacity, max_column):
    """Gauss-Legendre quadrature over all four variables as printed. For a few noisy bins only."""
    dust, dust_weight = special.roots_sh_legendre(14)
    share, share_weight = special.roots_sh_legendre(120)
    level, level_weight = special.roots_sh_legendre(48)
    dust_share, column = dust[:, None, None], max_column * dust[None, :, None]
    different, same = 1.0, 1.0
    for a, sigma_a, b, sigma_b, k in zip(flux_a, error_a, flux_b, error_b, opacity, strict=True):
        gain_a = share * np.exp(-k * dust_share * column)
        gain_b = (1 - share) * np.exp(-k * (1 - dust_share) * column)
        upper = (max(a, 0) + max(b, 0) + 6 * (sigma_a + sigma_b)) / (gain_a + gain_b)
        residual_a = ((gain_a * upper)[..., None] * level - a) / sigma_a
        residual_b = ((gain_b * upper)[..., None] * level - b) / sigma_b
        likelihood = upper * (np.exp(-0.5 * (residual_a**2 + residual_b**2)) @ level_weight)
        different, same = different * (likelihood @ share_weight), same * likelihood
    numerator = dust_weight @ different @ dust_weight
    return np.log10(numerator / (dust_weight @ (same @ share_weight) @ dust_weight))


def integrate_reduced_equation(flux_a, error_a, flux_b, error_b, opacity, max_column):
    """Midpoint rule on adaptively refined grids, over the equation reduced to two dimensions.

    The variables are the column difference and the log of the observed flux ratio A / B.
    """
    rate, mean_opacity = opacity.sum() / 2, opacity.mean()
    assert rate * max_column < 700, "the exponential integral would overflow"
    max_log_ratio = 15 + opacity.max() * max_column

    def compute_log_likelihood(log_ratio):
        """Each bin's likelihood at ln(A / B) = `log_ratio` (..., B), integrated over A + B > 0."""
        x, y = special.expit(log_ratio) / error_a, special.expit(-log_ratio) / error_b
        norm, snr_a, snr_b = np.hypot(x, y), flux_a / error_a, flux_b / error_b
        along, across = (x * snr_a + y * snr_b) / norm, (y * snr_a - x * snr_b) / norm
        return stats.norm.logcdf(along) - across**2 / 2 - np.log(norm)

    def transform_column(t):
        """Column difference at -1 < t < 1, and ln(dust weight * Jacobian), zero at -1, 0 and 1."""
        delta = max_column * np.sign(t) * np.sin(np.pi * t / 2) ** 2
        weight = special.expi(rate * max_column) - special.expi(rate * np.abs(delta))
        return delta, np.log(np.maximum(weight, 1e-300)) + np.log(np.abs(np.sin(np.pi * t)))

    def compute_log_same(t, mean_log_ratio):
        delta, log_weight = transform_column(t)
        logit, depth = mean_log_ratio + mean_opacity * delta, np.outer(delta, opacity)
        log_f, log_rest = special.log_expit(logit), special.log_expit(-logit)
        log_gain = np.logaddexp(log_f[:, None] - depth / 2, log_rest[:, None] + depth / 2)
        log_bins = compute_log_likelihood(logit[:, None] - depth) - log_gain
        return log_weight + log_f + log_rest + log_bins.sum(axis=1)

    # Shrink each bin's grid of flux ratios to the support of its likelihood.
    nodes = np.linspace(-max_log_ratio, max_log_ratio, 600)[:, None] + 0 * opacity
    for _ in range(3):
        values, step = compute_log_likelihood(nodes), nodes[1] - nodes[0]
        support = np.where(values > values.max(axis=0) - 2 * LOG_CUTOFF, nodes, np.nan)
        nodes = np.linspace(np.nanmin(support, 0) - step, np.nanmax(support, 0) + step, len(nodes))
    values, share_a, share_b = compute_log_likelihood(nodes), *special.expit([nodes, -nodes])
    log_scale = values.max(axis=0)
    weights = np.exp(values - log_scale) * share_a * share_b * (nodes[1] - nodes[0])

    def compute_log_different(t):
        delta, log_weight = transform_column(t)
        gains = np.exp(np.outer(delta, opacity) / 2)
        bins = [(weights / (share_a * gain + share_b / gain)).sum(axis=0) for gain in gains]
        return log_weight + np.log(bins).sum(axis=1) + log_scale.sum()

    numerator = _integrate_log(compute_log_different, [1], [64], min_cell_count=60)
    denominator = _integrate_log(compute_log_same, [1, max_log_ratio], [48, 128], 3000)
    return (numerator - denominator) / np.log(10)


def _integrate_log(log_integrand, half_widths, shape, min_cell_count):
    """ln of the integral over a box. Bisects the highest cells until `min_cell_count` matter."""
    width = 2 * np.array(half_widths) / shape
    cells = (np.argwhere(np.ones(shape)) + 0.5) * width - half_widths
    offsets = np.argwhere(np.ones([2] * len(shape))) - 0.5
    while True:
        values = log_integrand(*cells.T)
        significant_count = np.count_nonzero(values > values.max() - LOG_CUTOFF)
        if significant_count >= min_cell_count:
            return special.logsumexp(values) + np.log(width).sum()
        # The margin keeps cells whose centres miss a peak narrower than the grid.
        kept = cells[np.argsort(-values)[: significant_count + min_cell_count // 4]]
        width = width / 2
        cells = (kept[:, None] + offsets * width).reshape(-1, len(shape))
