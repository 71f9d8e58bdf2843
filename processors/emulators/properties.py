"""Regression of a library's physical properties on its parameters."""

import numpy as np

from sedcat.processors.emulators import network
from sedcat.processors.emulators.designs import TrainingProblem
from sedcat.processors.emulators.emulator import PropertyNetwork
from sedcat.processors.emulators.library import Array, Library

_HIDDEN_LAYER_SIZES = (24, 24)
_STEP_COUNT = 2000


def fit_property_network(
    library: Library, problem: TrainingProblem
) -> tuple[PropertyNetwork, Array]:
    """Return the network, and its rms error (K,) on the test set in each property's unit."""
    values = normalize_properties(library, problem.targets.log_scale)
    # A positive property that spans a factor of ten is fitted in its logarithm.
    is_log = (values.min(axis=0) > 0) & (values.max(axis=0) >= 10 * values.min(axis=0))
    y = np.log(values, out=values.copy(), where=is_log)
    mean, spread = y.mean(axis=0), y.std(axis=0)
    layers = [(np.zeros((problem.x.shape[1], len(mean))), mean)]
    if spread.max() > 1e-6:
        # The optimiser's robust loss is tuned to outputs that vary by about 0.3.
        scale = np.maximum(spread, 1e-6) / 0.3
        widths = [problem.x.shape[1], *_HIDDEN_LAYER_SIZES, len(mean)]
        rows = problem.train_indices
        *hidden, (weights, bias) = network.fit_layers(
            network.initialize_layers(widths, problem.rng),
            problem.x[rows],
            (y[rows] - mean) / scale,
            problem.planes,
            n_steps=_STEP_COUNT,
            rng=problem.rng,
        )
        layers = [*hidden, (weights * scale, bias * scale + mean)]
    result = PropertyNetwork(tuple(layers), is_log)
    residuals = result.predict(problem.x[problem.test_indices]) - values[problem.test_indices]
    return result, np.sqrt(np.mean(residuals**2, axis=0))


def normalize_properties(library: Library, log_scale: Array) -> Array:
    """Return `property_values` (N, K), with the scaling ones per solar luminosity."""
    scales = np.array([p.scales_with_amplitude for p in library.properties], bool)
    return np.asarray(library.property_values - np.outer(log_scale, scales))
