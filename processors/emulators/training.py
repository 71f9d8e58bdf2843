"""Trains an emulator on a library, and measures its error."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sedcat.processors.emulators import designs
from sedcat.processors.emulators.designs import FittedNetwork, TrainingProblem, to_fitted_log_flux
from sedcat.processors.emulators.domain import Domain
from sedcat.processors.emulators.emulator import (
    Emulator,
    InputScaling,
    PropertyNetwork,
    to_weight_rows,
)
from sedcat.processors.emulators.library import Array, Library
from sedcat.processors.emulators.planes import Planes
from sedcat.processors.emulators.properties import fit_property_network, normalize_properties
from sedcat.processors.emulators.targets import Targets, fit_input_scaling
from sedcat.schemas.settings.emulator import TrainingSettings

DEFAULT_RANGE_UM = (1 / 1.5, 1500.0)
_MAX_EXAMPLES = 500


@dataclass(frozen=True, eq=False)
class Assessment:
    """`metrics` are columns of `stored.emulators`, and `examples` the arrays for plots."""

    metrics: dict[str, Any]
    examples: dict[str, Array]


def train_emulator(
    library: Library,
    settings: TrainingSettings | None = None,
    seed: int = 0,
    *,
    range_um: tuple[float, float] = DEFAULT_RANGE_UM,
) -> Emulator:
    """Train an emulator of `library` over the rest wavelengths `range_um`."""
    return train_and_assess(library, settings, seed, range_um=range_um)[0]


def train_and_assess(
    library: Library,
    settings: TrainingSettings | None = None,
    seed: int = 0,
    *,
    range_um: tuple[float, float] = DEFAULT_RANGE_UM,
    domain: Domain | None = None,
) -> tuple[Emulator, Assessment]:
    """Train an emulator and measure its error. For a subset, pass the whole library's `domain`."""
    started = time.process_time()
    settings, domain = settings or TrainingSettings(), domain or Domain.from_values(library.values)
    scaling = fit_input_scaling(library, warp=settings.design == "auto")
    targets = Targets.from_library(library, range_um, settings.floor)
    if library.template_names:
        return _tabulate_templates(library, targets, scaling)
    problem = _build_problem(library, targets, scaling, domain, np.random.default_rng(seed))
    if not library.parameters:
        tested, final = designs.fit_single_template(problem)
    elif settings.design == "han2012":
        tested, final = designs.fit_committee(problem)
    else:
        tested, final = designs.search_architectures(problem, settings.goal_dex)

    errors, scale_errors = tested.compute_residuals(problem)
    between = problem.planes.estimate_variance(
        lambda x: to_fitted_log_flux(final.predict(x), library.absolute), problem.rng
    )
    weights, bias = final.basis.compose_decoder(final.layers[-1])
    property_network, property_rms = None, None
    if library.properties:
        property_network, property_rms = fit_property_network(library, problem)
    emulator = Emulator(
        library=library.name,
        absolute=library.absolute,
        parameters=library.parameters,
        wavelength_um=targets.wavelength_um,
        scaling=scaling,
        layers=tuple(final.layers[:-1]),
        shape_weights=weights[:, :-1].copy(),
        shape_bias=bias[:-1],
        scale_weights=weights[:, -1].copy(),
        scale_bias=float(bias[-1]),
        error_dex=np.sqrt(np.mean(errors**2, axis=0) + between),
        holes=domain.holes,
        properties=library.properties,
        property_network=property_network,
    )
    metrics = {
        "design": settings.design,
        "rms_dex": _compute_rms(errors),
        "median_dex": float(np.median(np.abs(errors))),
        "scale_rms_dex": _compute_rms(scale_errors),
        "between_planes_dex": _compute_rms(np.sqrt(between)) if domain.planes else None,
        "faint_fraction": targets.faint_fraction,
        "n_seds": len(problem.x),
        "n_held_out": len(problem.x) - len(problem.train_indices),
        "n_components": len(final.basis.vectors),
        "property_rms": property_rms,
        "seconds": time.process_time() - started,
    }
    return emulator, Assessment(metrics, _collect_examples(tested, problem, errors, library.values))


def train_to_row(
    library: Library,
    settings: TrainingSettings,
    seed: int,
    range_um: tuple[float, float],
    domain: Domain,
) -> pa.Table:
    """Train an emulator, and return its row of `stored.emulators` with its `arrays`."""
    emulator, assessment = train_and_assess(
        library, settings, seed, range_um=range_um, domain=domain
    )
    columns, arrays = emulator.to_rows()
    weights = to_weight_rows(arrays | assessment.examples).to_struct_array().combine_chunks()
    metrics = {name: [value] for name, value in assessment.metrics.items() if value is not None}
    weight_list = pa.ListArray.from_arrays([0, len(weights)], weights)
    return pa.table(columns | metrics | {"arrays": weight_list})


def _tabulate_templates(
    library: Library, targets: Targets, scaling: InputScaling
) -> tuple[Emulator, Assessment]:
    """Return the exact emulator of a template set: each weight row is one template."""
    values = normalize_properties(library, targets.log_scale)
    lookup = PropertyNetwork(((values, 0 * values[0]),), np.zeros(values.shape[1], bool))
    mean = targets.log_shape.mean(axis=0)
    emulator = Emulator(
        library=library.name,
        absolute=library.absolute,
        parameters=library.parameters,
        wavelength_um=targets.wavelength_um,
        scaling=scaling,
        layers=(),
        shape_weights=targets.log_shape - mean,
        shape_bias=mean,
        scale_weights=targets.log_scale,
        scale_bias=0.0,
        error_dex=np.zeros(len(mean)),
        properties=library.properties,
        property_network=lookup if library.properties else None,
        template_names=library.template_names,
    )
    metrics = {
        "design": "templates",
        **dict.fromkeys(("rms_dex", "median_dex", "scale_rms_dex", "seconds"), 0.0),
        "faint_fraction": targets.faint_fraction,
        "n_seds": len(values),
        "n_held_out": 0,
    }
    return emulator, Assessment(metrics, {})


def _build_problem(
    library: Library,
    targets: Targets,
    scaling: InputScaling,
    domain: Domain,
    rng: np.random.Generator,
) -> TrainingProblem:
    n_seds, n_parameters = library.values.shape

    def scale_axis(axis: int, axis_values: Array) -> Array:
        values = np.tile(library.values[0], (len(axis_values), 1))
        values[:, axis] = axis_values
        return scaling(values)[:, axis]

    # np.unique merges planes that are equal in float32.
    positions = {axis: np.unique(scale_axis(axis, v)) for axis, v in domain.planes.items()}
    holes = tuple(
        replace(hole, edges=tuple(map(scale_axis, hole.axes, hole.edges, strict=True)))
        for hole in domain.holes
    )
    # A small grid has no test set; `Planes.estimate_variance` holds out its planes instead.
    is_small_grid = n_seds < 50 and len(positions) == n_parameters
    n_test = 0 if is_small_grid else max(n_seds // 10, min(n_seds // 3, 10))
    order = rng.permutation(n_seds)
    train_indices, test_indices = np.sort(order[n_test:]), order[:n_test] if n_test else order
    x = np.ascontiguousarray(scaling(library.values))
    return TrainingProblem(
        x, targets, Planes(positions, x, holes), train_indices, test_indices, library.absolute, rng
    )


def _collect_examples(
    fitted: FittedNetwork, problem: TrainingProblem, errors: Array, values: Array
) -> dict[str, Array]:
    """Return the arrays for diagnostic plots.

    They are the eigenvectors, the true and predicted coefficients of test SEDs, and the test SEDs
    of median and maximum error: original, PCA-reconstructed and predicted.
    """
    targets, basis = problem.targets, fitted.basis
    example_indices = problem.test_indices[:_MAX_EXAMPLES]
    predicted = fitted.predict(problem.x[example_indices])
    coefficients = [
        basis.encode_seds(targets.log_shape[example_indices], targets.log_scale[example_indices]),
        basis.encode_seds(predicted[:, :-1], predicted[:, -1]),
    ]
    ranked = problem.test_indices[np.argsort(np.mean(errors**2, axis=1))]
    median_and_worst = ranked[[len(ranked) // 2, -1]]
    true = basis.encode_seds(
        targets.log_shape[median_and_worst], targets.log_scale[median_and_worst]
    )
    projected = np.add(*basis.compose_decoder((true, np.zeros(true.shape[1]))))
    shapes = [
        targets.log_shape[median_and_worst],
        projected[:, :-1],
        fitted.predict(problem.x[median_and_worst])[:, :-1],
    ]
    return {
        "eigenvectors": basis.vectors[:16],
        "examples.coefficients": np.stack(coefficients)[..., : min(len(basis.vectors), 4)],
        "examples.points": values[median_and_worst],
        "examples.shapes": np.stack(shapes, axis=1),
    }


def _compute_rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
