"""Quantities derived from a model's parameters: luminosities, properties and the AGN fraction."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.emulators.library import L_SUN
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.physics.sed import INFRARED_RANGES_UM

type Samples = dict[str, Float64Array]

_SFR_PER_LIR = 3.88e-44 * L_SUN
"""Solar masses a year per solar luminosity at 8-1000 um, for a Kroupa IMF (Murphy et al. 2011)."""


def compute_derived_quantities(
    model: SedModel, samples: Mapping[str, Float64Array], redshifts: Float64Array
) -> Samples:
    """Return each quantity (n,) by name. A luminosity that is zero in any sample is omitted."""
    log_l = model.compute_log_l(samples, redshifts)
    values = [component.select_values(samples, len(redshifts)) for component in model.components]
    derived = {
        component.log_l_name: row
        for component, row in zip(model.components, log_l, strict=True)
        if component.log_l_name not in samples
    }
    derived |= _compute_infrared_luminosities(model, values, log_l, redshifts)
    return derived | _compute_properties(model, values, log_l, redshifts)


def _compute_infrared_luminosities(
    model: SedModel, values: list[Float64Array], log_l: Float64Array, redshifts: Float64Array
) -> Samples:
    total, agn = np.zeros((len(redshifts), len(INFRARED_RANGES_UM))), np.zeros(len(redshifts))
    host = np.zeros(len(redshifts))
    by_prefix = {}
    for index, component in enumerate(model.components):
        fractions = component.sed.compute_infrared_fractions(values[index], redshifts)
        by_prefix[f"{component.name}."] = emitted = fractions * 10 ** log_l[index, :, None]
        total += emitted
        agn += emitted[:, 0] * component.is_agn
        host += emitted[:, 0] * component.is_host
    derived = {
        prefix + name: np.log10(column)
        for prefix, emitted in (by_prefix | {"": total}).items()
        for name, column in zip(INFRARED_RANGES_UM, emitted.T, strict=True)
        if column.all()
    }
    if "log_lir" in derived:
        derived["agn_fraction"] = agn / total[:, 0]
    if host.all():
        derived["log_sfr_ir"] = np.log10(_SFR_PER_LIR * host)
    return derived


def _compute_properties(
    model: SedModel, values: list[Float64Array], log_l: Float64Array, redshifts: Float64Array
) -> Samples:
    derived: Samples = {}
    extensive: dict[str, list[Float64Array]] = defaultdict(list)
    intensive: dict[str, list[Float64Array]] = defaultdict(list)
    weights: dict[str, list[Float64Array]] = defaultdict(list)
    for index, component in enumerate(model.components):
        if not component.sed.properties:
            continue
        computed = component.sed.compute_properties(values[index], redshifts)
        for definition in component.sed.properties:
            name, row = definition.name, computed[definition.name]
            if definition.scales_with_amplitude:
                row = row + log_l[index]
            derived[f"{component.name}.{name}"] = row
            if definition.is_model_level and definition.scales_with_amplitude:
                extensive[name].append(10**row)
            elif definition.is_model_level:
                intensive[name].append(row)
                weights[name].append(10 ** log_l[index])
    for name, terms in extensive.items():
        derived[name] = np.log10(np.sum(terms, axis=0))
    for name, terms in intensive.items():
        derived[name] = np.average(terms, axis=0, weights=weights[name])
    return derived
