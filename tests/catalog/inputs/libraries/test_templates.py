"""Template sets: import, and fits against direct summation."""

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from sedcat.cli.main import cli
from sedcat.schemas.errors import SedcatError
from tests.support.libraries import add_l_nu_photometry, compute_sed
from tests.support.templates import sum_over_templates

WAVELENGTH = np.geomspace(1, 1000, 400)
SETS = {
    "host": {"cold": (90, 3), "warm": (80, 2.6), "flat": (75, 2.4), "hot": (30, 3)},
    "agn": {"type1": (9, 1), "type2": (10, 1.1), "weak": (3, 3)},
}
SETTINGS = """
[components.host]
priors.log_l = { uniform = [9, 11] }
[components.agn]
priors.log_l = { uniform = [9, 11] }
[models.both]
components = ["host", "agn"]
[fit]
error_floor = 0
model_error = 0
"""


def compute_unit_l_nu(parameters, wavelength_um):
    total = -np.trapezoid(compute_sed(*parameters, WAVELENGTH)[0], 2.99792458e14 / WAVELENGTH)
    return compute_sed(*parameters, wavelength_um)[0] * 3.828e33 / total


def test_probabilities_and_evidence_match_direct_summation(catalog):
    for name, templates in SETS.items():
        l_nu = np.array([compute_unit_l_nu(p, WAVELENGTH) for p in templates.values()])
        table = {"template": list(templates), "wavelength_um": WAVELENGTH, "l_nu": l_nu}
        table["mass"] = np.full(len(l_nu), 0.01)
        catalog.add_library(name, table, templates=True, absolute=False, scaling_properties="mass")
    (catalog.path / "sedcat.toml").write_text(SETTINGS)
    bands = np.array([3, 6, 12, 24, 70, 160])
    unit = [np.array([compute_unit_l_nu(p, bands) for p in s.values()]) for s in SETS.values()]
    l_nu = 1e10 * (unit[0][1] + unit[1][0])
    add_l_nu_photometry(catalog, "a", bands, l_nu, fractional_error=0.15)
    catalog.run(only=["emulators", "fits"], workers=1)

    ln_z, *probabilities = sum_over_templates(unit, l_nu, 0.15 * l_nu, (9, 11))
    expected = dict(zip([*SETS["host"], *SETS["agn"]], np.concatenate(probabilities), strict=True))
    assert sum(0.1 < p < 0.9 for p in expected.values()) >= 4
    for view in ("template_probabilities", "averaged_template_probabilities"):
        found = dict(catalog.sql(f"SELECT template, probability FROM {view}").rows())
        assert found == pytest.approx(expected, abs=0.035)
    found_ln_z, at_edge = catalog.sql("SELECT ln_z, at_prior_edge FROM evidences").row(0)
    assert (found_ln_z, at_edge) == (pytest.approx(ln_z, abs=0.1), False)
    medians = dict(catalog.sql("SELECT parameter, median FROM posterior_summaries").rows())
    assert medians["host.template"] in range(4)
    assert medians["host.log_mass"] == pytest.approx(medians["host.log_l"] - 2, abs=0.005)

    emulator = catalog.emulator("agn")
    assert_allclose(
        emulator.predict({"template": "type2"})[0], compute_agn_l_nu("type2"), rtol=1e-6
    )
    with pytest.raises(SedcatError, match="Did you mean 'type"):
        emulator.predict({"template": "type3"})
    with pytest.raises(SedcatError, match="template set"):
        catalog.plot("eigenvectors", "agn")


def compute_agn_l_nu(template):
    return compute_unit_l_nu(SETS["agn"][template], WAVELENGTH)


def test_files_are_named_and_keep_their_own_ranges(catalog, tmp_path):
    files = {"a/m82.sed": "1 1\n10 2\n100 1", "b/m82.sed": "10 3\n1000 4", "a/notes.txt": "none"}
    for name, text in (files | {"README": "text"}).items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_text(text)
    arguments = ["add", "library", str(catalog.path), "set", str(tmp_path / "set"), "--templates"]
    result = CliRunner().invoke(cli, [*arguments, "--wavelength-unit=um", "--flux-unit=Jy"])
    assert "2 relative templates" in result.output
    assert "set/a/notes.txt" in result.output
    stored = dict(catalog.sql("SELECT template, f_nu FROM library_seds").rows())
    assert_allclose(stored["a/m82"], [1, 2, 1, 0])
    assert_allclose(stored["b/m82"], [0, 3, 12**0.5, 4])


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"template": ["a", "a"]}, "2 templates have the name 'a'"), ({}, "needs a text column")],
)
def test_invalid_template_names(catalog, columns, message):
    table = {"wavelength_um": [1, 2], "f_nu": [[1, 2], [3, 4]]} | columns
    with pytest.raises(SedcatError, match=message):
        catalog.add_library("a", table, templates=True)


def test_swire(catalog, shared):
    archive = shared / "data/libraries/swire.tar.xz"
    units = {"wavelength_unit": "Angstrom", "flux_unit": "f_lambda"}
    result = catalog.add_library("swire", archive, templates=True, **units)
    assert (result.n_seds, result.unread_files) == (25, ())
    assert "Arp220_template_norm" in result.template_names
    assert catalog.add_library("swire", archive, templates=True, **units).outcome == "unchanged"
