"""A survey of any size, with fits that are drawn at random in place of being sampled."""

import numpy as np
import pyarrow as pa

from sedcat import Catalog
from tests.support import toy_survey as toy

WAVELENGTHS_UM = np.geomspace(3.4, 500, 12)
PARAMETERS = ["log_lir", "agn_fraction", "cold.log_l"]


def make_inputs(start, stop):
    """Return the objects and the 12-band photometry of the objects numbered `start` to `stop`."""
    rng = np.random.default_rng(start)
    names = pa.array([f"G{number:07}" for number in range(start, stop)])
    flux = rng.lognormal(size=12 * len(names))
    photometry = {
        "object": names.take(np.repeat(np.arange(len(names)), 12)),
        "wavelength_um": np.tile(WAVELENGTHS_UM, len(names)),
        "flux_jy": flux,
        "error_jy": flux / 10,
    }
    objects = {"object": names, "redshift": rng.uniform(0.01, 0.3, len(names))}
    return pa.table(objects), pa.table(photometry)


def create_survey(directory, object_count):
    """Create a catalogue with two one-template models."""
    catalog = Catalog.init(directory)
    toy.write_settings(catalog, toy.FIT_SETTINGS.format(faintest=6))
    toy.add_template(catalog, "cold", 35)
    toy.add_template(catalog, "warm", 200)
    objects, photometry = make_inputs(0, object_count)
    catalog.add_objects(objects)
    catalog.add_photometry(photometry)
    return catalog


def compute_random_fit(model, source, seed):
    """A `compute_rows` for the fits processor."""
    rng = np.random.default_rng(seed)
    samples = rng.normal(rng.uniform(1, 2, (len(PARAMETERS), 1)), 0.1, (len(PARAMETERS), 100))
    quantiles = np.quantile(samples, [0.5, 0.16, 0.25, 0.75, 0.84, 0.5], axis=1)
    evidence = {"ln_z": rng.normal(0, 3), "ln_z_error": 0.02, "converged": True, "n_calls": 100}
    return {
        "evidences": {name: [value] for name, value in evidence.items()},
        "posterior_summaries": {
            "parameter": PARAMETERS,
            **dict(zip(("median", "p16", "p25", "p75", "p84", "map"), quantiles, strict=True)),
        },
        "posterior_arrays": {"parameter": PARAMETERS, "samples": list(samples.astype("f4"))},
    }
