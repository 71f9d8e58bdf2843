"""Small made-up inputs, and a way to compare whole catalogues."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

WAVELENGTH_UM = np.geomspace(5.2, 38, 200)
# Views that are the same however a catalogue came by its inputs, less the columns that are not.
REPEATABLE_VIEWS = {
    "objects": "*",
    "spectra": "object, wavelength_um, flux_jy, error_jy",
    "photometry": "* EXCLUDE (source)",
    "similarities": "*",
    "edges": "*",
    "nodes": "*",
    "network": "*",
    "features": "*",
    "evidences": "* EXCLUDE (seconds)",
    "posterior_summaries": "*",
    "model_comparison": "*",
    "skipped": "*",
    "failures": "*",
}
FIT_SETTINGS = """
[components.cold]
library = "cold"
priors.log_l = {{ uniform = [{faintest}, 16] }}
[components.warm]
library = "warm"
[models.cold]
components = ["cold"]
[models.both]
components = ["cold", "warm"]
[fit]
spectra = "never"
n_eff = 300
"""


def make_spectrum(name, seed):
    """Two families of shape, so that some pairs link and others do not."""
    rng = np.random.default_rng(seed)
    dip = (seed % 2) * 1.5 * np.exp(-0.5 * ((WAVELENGTH_UM - 10.3) / 1.2) ** 2)
    flux = (WAVELENGTH_UM / 10) ** (1 + seed % 2 + rng.normal(0, 0.08)) * np.exp(-dip)
    return pa.table(
        {
            "object": [name] * len(flux),
            "wavelength_um": WAVELENGTH_UM,
            "flux_jy": flux * rng.normal(1, 0.02, len(flux)),
            "error_jy": 0.02 * flux,
        }
    )


def make_photometry(name, seed):
    wavelength_um = np.array([12.0, 25, 60, 100, 250])
    flux = np.array([0.1, 0.5, 3, 4, 1]) * np.random.default_rng(seed).uniform(0.8, 1.2, 5)
    return pa.table(
        {
            "object": [name] * 5,
            "wavelength_um": wavelength_um,
            "flux_jy": flux,
            "error_jy": flux / 5,
        }
    )


def make_objects(names, /, redshift=0.05, **columns):
    return pa.table({"object": list(names), "redshift": [redshift] * len(names), **columns})


def add_spectra(catalog, numbers):
    names = [f"G{number:03}" for number in numbers]
    catalog.add_objects(make_objects(names))
    catalog.add_spectra(pa.concat_tables(map(make_spectrum, names, numbers, strict=True)))


def add_template(catalog, name, temperature):
    """A library of one modified blackbody."""
    wavelength_um = np.geomspace(0.5, 2000, 120)
    f_nu = wavelength_um**-4.5 / np.expm1(np.minimum(14388 / wavelength_um / temperature, 50))
    path = catalog.path.with_name(f"{name}.parquet")
    pq.write_table(pa.table({"wavelength_um": [wavelength_um], "f_nu": [f_nu]}), path)
    catalog.add_library(name, path)


def write_settings(catalog, text=""):
    (catalog.path / "sedcat.toml").write_text(f"{text}\n[robustness]\nmax_nodes = 0\n")


def read_contents(catalog, views=REPEATABLE_VIEWS):
    with catalog.store.open_snapshot() as snapshot:
        return {
            view: snapshot.fetch_rows(f"SELECT {REPEATABLE_VIEWS[view]} FROM {view} ORDER BY ALL")
            for view in views
        }


def run(catalog, *only, **options):
    """How much each processor computed, leaving out those that computed nothing."""
    options = options if "scheduler" in options else {"workers": 1} | options
    summary = catalog.run(only, progress=False, **options)
    return {p.processor: p.n_computed for p in summary.processors if p.n_computed}
