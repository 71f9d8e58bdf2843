"""The quantities of the `[derived]` settings, computed from a fit's stored samples."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from sedcat.processors.arrays import Float64Array
from sedcat.processors.contract import Rows
from sedcat.processors.emulators.library import C_UM, L_SUN
from sedcat.processors.fits.results.predictions import ByComponent, Predictor
from sedcat.processors.fits.results.summaries import QUANTILES
from sedcat.processors.physics.bands import Band
from sedcat.schemas.settings.derived import DerivedQuantity

# The step in ln(wavelength) of luminosity integrals, which resolves PAH features.
_INTEGRAL_STEP = 0.004


def summarise_quantities(
    predictor: Predictor, quantities: Mapping[str, DerivedQuantity], bands: Mapping[str, Band]
) -> Rows:
    """Return rows of `posterior_summaries` and `posterior_arrays`.

    The first sample of `predictor` is the MAP estimate. `bands` resolves each quantity's `band`.
    A quantity is omitted if it needs wavelengths that none of the model's libraries reaches.
    """
    values: dict[str, Float64Array] = {}
    for name, quantity in quantities.items():
        terms = _predict_quantity(predictor, quantity, bands)
        if terms:
            named = {f"{component}.{name}": term for component, term in terms.items()}
            named[name] = np.sum(list(terms.values()), axis=0)
            if not quantity.band:
                named = {key: np.log10(term) for key, term in named.items() if (term > 0).all()}
            values |= named
    if not values:
        return {}
    table = np.array(list(values.values()))
    quantiles = np.quantile(table[:, 1:], list(QUANTILES.values()), axis=1)
    return {
        "posterior_summaries": pa.table(
            {"parameter": list(values), **dict(zip(QUANTILES, quantiles, strict=True))}
            | {"map": table[:, 0]}
        ),
        "posterior_arrays": pa.table(
            {"parameter": list(values), "samples": list(table[:, 1:].astype("f4"))}
        ),
    }


def is_quantity_in_range(
    predictor: Predictor, quantity: DerivedQuantity, bands: Mapping[str, Band]
) -> bool:
    """Whether the model's libraries reach every wavelength that `quantity` needs."""
    if quantity.band:
        return bool(predictor.is_in_range([bands[quantity.band].nominal_um]).all())
    return bool(predictor.is_in_range(_build_quadrature(quantity)[0], is_rest_frame=True).all())


def describe_out_of_range(
    predictor: Predictor, quantities: Mapping[str, DerivedQuantity], bands: Mapping[str, Band]
) -> str | None:
    """Return a message that names the quantities that `summarise_quantities` omits, if any."""
    names = [n for n, q in quantities.items() if not is_quantity_in_range(predictor, q, bands)]
    if not names:
        return None
    return (
        f"[derived] {', '.join(names)}: no value where the wavelength is beyond a model's "
        "libraries. Emulators extend only as far as fit.wavelength_range_um requires."
    )


def _predict_quantity(
    predictor: Predictor, quantity: DerivedQuantity, bands: Mapping[str, Band]
) -> ByComponent:
    """Return each component's flux density in Jy, or luminosity in solar units, (n,)."""
    if not is_quantity_in_range(predictor, quantity, bands):
        return {}
    if quantity.band:
        fluxes = predictor.predict_band_fluxes([bands[quantity.band]])
        return {name: flux[:, 0] for name, flux in fluxes.items()}
    rest_um, weights = _build_quadrature(quantity)
    l_nu = predictor.predict_l_nu(rest_um)
    return {
        component.name: l_nu[component.name] @ (weights * C_UM / rest_um / L_SUN)
        for component in predictor.model.components
        if component.sed.wavelength_range_um[0] <= rest_um[-1]
        and component.sed.wavelength_range_um[1] >= rest_um[0]
    }


def _build_quadrature(quantity: DerivedQuantity) -> tuple[Float64Array, Float64Array]:
    """Return wavelengths and weights for nu L_nu: the midpoint rule in ln(wavelength)."""
    if not quantity.rest_range_um:
        return np.array([quantity.rest_wavelength_um]), np.ones(1)
    low, high = np.log(quantity.rest_range_um)
    edges = np.linspace(low, high, max(int((high - low) / _INTEGRAL_STEP), 16) + 1)
    return np.exp((edges[:-1] + edges[1:]) / 2), np.diff(edges)
