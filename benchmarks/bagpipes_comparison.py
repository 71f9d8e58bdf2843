"""Compare band fluxes and fitting times with Bagpipes, for the same model and data.

python -m benchmarks.bagpipes_comparison fluxes|speed --python PYTHON [--reference FILE]

PYTHON is an interpreter that has Bagpipes. Its three fits take about ten minutes; --reference keeps
their results in a file, and reuses them if it exists.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import dustpedia
from benchmarks.panchromatic import build_model, build_observations, get_percentiles, read_preset
from sedcat.processors.fits.data import prepare_data
from sedcat.processors.fits.fitting import fit_prepared_data
from sedcat.processors.fits.results.derived import compute_derived_quantities
from sedcat.processors.fits.results.predictions import Predictor
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.processors.physics.cosmology import LIGHT_KM_S, compute_age_gyr
from sedcat.processors.physics.priors import Prior
from sedcat.schemas.settings.fit import CosmologySettings

BAND_NAMES = [
    name for name in dustpedia.BANDS.values() if "spitzer" not in name and "pacs_70" not in name
]
BANDS = [get_builtin_band(name) for name in BAND_NAMES]
BAND_CURVES = [
    {"wavelength_um": band.wavelength_um.tolist(), "weights": band.weights.tolist()}
    for band in BANDS
]
BAGPIPES_PRIORS = {
    "delayed": {
        "massformed": [6, 13], "age": [1, 13], "tau": [0.3, 20], "tau_prior": "log_10",
        "metallicity": [0.2, 2.5], "metallicity_prior": "log_10",
    },
    "nebular": {"logU": -3},
    "dust": {
        "type": "Calzetti", "Av": [0, 3], "eta": [1, 4], "qpah": [0.47, 4.58],
        "umin": [0.1, 25], "umin_prior": "log_10", "gamma": [1e-3, 0.5], "gamma_prior": "log_10",
    },
}  # fmt: skip
REPEAT_COUNT = 5


def build_equivalent_model(name="Host", universe_gyr=13.4, **stellar_options):
    """The model of `BAGPIPES_PRIORS`: exact energy balance, and independent errors."""
    settings = read_preset()
    settings["fit"]["model_error"] = 0
    settings["components"]["stars"] |= {"sfh": "delayed", **stellar_options}
    settings["components"]["stars"]["priors"] |= {
        "age_fraction": {"uniform": [1 / universe_gyr, 13 / universe_gyr]},
        "tau": {"log_uniform": [0.3, 20]},
        "av": {"uniform": [0, 3]},
        "birth_cloud_ratio": {"uniform": [0, 3]},
        "slope": 0,
    }
    settings["components"]["dust"]["priors"] = {
        "log_ratio": 0,
        "log_tau": -3,
        "log_u_min": {"uniform": [-1, 1.398]},
    }
    for model in settings["models"].values():
        model["components"].remove("radio")
    return build_model(name, settings)


def run_bagpipes(python, tasks):
    with tempfile.TemporaryDirectory() as directory:
        request, result = Path(directory, "request.json"), Path(directory, "result.json")
        request.write_text(json.dumps(tasks))
        worker = Path(__file__).with_name("bagpipes_worker.py")
        subprocess.run([python, worker, request, result], check=True, stdout=subprocess.DEVNULL)
        return json.loads(result.read_text())


def compare_fluxes(python, count=100):
    """Draw parameters away from the dust grid's traps: U_min below 8, and Milky Way q_PAH."""
    rng, tasks, predictions = np.random.default_rng(0), [], {}
    for law, bagpipes_law in (("calzetti", "Calzetti"), ("charlot_fall", "VW07")):
        model = build_equivalent_model(attenuation=law)
        for redshift in (0.01, 1.0, 3.0):
            ranges = {
                "stars.age_fraction": (0.1, 0.95), "stars.tau": (0.5, 10), "stars.av": (0.1, 2),
                "stars.metallicity": (0.2, 2.5), "stars.birth_cloud_ratio": (0, 2),
                "stars.log_l": (10, 10), "stars.log_u": (-3, -3), "stars.slope": (0, 0),
                "stars.bump": (0, 0), "dust.log_ratio": (0, 0), "dust.q_pah": (2.5, 4.58),
                "dust.log_u_min": (-0.5, 0.9), "dust.log_gamma": (-3, -0.5),
                "dust.log_tau": (-3, -3),
            }  # fmt: skip
            samples = {name: rng.uniform(*bounds, count) for name, bounds in ranges.items()}
            redshifts = np.full(count, redshift)
            fluxes = Predictor(model, samples, redshifts).predict_band_fluxes(BANDS)
            predictions[law, redshift] = sum(fluxes.values())
            samples |= compute_derived_quantities(model, samples, redshifts)
            rows = pl.DataFrame(samples).iter_rows(named=True)
            models = [convert_parameters(row, redshift, bagpipes_law) for row in rows]
            tasks.append({"bands": BAND_CURVES, "models": models})
    print("Median and 95th percentile of |sedcat / Bagpipes - 1|, in per cent")
    print(f"{'band':20}" + "".join(f"{law[:8]:>9} z={z:<4g}" for law, z in predictions))
    errors = []
    for fluxes, results in zip(predictions.values(), run_bagpipes(python, tasks), strict=True):
        expected = np.array([result["flux_jy"] for result in results])
        errors.append(
            np.percentile(100 * np.abs(fluxes / expected.clip(1e-99) - 1), [50, 95], axis=0)
        )
    for band, row in zip(BANDS, np.transpose(errors, (2, 0, 1)), strict=True):
        cells = [
            f"{median:8.1f}{p95:8.1f}" if band.nominal_um > 0.1 * (1 + z) else f"{'':16}"
            for (median, p95), (_, z) in zip(row, predictions, strict=True)
        ]
        print(f"{band.name:20}" + "".join(cells))


def convert_parameters(row, redshift, law):
    universe_gyr = float(compute_age_gyr(redshift, CosmologySettings()))
    return {
        "redshift": redshift,
        "delayed": {
            "massformed": row["stars.log_formed_mass"],
            "age": row["stars.age_fraction"] * universe_gyr,
            "tau": row["stars.tau"],
            "metallicity": row["stars.metallicity"],
        },
        "nebular": {"logU": row["stars.log_u"]},
        "dust": {
            "type": law,
            "Av": row["stars.av"],
            "eta": 1 + row["stars.birth_cloud_ratio"],
            "qpah": row["dust.q_pah"],
            "umin": 10 ** row["dust.log_u_min"],
            "gamma": 10 ** row["dust.log_gamma"],
        },
    }


def time_fits(model, data):
    """Return the median processor time over seeds, and the last fit's rows."""
    fits = [fit_prepared_data(model, data, seed) for seed in range(REPEAT_COUNT)]
    return np.median([rows["evidences"]["seconds"][0] for rows in fits]), fits[-1]


def compare_speed(python, reference_path):
    photometry = dustpedia.read_photometry().filter(pl.col("band").is_in(BAND_NAMES))
    names, tasks, observations = dustpedia.select_detected(photometry, BAND_NAMES), [], []
    for name in (names[0], names[len(names) // 2], names[-1]):
        distance_mpc = dustpedia.read_objects().filter(object=name)["distance_mpc"].item()
        redshift, points = round(distance_mpc * 70 / LIGHT_KM_S, 5), photometry.filter(object=name)
        observations.append(build_observations(points, {"redshift": redshift}))
        tasks.append(
            {
                "object": name,
                "bands": BAND_CURVES,
                "flux_jy": points["flux_jy"].to_list(),
                "error_jy": np.hypot(points["error_jy"], 0.05 * points["flux_jy"]).to_list(),
                "instructions": BAGPIPES_PRIORS | {"redshift": redshift},
            }
        )
    if reference_path and reference_path.exists():
        references = json.loads(reference_path.read_text())
    else:
        references = run_bagpipes(python, tasks)
        if reference_path:
            reference_path.write_text(json.dumps(references))
    host, with_agn, seconds = build_equivalent_model(), build_equivalent_model("Host+AGN"), []
    for task, source, reference in zip(tasks, observations, references, strict=True):
        data = prepare_data(source, host.fit, host.cosmology)
        host_seconds, rows = time_fits(host, data)
        free_data = replace(data, redshift=Prior("uniform", 1e-4, 6))
        others = time_fits(with_agn, data)[0], time_fits(host, free_data)[0]
        seconds.append([reference["seconds"], host_seconds, *others])
        print(
            task["object"], "seconds: Bagpipes, sedcat, with AGN, free z", np.round(seconds[-1], 3)
        )
        for name, key in (("stars.log_formed_mass", "log_formed_mass"), ("log_sfr", "log_sfr")):
            ours, theirs = get_percentiles(rows, name).round(2), np.round(reference[key], 2)
            print(f"  {key:16} sedcat {ours}  Bagpipes {theirs}")
    bagpipes, host_seconds, agn_seconds, free_seconds = np.median(seconds, axis=0)
    print(f"Median fit: {bagpipes / host_seconds:,.0f}x faster than Bagpipes.")
    print(
        f"The AGN costs "
        f"{agn_seconds / host_seconds:.1f}x, a free redshift {free_seconds / host_seconds:.1f}x."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=("fluxes", "speed"))
    parser.add_argument("--python", required=True)
    parser.add_argument("--reference", type=Path)
    arguments = parser.parse_args()
    if arguments.check == "fluxes":
        compare_fluxes(arguments.python)
    else:
        compare_speed(arguments.python, arguments.reference)


if __name__ == "__main__":
    main()
