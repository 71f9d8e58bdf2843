from importlib.util import find_spec

import numpy as np
import pytest

from sedcat.demo.examples import (
    INFRARED_COUNT,
    SPECTRUM_COUNT,
    simulate_infrared_sample,
    write_examples,
)
from sedcat.demo.panchromatic import simulate_cigale_table
from sedcat.schemas.errors import SedcatError


def test_the_example_files_are_read_back_as_simulated(catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("SEDCAT_STELLAR_GRIDS", str(tmp_path / "absent"))
    data = tmp_path / "data"
    assert "panchromatic/ was not written" in write_examples(data)
    catalog.add_photometry(data / "infrared/allwise.tbl")
    catalog.add_photometry(data / "infrared/herschel.csv", flux_unit="mJy")
    catalog.add_spectra(data / "spectra/irs")
    _, expected = simulate_infrared_sample()
    points = catalog.sql("FROM photometry").join(expected, ["object", "band"])
    assert len(points) == 9 * INFRARED_COUNT
    np.testing.assert_allclose(points["flux_jy"], points["flux_jy_right"], rtol=0.005)
    assert points["limit_sigma"].equals(points["limit_sigma_right"])
    assert catalog.sql("FROM spectra")["object"].n_unique() == SPECTRUM_COUNT
    with pytest.raises(SedcatError, match="not empty"):
        write_examples(data)


@pytest.mark.skipif(not find_spec("bagpipes"), reason="needs the stellar extra")
def test_the_panchromatic_example_has_plausible_masses_and_known_bands(catalog):
    table = simulate_cigale_table()
    assert table["true_log_stellar_mass"].is_between(9, 11.5).all()
    catalog.add_photometry(table.drop("^true_.*$"), format="cigale")
    assert catalog.sql("FROM photometry")["band"].n_unique() == 17
