"""Principal component analysis (PCA) of log SEDs, whose coefficients a network predicts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sedcat.processors.emulators.library import Array
from sedcat.processors.emulators.network import Layer
from sedcat.processors.emulators.targets import Targets


@dataclass(frozen=True, eq=False)
class PcaBasis:
    """A network's outputs are K coefficients and then the scale, each in dex of rms change.

    `vectors` (K, W) are orthonormal eigenvectors of `(log_shape - mean) * weight`.
    """

    mean: Array
    weight: Array
    vectors: Array
    scale_mean: float
    scale_weight: float

    @classmethod
    def from_targets(
        cls,
        targets: Targets,
        rows: Array,
        *,
        residual_dex: float,
        max_components: int,
        weight: Array | float = 1.0,
        scale_weight: float = 1.0,
    ) -> Self:
        """Fit the fewest components, at most `limit`, whose rms residual is `residual_dex`."""
        centred = targets.log_shape[rows]
        mean = centred.mean(axis=0)
        centred -= mean
        centred *= weight
        if len(centred) < len(mean):
            _, singular, vectors = np.linalg.svd(centred, full_matrices=False)
            variance = singular**2
        else:
            variance, vectors = np.linalg.eigh(centred.T @ centred)
            variance, vectors = variance[::-1], vectors.T[::-1]
        n_needed = np.sum(np.cumsum(variance[::-1]) > residual_dex**2 * centred.size)
        vectors = vectors[: np.clip(n_needed, 1, max_components)]
        vectors = vectors * np.where(vectors.sum(axis=1, keepdims=True) < 0, -1, 1)
        scale_mean = float(targets.log_scale[rows].mean())
        return cls(mean, np.broadcast_to(weight, mean.shape), vectors, scale_mean, scale_weight)

    def encode_seds(self, log_shape: Array, log_scale: Array) -> Array:
        """Return the network's target outputs (n, K + 1) for these SEDs."""
        projection = (self.vectors * self.weight).T / len(self.mean) ** 0.5
        scale = (log_scale - self.scale_mean) * self.scale_weight
        return np.column_stack([log_shape @ projection - self.mean @ projection, scale])

    def compose_decoder(self, last: Layer) -> Layer:
        """Compose layer `last` with the inverse PCA, to output W log fluxes and the log scale."""
        matrix = np.zeros((len(self.vectors) + 1, len(self.mean) + 1))
        matrix[:-1, :-1] = self.vectors / self.weight * len(self.mean) ** 0.5
        matrix[-1, -1] = 1 / self.scale_weight
        return last[0] @ matrix, last[1] @ matrix + np.r_[self.mean, self.scale_mean]
