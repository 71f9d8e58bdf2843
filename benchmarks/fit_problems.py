"""Real fits for the benchmarks: Swift/BAT galaxies, some of them with Spitzer spectra."""

import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from astropy.coordinates import SkyCoord

from sedcat import Catalog
from sedcat.processors.fits.data import prepare_data
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.loading import load_models, load_observations

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
LIBRARIES = {"clumpy": "clumpy_resampled.parquet", "mappings3": "mappings3.tar.xz"}
TWELVE, BUILTIN = "CLUMPY + MAPPINGS III", "SB+AGN"
SETTINGS = f"""
[components.clumpy]
role = "agn"
[components.mappings3]
[models."{TWELVE}"]
components = ["clumpy", "mappings3"]
[models."{BUILTIN}"]
components = ["starburst", "torus", "stars"]
"""
# The sampler was tuned on the galaxies and the spectra before these.
FIRST_GALAXY, FIRST_SPECTRUM = 50, 11


@contextmanager
def open_bat_catalog(keep=None):
    """The galaxies, with trained emulators. A directory to `keep` avoids retraining."""
    with tempfile.TemporaryDirectory() as scratch:
        catalog_directory = Path(keep or scratch)
        catalog = (
            Catalog(catalog_directory)
            if (catalog_directory / "sedcat.toml").exists()
            else Catalog.init(catalog_directory)
        )
        if catalog.sql("FROM photometry LIMIT 1").is_empty():
            for name, file in LIBRARIES.items():
                catalog.add_library(name, DATA / "libraries" / file)
            catalog.add_objects(DATA / "bat/objects.csv")
            catalog.add_photometry(DATA / "bat/photometry.csv")
        (catalog_directory / "sedcat.toml").write_text(SETTINGS)
        catalog.run(only=["emulators"], workers=1, progress=False)
        yield catalog


def load_problems(catalog):
    """The models, and two dictionaries of galaxies: photometry alone, and with a spectrum."""
    objects = pl.read_csv(DATA / "bat/objects.csv")
    with catalog.store.open_snapshot() as snapshot:
        models = load_models(snapshot.fetch, snapshot.get_settings())
        sources = load_observations(snapshot.fetch, snapshot.get_settings(), objects["object"])
    observed = pl.read_csv(DATA / "lyu2022/objects.csv").drop_nulls(["ra", "dec"])
    spitzer, bat = (SkyCoord(*t["ra", "dec"].to_numpy().T, unit="deg") for t in (observed, objects))
    nearest, separation, _ = spitzer.match_to_catalog_sky(bat)
    with_spectra = {}
    for row in np.flatnonzero(separation.arcsec < 5)[FIRST_SPECTRUM:].tolist():
        name = objects["object"][int(nearest[row])]
        columns = np.loadtxt(DATA / f"lyu2022/spectra/{observed['object'][row]}.dat").T
        with_spectra[name] = replace(sources[name], segments=[tuple(columns[:3])])
    return models, {name: sources[name] for name in objects["object"][FIRST_GALAXY:]}, with_spectra


def select_evenly(sources, n):
    """n of them, evenly spaced."""
    names = list(sources)
    return {names[i]: sources[names[i]] for i in np.linspace(0, len(names) - 1, n, dtype=int)}


def create_likelihood(model, source):
    return Likelihood(model, prepare_data(source, model.fit, model.cosmology))
