"""MultiNest on sedcat's likelihood, compiled so that no call goes through Python.

Needs conda-forge's `multinest`, with its `lib` folder in LD_LIBRARY_PATH, and `pymultinest`.
"""

import ctypes
import time

import numba
import numpy as np

from sedcat.processors.fast_math import tanh
from sedcat.processors.fits.model.parameters import PIVOT_LOG_L
from sedcat.processors.simd import log_ndtr

SETUPS = {
    "MultiNest, PyMultiNest's defaults": {
        "importance": True,
        "multimodal": True,
        "efficiency": 0.8,
    },
    "MultiNest, multimodal": {"importance": False, "multimodal": True, "efficiency": 0.3},
    "MultiNest, its leanest": {"importance": False, "multimodal": False, "efficiency": 0.8},
}


@numba.njit(fastmath=True, error_model="numpy")
def _apply_affine(x, weights, bias):
    out = bias.copy()
    for i in range(len(x)):
        for j in range(len(out)):
            out[j] += x[i] * weights[i, j]
    return out


def _compile_component(component, projection):
    """A compiled function that puts one SED's band fluxes in `out`."""
    emulator = component.sed.emulator
    low, high = np.array(
        [(prior.low, prior.high) for prior in component.sed.priors.values()]
    ).T.copy()
    warped, shift, gain, offset = (np.array(a) for a in vars(emulator.scaling).values())
    layers = tuple((np.ascontiguousarray(w), b) for w, b in emulator.layers)
    weights, bias, band = (
        projection.weights.T.copy(),
        projection.bias,
        projection.to_bands.argmax(0),
    )

    @numba.njit(fastmath=True, error_model="numpy")
    def compute_fluxes(cube, out):
        x = np.empty(len(low), np.float32)
        for i in range(len(low)):
            value = low[i] + (high[i] - low[i]) * cube[i]
            x[i] = (np.log(value + shift[i]) if warped[i] else value) * gain[i] + offset[i]
        for layer_weights, layer_bias in layers:
            x = _apply_affine(x, layer_weights, layer_bias)
            for j in range(len(x)):
                x[j] = tanh(x[j])
        nodes = _apply_affine(x, weights, bias)
        for j in range(len(nodes)):
            out[band[j]] += np.exp(nodes[j])

    return compute_fluxes


def compile_likelihood(likelihood):
    """ln L of one point of the unit cube, for two relative libraries under the default priors.

    The first is the AGN. Its share is an axis of the cube, which suits MultiNest best.
    """
    components, observed = likelihood.model.components, likelihood.observed
    one, other = map(_compile_component, components, likelihood.projectors, strict=True)
    split, end = len(components[0].sed.priors) + 1, sum(len(c.sed.priors) + 1 for c in components)
    prior = components[0].amplitude.prior
    faintest, span = prior.low, prior.high - prior.low
    low, high = 10 ** (faintest - PIVOT_LOG_L), 10 ** (faintest + span - PIVOT_LOG_L)
    flux, weight, _, n_detections = observed
    whitening = likelihood.noise.whitening.astype(float)
    emulator_error = likelihood.emulator_error * np.diag(whitening)
    n_points = len(flux)

    @numba.cfunc("float64(CPointer(float64), intc, intc, float64, voidptr)", error_model="numpy")
    def log_likelihood(pointer, n_dim, n_parameters, previous, context):
        cube = numba.carray(pointer, end)
        shapes = np.zeros((2, n_points))
        one(cube[:split], shapes[0])
        other(cube[split:], shapes[1])
        second = 10 ** (faintest + span * cube[end - 1] - PIVOT_LOG_L)
        offset = cube[split - 1] * (high - low)
        first = (offset * second + low * (second + high)) / (second + high - offset)
        total = 0.0
        for b in range(n_points):
            x, y = first * shapes[0, b], second * shapes[1, b]
            variance = 1 + (x * emulator_error[0, b]) ** 2 + (y * emulator_error[1, b]) ** 2
            residual = flux[b]
            for j in range(b + 1):
                residual -= whitening[b, j] * (first * shapes[0, j] + second * shapes[1, j])
            z = residual / np.sqrt(variance)
            if b < n_detections:
                total -= 0.5 * weight[b] * (z * z + np.log(variance))
            else:
                total += log_ndtr(z)[0]
        return total

    cube = np.random.default_rng(0).random((100, end))
    pointers = [row.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for row in cube]
    compiled = [log_likelihood.ctypes(pointer, end, end, 0, None) for pointer in pointers]
    np.testing.assert_allclose(compiled, likelihood(cube.T, mapped=False), rtol=5e-3)
    return log_likelihood


def run_multinest(compiled, n_dim, seed, *, importance, multimodal, efficiency):
    """ln Z by nested sampling, its reported error, and the processor time. No file is written."""
    from pymultinest.run import lib

    integer, double, flag, result = ctypes.c_int, ctypes.c_double, ctypes.c_bool, []

    @ctypes.CFUNCTYPE(None, *[integer] * 3, *[ctypes.c_void_p] * 3, *[double] * 4, ctypes.c_void_p)
    def store_result(*arguments):
        result[:] = arguments[7], arguments[9]

    start = time.process_time()
    # pymultinest's own run() would wrap the likelihood in Python.
    lib.run(
        *map(flag, (importance, multimodal, False)),
        integer(400),
        *map(double, (0.5, efficiency)),
        *map(integer, (n_dim, n_dim, n_dim, 100, 100_000)),
        double(-1e90),
        ctypes.create_string_buffer(b"unused", 1000),
        integer(seed),
        (integer * n_dim)(),
        *map(flag, (False, False, False, False)),  # feedback, resume, output files, MPI
        double(-1e100),
        integer(0),
        compiled.ctypes,
        store_result,
        None,
    )
    return *result, time.process_time() - start
