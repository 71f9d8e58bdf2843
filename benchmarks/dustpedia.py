"""Fit DustPedia with the panchromatic preset, and compare with the team's CIGALE results.

python -m benchmarks.dustpedia [--workers N] [--catalog DIRECTORY]
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

from sedcat import Catalog

DATA = Path(__file__).resolve().parents[2] / "shared/data/dustpedia"
BANDS = {
    **{f"GALEX_{band}": f"galex_{band}" for band in ("FUV", "NUV")},
    **{f"SDSS_{band}": f"sdss_{band}0" for band in "ugriz"},
    **{f"2MASS_{band}": f"twomass_{band}" for band in ("J", "H", "Ks")},
    **{f"WISE_{um}": f"wise_w{n}" for n, um in enumerate((3.4, 4.6, 12, 22), 1)},
    **{f"Spitzer_{um}": f"spitzer_irac_ch{n}" for n, um in enumerate((3.6, 4.5, 5.8, 8.0), 1)},
    **{f"Spitzer_{um}": f"spitzer_mips_{um}" for um in (24, 70, 160)},
    **{f"PACS_{um}": f"herschel_pacs_{um}" for um in (70, 100, 160)},
    **{f"SPIRE_{um}": f"herschel_spire_{um}" for um in (250, 350, 500)},
}
PUBLISHED_COLUMNS = {
    "log_stellar_mass": "Mstar__Msol",
    "log_sfr": "SFR__Msol_per_yr",
    "log_dust_mass": "Mdust__Msol",
    "dust.log_l": "Ldust__Lsol",
}
FITS = """
SELECT model, count(*) AS fits, avg(converged::INT) AS converged, avg(poor_fit::INT) AS poor,
    median(seconds) AS median_seconds, max(seconds) AS max_seconds, median(n_calls) AS calls
FROM evidences GROUP BY model ORDER BY model
"""


def read_objects():
    table = pl.read_csv(DATA / "DustPedia_HyperLEDA_Herschel.csv", infer_schema=False)
    distance = pl.col("dist_best").str.strip_chars().cast(float)
    return table.rename(str.strip).select(object="objname", distance_mpc=distance)


def read_photometry():
    """Return a long table, without the points that have a major (upper-case) flag."""
    table = pl.read_csv(DATA / "DustPedia_Aperture_Photometry_2.2.csv", infer_schema=False)
    return pl.concat(
        table.select(
            object="name",
            band=pl.lit(band),
            flux_jy=pl.col(column).cast(float),
            error_jy=pl.col(f"{column}_err").cast(float).abs(),
            flag=pl.col(f"{column}_flag").fill_null(""),
        )
        for column, band in BANDS.items()
    ).filter(
        pl.col("flux_jy").is_finite(), pl.col("error_jy") > 0, ~pl.col("flag").str.contains("[A-Z]")
    )


def select_detected(photometry, bands):
    """Return the sorted names of the galaxies with unflagged 3-sigma detections in all `bands`."""
    detections = photometry.filter(
        pl.col("band").is_in(bands), pl.col("flux_jy") > 3 * pl.col("error_jy"), flag=""
    )
    return detections.group_by("object").len().filter(len=len(bands))["object"].sort().to_list()


def compare_with_published(catalog, photometry):
    """Return the median offset and the robust scatter (1.4826 MAD) of each property, in dex."""
    published = pl.read_csv(
        DATA / "dustpedia_cigale_results_final_version.csv", skip_rows=1, infer_schema=False
    )
    published = published.select(
        object="# id",
        **{
            name: pl.col(column).str.strip_chars().cast(float, strict=False).log10()
            for name, column in PUBLISHED_COLUMNS.items()
        },
    ).unpivot(index="object", variable_name="parameter", value_name="published")
    bands = [
        band for band in BANDS.values() if band.startswith(("galex", "sdss", "herschel_spire"))
    ]
    difference = pl.col("median") - pl.col("published")
    return (
        catalog.sql("SELECT object, parameter, median FROM averaged_summaries")
        .filter(pl.col("object").is_in(select_detected(photometry, bands)))
        .join(published, on=["object", "parameter"])
        .group_by("parameter")
        .agg(
            galaxies=pl.len(),
            offset=difference.median(),
            scatter=1.4826 * (difference - difference.median()).abs().median(),
        )
        .sort("parameter")
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--catalog", type=Path, help="keep the catalogue in this directory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = arguments.catalog or Path(temporary_directory) / "dustpedia"
        catalog = Catalog(path) if path.exists() else Catalog.init(path, preset="panchromatic")
        catalog.add_objects(DATA / "DustPedia_HyperLEDA_Herschel.csv")
        catalog.add_photometry(DATA / "DustPedia_Aperture_Photometry_2.2.csv")
        print(catalog.run(workers=arguments.workers, progress=False))
        with pl.Config(float_precision=3):
            print(catalog.sql(FITS))
            print(catalog.sql("SELECT count(*) AS failures FROM failures"))
            print(compare_with_published(catalog, read_photometry()))


if __name__ == "__main__":
    main()
