"""Shorthands for tests of the readers."""

import numpy as np

from sedcat.inputs.options import ReadOptions
from sedcat.inputs.spectra.reading import read_spectra
from sedcat.inputs.summary import ImportSummary
from sedcat.inputs.tables.sources import read_table


def read_spectrum(source, **options):
    table = read_table(source, ReadOptions(**options))
    if not table.origin:
        table.keywords["OBJECT"] = "in memory"
    (spectrum,) = read_spectra(table, ImportSummary("spectrum"))
    return spectrum


def query_rows(catalog, sql, **parameters):
    with catalog.store.open_snapshot() as snapshot:
        return snapshot.fetch_rows(sql, **parameters)


def stack_arrays(spectrum):
    return np.array([spectrum.wavelength_um, spectrum.flux_jy, spectrum.error_jy])


def assert_photometry(catalog, expected, name=None):
    """`expected` holds (band or wavelength, flux, error, limit sigma), in any order."""
    query = (
        "SELECT coalesce(band, round(wavelength_um, 2)::VARCHAR), flux_jy, error_jy, limit_sigma "
        "FROM photometry WHERE object = coalesce($name, object) ORDER BY ALL"
    )
    found = query_rows(catalog, query, name=name)
    expected = sorted(expected, key=lambda point: (str(point[0]), point[1]))
    assert [point[0] for point in found] == [str(point[0]) for point in expected]
    values = (np.array([point[1:] for point in points], float) for points in (found, expected))
    np.testing.assert_allclose(*values, rtol=2e-4)
