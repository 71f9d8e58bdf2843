"""Run the han2012 preset on the real SBgrid: parameter recovery, and the Swift/BAT sample.

python -m benchmarks.han2012 recovery|bat [--objects N] [--workers N] [--trained CAT]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from astropy.cosmology import FlatLambdaCDM

from sedcat import Catalog

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REDSHIFT = 0.1
WAVELENGTHS_UM = np.array([1.25, 2.2, 3.6, 4.6, 5.8, 8, 10.5, 12, 16, 24, 60, 100, 160, 350, 850])
PARAMETERS = ("radius", "f_ob", "log_ltot", "av", "log_n")
LOGARITHMIC_PARAMETERS = ("radius", "av")


def create_catalog(directory, trained):
    if trained:
        return Catalog(shutil.copytree(trained, directory))
    catalog = Catalog.init(directory, preset="han2012")
    catalog.add_library("sbgrid", DATA / "libraries/sbgrid.tar.xz")
    catalog.add_library("clumpy", DATA / "libraries/clumpy_resampled.parquet")
    return catalog


def interpolate_midpoints(catalog, count):
    """Yield (parameter, value, observed fluxes in Jy) halfway between two adjacent models."""
    table = catalog.sql(
        "SELECT map_values(parameters), wavelength_um, l_nu FROM library_seds "
        "WHERE library = 'sbgrid'"
    )
    values = np.array(table[:, 0].to_list())
    distance_cm = FlatLambdaCDM(70, 0.3).luminosity_distance(REDSHIFT).to_value("cm")
    jy_per_l_nu = (1 + REDSHIFT) * 1e23 / (4 * np.pi * distance_cm**2)
    log_rest_um = np.log(WAVELENGTHS_UM / (1 + REDSHIFT))
    rng = np.random.default_rng(0)
    for axis, name in enumerate(PARAMETERS):
        others = np.delete(np.arange(len(PARAMETERS)), axis)
        order = np.lexsort([values[:, axis], *values[:, others].T])
        pairs = np.column_stack([order[:-1], order[1:]])
        pairs = pairs[(values[pairs[:, 0]] == values[pairs[:, 1]])[:, others].all(axis=1)]
        if name == "radius":
            # Variants of A_V make 0.35 and 3 kpc consecutive on some lines, although 1 kpc exists.
            pairs = pairs[values[pairs[:, 1], axis] <= 3 * values[pairs[:, 0], axis]]
        for pair in rng.choice(pairs, count // len(PARAMETERS), replace=False).tolist():
            log_l_nu = [
                np.interp(log_rest_um, np.log(table[row, 1]), np.log(table[row, 2] + 1e-30))
                for row in pair
            ]
            ends = values[pair, axis]
            value = np.sqrt(ends.prod()) if name in LOGARITHMIC_PARAMETERS else ends.mean()
            yield name, value, np.exp(np.mean(log_l_nu, axis=0)) * jy_per_l_nu


def measure_recovery(catalog, count, workers):
    settings = catalog.path / "sedcat.toml"
    text = settings.read_text()
    settings.write_text(text[: text.index("[models.AGN]")] + text[text.index("[emulator]") :])
    names, values, fluxes = zip(*interpolate_midpoints(catalog, count), strict=True)
    truth = pl.DataFrame({"parameter": [f"starburst.{name}" for name in names], "truth": values})
    truth = truth.with_columns(object=pl.format("sed{}", pl.int_range(pl.len())))
    catalog.add_objects(truth.select("object", redshift=REDSHIFT))
    photometry = {
        "object": np.repeat(truth["object"], len(WAVELENGTHS_UM)),
        "wavelength_um": np.tile(WAVELENGTHS_UM, len(truth)),
        "flux_jy": np.ravel(fluxes),
        "error_jy": 0.05 * np.ravel(fluxes),
    }
    catalog.add_photometry(pl.DataFrame(photometry))
    catalog.run(only=["emulators", "fits"], workers=workers)
    intervals = catalog.sql(
        "SELECT object, parameter, quantile_cont(value, [0.025, 0.16, 0.84, 0.975]) AS quantiles "
        "FROM posterior_samples GROUP BY ALL"
    )
    quantile, expected = pl.col("quantiles").list.get, pl.col("truth")
    print(
        truth.join(intervals, on=["object", "parameter"])
        .group_by("parameter", maintain_order=True)
        .agg(
            pl.len(),
            within_68=expected.is_between(quantile(1), quantile(2)).sum(),
            within_95=expected.is_between(quantile(0), quantile(3)).sum(),
        )
    )


def fit_bat(catalog, count, workers):
    objects = pl.read_csv(DATA / "bat/objects.csv").head(count)
    photometry = pl.read_csv(DATA / "bat/photometry.csv", infer_schema_length=None)
    catalog.add_objects(objects)
    catalog.add_photometry(photometry.join(objects, on="object", how="semi"))
    print(catalog.run(only=["emulators", "fits"], workers=workers))
    print(
        catalog.sql(
            "SELECT model, count(*) AS fits, sum(converged::INT) AS converged, "
            "sum(seconds) AS seconds FROM evidences GROUP BY ALL ORDER BY model"
        )
    )
    print("Failures:", len(catalog.sql("FROM failures")))
    print("Table 1:", catalog.sql("evidence_table").shape)
    for number, component in ((2, "starburst"), (3, "torus")):
        print(f"Table {number}:", catalog.sql("parameter_table", component=component).shape)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["recovery", "bat"])
    parser.add_argument("--objects", type=int)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--trained", type=Path, help="a catalogue with both emulators trained")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        catalog = create_catalog(Path(directory) / "catalog", arguments.trained)
        if arguments.check == "recovery":
            measure_recovery(catalog, arguments.objects or 100, arguments.workers)
        else:
            fit_bat(catalog, arguments.objects or 10**6, arguments.workers)


if __name__ == "__main__":
    main()
