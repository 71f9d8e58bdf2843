"""Catalogues of real Spitzer spectra, and the checks that tests and benchmarks share."""

import csv

import numpy as np

from sedcat import Catalog
from sedcat.processors.similarity.compare import compare_spectra
from sedcat.processors.similarity.neighbors import MIN_CANDIDATES
from sedcat.processors.similarity.screening import select_candidates
from sedcat.processors.similarity.spectra import LogSpectra, Spectra, bin_opacity
from sedcat.schemas.settings.similarity import SimilaritySettings


def build_real_catalog(catalog_directory, sample, shared):
    """A catalogue of `farrah2009` or `lyu2022`, compared with the default settings."""
    catalog, data = Catalog.init(catalog_directory), shared / "data" / sample
    catalog.add_objects(data / "objects.csv")
    if sample == "lyu2022":
        catalog.add_spectra(data / "spectra", wavelength_unit="um", flux_unit="Jy")
    else:
        catalog.add_spectra(data / "spectra.csv")
    catalog.run("similarity", workers=1, progress=False)
    return catalog


def read_published_links(catalog, shared):
    """The paper's links among the catalogue's spectra, and the catalogue's own."""
    names = set(catalog.sql("SELECT object FROM binned_spectra")["object"])
    with (shared / "data/farrah2009/edges.csv").open() as file:
        published = {tuple(sorted(row)) for row in csv.reader(file) if names.issuperset(row)}
    return published, set(catalog.sql("SELECT object_a, object_b FROM edges").rows())


def compute_degree_by_noise(catalog):
    """Median signal-to-noise and degree in each quarter of the spectra, noisiest first."""
    return catalog.sql(
        """
        SELECT median(measured_snr) AS snr, median(degree) AS degree
        FROM (
            SELECT *, ntile(4) OVER (ORDER BY measured_snr) AS quarter
            FROM (
                SELECT object, measured_snr, count(*) FILTER (log10_r < 0) AS degree
                FROM binned_spectra JOIN matches USING (object)
                WHERE measured_snr IS NOT NULL GROUP BY ALL
            )
        )
        GROUP BY quarter ORDER BY quarter
        """
    )


def simulate_figure_10(templates, noise, n, rng):
    """log10 R for like and unlike intrinsic spectra, each behind up to 0.002 g/cm2 of dust."""
    settings = SimilaritySettings(min_snr=0)
    opacity = bin_opacity(settings)

    def observe_templates(rows):
        flux = templates[rows] * np.exp(-opacity * rng.uniform(0, 0.002, (n, 1)))
        flux *= 10 ** rng.uniform(-1, 1, (n, 1))
        return Spectra(flux * rng.normal(1, noise, flux.shape), noise * flux)

    def compare_rows(a, b):
        pairs = (compare_spectra(a[[i]], b[[i]], opacity, settings) for i in range(n))
        return np.concatenate([pair["log10_r"] for pair in pairs])

    first = rng.integers(len(templates), size=n)
    other = (first + rng.integers(1, len(templates), size=n)) % len(templates)
    return compare_rows(observe_templates(first), observe_templates(first)), compare_rows(
        observe_templates(first), observe_templates(other)
    )


def measure_recall(spectra, query_count, settings):
    """Fraction of the first spectra's ten closest matches that are among their candidates."""
    rows = np.arange(query_count)
    pairs = compare_spectra(spectra[rows], spectra, bin_opacity(settings), settings)
    log10_r = np.full((query_count, len(spectra.flux)), np.inf)
    log10_r[pairs["a"], pairs["b"]] = np.where(pairs["a"] == pairs["b"], np.inf, pairs["log10_r"])
    logs = LogSpectra.from_spectra(spectra, subtract_median=settings.scale)
    candidates, _ = select_candidates(logs[rows], logs, rows, MIN_CANDIDATES, settings)
    return (log10_r.argsort()[:, :10, None] == candidates[:, None]).any(axis=2).mean()
