"""The tutorial's input files: simulated galaxies, in the layouts of real archives."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl
from astropy.table import MaskedColumn, Table

from sedcat.demo.panchromatic import simulate_cigale_table
from sedcat.demo.survey import simulate_survey
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.schemas.errors import SedcatError

INFRARED_COUNT = 6
SPECTRUM_COUNT = 60
_NOTICE = "Simulated by `sedcat examples`. No galaxy here is real."
_HERSCHEL_COLUMNS = {
    "PACS70": "herschel_pacs_70",
    "PACS160": "herschel_pacs_160",
    "PSW": "herschel_spire_250",
    "PMW": "herschel_spire_350",
    "PLW": "herschel_spire_500",
}


def write_examples(directory: Path) -> str:
    """Write the files into a new or empty `directory`, and return a description of them."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise SedcatError(f"{directory} is not empty. Name a new or empty directory.")
    for name in ("infrared", "spectra/irs", "panchromatic"):
        (directory / name).mkdir(parents=True)
    (directory / "README.txt").write_text(f"{_NOTICE}\n", encoding="utf-8")
    (directory / "notebook.ipynb").write_bytes((files(__package__) / "notebook.ipynb").read_bytes())
    _write_infrared(directory / "infrared")
    _write_spectra(directory / "spectra")
    lines = [
        f"Wrote simulated files to {directory}:",
        f"  infrared/       {INFRARED_COUNT} galaxies with WISE and Herschel photometry",
        f"  spectra/        {SPECTRUM_COUNT} Spitzer IRS spectra, and one more in bare columns",
        "  notebook.ipynb  the infrared study in Python",
    ]
    try:
        table = simulate_cigale_table()
    except SedcatError as error:
        (directory / "panchromatic").rmdir()
        return "\n".join([*lines, f"panchromatic/ was not written. {error}"])
    truth = table.select(pl.col("id").alias("object"), pl.col("^true_.*$"))
    truth.write_csv(directory / "panchromatic/truth.csv", float_precision=2)
    text = table.drop("^true_.*$").write_csv(
        separator=" ", float_scientific=True, float_precision=3
    )
    (directory / "panchromatic/cigale_input.txt").write_text(f"# {text}", encoding="utf-8")
    return "\n".join([*lines, f"  panchromatic/   {len(table)} galaxies in CIGALE's input format"])


def simulate_infrared_sample() -> tuple[pl.DataFrame, pl.DataFrame]:
    """Objects and photometry, named by their rank in AGN fraction so that the names are stable."""
    survey = simulate_survey(40, n_photometry=INFRARED_COUNT, seed=9)
    objects = survey.objects.join(survey.photometry, "object", how="semi").sort("true_agn_fraction")
    names = {name: f"SIM-IR{rank}" for rank, name in enumerate(objects["object"], start=1)}
    rename = pl.col("object").replace_strict(names)
    return objects.with_columns(rename), survey.photometry.with_columns(rename).sort("object")


def _write_infrared(directory: Path) -> None:
    """An object list, an AllWISE table from IRSA in Vega magnitudes, and a journal table in mJy."""
    objects, photometry = simulate_infrared_sample()
    objects.select("object", "redshift", "true_log_lir", "true_agn_fraction").write_csv(
        directory / "objects.csv"
    )
    wise = Table({"name": objects["object"].to_list()}, meta={"comments": [_NOTICE]})
    for number in range(1, 5):
        points = photometry.filter(band=f"wise_w{number}")
        flux, error = points["flux_jy"].to_numpy(), points["error_jy"].to_numpy()
        magnitude = -2.5 * np.log10(flux / get_builtin_band(f"wise_w{number}").vega_jy)
        wise[f"w{number}mpro"] = MaskedColumn(magnitude.round(3), unit="mag")
        sigma = (2.5 / np.log(10) * error / flux).round(3)
        wise[f"w{number}sigmpro"] = MaskedColumn(sigma, mask=np.isnan(sigma), unit="mag")
    wise.write(directory / "allwise.tbl", format="ascii.ipac")

    herschel = objects.select(Name="object")
    for heading, band in _HERSCHEL_COLUMNS.items():
        points = photometry.filter(band=band).select(
            pl.concat_str(
                pl.when(pl.col("error_jy").is_null()).then(pl.lit("<")).otherwise(pl.lit("")),
                (1e3 * pl.col("flux_jy")).round(1),
            ).alias(heading),
            (1e3 * pl.col("error_jy")).round(1).alias(f"e_{heading}"),
        )
        herschel = herschel.hstack(points)
    herschel.write_csv(directory / "herschel.csv")


def _write_spectra(directory: Path) -> None:
    """One IPAC table for each spectrum, as in the Spitzer archive's IRS Enhanced Products."""
    survey = simulate_survey(SPECTRUM_COUNT + 1, n_photometry=1, seed=3)
    objects = survey.objects.select("object", "redshift", "true_class")
    objects.write_csv(directory / "objects.csv")
    *archived, new = survey.spectra.partition_by("object")
    for number, spectrum in enumerate(archived, start=1):
        wavelength = spectrum["wavelength_um"].to_numpy()
        table = Table(
            {
                "order": np.digitize(wavelength, [7.5, 14.2, 20.5]) + 1,
                "wavelength": wavelength.round(4),
                "flux_density": spectrum["flux_jy"].to_numpy().round(6),
                "error": spectrum["error_jy"].to_numpy().round(6),
            },
            units={"wavelength": "um", "flux_density": "Jy", "error": "Jy"},
            meta={"comments": [_NOTICE], "keywords": {"OBJECT": {"value": spectrum["object"][0]}}},
        )
        table.write(directory / f"irs/spectrum_{number:03}.tbl", format="ascii.ipac")
    np.savetxt(directory / f"{new['object'][0]}.dat", new.drop("object").to_numpy(), fmt="%.5g")
