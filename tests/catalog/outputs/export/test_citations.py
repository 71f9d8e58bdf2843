import polars as pl

from tests.support.toy_survey import make_spectrum


def test_citations_list_methods_libraries_priors_and_settings(processed):
    text = " ".join(processed.cite().split())
    libraries = processed.sql("FROM libraries SEMI JOIN emulators USING (library)")
    for expected in [
        "Han & Han 2012",
        "Farrah et al. 2009",
        "Murphy et al. 2011",
        *libraries["citation"],
        "torus.log_l: uniform from 6 to 16, in AGN",
        "the host's L), with log L from 6 to 16, in SB+AGN",
        "n_eff = 300",
        "h0 = 70.0",
        "nautilus-sampler",
    ]:
        assert expected in text


def test_only_what_was_used_is_cited(catalog):
    assert "no results yet" in catalog.cite()
    catalog.add_objects(pl.DataFrame({"object": ["a"], "redshift": [0.05]}))
    catalog.add_spectra(make_spectrum("a", 0))
    catalog.run(only=["features"], workers=1)
    assert "Spoon" in catalog.cite()
    assert not any(name in catalog.cite() for name in ("Han", "Farrah", "[fit]"))
