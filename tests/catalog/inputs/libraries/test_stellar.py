import struct

import numpy as np
import pytest

from sedcat.inputs.libraries.stellar import read_stellar_libraries
from sedcat.processors.models.panchromatic.spectral_grid import LUMINOSITY_WEIGHTS
from sedcat.processors.models.panchromatic.stellar_grid import StellarGrid
from sedcat.schemas.errors import SedcatError

AGES_YR = np.array([0, 1e6, 1e8, 2e10])
ANGSTROM = np.geomspace(100, 1e5, 50)
TEN_GYR_BIN = 29


def write_ised(path, metallicity=0.02, *, marker="<I", slopes=(), series_count=16, sfr=0):
    """An SSP with a flat lambda L_lambda of one solar luminosity at all ages."""

    def pack_array(values):
        return struct.pack("<i", len(values)) + np.array(values, "<f4").tobytes()

    imf = struct.pack("<ffi", 0.1, 100, len(slopes))
    imf += b"".join(struct.pack("<6f", slope, 0, 0, 0, 0, 0) for slope in slopes)
    series = np.zeros((series_count, len(AGES_YR)))
    series[[1, 2, 9]] = [[0.5], [sfr], [0.125]]
    records = [pack_array(AGES_YR) + imf + f"Y=0.28, Z={metallicity}  ".encode()]
    records += map(pack_array, [ANGSTROM, *[1 / ANGSTROM] * len(AGES_YR), *series])
    path.write_bytes(
        b"".join(struct.pack(marker, len(r)) + r + struct.pack(marker, len(r)) for r in records)
    )
    return path


@pytest.mark.parametrize(
    ("options", "imf", "surviving"),
    [
        ({}, "Chabrier", 0.625),
        ({"marker": "<Q", "slopes": [1.35], "series_count": 12}, "Salpeter", 0.5),
    ],
)
def test_both_releases_give_their_imf_luminosity_and_mass(tmp_path, options, imf, surviving):
    write_ised(tmp_path / "a.ised", 0.02, **options)
    write_ised(tmp_path / "b.ised", 0.004, **options)
    (tmp_path / "._a.ised").write_text("resource fork")
    [library] = read_stellar_libraries("mine", tmp_path, {})
    grid = StellarGrid.from_library(library)
    assert f"IMF: {imf}, 0.1-100 Msun" in library.description
    assert grid.metallicities == pytest.approx([0.2, 1])
    assert grid.surviving_fraction == pytest.approx(surviving)
    assert grid.stellar @ LUMINOSITY_WEIGHTS == pytest.approx(np.log(1000), rel=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"slopes": [1.35]}, "mix IMFs"), ({}, "same metallicity"), ({"sfr": 1}, "composite")],
)
def test_inconsistent_files_are_rejected(catalog, tmp_path, options, message):
    (directory := tmp_path / "ssp").mkdir()
    write_ised(directory / "a_lr.ised")
    write_ised(directory / "a_hr.ised", **options)
    with pytest.raises(SedcatError, match=message):
        catalog.add_library("mine", directory)
    assert "IMF: Chabrier" in str(catalog.add_library("mine", directory, pattern="*_lr*"))
    assert catalog.sql("SELECT kind FROM libraries").item() == "stellar_population"


@pytest.mark.parametrize("length", [0, 3, 100, 900, -2])
def test_a_truncated_file_is_rejected(catalog, tmp_path, length):
    path = write_ised(tmp_path / "a.ised")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(SedcatError, match="is truncated"):
        catalog.add_library("mine", path)


@pytest.mark.parametrize(
    ("archive", "imf", "surviving"),
    [("bc03_2016_chabrier", "Chabrier", 0.559), ("bc03_2003_salpeter", "Salpeter", 0.69)],
)
def test_real_releases_have_their_tabulated_masses(shared, archive, imf, surviving):
    [library] = read_stellar_libraries("mine", shared / f"data/libraries/{archive}.tar.xz", {})
    grid = StellarGrid.from_library(library)
    assert imf in library.description
    assert grid.metallicities == pytest.approx([0.2, 0.4, 1, 2.5])
    assert grid.surviving_fraction[2, TEN_GYR_BIN] == pytest.approx(surviving, abs=0.005)
