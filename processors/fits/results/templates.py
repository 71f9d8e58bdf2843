"""Posterior probabilities of the templates in a model's template sets."""

from collections.abc import Mapping

import numpy as np

from sedcat.processors.arrays import Float64Array
from sedcat.processors.contract import Rows
from sedcat.processors.fits.model.emulator_sed import EmulatorSed
from sedcat.processors.fits.model.sed_model import SedModel


def list_template_sets(model: SedModel) -> dict[str, tuple[str, ...]]:
    """Return the template names of each template set, by its parameter `component.template`."""
    return {
        component.sed_parameter_names[0]: component.sed.emulator.template_names
        for component in model.components
        if isinstance(component.sed, EmulatorSed) and component.sed.emulator.template_names
    }


def compute_template_indices(
    model: SedModel, samples: Mapping[str, Float64Array]
) -> dict[str, Float64Array]:
    """Return each template parameter rounded down. The sampler treats it as continuous."""
    return {
        parameter: np.floor(samples[parameter]).clip(0, len(names) - 1)
        for parameter, names in list_template_sets(model).items()
    }


def tabulate_template_probabilities(model: SedModel, samples: Mapping[str, Float64Array]) -> Rows:
    """Return the rows of `template_probabilities`, from equally weighted template indices."""
    columns: dict[str, list[object]] = {"component": [], "template": [], "probability": []}
    for parameter, names in list_template_sets(model).items():
        counts = np.bincount(samples[parameter].astype(int), minlength=len(names))
        columns["component"] += [parameter.partition(".")[0]] * len(names)
        columns["template"] += names
        columns["probability"] += (counts / counts.sum()).tolist()
    return {"template_probabilities": columns} if columns["template"] else {}
