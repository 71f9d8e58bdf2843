import pyarrow as pa
import pytest

from tests.support.spectral_features import WAVELENGTH_UM, compute_model_flux
from tests.support.toy_survey import make_objects, run, write_settings


def make_starburst(name, redshift, reddest_um=99):
    rest = WAVELENGTH_UM[reddest_um > WAVELENGTH_UM]
    flux = compute_model_flux(0.6, 0.6, -1.2, rest)
    columns = {"wavelength_um": rest * (1 + redshift), "flux_jy": flux, "error_jy": flux / 50}
    return pa.table({"object": [name] * rest.size} | columns)


def test_features_are_in_the_rest_frame_and_null_where_not_covered(catalog):
    catalog.add_objects(make_objects(["whole", "short"], redshift=2.0))
    catalog.add_objects(make_objects(["unplaced"], redshift=None))
    spectra = [
        make_starburst("whole", 2),
        make_starburst("short", 2, 9),
        make_starburst("unplaced", 2),
    ]
    catalog.add_spectra(pa.concat_tables(spectra))
    assert run(catalog, "features") == {"features": 2}
    rows = catalog.sql(
        "SELECT pah62_ew_um, silicate_strength, spoon_class FROM features ORDER BY object"
    ).rows()
    assert rows[0] == (pytest.approx(0.6, rel=0.03), None, None)
    assert rows[1] == (pytest.approx(0.6, rel=0.03), pytest.approx(-1.2, rel=0.03), "2C")
    [(name, reason)] = catalog.sql(
        "SELECT object, reason FROM skipped WHERE processor = 'features'"
    ).rows()
    assert name == "unplaced"
    assert "no redshift" in reason


def test_only_a_change_to_the_object_measures_it_again(catalog):
    catalog.add_objects(make_objects(["a", "b"], redshift=0.1))
    catalog.add_spectra(pa.concat_tables([make_starburst("a", 0.1), make_starburst("b", 0.2)]))
    run(catalog, "features")
    write_settings(catalog, "[similarity]\nbin_width_um = 0.3")
    catalog.add_objects(make_objects(["b"], redshift=0.2))
    assert run(catalog, "features") == {"features": 1}
    assert set(catalog.sql("FROM features")["spoon_class"]) == {"2C"}
