"""Template probabilities and physical properties on real data.

python -m benchmarks.libraries templates [--objects N]   SWIRE on BAT, against direct summation
python -m benchmarks.libraries dust [--objects N]        dust masses, against DL07 and DustPedia
"""

import argparse
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import median_abs_deviation

from sedcat import Catalog
from sedcat.processors.emulators.library import C_UM, COARSE_STEP, L_SUN, integrate_luminosity
from sedcat.processors.physics.bands import get_builtin_band
from tests.support.libraries import add_l_nu_photometry
from tests.support.templates import sum_over_templates

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TEMPLATE_SETTINGS = """
[components.host]
priors.log_l = { uniform = [7, 12] }
[components.agn]
priors.log_l = { uniform = [7, 12] }
[models.both]
components = ["host", "agn"]
[fit]
error_floor = 0
model_error = 0
"""
DUSTPEDIA_BANDS = ["2MASS_Ks", "WISE_3.4", "WISE_4.6", "WISE_12", "WISE_22", "PACS_100", "PACS_160"]
DUSTPEDIA_BANDS += ["SPIRE_250", "SPIRE_350", "SPIRE_500"]


def read_swire_templates():
    """Return ln(wavelength in um) and ln L_nu for one solar luminosity, by template name."""
    templates = {}
    with tarfile.open(DATA / "libraries/swire.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".sed"):
                angstrom, f_lambda = np.loadtxt(archive.extractfile(member)).T
                um, index = np.unique(angstrom / 1e4, return_index=True)
                l_nu = f_lambda[index] * um**2 / C_UM
                l_nu *= L_SUN / integrate_luminosity(um, l_nu)
                templates[Path(member.name).stem] = np.log(um), np.log(l_nu + 1e-30)
    return templates


def interpolate_template(um, log_um, log_l_nu):
    """Interpolate as the manual defines: linearly between close points, else as a power law."""
    is_close = np.diff(log_um)[np.searchsorted(log_um, np.log(um)) - 1] <= COARSE_STEP
    linear = np.interp(np.log(um), log_um, np.exp(log_l_nu))
    return np.where(is_close, linear, np.exp(np.interp(np.log(um), log_um, log_l_nu)))


def check_templates(catalog, count):
    """Fit real BAT colours with 7% errors, as monochromatic points, with SWIRE as both sets."""
    options = {"templates": True, "wavelength_unit": "Angstrom", "flux_unit": "f_lambda"}
    archive = DATA / "libraries/swire.tar.xz"
    names = {
        "host": catalog.add_library("host", archive, **options).template_names,
        "agn": catalog.add_library("agn", archive, **options).template_names,
    }
    (catalog.path / "sedcat.toml").write_text(TEMPLATE_SETTINGS)
    photometry = pl.read_csv(DATA / "bat/photometry.csv", infer_schema_length=None)
    detections = (
        photometry.filter(
            pl.col("limit_sigma").is_null(), pl.col("flux_jy") > 3 * pl.col("error_jy")
        )
        .group_by("object", maintain_order=True)
        .agg("band", "flux_jy")
        .filter(pl.col("band").list.len() >= 8)
        .head(count)
    )
    templates, expected_ln_z, expected = read_swire_templates(), {}, []
    for name, bands, flux in detections.rows():
        um = np.array([get_builtin_band(band).nominal_um for band in bands])
        l_nu = np.array(flux) * 3e10 * L_SUN / np.max(np.array(flux) * C_UM / um)
        add_l_nu_photometry(catalog, name, um, l_nu, fractional_error=0.07)
        unit = [
            np.array([interpolate_template(um, *templates[template]) for template in group])
            for group in names.values()
        ]
        expected_ln_z[name], *sums = sum_over_templates(unit, l_nu, 0.07 * l_nu, (7, 12), 0.01)
        for (component, group), probabilities in zip(names.items(), sums, strict=True):
            expected += [
                (name, component, *pair) for pair in zip(group, probabilities, strict=True)
            ]
    catalog.run(only=["emulators", "fits"], workers=1)
    keys = ["object", "component", "template"]
    reference = pl.DataFrame(expected, [*keys, "expected"], orient="row")
    errors = (
        catalog.sql("template_probabilities")
        .join(reference, on=keys)
        .group_by("object")
        .agg(error=(pl.col("probability") - pl.col("expected")).abs().max())["error"]
    )
    print(f"Worst probability error: median {errors.median():.3f}, max {errors.max():.3f}")
    fits = catalog.sql("SELECT object, ln_z, converged, seconds FROM evidences")
    residuals = fits["ln_z"].to_numpy() - [expected_ln_z[name] for name in fits["object"]]
    print(f"ln Z error: rms {np.sqrt(np.mean(residuals**2)):.3f}, max {abs(residuals).max():.3f}")
    print(f"{fits['converged'].sum()} of {len(fits)} converged")


def check_dust(catalog, count):
    """Fit DustPedia galaxies with the built-in starburst, and with the Draine & Li library."""
    table = pl.read_csv(DATA / "dustpedia/DustPedia_Aperture_Photometry_2.2.csv")
    distances = pl.read_csv(DATA / "dustpedia/DustPedia_HyperLEDA_Herschel.csv", infer_schema=False)
    distances = distances.rename(str.strip)
    for band in DUSTPEDIA_BANDS:
        is_detected = pl.col(f"{band}_err").is_between(0, pl.col(band) / 3)
        table = table.filter(is_detected, pl.col(f"{band}_flag").is_null())
    table = table.join(distances, left_on="name", right_on="objname").sort("name")
    table = table.gather_every(max(len(table) // count, 1)).head(count)
    distance = pl.col("dist_best").str.strip_chars().cast(float)
    catalog.add_objects(table.select(object="name", distance_mpc=distance, redshift=0.0))
    catalog.add_photometry(
        pl.concat(
            table.select(object="name", band=pl.lit(band), flux_jy=band, error_jy=f"{band}_err")
            for band in DUSTPEDIA_BANDS
        )
    )
    catalog.add_library("dl2007", DATA / "libraries/dl2007.tar.xz")
    (catalog.path / "sedcat.toml").write_text(
        "[components.dl2007]\npriors.log_u_max = 6\npriors.gamma = { log_uniform = [0.001, 1] }\n"
        '[models.builtin]\ncomponents = ["starburst", "stars"]\n'
        '[models.dl2007]\ncomponents = ["dl2007", "stars"]\n'
    )
    catalog.run(only=["emulators", "fits"], workers=1)
    published = pl.read_csv(
        DATA / "dustpedia/dustpedia_cigale_results_final_version.csv", skip_rows=1
    ).select(object="# id", dustpedia=pl.col("Mdust__Msol").cast(float, strict=False).log10())
    masses = catalog.sql(
        "PIVOT (FROM posterior_summaries WHERE parameter = 'log_dust_mass') "
        "ON model USING first(median) GROUP BY object"
    ).join(published, on="object")
    for first, second in (("builtin", "dl2007"), ("builtin", "dustpedia"), ("dl2007", "dustpedia")):
        offsets = (masses[first] - masses[second]).drop_nulls().drop_nans()
        scatter = median_abs_deviation(offsets, scale="normal")
        print(f"{first} - {second}: {offsets.median():+.2f} +- {scatter:.2f} dex")


def main():
    checks = {"templates": check_templates, "dust": check_dust}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--objects", type=int, default=40)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        checks[arguments.check](Catalog.init(Path(directory) / "catalog"), arguments.objects)


if __name__ == "__main__":
    main()
