"""Runs Bagpipes for `benchmarks.bagpipes_comparison`, as a script in any Python that has it.

python bagpipes_worker.py REQUEST.json RESULT.json

Importing Bagpipes writes into its installation, so use a separate virtual environment.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def write_filters(bands):
    """Write each band's quadrature weights as a photon response, and return the file paths."""
    paths = []
    for index, band in enumerate(bands):
        angstrom = 1e4 * np.array(band["wavelength_um"])
        response = np.array(band["weights"]) / np.gradient(np.log(angstrom))
        paths.append(str(Path(f"filter{index}.dat").resolve()))
        np.savetxt(paths[-1], np.column_stack([angstrom, response / response.max()]))
    return paths


def compute_fluxes(bagpipes, task):
    """Quoted fluxes in Jy, and the SFR, for each of `task["models"]`."""
    paths = write_filters(task["bands"])
    scale = np.array([sum(band["weights"]) for band in task["bands"]]) * 1e-6
    results, galaxy = [], None
    for model in task["models"]:
        if galaxy is None:
            galaxy = bagpipes.model_galaxy(model, filt_list=paths, phot_units="mujy")
        galaxy.update(model)
        results.append({"flux_jy": (galaxy.photometry * scale).tolist(), "sfr": galaxy.sfh.sfr})
    return results


def fit_galaxy(bagpipes, task):
    """Fit with nautilus at Bagpipes's defaults. The time excludes posterior post-processing."""
    scale = np.array([sum(band["weights"]) for band in task["bands"]]) * 1e-6
    photometry = np.column_stack([task["flux_jy"], task["error_jy"]]) / scale[:, None]
    galaxy = bagpipes.galaxy(
        task["object"],
        lambda _: photometry,
        spectrum_exists=False,
        filt_list=write_filters(task["bands"]),
    )
    instructions = {
        name: {key: tuple(v) if isinstance(v, list) else v for key, v in part.items()}
        if isinstance(part, dict)
        else part
        for name, part in task["instructions"].items()
    }
    fit = bagpipes.fit(galaxy, instructions)
    start = time.process_time()
    fit.fit(sampler="nautilus")
    seconds = time.process_time() - start
    start = time.process_time()
    samples = bagpipes.fitting.posterior(galaxy).samples
    return {
        "seconds": seconds - (time.process_time() - start),
        "log_formed_mass": np.percentile(samples["formed_mass"], [16, 50, 84]).tolist(),
        "log_sfr": np.percentile(np.log10(samples["sfr"]), [16, 50, 84]).tolist(),
    }


def main():
    request_path, result_path = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as working_directory:
        os.chdir(working_directory)
        import bagpipes

        results = [
            (fit_galaxy if "instructions" in task else compute_fluxes)(bagpipes, task)
            for task in json.loads(request_path.read_text())
        ]
    result_path.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
