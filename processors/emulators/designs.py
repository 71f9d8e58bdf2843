"""Network architectures: a search over sizes, or the committee of Han & Han (2012)."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from sedcat.processors.emulators import network
from sedcat.processors.emulators.basis import PcaBasis
from sedcat.processors.emulators.library import Array
from sedcat.processors.emulators.network import Layer
from sedcat.processors.emulators.planes import Planes
from sedcat.processors.emulators.targets import Targets

_HIDDEN_LAYER_SIZES = ((16, 16), (32, 32), (32, 32, 32), (48, 48, 48), (64, 64, 64), (96, 96, 96))
_MAX_COMPONENTS = 64
# A larger network slows every fit, so it must reduce the error to this fraction to be accepted.
_MAX_ERROR_RATIO = 0.9
# A wavelength whose error exceeds this and three times the median is down-weighted in the loss.
_ERROR_CAP_DEX = 0.05
# The minimum test set size for classifying an output as noise.
_MIN_TEST_SIZE = 20
# A library with fewer SEDs than this is finally fine-tuned on the test set too.
_MAX_FINE_TUNING_SIZE = 5000


@dataclass(frozen=True, eq=False)
class TrainingProblem:
    """`x` (N, P) are the inputs. `train_indices` and `test_indices` split the SEDs."""

    x: Array
    targets: Targets
    planes: Planes
    train_indices: Array
    test_indices: Array
    absolute: bool
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class FittedNetwork:
    basis: PcaBasis
    layers: list[Layer]

    def predict(self, x: Array) -> Array:
        """Return (n, W + 1): the log shape, then the log scale."""
        return network.compute_outputs(
            [*self.layers[:-1], self.basis.compose_decoder(self.layers[-1])], x
        )

    def compute_residuals(self, problem: TrainingProblem) -> tuple[Array, Array]:
        """Return test set residuals: of the fitted log flux (n, W), and of the scale (n,)."""
        targets, test_indices = problem.targets, problem.test_indices
        residuals = self.predict(problem.x[test_indices])
        residuals -= np.c_[targets.log_shape[test_indices], targets.log_scale[test_indices]]
        return to_fitted_log_flux(residuals, problem.absolute), residuals[:, -1]


def to_fitted_log_flux(outputs: Array, absolute: bool) -> Array:
    """Reduce (n, W + 1) outputs to (n, W). The scale is added only for an absolute library."""
    return outputs[:, :-1] + outputs[:, -1:] if absolute else outputs[:, :-1]


def fit_single_template(problem: TrainingProblem) -> tuple[FittedNetwork, FittedNetwork]:
    """Return the constant model of a library with one SED."""
    basis = PcaBasis.from_targets(
        problem.targets, problem.train_indices, residual_dex=0, max_components=1
    )
    fitted = FittedNetwork(basis, [(np.zeros((0, 2)), np.zeros(2))])
    return fitted, fitted


def search_architectures(
    problem: TrainingProblem, goal_dex: float
) -> tuple[FittedNetwork, FittedNetwork]:
    """Grow the network until its test error reaches `goal_dex` or stops improving.

    Returns the network that was not trained on the test set, and the final network.
    """
    targets, rng = problem.targets, problem.rng
    n_steps = int(np.clip(len(problem.train_indices) // 2, 2000, 10_000))
    weight = np.ones(len(targets.wavelength_um))
    # Fits ignore a relative library's scale, so limit its share of the loss.
    scale_weight = 1.0 if problem.absolute else 1 / max(float(targets.log_scale.std()), 1.0)
    noisy_scale = stalled = False
    best: tuple[float, FittedNetwork, Array] | None = None
    for size in _HIDDEN_LAYER_SIZES:
        basis = PcaBasis.from_targets(
            targets,
            problem.train_indices,
            residual_dex=goal_dex / 5,
            max_components=min(_MAX_COMPONENTS, size[-1]),
            weight=weight,
            scale_weight=scale_weight,
        )
        y = basis.encode_seds(targets.log_shape, targets.log_scale)
        y[:, -1] *= not noisy_scale
        start = network.initialize_layers([problem.x.shape[1], *size, y.shape[1]], rng)
        fitted = _train_network(
            FittedNetwork(basis, start), problem, y, problem.train_indices, n_steps
        )
        score, weight = _compute_score(fitted, problem)
        if best and score > _MAX_ERROR_RATIO * best[0]:
            # Outliers can mask one improvement, so stop only after two consecutive failures.
            if stalled:
                break
            stalled = True
            continue
        stalled = False
        noise = _is_noise(fitted, problem, y)
        best, noisy_scale = (score, fitted, y * ~noise), noisy_scale or noise[-1]
        if score <= goal_dex:
            break
    assert best is not None
    score, fitted, y = best
    longer = _train_network(fitted, problem, y, problem.train_indices, 2 * n_steps)
    # Longer training may overfit, but is required after noise outputs were set to zero.
    if _compute_score(longer, problem)[0] < score or not y.any(axis=0).all():
        fitted = longer
    if len(problem.train_indices) == len(y) or len(y) >= _MAX_FINE_TUNING_SIZE:
        return fitted, fitted
    return fitted, _train_network(fitted, problem, y, np.arange(len(y)), n_steps, rate=0.003)


def fit_committee(problem: TrainingProblem) -> tuple[FittedNetwork, FittedNetwork]:
    """Fit four 20-node networks to 16 principal components with L-BFGS."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    targets, train_indices = problem.targets, problem.train_indices
    basis = PcaBasis.from_targets(targets, train_indices, residual_dex=0, max_components=16)
    y = basis.encode_seds(targets.log_shape[train_indices], targets.log_scale[train_indices])
    options = {"activation": "tanh", "solver": "lbfgs", "max_iter": 2000, "alpha": 0, "tol": 1e-7}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        members = [
            MLPRegressor(hidden_layer_sizes=(20,), random_state=seed, **options).fit(
                problem.x[train_indices].astype(float), y
            )
            for seed in problem.rng.integers(2**31, size=4)
        ]
    # The committee mean equals one network with the concatenated hidden nodes.
    hidden = (
        np.hstack([member.coefs_[0] for member in members]).astype(np.float32),
        np.hstack([member.intercepts_[0] for member in members]).astype(np.float32),
    )
    last = (
        np.vstack([member.coefs_[1] for member in members]) / len(members),
        np.mean([member.intercepts_[1] for member in members], axis=0),
    )
    fitted = FittedNetwork(basis, [hidden, last])
    return fitted, fitted


def _train_network(
    fitted: FittedNetwork,
    problem: TrainingProblem,
    y: Array,
    rows: Array,
    n_steps: int,
    rate: float = 0.01,
) -> FittedNetwork:
    x, planes, rng = problem.x[rows], problem.planes, problem.rng
    layers = network.fit_layers(
        fitted.layers, x, y[rows], planes, n_steps=n_steps, rng=rng, learning_rate=rate
    )
    return replace(fitted, layers=layers)


def _compute_score(fitted: FittedNetwork, problem: TrainingProblem) -> tuple[float, Array]:
    """Return the rms test error with outlier wavelengths capped, and the capping weights (W,)."""
    error = np.sqrt(np.mean(fitted.compute_residuals(problem)[0] ** 2, axis=0))
    cap = max(_ERROR_CAP_DEX, 3 * np.median(error))
    weight = cap / np.maximum(error, cap)
    return float(np.sqrt(np.mean((error * weight) ** 2))), weight


def _is_noise(fitted: FittedNetwork, problem: TrainingProblem, y: Array) -> Array:
    """Return a mask (K + 1,) of the outputs whose test R^2 is below 0.1."""
    test_indices = problem.test_indices
    residuals = network.compute_outputs(fitted.layers, problem.x[test_indices]) - y[test_indices]
    is_unpredictable = (residuals**2).sum(axis=0) > 0.9 * (y[test_indices] ** 2).sum(axis=0)
    return np.asarray(
        is_unpredictable & (len(test_indices) >= _MIN_TEST_SIZE) & (len(test_indices) < len(y))
    )
