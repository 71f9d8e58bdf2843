"""Each preset against its raw files: real ones, or ones written here in the published layout."""

import sys
import tarfile
import zipfile
from itertools import product

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from sedcat import Catalog
from sedcat.inputs.libraries.layout import load_presets
from sedcat.processors.emulators.domain import Domain
from sedcat.processors.physics.priors import Prior
from sedcat.schemas.errors import SedcatError
from sedcat.settings.file import read_settings
from tests.support.libraries import (
    WAVELENGTH,
    compute_sed,
    make_grid,
    read_stored_sed,
    write_power_law_library,
)

C_UM = 2.99792458e14
MPC_CM = 3.0856775814913673e24


def read_member_lines(archive, name):
    with tarfile.open(archive) as tar:
        member = next(member for member in tar if member.name.endswith(name))
        return tar.extractfile(member).read().decode().splitlines()


def get_ranges(result):
    return {p.name: (p.low, p.high) for p in result.parameters}


def test_fritz(catalog, shared):
    archive = shared / "data/libraries/fritz2006.tar.xz"
    result = catalog.add_library("fritz", archive, format="fritz2006")
    assert (result.n_seds, result.absolute) == (24_000, False)
    assert get_ranges(result) == {
        "opening_angle": (60, 140),
        "gamma": (0, 6),
        "beta": (-1, 0),
        "tau": (0.1, 10),
        "radius_ratio": (10, 150),
        "psi": (0.001, 89.99),
    }
    # The files spell two of the angles in two ways.
    assert catalog.sql("SELECT count(DISTINCT parameters['psi']) FROM library_seds").item() == 10

    lines = read_member_lines(archive, "ct20al0.0be-0.25ta10.0rm150.tot")
    point = {"opening_angle": 140, "gamma": 0, "beta": -0.25, "tau": 10, "radius_ratio": 150}
    for block, psi in ((0, 0.001), (9, 89.99)):
        wavelength, l_nu = read_stored_sed(catalog, "fritz", **point, psi=psi)
        for row in (80, 177):
            um, per_um = map(float, lines[27 + 182 * block + 4 + row].split()[:2])
            assert_allclose([wavelength[row], l_nu[row]], [um, per_um * um**2 / C_UM])


def test_mappings(catalog, shared):
    archive = shared / "data/libraries/mappings3.tar.xz"
    result = catalog.add_library("mappings", archive)
    assert get_ranges(result) == {
        "metallicity": (0.05, 2),
        "log_c": (4, 6.5),
        "log_p": (4, 8),
        "f_pdr": (0, 1),
    }
    metres, bare, covered = np.loadtxt(read_member_lines(archive, "Z040_C55_p6.dat")).T
    for share in (0, 0.2, 1):
        um, l_nu = read_stored_sed(
            catalog, "mappings", metallicity=0.4, log_c=5.5, log_p=6, f_pdr=share
        )
        watts_per_hz = ((1 - share) * bare + share * covered) * metres**2 / 2.99792458e8
        assert_allclose([um, l_nu], [metres * 1e6, watts_per_hz * 1e7])
    # Forming a solar mass of stars a year gives some 1e10 solar luminosities.
    assert 1e9 < -np.trapezoid(l_nu, C_UM / um) / 3.828e33 < 2e10


def test_draine_li(catalog, shared):
    archive = shared / "data/libraries/dl2007.tar.xz"
    result = catalog.add_library("dust", archive)
    assert get_ranges(result) == {
        "u_min": (0.1, 25),
        "log_u_max": (3, 6),
        "gamma": (0, 1),
        "q_pah": (0.47, 4.58),
    }
    single, spread = (
        np.loadtxt(read_member_lines(archive, f"U1.00_{top}_MW3.1_30.txt")[-1001:])[::-1]
        for top in ("1.00", "1e6")
    )
    point = {"u_min": 1, "log_u_max": 6, "q_pah": 2.5}
    um, l_nu = read_stored_sed(catalog, "dust", **point, gamma=0.02)
    # The third column, which the import does not read, is in Jy cm2 / sr.
    j_nu = 0.98 * single[:, 2] + 0.02 * spread[:, 2]
    assert_allclose(um, single[:, 0])
    assert_allclose(l_nu, 4 * np.pi * 1e-23 * j_nu, rtol=3e-3)
    # At 1 mm, dust of 0.28 cm2/g at about 17 K gives the same mass as the stored property.
    um, l_nu = read_stored_sed(catalog, "dust", **point, gamma=0)
    intensity = 3.97e-4 / 1000**3 / np.expm1(14388 / (1000 * 17))
    mass = np.interp(1000, um, l_nu) / (4 * np.pi * 0.28 * intensity) / 1.988e33
    stored = catalog.sql("SELECT median(properties['log_dust_mass']) FROM library_seds").item()
    assert_allclose(10**stored, mass, rtol=0.2)
    um, l_nu = read_stored_sed(catalog, "dust", **point, gamma=1)
    power_in_header = 6.139e-23
    assert_allclose(-np.trapezoid(l_nu, C_UM / um), power_in_header, rtol=0.02)


def test_sbgrid_is_absolute_and_ragged(catalog, tmp_path):
    directories = {
        "0.35kpc/OB40": (0.35, 0.4),
        "0.35kpc/OB90": (0.35, 0.9),
        "3kpc/OB40": (3, 0.4),
        "3kpc/OB90": (3, 0.9),
        "9kpc": (9, 1),
    }
    for (directory, (radius, f_ob)), log_l, av, density in product(
        directories.items(), (1170, 1200, 1300), (4.5, 35.9), ("1d2", "2.5d3")
    ):
        file = tmp_path / "sb" / directory / ("HL" if log_l > 1200 else "")
        file.mkdir(parents=True, exist_ok=True)
        jy = compute_sed(60 * radius**0.1 * av**0.1, 2 + f_ob)[0] * 10 ** (log_l / 100 - 10)
        np.savetxt(file / f"L{log_l}Av{av}_{density}.plot", np.c_[WAVELENGTH, jy][::-1])
    result = catalog.add_library("sb", tmp_path / "sb")
    assert (result.n_seds, result.absolute) == (60, True)
    point = {"radius": 9, "f_ob": 1, "log_ltot": 11.7, "av": 35.9, "log_n": 2}
    expected = (
        compute_sed(60 * (9 * 35.9) ** 0.1, 3)[0] * 10**1.7 * 1e-23 * 4 * np.pi * (50 * MPC_CM) ** 2
    )
    assert_allclose(read_stored_sed(catalog, "sb", **point)[1], expected)

    (catalog.path / "sedcat.toml").write_text('[components.sb]\n[models.SB]\ncomponents = ["sb"]')
    catalog.run(only=["emulators"], workers=1)
    emulator = catalog.emulator("sb")
    assert_allclose(emulator.predict(point)[0], expected, rtol=0.03)
    with pytest.raises(SedcatError, match=r"no models near radius = 9, f_ob = 0\.4"):
        emulator.predict(point | {"f_ob": 0.4})


def test_skirtor(catalog, tmp_path):
    with zipfile.ZipFile(tmp_path / "skirtor.zip", "w") as archive:
        for t, p, i in product((3, 11), (0, 1.5), (0, 30)):
            columns = np.outer(compute_sed(10 + i, t + p)[0] * 1e-12, [1, 0.1, 0.2, 0.7, 0.1, 2])
            rows = [" ".join(map(str, row)) for row in np.c_[WAVELENGTH, columns]]
            name = f"t{t}_p{p}_q1_oa40_R20_Mcl0.97_i{i}_sed.dat"
            archive.writestr(f"SEDs/{name}", "\n".join(["# column 1: lambda (micron)", *rows]))
            archive.writestr(f"__MACOSX/SEDs/._{name}", b"\0\5")
    result = catalog.add_library("skirtor", tmp_path / "skirtor.zip")
    assert list(get_ranges(result)) == ["t", "p", "i"]
    assert "Mcl is always 0.97" in str(result)
    erg_per_cm2 = compute_sed(40, 12.5)[0] * 1e-12 * 1e3
    expected = erg_per_cm2 * WAVELENGTH / C_UM * 4 * np.pi * (10 * MPC_CM) ** 2
    assert_allclose(read_stored_sed(catalog, "skirtor", t=11, p=1.5, i=30)[1], expected)


def test_skirtor_native_files(catalog, shared):
    archive = shared / "data/libraries/skirtor_subgrid.tar.xz"
    result = catalog.add_library("skirtor", archive)
    assert (result.n_seds, result.unread_files) == (720, ())
    expected = {"t": (3, 11), "p": (0, 1), "q": (0, 1), "oa": (20, 60), "R": (10, 20), "i": (0, 90)}
    assert get_ranges(result) == expected
    table = np.loadtxt(read_member_lines(archive, "t7_p1_q0_oa40_R20_Mcl0.97_i30_sed.dat"))
    um, l_nu = read_stored_sed(catalog, "skirtor", t=7, p=1, q=0, oa=40, R=20, i=30)
    assert_allclose(l_nu, table[:, 1] * 1e3 * um / C_UM * 4 * np.pi * (10 * MPC_CM) ** 2)
    # The source has 1e11 L_sun, and its anisotropic disc is brighter than the mean at i = 30.
    assert 1e11 < -np.trapezoid(l_nu, C_UM / um) / 3.828e33 < 4e11


def test_sbgrid_native_files_have_no_false_holes(catalog, shared):
    result = catalog.add_library("sbgrid", shared / "data/libraries/sbgrid.tar.xz")
    assert (result.n_seds, result.unread_files) == (7207, ())
    assert "L1140Av072_1d4.plot" in str(result)
    assert "L1140Av072_1.d4.plot" in str(result)
    values = np.array(
        catalog.sql("SELECT map_values(parameters) FROM library_seds")[:, 0].to_list()
    )
    domain = Domain.from_values(values)
    assert [len(planes) for planes in domain.planes.values()] == [5, 4, 50, 8, 6]

    def is_refused(points):
        return np.any([hole.contains_points(np.array(points)) for hole in domain.holes], axis=0)

    for axis in range(5):
        others = np.delete(np.arange(5), axis)
        rows = values[np.lexsort([values[:, axis], *values[:, others].T])]
        is_adjacent = (rows[1:, others] == rows[:-1, others]).all(axis=1)
        for weight in np.linspace(0, 1, 11):
            between = (1 - weight) * rows[:-1] + weight * rows[1:]
            assert not is_refused(between[is_adjacent]).any()
    # Columns: radius, f_ob, log_ltot, av, log_n.
    assert not is_refused([[3, 0.4, 12.1, av, 4] for av in (25, 50, 100)]).any()
    holes = [[9, 0.4, 13, 35, 4], [15, 1, 11, 35, 4], [9, 1, 13, 35, 2], [1, 0.4, 14, 9, 4]]
    assert is_refused([*holes, [9, 1, 13, 4, 4], [1, 1, 11, 9, 4], [3, 0.9, 12.6, 9, 4]]).all()


def test_han2012_preset_reports_and_truncates_priors(tmp_path):
    catalog = Catalog.init(tmp_path / "catalog", preset="han2012")
    settings = read_settings(catalog.path)
    assert {name: model.components for name, model in settings.models.items()} == {
        "SB": ("starburst",),
        "AGN": ("torus",),
        "SB+AGN": ("starburst", "torus"),
    }
    path = write_power_law_library(tmp_path / "clumpy.parquet")
    pl.read_parquet(path).rename({"peak": "Y", "slope": "q"}).write_parquet(path)
    summary = str(catalog.add_library("clumpy", path))
    assert "torus.Y short: from 5 to 200, only 10 to 100 remains" in summary
    prior = settings.components["torus"].priors["Y"]
    truncated = Prior.from_settings(prior, 10, 100, name="Y")
    assert (truncated.kind, truncated.low, truncated.high) == ("uniform", 10, 100)
    with pytest.raises(SedcatError, match="outside that parameter's range"):
        Prior.from_settings(prior, 300, 400, name="Y")
    with pytest.raises(SedcatError, match="Did you mean 'han2012'"):
        Catalog.init(tmp_path / "other", preset="han12")
    assert not (tmp_path / "other").exists()


def test_only_an_hdf5_file_needs_h5py(catalog, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert (
        catalog.add_library("humps", write_power_law_library(tmp_path / "humps.parquet")).n_seds
        == 24
    )
    for user_block_size in (0, 1024):
        (tmp_path / "clumpy.h5").write_bytes(b"x" * user_block_size + b"\x89HDF\r\n\x1a\n")
        with pytest.raises(SedcatError, match="`hdf5` extra"):
            catalog.add_library("clumpy", tmp_path / "clumpy.h5")


def test_clumpy_is_read_in_chunks(catalog, tmp_path, monkeypatch):
    h5py = pytest.importorskip("h5py")
    monkeypatch.setattr("sedcat.inputs.libraries.columnar.CHUNK_VALUE_COUNT", 7 * len(WAVELENGTH))
    values = make_grid([1, 5], [10, 30], [0, 90], [0.1, 2], [15, 70], [10, 300]).astype("f4")
    flux = compute_sed(values.sum(axis=1), 2).astype("f4")
    with h5py.File(tmp_path / "clumpy.hdf5", "w") as file:
        file.update(dict(zip(("N0", "Y", "i", "q", "sig", "tv"), values.T, strict=True)))
        file.update(wave=WAVELENGTH, flux_tor=flux, flux_toragn=flux + 1)
    point = {"N0": 5, "Y": 30, "i": 90, "q": 0.1, "sig": 70, "tv": 300}
    for options, extra in (({}, 0), ({"flux_column": "flux_toragn"}, 1)):
        assert catalog.add_library("clumpy", tmp_path / "clumpy.hdf5", **options).n_seds == 64
        expected = (compute_sed(495.1, 2)[0] + extra) * WAVELENGTH
        assert_allclose(read_stored_sed(catalog, "clumpy", **point)[1], expected, rtol=1e-5)
    with pytest.raises(SedcatError, match="no data set 'flux'; it has N0, Y, flux_tor"):
        catalog.add_library("clumpy", tmp_path / "clumpy.hdf5", flux_column="flux")


@pytest.mark.parametrize("name", load_presets())
def test_presets_are_cited_and_described(name):
    from astropy.units import Unit

    keys = load_presets()[name]
    assert keys["citation"]
    for parameter in keys["parameters"].values():
        assert parameter["description"]
        Unit(parameter.get("unit", ""))
