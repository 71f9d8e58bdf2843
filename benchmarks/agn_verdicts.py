"""Check the AGN verdicts on real galaxies with and without an AGN.

python -m benchmarks.agn_verdicts [controls] [bat] [outliers] [calibration] [cost] [--workers N]

`benchmarks.builtin_recovery` checks them on simulated galaxies.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from astropy.coordinates import SkyCoord
from threadpoolctl import threadpool_limits

from sedcat import Catalog
from sedcat.processors.fits.data import prepare_data
from sedcat.processors.fits.fitting import fit
from sedcat.processors.fits.likelihood.likelihood import Likelihood
from sedcat.processors.fits.loading import load_models, load_observations

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
IS_CONTROL = (pl.col("bpt_class") == "SF") | pl.col("morphology").str.starts_with("E")
VERDICTS = """
SELECT
    {group} AS sample, count(*) AS n,
    count(*) FILTER (agn_probability > 0.9) AS above_90,
    count(*) FILTER (agn_verdict = 'no AGN') AS no_agn,
    count(*) FILTER (agn_verdict = 'undetermined') AS undetermined,
    count(*) FILTER (agn_fraction > 0.2) AS fraction_above_20,
    count(*) FILTER (poor_fit) AS poor_fit,
    count(outlier) AS outlier
FROM overview WHERE best_model IS NOT NULL GROUP BY ALL ORDER BY ALL
"""


def read_table(name):
    return pl.read_csv(DATA / f"{name}.csv", infer_schema_length=None)


def read_brown():
    """Every third control galaxy was held out while the models were adjusted."""
    objects = read_table("brown2014/objects")
    held_out = objects.filter(IS_CONTROL)["object"][2::3]
    control = pl.when(pl.col("object").is_in(held_out.implode())).then(pl.lit("control, held out"))
    sample = pl.when(IS_CONTROL).then(control.otherwise(pl.lit("control")))
    objects = objects.with_columns(kind=sample.otherwise(pl.lit("other")))
    return objects, read_table("brown2014/photometry"), read_table("brown2014/spectra")


def read_bat_spectra():
    objects, observed = read_table("bat/objects"), read_table("lyu2022/objects").drop_nulls("ra")
    spitzer, bat = (SkyCoord(*t["ra", "dec"].to_numpy().T, unit="deg") for t in (observed, objects))
    nearest, separation, _ = spitzer.match_to_catalog_sky(bat)
    spectra = []
    for row in np.flatnonzero(separation.arcsec < 5).tolist():
        columns = np.loadtxt(DATA / f"lyu2022/spectra/{observed['object'][row]}.dat")[:, :3]
        spectrum = pl.DataFrame(columns, ["wavelength_um", "flux_jy", "error_jy"], orient="row")
        spectra.append(spectrum.with_columns(object=pl.lit(objects["object"][int(nearest[row])])))
    return pl.concat(spectra)


def create_catalog(directory, objects, photometry, spectra=None):
    catalog = Catalog.init(tempfile.mkdtemp(dir=directory))
    catalog.add_objects(objects)
    catalog.add_photometry(photometry.join(objects, on="object", how="semi"))
    if spectra is not None:
        catalog.add_spectra(spectra.join(objects, on="object", how="semi"))
    return catalog


def run_fits(catalog, workers):
    if not (summary := catalog.run(only=["fits"], workers=workers, progress=False)).ok:
        raise SystemExit(summary)
    return catalog


def check_controls(directory, workers):
    objects, photometry, spectra = read_brown()
    with_spectra = objects.join(spectra, on="object", how="semi")
    for title, arguments in {
        "photometry": (objects.filter(IS_CONTROL), photometry),
        "with spectra": (with_spectra, photometry, spectra),
    }.items():
        catalog = run_fits(create_catalog(directory, *arguments), workers)
        print(f"Brown et al. 2014, {title}")
        catalog.show(VERDICTS.format(group="kind"))
        print(
            catalog.sql(
                "SELECT object, agn_probability.round(3), agn_fraction.round(2) FROM overview "
                "WHERE kind <> 'other' AND agn_probability > 0.7"
            ).rows()
        )


def check_bat(directory, workers):
    published = read_table("bat/published_fits").select("object", "agn_fraction_c12")
    objects, spectra = read_table("bat/objects").join(published, on="object"), read_bat_spectra()
    photometry = read_table("bat/photometry")
    with_spectra = objects.join(spectra, on="object", how="semi")
    print("BAT AGN with spectra")
    catalog = run_fits(create_catalog(directory, with_spectra, photometry, spectra), workers)
    catalog.show(VERDICTS.format(group="'all'"))
    print("BAT AGN with a published fraction above 0.4, photometry")
    dominant = objects.filter(pl.col("agn_fraction_c12") > 0.4)
    catalog = run_fits(create_catalog(directory, dominant, photometry), workers)
    catalog.show(VERDICTS.format(group="'all'"))


def check_outliers(directory, workers):
    """Scale one band of each galaxy, and compare its results with those of the clean data."""
    objects, photometry, _ = read_brown()
    published = read_table("bat/published_fits").filter("well_detected")
    active = read_table("bat/objects").join(published, on="object", how="semi")[::20]
    columns = ["object", "redshift", "distance_mpc"]
    objects = pl.concat([objects.filter(IS_CONTROL)[::3], active], how="diagonal_relaxed")[columns]
    photometry = pl.concat([photometry, read_table("bat/photometry")], how="diagonal_relaxed")
    is_infrared = ~pl.col("band").str.contains("galex|sdss") & pl.col("limit_sigma").is_null()
    bad = photometry.filter(is_infrared).sample(fraction=1, shuffle=True, seed=0)
    bad = bad.unique("object", keep="first").select("object", bad_band="band")
    objects, photometry = objects.join(bad, on="object"), photometry.join(bad, on="object")
    results = {}
    for factor in (1, 1e-3, 0.1, 10, 1e3):
        scale = pl.when(pl.col("band") == pl.col("bad_band")).then(factor).otherwise(1)
        scaled = photometry.with_columns(pl.col("flux_jy", "error_jy") * scale).drop("bad_band")
        catalog = run_fits(create_catalog(directory, objects, scaled), workers)
        rows = results[factor] = catalog.sql("overview").sort("object")
        is_agn, was_agn = (table["agn_probability"] > 0.9 for table in (rows, results[1]))
        change = (rows["agn_fraction"] - results[1]["agn_fraction"]).abs()
        print(
            f"x{factor:g}: named in {(rows['outlier'] == rows['bad_band']).sum()} of {len(rows)}, "
            f"AGN gained {(is_agn & ~was_agn).sum()}, lost {(was_agn & ~is_agn).sum()}, "
            f"fraction changed by {change.median():.3f} (median), {change.max():.2f} (most)"
        )


def load_control_problems(directory, workers, **fit_settings):
    objects, photometry, spectra = read_brown()
    objects = objects.filter(kind="control").join(spectra, on="object", how="semi")
    catalog = create_catalog(directory, objects, photometry, spectra)
    catalog.update_settings(fit=fit_settings)
    catalog.run(only=["emulators"], workers=workers, progress=False)
    with catalog.store.open_snapshot() as snapshot:
        settings = snapshot.get_settings()
        observations = load_observations(snapshot.fetch, settings, objects["object"])
        return load_models(snapshot.fetch, settings), list(observations.values())


def calibrate_model_error(directory, workers):
    """The marginal likelihood of `fit.model_error`, on inactive galaxies with spectra."""
    totals = {}
    for error in (0.01, 0.05, 0.1, 0.15, 0.2, 0.3):
        models, galaxies = load_control_problems(directory, workers, model_error=error, n_eff=300)
        model, totals[error] = models["SB"], 0
        for galaxy in galaxies:
            noise = Likelihood(model, prepare_data(galaxy, model.fit, model.cosmology)).noise
            totals[error] += fit(model, galaxy, 0)["evidences"]["ln_z"][0]
            totals[error] -= noise.log_determinant / 2
    print({error: round(float(total - max(totals.values())), 1) for error, total in totals.items()})


def measure_cost(directory, workers):
    """CPU time of an object's three fits, relative to the same without model error."""
    seconds = {}
    for error in (0.15, 0, 0.15):  # The first pass compiles the kernels.
        models, galaxies = load_control_problems(directory, workers, model_error=error)
        start = time.process_time()
        for galaxy in galaxies[::2]:
            for model in models.values():
                fit(model, galaxy, 0)
        seconds[error] = time.process_time() - start
    print(f"With model error, fits take {seconds[0.15] / seconds[0]:.2f} times as long")


PARTS = {
    "controls": check_controls,
    "bat": check_bat,
    "outliers": check_outliers,
    "calibration": calibrate_model_error,
    "cost": measure_cost,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all by default")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, threadpool_limits(1):
        for part in options.parts or PARTS:
            PARTS[part](directory, options.workers)


if __name__ == "__main__":
    main()
