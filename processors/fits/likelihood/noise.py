"""The covariance of an object's data, and the transform that whitens it.

No library matches a real galaxy exactly, and the mismatch is smooth in wavelength. With
independent errors, an extra component is rewarded for absorbing it. The covariance of the fluxes
therefore has a Gaussian-process term, which is the same for all of the object's models:

    C_ij = sigma_i^2 delta_ij / w_i + a_i a_j S_i S_j exp(-ln^2(lambda_i / lambda_j) / (2 l^2))

Here a is the fractional model error, and S a smoothed estimate of the flux.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from sedcat.processors.arrays import BoolArray, Float32Array, Float64Array
from sedcat.processors.fits.data import FitData
from sedcat.schemas.settings.fit import FitSettings

CORRELATION_LENGTH = 0.3
"""The l of the kernel, in ln(wavelength)."""

# The model error relative to `fit.model_error`, interpolated in ln(rest wavelength).
_PROFILE_UM = (2.2, 4.0, 6.0, 11.0, 15.0)
_PROFILE = (0.3, 0.7, 1.0, 1.0, 0.7)
# The Matern-3/2 prior on ln(flux) that smooths the data, and the scatter of points about it.
_SMOOTHING_AMPLITUDE, _SMOOTHING_LENGTH, _SMOOTHING_SCATTER = 3.0, 2.0, 0.15
_INACTIVE_LIMIT = 10.0


def compute_model_error(rest_um: Float64Array, model_error: float) -> Float64Array:
    """Return the fractional error of the models at each rest wavelength."""
    return model_error * np.interp(np.log(rest_um), np.log(_PROFILE_UM), _PROFILE)


def compute_correlation(log_um: Float64Array) -> Float64Array:
    """Return the correlation matrix of the model error at these ln(wavelength)."""
    return np.exp(-0.5 * ((log_um[:, None] - log_um) / CORRELATION_LENGTH) ** 2)


def smooth_fluxes(log_um: Float64Array, flux: Float64Array, sigma: Float64Array) -> Float64Array:
    """Return the Gaussian-process regression of ln(flux), as positive fluxes.

    Scaling a correlated error by the noisy fluxes themselves would bias fits low.
    """
    clipped = np.maximum(flux, sigma)
    log_flux = np.log(clipped)
    distance = np.abs(log_um[:, None] - log_um) * (np.sqrt(3) / _SMOOTHING_LENGTH)
    kernel = _SMOOTHING_AMPLITUDE**2 * (1 + distance) * np.exp(-distance)
    noise = np.diag((sigma / clipped) ** 2 + _SMOOTHING_SCATTER**2)
    mean = log_flux.mean()
    smooth: Float64Array = np.exp(mean + kernel @ np.linalg.solve(kernel + noise, log_flux - mean))
    return smooth


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """For B points, in units of each one's `sigma_jy`.

    Whitened residuals are independent, with variance 1 / `weight`. Upper limits are independent
    of the other points. An excluded point is whitened to a value that any model satisfies.
    """

    whitening: Float32Array
    """(B, B), lower triangular."""
    whitened_flux: Float64Array
    weight: Float64Array
    model_variance: Float64Array
    """(B,) the model error's part of the diagonal of C."""
    degrees_of_freedom: float
    """The expected chi-square of the true model, limits apart."""
    log_determinant: float
    """Of C, for comparing values of `fit.model_error`. It is not part of the likelihood."""

    @classmethod
    def from_data(
        cls, data: FitData, settings: FitSettings, sigma_jy: Float64Array, is_used: BoolArray
    ) -> NoiseModel:
        flux_jy = np.array([point.flux_jy for point in data.points])
        weight = np.array([point.weight for point in data.points], dtype=float)
        is_limit = np.array([point.is_limit for point in data.points])
        dataset = np.array([point.calibration for point in data.points])
        log_um = np.log([point.band.nominal_um for point in data.points])
        is_flux = is_used & ~is_limit

        smooth_jy = flux_jy.copy()
        for name in np.unique(dataset[is_flux]):
            rows = is_flux & (dataset == name)
            smooth_jy[rows] = smooth_fluxes(log_um[rows], flux_jy[rows], sigma_jy[rows])
        rest_um = np.exp(log_um) / (1 + data.median_redshift)
        error = compute_model_error(rest_um, settings.model_error) * smooth_jy / sigma_jy

        block = np.ix_(is_flux, is_flux)
        model_covariance = (np.outer(error, error) * compute_correlation(log_um))[block]
        root = np.linalg.cholesky(model_covariance + np.diag(1 / weight[is_flux]))
        inverse_root = solve_triangular(root, np.eye(len(root)), lower=True)
        whitening = np.diag(is_used / np.hypot(1, error))
        whitening[block] = inverse_root / np.sqrt(weight[is_flux])[:, None]
        # Subnormal float32 entries would slow every matrix product.
        whitening[np.abs(whitening) < 1e-12] = 0
        whitened_flux = whitening.astype("f4") @ (flux_jy / sigma_jy)
        whitened_flux[is_limit & ~is_used] = _INACTIVE_LIMIT
        # The weights understate the information in a spectrum, so its chi-square is lower too.
        true_covariance = model_covariance + np.eye(len(root))
        return cls(
            whitening.astype("f4"),
            whitened_flux,
            weight,
            error**2,
            float(np.sum(inverse_root @ true_covariance * inverse_root)),
            2 * float(np.log(np.diag(root) * sigma_jy[is_flux]).sum()),
        )
