"""The accuracy and cost of emulators, on one core.

python -m benchmarks.emulators fritz                  a tenth held out, beside the paper's design
python -m benchmarks.emulators planes [LIBRARY...]    a plane held out, beside interpolation
python -m benchmarks.emulators coarse [LIBRARY...]    the stated error beside the real one
python -m benchmarks.emulators libraries [LIBRARY...] what `sedcat run` reports
python -m benchmarks.emulators large [--seds N]       time and memory for a file like CLUMPY's
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from sedcat import Catalog
from sedcat.inputs.libraries.opening import open_library
from sedcat.inputs.libraries.scanning import LibraryScan
from sedcat.processors.emulators.library import integrate_luminosity
from sedcat.processors.emulators.training import train_emulator
from sedcat.schemas.settings.emulator import TrainingSettings
from sedcat.text import format_table

LIBRARY_DIRECTORY = Path(__file__).resolve().parents[2] / "shared/data/libraries"
FILES = {path.name.partition(".")[0]: path for path in sorted(LIBRARY_DIRECTORY.glob("*.*"))}
CLUMPY_GRID = {
    "N0": np.arange(1, 16),
    "Y": [5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100],
    "i": np.arange(0, 91, 10),
    "q": np.arange(0, 3.1, 0.5),
    "sig": np.arange(15, 71, 5),
    "tv": [10, 20, 40, 60, 80, 120, 160, 200, 300],
}


def load_library(name):
    return LibraryScan(name, open_library(FILES[name], None, {})).load_library()


def select_seds(library, rows):
    return library.select_seds(rows)


def get_log_flux(library, rows):
    """The library's own values from 1 to 1000 um, with no floor."""
    return np.log10(library.flux[rows][:, is_in_range(library.wavelength_um)])


def is_in_range(wavelength_um):
    return (wavelength_um >= 1) & (wavelength_um <= 1000)


def compute_residuals(emulator, library, rows):
    predicted = emulator.compute_log_flux(library.values[rows])[
        :, is_in_range(emulator.wavelength_um)
    ]
    return predicted - get_log_flux(library, rows)


def compute_rms(values):
    return np.sqrt(np.mean(values**2))


def compare_designs(_):
    library = load_library("fritz2006")
    held = np.random.default_rng(0).permutation(len(library.values)) < len(library.values) // 10
    rows, errors = [], []
    for design in ("auto", "han2012"):
        start = time.process_time()
        emulator = train_emulator(select_seds(library, ~held), TrainingSettings(design=design))
        seconds = time.process_time() - start
        residuals = compute_residuals(emulator, library, held)
        errors.append(compute_rms(residuals))
        size = "x".join(str(len(bias)) for _, bias in emulator.layers)
        median = np.median(np.abs(residuals))
        rows.append(
            (design, size, f"{compute_rms(residuals):.4f}", f"{median:.4f}", f"{seconds:.0f}")
        )
    print(format_table(("design", "nodes", "rms (dex)", "median (dex)", "seconds"), rows))
    print(f"The paper's design has {errors[1] / errors[0]:.1f} times the rms error.")


def compute_interpolation_errors(library, axis, plane_values):
    """Return the errors on the middle of three planes, interpolating in value and in log."""
    column = library.values[:, axis]
    order = np.lexsort(np.delete(library.values, axis, axis=1).T)
    low, middle, high = (
        get_log_flux(library, order[column[order] == plane]) for plane in plane_values
    )
    scales = [plane_values, np.log(plane_values)] if plane_values[0] > 0 else [plane_values]
    errors = [
        compute_rms(low + (u[1] - u[0]) / (u[2] - u[0]) * (high - low) - middle) for u in scales
    ]
    return [f"{error:.4f}" for error in errors] + [""] * (2 - len(errors))


def check_held_out_planes(options):
    rows = []
    for name in options.libraries or ["fritz2006", "skirtor_subgrid", "clumpy_averaged"]:
        library = load_library(name)
        for axis, parameter in enumerate(library.parameters):
            levels = np.unique(library.values[:, axis])
            if len(levels) < 3:
                continue
            for k in range(1, len(levels) - 1) if options.every else [len(levels) // 2]:
                held = library.values[:, axis] == levels[k]
                error = compute_rms(
                    compute_residuals(train_emulator(select_seds(library, ~held)), library, held)
                )
                baselines = compute_interpolation_errors(library, axis, levels[k - 1 : k + 2])
                rows.append((name, f"{parameter.name} = {levels[k]:g}", f"{error:.4f}", *baselines))
    print(format_table(("library", "plane", "emulator", "multilinear", "in log parameter"), rows))


def check_stated_error(options):
    """Trains on every other plane of every parameter, and tests on all the other SEDs."""
    rows = []
    for name in options.libraries or ["fritz2006", "mappings3", "dl2007", "clumpy_averaged"]:
        library = load_library(name)
        totals = integrate_luminosity(library.wavelength_um, library.flux)
        library = replace(library, flux=library.flux / totals[:, None])
        kept = np.ones(len(library.values), bool)
        for column in library.values.T:
            levels = np.unique(column)
            kept &= np.isin(column, [*levels[::2], levels[-1]])
        emulator = train_emulator(select_seds(library, kept))
        stated = compute_rms(emulator.error_dex[is_in_range(emulator.wavelength_um)])
        real = compute_rms(compute_residuals(emulator, library, ~kept))
        rows.append((name, f"{kept.sum():,}", f"{stated:.4f}", f"{real:.4f}"))
    print(format_table(("library", "SEDs kept", "stated (dex)", "real (dex)"), rows))


def train_libraries(options):
    with tempfile.TemporaryDirectory() as directory:
        catalog = Catalog.init(Path(directory) / "catalog")
        for name in options.libraries or FILES:
            catalog.add_library(name, FILES[name])
        catalog.run(only=["emulators"], workers=1)
        found = catalog.sql(
            "SELECT library, n_seds, hidden_layers, round(rms_dex, 4), "
            "round(between_planes_dex, 4), round(seconds, 1) FROM emulators ORDER BY library"
        )
    rows = [["" if value is None else str(value) for value in row] for row in found.rows()]
    print(format_table(("library", "SEDs", "nodes", "rms", "between planes", "seconds"), rows))


def write_clumpy(path, n_seds):
    """A smooth family of made-up SEDs on CLUMPY's grid."""
    import h5py

    grid = np.stack(np.meshgrid(*CLUMPY_GRID.values(), indexing="ij")).reshape(6, -1)[:, :n_seds]
    wavelength = np.geomspace(0.01, 1000, 119)
    with h5py.File(path, "w") as file:
        file["wave"] = wavelength
        for name, values in zip(CLUMPY_GRID, grid, strict=True):
            file[name] = values.astype("f4")
        flux = file.create_dataset("flux_tor", (grid.shape[1], len(wavelength)), "f4")
        for start in range(0, grid.shape[1], 20_000):
            n, y, i, q, sigma, tv = grid[:, start : start + 20_000, None]
            peak = 4 * (y * tv / 50) ** (0.3 / (1 + q))
            depth = n * np.exp(-(((90 - i) / sigma) ** 2)) / (1 + wavelength) / 3
            hump = 1 / ((wavelength / peak) ** 3 + (peak / wavelength) ** 1.5)
            flux[start : start + len(n)] = hump * np.exp(-depth)


def measure_command(*arguments):
    """Return the wall time and peak memory of a sedcat command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "sedcat", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sedcat {arguments[0]} failed")
    return f"{time.perf_counter() - start:.0f}", f"{usage.ru_maxrss / 1e6:.2f}"


def measure_large_import(options):
    with tempfile.TemporaryDirectory() as name:
        file, directory = Path(name) / "clumpy.hdf5", Path(name) / "catalog"
        write_clumpy(file, options.seds)
        catalog = Catalog.init(directory)
        rows = [
            ("import", *measure_command("add", "library", directory, "clumpy", file)),
            ("train", *measure_command("run", directory, "--only", "emulators", "--workers", 1)),
        ]
        print(format_table(("step", "seconds", "peak memory (GB)"), rows))
        print(catalog.sql("SELECT n_seds, rms_dex, ragged FROM emulators WHERE library = 'clumpy'"))


def main():
    checks = {
        "fritz": compare_designs,
        "planes": check_held_out_planes,
        "coarse": check_stated_error,
        "libraries": train_libraries,
        "large": measure_large_import,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help=", ".join(FILES))
    parser.add_argument("--every", action="store_true", help="every interior plane, not the middle")
    parser.add_argument("--seds", type=int, help="fewer SEDs than CLUMPY's 1,247,400")
    options = parser.parse_args()
    with threadpool_limits(1):
        checks[options.check](options)


if __name__ == "__main__":
    main()
