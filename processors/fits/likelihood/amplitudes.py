"""The change of variables that draws S amplitudes about their least-squares values.

Any proposal of known density leaves the evidence unchanged. The closer it is to the amplitudes'
conditional posterior, the flatter the integrand for the sampler. Array shapes are as in `kernels`.
"""

import math

import numpy as np

from sedcat.processors.arrays import BoolArray, Float32Array, Float64Array, IndexArray
from sedcat.processors.fits.likelihood.amplitude_proposal import draw_amplitude
from sedcat.processors.fits.likelihood.kernels import ObservedArrays, compiled, predict_point

_MAX_ITERATIONS = 14
_CONVERGENCE_THRESHOLD = 2.0  # The square of a step, in units of its error.
_MIN_DETECTION_CHI2 = 25.0  # A gain in chi-square.


def draw_amplitudes(
    shapes: Float32Array,
    errors: Float32Array,
    amplitudes: Float64Array,
    extra_error: Float64Array,
    observed: ObservedArrays,
    solved: IndexArray,
    units: Float64Array,
    bounds: Float64Array,
    is_coupled: BoolArray,
) -> Float64Array:
    """Map `units` (S, n) onto `amplitudes[solved]`, within `bounds` (S, 2), in place.

    `is_coupled` (K,) marks the components whose ratio a share prior constrains.
    Returns ln(log-uniform prior / density of the draw), (n,).
    """
    amplitudes[solved] = 0
    _iterate_least_squares(
        shapes, errors, amplitudes, extra_error, (observed, solved, bounds), _MAX_ITERATIONS
    )
    matrix, gradient = _build_normal_equations(
        shapes, errors, amplitudes, extra_error, observed, solved, bounds
    )
    mean = amplitudes[solved]
    offsets = _compute_plateau_offsets(amplitudes, matrix, solved, is_coupled)
    _solve_normal_equations(matrix, gradient, mean)
    densities = _draw_conditionally(mean, matrix, units, bounds, offsets)
    amplitudes[solved] = mean
    log_weights: Float64Array = -np.log(densities * np.log(bounds[:, 1] / bounds[:, 0]).prod())
    return log_weights


def _iterate_least_squares(
    shapes: Float32Array,
    errors: Float32Array,
    amplitudes: Float64Array,
    extra_error: Float64Array,
    problem: tuple[ObservedArrays, IndexArray, Float64Array],
    max_iterations: int,
) -> None:
    """Iteratively reweighted least squares: amplitudes set the variances and the active limits.

    Each sample converges independently, so its result does not depend on the rest of the batch.
    """
    solved = problem[1]
    mean = amplitudes[solved]
    step_size = _step_non_negative(
        *_build_normal_equations(shapes, errors, amplitudes, extra_error, *problem), mean
    )
    amplitudes[solved] = mean
    rows = np.flatnonzero(step_size > _CONVERGENCE_THRESHOLD)
    if max_iterations > 1 and len(rows) == len(step_size):
        _iterate_least_squares(shapes, errors, amplitudes, extra_error, problem, max_iterations - 1)
    elif max_iterations > 1 and len(rows):
        unconverged = amplitudes.take(rows, axis=1)
        shapes, errors = shapes.take(rows, axis=2), errors.take(rows, axis=2)
        _iterate_least_squares(
            shapes, errors, unconverged, extra_error[rows], problem, max_iterations - 1
        )
        amplitudes[:, rows] = unconverged


@compiled
def _build_normal_equations(
    shapes: Float32Array,
    errors: Float32Array,
    amplitudes: Float64Array,
    extra_error: Float64Array,
    observed: ObservedArrays,
    solved: IndexArray,
    bounds: Float64Array,
) -> tuple[Float64Array, Float64Array]:
    """The matrix (S, S, n) and right-hand side (S, n) for a step from `amplitudes`."""
    size, n = len(solved), shapes.shape[2]
    matrix, gradient = np.zeros((size, size, n)), np.zeros((size, n))
    residual, precision = np.empty(n), np.empty(n)
    for b in range(shapes.shape[1]):
        predict_point(shapes, errors, amplitudes, extra_error, observed, b, residual, precision)
        flux, weight = observed.flux[b], observed.weight[b]
        if b < observed.n_detections:
            for r in range(n):
                residual[r], precision[r] = flux - residual[r], weight / precision[r]
            for i in range(size):  # The emulator variance depends on the amplitude.
                error = errors[solved[i], b]
                for r in range(n):
                    rate = precision[r] * amplitudes[solved[i], r] * np.float64(error[r]) ** 2
                    chi2 = residual[r] ** 2 * precision[r] / weight
                    gradient[i, r] += rate * (chi2 - 1)
                    matrix[i, i, r] += 2 * rate * rate * max(chi2, 1.0) / weight
        else:  # An active limit is approximated by a detection just below it.
            inactive_precision = 1 / (1 + flux * flux)
            for r in range(n):
                residual[r] = min(flux - 0.8 - residual[r], 0.0)
                precision[r] = 0.8 if residual[r] < 0 else inactive_precision
        for i in range(size):
            shape = shapes[solved[i], b]
            for r in range(n):
                gradient[i, r] += precision[r] * residual[r] * shape[r]
            for j in range(i + 1):
                other_shape = shapes[solved[j], b]
                for r in range(n):
                    matrix[i, j, r] += precision[r] * shape[r] * other_shape[r]
    for i in range(size):
        for j in range(i + 1):
            ridge = bounds[i, 1] ** -2 if i == j else 0.0
            for r in range(n):
                matrix[j, i, r] = matrix[i, j, r] + ridge
    return matrix, gradient


@compiled
def _compute_plateau_offsets(
    amplitudes: Float64Array, matrix: Float64Array, solved: IndexArray, is_coupled: BoolArray
) -> Float64Array:
    """Return (S, n) half the coupled components' total, or 0 if none of them is detected."""
    size, n = len(solved), amplitudes.shape[1]
    offsets, gain = np.zeros((size, n)), np.zeros(n)
    coupled_indices = np.flatnonzero(is_coupled[solved])
    for i in coupled_indices:
        for j in coupled_indices:
            for r in range(n):
                gain[r] += amplitudes[solved[i], r] * matrix[i, j, r] * amplitudes[solved[j], r]
    anchored = len(coupled_indices) < is_coupled.sum()
    for i in coupled_indices:
        for k in np.flatnonzero(is_coupled):
            for r in range(n):
                offsets[i, r] += (
                    0.5 * amplitudes[k, r] * (anchored or gain[r] > _MIN_DETECTION_CHI2)
                )
    return offsets


@compiled
def _step_non_negative(
    matrix: Float64Array, gradient: Float64Array, solution: Float64Array
) -> Float64Array:
    """Move `solution` towards the non-negative least-squares one, by coordinate descent.

    Returns the sum of the squared steps (n,), each in units of its error.
    """
    size, n = gradient.shape
    step, step_size = np.empty(n), np.zeros(n)
    for iteration in range(4 * size):
        i = iteration % size
        for r in range(n):
            step[r] = max(gradient[i, r] / matrix[i, i, r], -solution[i, r])
            solution[i, r] += step[r]
            step_size[r] += step[r] ** 2 * matrix[i, i, r]
        for j in range(size):
            _subtract_product(gradient[j], matrix[j, i], step)
    return step_size


@compiled
def _solve_normal_equations(
    matrix: Float64Array, gradient: Float64Array, mean: Float64Array
) -> None:
    """Step `mean` to the least-squares solution, and turn `matrix` into its covariance."""
    size, n = gradient.shape
    factor = np.empty(n)
    for i in range(size):
        # Regularise with the single-component solution, so that identical shapes are solvable.
        for r in range(n):
            factor[r] = -max(gradient[i, r], 0.0)
        for j in range(size):
            _subtract_product(factor, matrix[i, j], mean[j])
        for r in range(n):
            matrix[i, i, r] *= 1 + max(0.1 / (1 + factor[r] ** 2 / matrix[i, i, r]), 1e-10)
    for i in range(size):  # Gauss-Jordan inversion in place.
        for r in range(n):
            factor[r], matrix[i, i, r] = 1 / matrix[i, i, r], 1.0
        for k in range(size):
            for r in range(n):
                matrix[i, k, r] *= factor[r]
        for j in range(size):
            if j != i:
                for r in range(n):
                    factor[r], matrix[j, i, r] = matrix[j, i, r], 0.0
                for k in range(size):
                    _subtract_product(matrix[j, k], factor, matrix[i, k])
    for i in range(size):
        for j in range(size):
            for r in range(n):
                mean[i, r] += matrix[i, j, r] * gradient[j, r]


@compiled
def _subtract_product(total: Float64Array, left: Float64Array, right: Float64Array) -> None:
    for r in range(len(total)):
        total[r] -= left[r] * right[r]


@compiled
def _draw_conditionally(
    mean: Float64Array,
    covariance: Float64Array,
    units: Float64Array,
    bounds: Float64Array,
    offsets: Float64Array,
) -> Float64Array:
    """Replace `mean` with sequential conditional draws. Return their density per ln (n,)."""
    size, n = mean.shape
    densities, drawn = np.ones(n), np.zeros((size, n), np.bool_)
    for _ in range(size):
        for r in range(n):
            # Draw the least significant first, so that the others are conditioned on it.
            i, next_index, min_score, second = -1, -1, 0.0, 0.0
            for j in range(size):
                score = mean[j, r] * abs(mean[j, r]) / covariance[j, j, r]
                if not drawn[j, r] and (i < 0 or score < min_score):
                    i, next_index, min_score, second = j, i, score, min_score
                elif not drawn[j, r] and (next_index < 0 or score < second):
                    next_index, second = j, score
            secondary, margin = (0.0, 0.0, 1.0), abs(second) - abs(min_score)
            if next_index >= 0 and margin < 14 and not offsets[next_index, r]:
                gain = covariance[i, next_index, r] / covariance[next_index, next_index, r]
                conditional_mean = mean[i, r] - gain * mean[next_index, r]
                variance = covariance[i, i, r] - gain * covariance[i, next_index, r]
                if variance > 0 and conditional_mean > 1.5 * math.sqrt(variance):
                    secondary = (
                        math.exp(-0.5 * max(margin, 0)),
                        conditional_mean,
                        math.sqrt(variance),
                    )
            sigma = math.sqrt(covariance[i, i, r])
            amplitude, density = draw_amplitude(
                units[i, r], mean[i, r], sigma, secondary, bounds[i, 0], bounds[i, 1], offsets[i, r]
            )
            drawn[i, r] = True
            for j in range(size):
                if not drawn[j, r]:
                    gain = covariance[j, i, r] / covariance[i, i, r]
                    mean[j, r] += gain * (amplitude - mean[i, r])
                    for k in range(size):
                        covariance[j, k, r] -= gain * covariance[i, k, r]
            mean[i, r] = amplitude
            densities[r] *= density
    return densities
