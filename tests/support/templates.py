"""Template probabilities by direct summation, as a reference for fits."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import logsumexp


def sum_over_templates(unit_fluxes, flux, error, log_l_range, step=0.004):
    """Return ln Z, and each template's probability, for a sum of two template sets.

    `unit_fluxes` holds one array (templates, bands) for each set, at one solar luminosity. Both
    amplitudes are log-uniform in `log_l_range`, and are integrated with the midpoint rule.
    """
    low, high = log_l_range
    amplitude = 10 ** np.arange(low + step / 2, high, step)
    first, second = (fluxes / error for fluxes in unit_fluxes)
    data = flux / error
    ln_z = np.full((len(first), len(second)), -np.inf)
    min_chi2 = np.array([[nnls(np.c_[a, b], data)[1] ** 2 for b in second] for a in first])
    # The other pairs are less likely than the best by a factor of exp(-20).
    for i, j in np.argwhere(min_chi2 < min_chi2.min() + 40):
        a, b = first[i], second[j]
        along_a, along_b = (amplitude * (amplitude * (v @ v) - 2 * (v @ data)) for v in (a, b))
        chi2 = along_a[:, None] + along_b + 2 * (a @ b) * np.outer(amplitude, amplitude)
        ln_z[i, j] = logsumexp(-(chi2 + data @ data) / 2) - np.log(chi2.size)
    joint = np.exp(ln_z - logsumexp(ln_z))
    return logsumexp(ln_z) - np.log(ln_z.size), joint.sum(axis=1), joint.sum(axis=0)
