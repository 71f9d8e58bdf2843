"""A trained emulator, which maps parameter values to SEDs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from sedcat.processors.emulators.domain import Hole
from sedcat.processors.emulators.library import (
    Array,
    LibraryParameter,
    LibraryProperty,
    to_parameter_column,
    to_property_column,
)
from sedcat.processors.emulators.network import Layer, compute_outputs
from sedcat.processors.fast_math import apply_tanh
from sedcat.schemas.errors import SedcatError, suggest_names

_ARRAYS = ("shape_weights", "shape_bias", "scale_weights")
# Each adds an emission component to a built-in library, and is negligible at its lower bound.
_OPTIONAL_PARAMETERS = {"starburst": "log_hot", "torus": "log_covering", "stars": "log_dust"}


@dataclass(frozen=True, eq=False)
class InputScaling:
    """Maps parameter values onto [-1, 1]. Every field is (P,).

    A value v becomes `u * gain + offset`, where u is ln(v + shift) if `warped` and v otherwise.
    """

    warped: Array
    shift: Array
    gain: Array
    offset: Array

    def __call__(self, values: Array) -> Array:
        """Convert `values` (n, P) to the network's float32 inputs (n, P)."""
        u = np.array(values.T, float, order="C")
        for axis in np.flatnonzero(self.warped):
            np.log(u[axis] + self.shift[axis], out=u[axis])
        u *= self.gain[:, None]
        u += self.offset[:, None]
        return u.astype(np.float32).T


@dataclass(frozen=True, eq=False)
class PropertyNetwork:
    """Predicts K properties. `is_log` (K,) marks the outputs that are natural logarithms."""

    layers: tuple[Layer, ...]
    is_log: Array

    def predict(self, inputs: Array) -> Array:
        outputs = compute_outputs(self.layers, inputs).astype(float)
        outputs[:, self.is_log] = np.exp(outputs[:, self.is_log])
        return outputs


@dataclass(frozen=True, eq=False)
class Emulator:
    """A network with P parameters, H last hidden units and W wavelengths.

    With `h = features(values)`, `h @ shape_weights + shape_bias` is log10 L_nu (erg/s/Hz) of the
    SED scaled to one solar luminosity over the library's whole range, and
    `h @ scale_weights + scale_bias` is log10 of the factor back to the library's own unit.
    """

    library: str
    absolute: bool
    parameters: tuple[LibraryParameter, ...]
    wavelength_um: Array
    """(W,), ascending, in the rest frame."""
    scaling: InputScaling
    layers: tuple[Layer, ...]
    """The hidden layers, in float32. A single template has none, and H = 0."""
    shape_weights: Array
    shape_bias: Array
    scale_weights: Array
    scale_bias: float
    error_dex: Array
    """(W,) rms error on SEDs that it was not trained on, including those between grid planes."""
    holes: tuple[Hole, ...] = ()
    properties: tuple[LibraryProperty, ...] = ()
    property_network: PropertyNetwork | None = None
    template_names: tuple[str, ...] = ()
    """For a template set, whose one parameter is an index and whose features are one-hot."""

    @property
    def ragged(self) -> bool:
        """Whether part of the parameters' ranges has no models."""
        return bool(self.holes)

    def compute_features(self, values: Array) -> Array:
        """Return the last hidden layer (n, H), in float32. `values` (n, P) is not validated."""
        if count := len(self.template_names):
            indices = values[:, 0].astype(int).clip(0, count - 1)
            return np.asarray(np.arange(count)[:, None] == indices, np.float32).T
        # A final row of ones folds the bias into the matrix product.
        hidden = np.ones((values.shape[1] + 1, len(values)), np.float32)
        hidden[:-1] = self.scaling(values).T
        for matrix in self._matrices:
            below, hidden = hidden, np.empty((len(matrix) + 1, len(values)), np.float32)
            apply_tanh(np.matmul(matrix, below, out=hidden[:-1]))
            hidden[-1] = 1
        return hidden[:-1].T

    @cached_property
    def _matrices(self) -> list[Array]:
        return [np.column_stack([weights.T, bias]).copy() for weights, bias in self.layers]

    def is_in_domain(self, values: Array) -> Array:
        """Return a mask of the rows of `values` (n, P) that are in range and in no hole."""
        low, high = self._limits
        is_inside = np.asarray(((values >= low) & (values <= high)).all(axis=1))
        for hole in self.holes:
            is_inside &= ~hole.contains_points(values)
        return is_inside

    def compute_log_flux(self, values: Array) -> Array:
        """Return log10 of the SEDs (n, W) at `values` (n, P), in the library's unit."""
        hidden = self.compute_features(values).astype(float)
        scale = hidden @ self.scale_weights + self.scale_bias
        return np.asarray(hidden @ self.shape_weights + self.shape_bias + scale[:, None])

    def compute_properties(self, values: Array) -> dict[str, Array]:
        """Return each property (n,) at `values` (n, P); the scaling ones per solar luminosity."""
        if self.property_network is None:
            return {}
        inputs = self.compute_features(values) if self.template_names else self.scaling(values)
        columns = self.property_network.predict(inputs).T
        return {p.name: column for p, column in zip(self.properties, columns, strict=True)}

    def predict(self, values: Mapping[str, ArrayLike] | None = None) -> Array:
        """Evaluate the library's SED at any parameter values that it covers.

        Parameters
        ----------
        values
            One value, or n of them, for each parameter. A template set takes `template`, as names
            or indices. The built-in libraries' `log_hot`, `log_covering` and `log_dust` default to
            their lower bounds.

        Returns
        -------
        SEDs (n, W) on `wavelength_um`, in the library's unit.

        Examples
        --------
        >>> emulator = catalog.emulator("torus")
        >>> values = {p.name: (p.low + p.high) / 2 for p in emulator.parameters}
        >>> emulator.predict(values).shape == (1, len(emulator.wavelength_um))
        True
        """
        points = self._validate_points({} if values is None else values)
        if not (is_inside := self.is_in_domain(points)).all():
            raise SedcatError(self._describe_domain_error(points[~is_inside][0]))
        return np.asarray(10 ** self.compute_log_flux(points))

    def to_rows(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Return the columns for `stored.emulators` and arrays for `stored.emulator_weights`."""
        columns = {
            "hidden_layers": pa.array([[len(b) for _, b in self.layers]], pa.list_(pa.int32())),
            "ragged": [self.ragged],
            "absolute": [self.absolute],
            "parameters": to_parameter_column(self.parameters),
            "wavelength_um": [self.wavelength_um],
            "error_dex": [self.error_dex],
            "properties": to_property_column(self.properties),
            "template_names": pa.array([self.template_names or None], pa.list_(pa.string())),
        }
        arrays = {name: np.asarray(getattr(self, name)) for name in (*_ARRAYS, "scale_bias")}
        arrays["scaling"] = np.array(list(vars(self.scaling).values()))
        for i, (weights, bias) in enumerate(self.layers):
            arrays |= {f"layer{i}.weights": weights, f"layer{i}.bias": bias}
        if self.property_network:
            arrays["property.is_log"] = self.property_network.is_log
            for i, (weights, bias) in enumerate(self.property_network.layers):
                arrays |= {f"property{i}.weights": weights, f"property{i}.bias": bias}
        for i, hole in enumerate(self.holes):
            arrays |= {f"hole{i}.axes": np.array(hole.axes), f"hole{i}.empty": hole.empty}
            arrays |= {f"hole{i}.edges{j}": edges for j, edges in enumerate(hole.edges)}
        return columns, arrays

    @classmethod
    def from_rows(cls, rows: pa.Table) -> Self:
        """Deserialise the result of the query `emulator_by_key`."""
        (row,) = rows.to_pylist()
        arrays = unpack_arrays(row)
        warped, *scaling = arrays["scaling"]
        layers = tuple(
            (arrays[f"layer{i}.weights"].astype("f4"), arrays[f"layer{i}.bias"].astype("f4"))
            for i in range(len(row["hidden_layers"]))
        )
        holes: list[Hole] = []
        while (axes := arrays.get(f"hole{(i := len(holes))}.axes")) is not None:
            edges = tuple(arrays[f"hole{i}.edges{j}"] for j in range(len(axes)))
            holes.append(Hole(tuple(map(int, axes)), edges, arrays[f"hole{i}.empty"] > 0))
        property_network = None
        if row["properties"]:
            count = sum(name.startswith("property") and name.endswith(".bias") for name in arrays)
            property_network = PropertyNetwork(
                tuple(
                    (arrays[f"property{i}.weights"], arrays[f"property{i}.bias"])
                    for i in range(count)
                ),
                arrays["property.is_log"] > 0,
            )
        return cls(
            library=row["library"],
            absolute=row["absolute"],
            parameters=tuple(LibraryParameter(**fields) for fields in row["parameters"]),
            wavelength_um=np.array(row["wavelength_um"]),
            scaling=InputScaling(warped > 0, *scaling),
            layers=layers,
            scale_bias=float(arrays["scale_bias"]),
            error_dex=np.array(row["error_dex"]),
            holes=tuple(holes),
            properties=tuple(LibraryProperty(**fields) for fields in row["properties"] or ()),
            property_network=property_network,
            template_names=tuple(row["template_names"] or ()),
            **{name: arrays[name] for name in _ARRAYS},
        )

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        """The parameter ranges, widened by a rounding tolerance."""
        low, high = np.reshape([(p.low, p.high) for p in self.parameters], (-1, 2)).T
        return low - 1e-9 * (high - low), high + 1e-9 * (high - low)

    def _validate_points(self, values: Mapping[str, ArrayLike]) -> Array:
        names = [parameter.name for parameter in self.parameters]
        signature = f"Library {self.library!r} takes {', '.join(names) or 'no parameters'}"
        for name in values:
            if name not in names:
                raise SedcatError(f"{signature}, not {name!r}.{suggest_names(name, names)}")
        optional = _OPTIONAL_PARAMETERS.get(self.library)
        values = {p.name: p.low for p in self.parameters if p.name == optional} | dict(values)
        if missing := [name for name in names if name not in values]:
            raise SedcatError(f"{signature}. Give a value for {', '.join(missing)}.")
        if self.template_names:
            values = {"template": [*map(self._find_template, np.ravel(values["template"]))]}
        try:
            columns = np.broadcast_arrays(*(np.ravel(values[name]).astype(float) for name in names))
        except ValueError as error:
            raise SedcatError(
                f"{signature}, each as one number or equally many numbers."
            ) from error
        return np.column_stack(columns) if names else np.empty((1, 0))

    def _find_template(self, template: Any) -> int:
        names = self.template_names
        if template in names:
            return names.index(template)
        if template in range(len(names)):
            return int(template)
        raise SedcatError(
            f"Library {self.library!r} has no template {str(template)!r}."
            + suggest_names(str(template), names)
        )

    def _describe_domain_error(self, point: Array) -> str:
        for parameter, value, low, high in zip(self.parameters, point, *self._limits, strict=True):
            if not low <= value <= high:
                return (
                    f"{parameter.name} = {value:g} is outside library {self.library!r}, which "
                    f"covers {parameter.low:g} to {parameter.high:g}."
                )
        hole = next(hole for hole in self.holes if hole.contains_points(point[None])[0])
        where = ", ".join(f"{self.parameters[i].name} = {point[i]:g}" for i in hole.axes)
        return f"Library {self.library!r} has no models near {where}."


def to_weight_rows(arrays: Mapping[str, Array]) -> pa.Table:
    """Convert named arrays to rows of `stored.emulator_weights`."""
    return pa.table(
        {
            "name": list(arrays),
            "shape": pa.array([list(a.shape) for a in arrays.values()], pa.list_(pa.int32())),
            "elements": [a.ravel().astype(float) for a in arrays.values()],
        }
    )


def unpack_arrays(row: Mapping[str, Any]) -> dict[str, Array]:
    """Return the named arrays in a row of the query `emulator_by_key`."""
    return {a["name"]: np.array(a["elements"], float).reshape(a["shape"]) for a in row["arrays"]}
