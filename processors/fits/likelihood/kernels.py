"""Compiled likelihood kernels for K components, B points and n samples.

All arrays are whitened by the `NoiseModel`, and upper limits come last. `shapes` (K, B, n) are
fluxes per unit amplitude, `errors` (K, B, n) their emulator errors, and `amplitudes` is (K, n).
Samples are the last axis and the innermost loop, so that the compiler vectorises across them.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from sedcat.processors.arrays import Float32Array, Float64Array
from sedcat.processors.simd import log_ndtr

compiled = njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
)


class ObservedArrays(NamedTuple):
    flux: Float64Array
    """(B,) fluxes, then limits."""
    weight: Float64Array
    """(B,)"""
    extra_error_scale: Float64Array
    """(B,) the error that an `extra_error` of 1 would add."""
    n_detections: int


@compiled
def predict_point(
    shapes: Float32Array,
    errors: Float32Array,
    amplitudes: Float64Array,
    extra_error: Float64Array,
    observed: ObservedArrays,
    b: int,
    model: Float64Array,
    variance: Float64Array,
) -> None:
    """Fill `model` and `variance` (n,) for point b."""
    scale = observed.extra_error_scale[b]
    for r in range(len(model)):
        model[r] = 0.0
        variance[r] = 1 + (extra_error[r] * scale) ** 2
    for k in range(len(shapes)):
        for r in range(len(model)):
            model[r] += amplitudes[k, r] * shapes[k, b, r]
            variance[r] += (amplitudes[k, r] * errors[k, b, r]) ** 2


@compiled
def compute_chi_square(
    shapes: Float32Array,
    errors: Float32Array,
    amplitudes: Float64Array,
    extra_error: Float64Array,
    observed: ObservedArrays,
    model: Float64Array,
    variance: Float64Array,
) -> Float64Array:
    """(n,) weighted chi-square, in which a limit counts -2 ln Phi. Fills the last two arguments."""
    chi2 = np.zeros(shapes.shape[2])
    for b in range(shapes.shape[1]):
        predict_point(shapes, errors, amplitudes, extra_error, observed, b, model[b], variance[b])
        flux, weight = observed.flux[b], observed.weight[b]
        if b < observed.n_detections:
            for r in range(len(chi2)):
                chi2[r] += weight * (flux - model[b, r]) ** 2 / variance[b, r]
        else:
            for r in range(len(chi2)):
                chi2[r] -= 2 * log_ndtr((flux - model[b, r]) / math.sqrt(variance[b, r]))[0]
    return chi2
