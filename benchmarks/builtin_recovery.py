"""Fit the built-in libraries to galaxies made from other people's radiative-transfer models.

python -m benchmarks.builtin_recovery [--objects N] [--hosts NAME...] [--workers N] [--log-uniform]
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from sedcat import Catalog
from sedcat.processors.emulators.library import L_SUN, integrate_luminosity
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.cosmology import compute_jy_per_l_nu
from sedcat.processors.physics.radiation import compute_planck
from sedcat.schemas.settings.root import Settings

LIBRARIES = Path(__file__).resolve().parents[2] / "shared/data/libraries"
REST_UM = np.geomspace(0.3, 1200, 3000)
INFRARED = (REST_UM >= 8) & (REST_UM <= 1000)
HERSCHEL = ["herschel_pacs_160", *(f"herschel_spire_{um}" for um in (250, 350, 500))]
WISE = [f"wise_w{n}" for n in (1, 2, 3, 4)]
# Bands, fractional error and redshifts.
SURVEYS = {
    "full": (["twomass_Ks", *WISE, "herschel_pacs_70", *HERSCHEL], 0.05, (0.02, 2)),
    "sparse": (["spitzer_mips_24", "herschel_pacs_100", *HERSCHEL, "scuba2_850"], 0.1, (1, 3)),
}
# Each host's archive, the models of it that are like whole galaxies, and its log starlight / L_IR.
HOSTS = {
    "sbgrid": ("sbgrid.tar.xz", "p['log_ltot'] <= 12.7", (-2.5, -1)),
    "dl07": ("dl2007.tar.xz", "p['gamma'] <= 0.05 AND p['log_u_max'] = 6", (-0.5, 1)),
    "mappings": ("mappings3.tar.xz", "p['f_pdr'] >= 0.2 AND p['metallicity'] >= 0.4", (-1.5, 0)),
}
ARCHIVES = {name: archive for name, (archive, *_) in HOSTS.items()}
ARCHIVES |= {"skirtor": "skirtor_subgrid.tar.xz", "fritz": "fritz2006.tar.xz"}
TORI = {
    "no torus": ("skirtor", "true"),
    "SKIRTOR": ("skirtor", "true"),
    "Fritz": ("fritz", "true"),
    "Fritz, thick edge-on": ("fritz", "p['tau'] >= 6 AND p['psi'] < 21"),
}
REPORT = """
SELECT
    survey, host, torus, count(*) AS n,
    median(log_lir - 12).round(3) AS lir_bias_dex,
    median(abs(log_lir - 12)).round(3) AS lir_error_dex,
    median(agn_fraction - true_agn).round(2) AS agn_offset,
    avg((true_agn BETWEEN agn_fraction_p16 AND agn_fraction_p84)::INT).round(2) AS coverage_68,
    avg((true_agn < agn_fraction_limit)::INT).round(2) AS below_limit,
    count(*) FILTER (agn_probability > 0.9) AS n_agn_found,
    count(*) FILTER (agn_verdict = 'no AGN') AS n_no_agn,
    count(*) FILTER (poor_fit) AS n_poor
FROM (SELECT *, true_agn > 0 AS has_agn FROM overview)
GROUP BY survey, host, has_agn, ROLLUP (torus)
HAVING has_agn OR torus IS NOT NULL
ORDER BY ALL
"""
MISSING_COMPONENT = """
SELECT survey, model, count(*) AS n, avg(poor_fit::INT).round(2) AS poor_fit
FROM evidences JOIN objects USING (object)
WHERE true_agn BETWEEN 0.3 AND 0.7
GROUP BY ALL ORDER BY ALL
"""


def draw_normalised_seds(catalog, library, condition, n, rng):
    """Return `n` SEDs of a library on REST_UM, each with unit luminosity from 8 to 1000 um."""
    if library not in catalog.sql("SELECT library FROM libraries")["library"]:
        catalog.add_library(library, LIBRARIES / ARCHIVES[library])
    seds = catalog.sql(
        "SELECT wavelength_um, coalesce(f_nu, l_nu) FROM (SELECT *, parameters AS p "
        f"FROM library_seds WHERE library = '{library}') WHERE {condition} ORDER BY sed"
    )
    log_flux = [
        np.interp(np.log(REST_UM), np.log(um), np.log(np.maximum(flux, 1e-300)), right=-700)
        for um, flux in seds[rng.choice(len(seds), n)].rows()
    ]
    flux = np.exp(log_flux)
    return flux / integrate_luminosity(REST_UM, flux * INFRARED)[:, None]


def simulate_galaxies(catalog, host, torus, n, rng):
    """Return AGN fractions, and SEDs in erg/s/Hz for L_IR = 1e12."""
    _, condition, log_stars = HOSTS[host]
    dust = draw_normalised_seds(catalog, host, condition, n, rng)
    tori = draw_normalised_seds(catalog, *TORI[torus], n, rng)
    stars = compute_planck(REST_UM, 3500)
    stars /= integrate_luminosity(REST_UM, stars)
    agn = rng.uniform(0.05, 0.95, (n, 1)) * (torus != "no torus")
    seds = agn * tori + (1 - agn) * (dust + 10 ** rng.uniform(*log_stars, (n, 1)) * stars)
    total = integrate_luminosity(REST_UM, seds * INFRARED)[:, None]
    return (agn / total).ravel(), 1e12 * L_SUN * seds / total


def simulate_photometry(catalog, survey, host, torus, agn, seds, rng):
    bands, error, reach = SURVEYS[survey]
    redshifts = np.exp(rng.uniform(*np.log(reach), len(agn)))
    names = [f"{survey}-{host}-{torus}-{i}" for i in range(len(agn))]
    points = []
    for name, z, sed in zip(names, redshifts, seds, strict=True):
        flux_jy = sed * compute_jy_per_l_nu(z, None, Settings().cosmology)
        for band in map(get_builtin_band, bands):
            true_jy = band.weights @ np.interp(band.wavelength_um / (1 + z), REST_UM, flux_jy)
            points.append((name, band.name, true_jy * rng.normal(1, error), true_jy * error))
    objects = {"object": names, "redshift": redshifts, "host": host, "true_agn": agn}
    catalog.add_objects(pl.DataFrame(objects | {"survey": survey, "torus": torus}))
    columns = ["object", "band", "flux_jy", "error_jy"]
    catalog.add_photometry(pl.DataFrame(points, columns, orient="row"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--objects", type=int, default=25, help="for each host and torus")
    parser.add_argument("--hosts", nargs="+", choices=HOSTS, default=["sbgrid"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, help="keep the two catalogues in this directory")
    parser.add_argument("--log-uniform", action="store_true", help="Han & Han's prior on the torus")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        directory = options.keep or Path(scratch)
        exists = (directory / "models").exists()
        models = Catalog(directory / "models") if exists else Catalog.init(directory / "models")
        catalog = Catalog.init(directory / f"mocks_{options.seed}")
        for host, torus in product(options.hosts, TORI):
            truth = simulate_galaxies(models, host, torus, options.objects, rng)
            for survey in SURVEYS:
                simulate_photometry(catalog, survey, host, torus, *truth, rng)
        if options.log_uniform:
            prior = "[components.torus]\npriors.log_l = { uniform = [6, 16] }"
            (catalog.path / "sedcat.toml").write_text(prior)
        if not (summary := catalog.run(workers=options.workers)).ok:
            raise SystemExit(summary)
        catalog.show(REPORT)
        catalog.show(MISSING_COMPONENT)


if __name__ == "__main__":
    main()
