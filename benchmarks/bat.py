"""Fit the Swift/BAT galaxies with SB, AGN and SB+AGN, and compare with the published values.

python -m benchmarks.bat [--objects N] [--libraries builtin|fritz-dl07] [--workers N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import polars as pl

from sedcat import Catalog

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ARCHIVES = {"fritz": "fritz2006.tar.xz", "dl07": "dl2007.tar.xz"}
IMPORTED_SETTINGS = """
[components.torus]
library = "fritz"
[components.starburst]
library = "dl07"
"""
FITS = """
SELECT count(*) AS n, avg(converged::INT) AS converged, sum(seconds) AS seconds FROM evidences
"""
MEDIANS = """
SELECT object, model, rank, poor,
    any_value(median) FILTER (parameter = 'log_lir') AS log_lir,
    coalesce(any_value(median) FILTER (parameter = 'agn_fraction'), 0) AS agn_fraction
FROM posterior_summaries
JOIN model_comparison USING (object, model)
JOIN (SELECT object, model, poor_fit AS poor FROM evidences) USING (object, model)
GROUP BY ALL
"""


def add_sample(catalog, objects):
    photometry = pl.read_csv(DATA / "bat/photometry.csv", infer_schema_length=None)
    catalog.add_objects(objects)
    catalog.add_photometry(photometry.join(objects, on="object", how="semi"))


def measure_agreement(catalog):
    """The fits against Shimizu et al.'s, for the galaxies that Herschel detected well."""
    published = pl.read_csv(DATA / "bat/published_fits.csv").filter("well_detected")
    fits = catalog.sql(MEDIANS).join(published, on="object")
    difference = pl.col("log_lir") - pl.col("log_lir_c12")
    subsets = {"SB+AGN": pl.col("model") == "SB+AGN", "best model": pl.col("rank") == 1}
    return {
        name: fits.filter(subset)
        .select(
            n=pl.len(),
            lir_error=difference.abs().median(),
            lir_offset=difference.median(),
            rho=pl.corr("agn_fraction", "agn_fraction_c12", method="spearman"),
            rho_decompir=pl.corr("agn_fraction", "agn_fraction_decompir", method="spearman"),
            agn_offset=(pl.col("agn_fraction") - pl.col("agn_fraction_c12")).median(),
            poor=pl.col("poor").mean(),
        )
        .row(0, named=True)
        for name, subset in subsets.items()
    }


def run_benchmark(catalog_directory, n_objects, libraries, workers):
    started = time.perf_counter()
    catalog = Catalog.init(catalog_directory)
    if libraries != "builtin":
        for name, file in ARCHIVES.items():
            catalog.add_library(name, DATA / "libraries" / file)
        (catalog_directory / "sedcat.toml").write_text(IMPORTED_SETTINGS, encoding="utf-8")
    objects = pl.read_csv(DATA / "bat/objects.csv")
    add_sample(catalog, objects.sample(min(n_objects, len(objects)), seed=0))
    summary = catalog.run(workers=workers)
    seconds = time.perf_counter() - started
    fits = catalog.sql(FITS).row(0, named=True)
    if not fits["n"]:
        raise SystemExit(summary)
    print(summary, end="\n\n")
    print(f"wall time, from an empty folder  {seconds:.0f} s")
    print(f"fits                             {fits['n']}, in {fits['seconds']:.0f} CPU-s")
    print(f"failures                         {summary.n_failures}")
    print(f"converged                        {fits['converged']:.1%}")
    for name, row in measure_agreement(catalog).items():
        print(f"{name}, {row['n']} well-detected galaxies")
        print(f"  median |d log L_IR|            {row['lir_error']:.3f} dex")
        print(f"  median d log L_IR              {row['lir_offset']:+.3f} dex")
        print(f"  AGN fraction, rank correlation {row['rho']:.2f}")
        print(f"  the same against DecompIR      {row['rho_decompir']:.2f}")
        print(f"  median d AGN fraction          {row['agn_offset']:+.2f}")
        print(f"  flagged as poor fits           {row['poor']:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--objects", type=int, default=308, help="a seeded random subset")
    parser.add_argument("--libraries", choices=("builtin", "fritz-dl07"), default="builtin")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, help="make the catalogue here, and leave it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        catalog_directory = options.keep or Path(scratch) / "bat"
        run_benchmark(catalog_directory, options.objects, options.libraries, options.workers)


if __name__ == "__main__":
    main()
