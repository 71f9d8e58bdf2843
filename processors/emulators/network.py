"""Fits a small tanh network by least squares.

The optimiser is SOAP (Vyas et al. 2024): Adam, run in the eigenbases of each layer's gradient
covariances.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from sedcat.processors.emulators.library import Array
from sedcat.processors.emulators.planes import Planes

Layer = tuple[Array, Array]
"""Weights (inputs, outputs) and bias (outputs,)."""

_BATCH_SIZE = 256
_BETA1 = 0.95
_BETA2 = 0.99
_STEPS_PER_BASIS = 40
# Collocation points between grid planes regularise the network with a pseudo-Huber loss of this
# scale. Its gradient is bounded, so a sharp feature that the SEDs support, such as the edge of a
# torus, is preserved. A redescending loss would allow unbounded local errors.
_HUBER_SCALE_DEX = 0.01
_COLLOCATION_BATCH_SIZE = 64
_COLLOCATION_REFRESH_STEPS = 100


def initialize_layers(widths: Sequence[int], rng: np.random.Generator) -> list[Layer]:
    """Return randomly initialised layers with the given `widths`, from input to output."""
    layers = [
        (rng.normal(0, n_in**-0.5, (n_in, n_out)), rng.normal(0, 0.3, n_out))
        for n_in, n_out in pairwise(widths)
    ]
    return [*layers[:-1], (0 * layers[-1][0], 0 * layers[-1][1])]


def compute_outputs(layers: Sequence[Layer], x: Array) -> Array:
    """Return the outputs (n, K) for inputs `x` (n, P). The last layer is linear."""
    for weights, bias in layers[:-1]:
        x = np.tanh(x @ weights + bias)
    return np.asarray(x @ layers[-1][0] + layers[-1][1])


def fit_layers(
    layers: Sequence[Layer],
    x: Array,
    y: Array,
    planes: Planes,
    *,
    n_steps: int,
    rng: np.random.Generator,
    learning_rate: float = 0.01,
) -> list[Layer]:
    """Train `layers` on inputs `x` (n, P) and targets `y` (n, K), with linear rate decay.

    Between the `planes` of a grid, the loss penalises deviation from the interpolation of the
    network's own values on the planes.
    """
    data = np.c_[x, y].astype(np.float32)
    collocation_points = data[:0]
    states = [_SoapLayer(np.vstack(layer).astype(np.float32)) for layer in layers]
    layers = [(state.matrix[:-1], state.matrix[-1]) for state in states]
    for step in range(1, n_steps + 1):
        batch = _sample_batch(data, _BATCH_SIZE, rng)
        n_seds = len(batch)
        if planes.positions:
            if step % _COLLOCATION_REFRESH_STEPS == 1:
                collocation_points = np.hstack(
                    planes.sample_interpolation_targets(partial(compute_outputs, layers), 1024, rng)
                )
            batch = np.concatenate(
                [batch, _sample_batch(collocation_points, _COLLOCATION_BATCH_SIZE, rng)],
                dtype=np.float32,
            )
        inputs = [batch[:, : x.shape[1]]]
        for state in states[:-1]:
            hidden = state.compute_output(inputs[-1])
            inputs.append(np.tanh(hidden, out=hidden))
        delta = states[-1].compute_output(inputs[-1])
        delta -= batch[:, x.shape[1] :]
        if planes.positions:
            residuals = delta[n_seds:]
            squared = np.einsum("ij,ij->i", residuals, residuals)[:, None]
            residuals *= (
                n_seds / _COLLOCATION_BATCH_SIZE / np.sqrt(1 + squared / _HUBER_SCALE_DEX**2)
            )
        step_size = learning_rate * min(step / 50, 1 - (step - 1) / n_steps)
        for state, below in zip(states[::-1], inputs[::-1], strict=True):
            state.set_gradient(below, delta)
            if state is not states[0]:
                delta = delta @ state.matrix[:-1].T
                delta *= 1 - below * below
            state.update_weights(step, step_size)
    return layers


def _sample_batch(rows: Array, n: int, rng: np.random.Generator) -> Array:
    return rows.take(rng.integers(len(rows), size=n), axis=0) if len(rows) > n else rows


class _SoapLayer:
    """One layer, with its bias as the last row of `matrix`, and its optimiser state."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.gradient, self.mean, self.square = (np.zeros_like(matrix) for _ in range(3))
        self.covariances = [np.zeros((n, n), np.float32) for n in matrix.shape]
        self.left, self.right = (np.eye(n, dtype=np.float32) for n in matrix.shape)
        self.ones = np.ones(_BATCH_SIZE + _COLLOCATION_BATCH_SIZE, np.float32)

    def compute_output(self, x: Array) -> Array:
        y: Array = x @ self.matrix[:-1]
        y += self.matrix[-1]
        return y

    def set_gradient(self, x: Array, delta: Array) -> None:
        np.matmul(x.T, delta, out=self.gradient[:-1])
        np.matmul(self.ones[: len(delta)], delta, out=self.gradient[-1])

    def update_weights(self, step: int, step_size: float) -> None:
        if step % 4 == 1:
            self.covariances[0] += self.gradient @ self.gradient.T
            self.covariances[1] += self.gradient.T @ self.gradient
        if step % _STEPS_PER_BASIS == 1 or step in (5, 13, 25):
            self._update_eigenbases()
        rotated = self.left.T @ self.gradient @ self.right
        self.mean += (1 - _BETA1) * (rotated - self.mean)
        self.square += (1 - _BETA2) * (rotated * rotated - self.square)
        bias_correction = (1 - _BETA2**step) ** 0.5 / (1 - _BETA1**step)
        direction = self.mean / (np.sqrt(self.square) + 1e-8)
        direction *= step_size * bias_correction
        self.matrix -= self.left @ direction @ self.right.T

    def _update_eigenbases(self) -> None:
        left, right = (np.linalg.eigh(covariance)[1] for covariance in self.covariances)
        left_rotation, right_rotation = left.T @ self.left, self.right.T @ right
        self.mean = left_rotation @ self.mean @ right_rotation
        self.square = left_rotation**2 @ self.square @ right_rotation**2
        self.left, self.right = left, right
        for covariance in self.covariances:
            covariance *= 0.6
