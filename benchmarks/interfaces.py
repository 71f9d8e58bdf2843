"""Time every command through the command line and through Python, at two sizes.

python -m benchmarks.interfaces --spectra 200 2000

A size is that many simulated spectra, with a twentieth as many real galaxies to fit.
"""

import argparse
import contextlib
import io
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from sedcat import Catalog
from tests.support.simulated_spectra import simulate_survey_tables

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SEDCAT = Path(sys.executable).with_name("sedcat")
FORMATS = ("csv", "parquet", "fits", "vot", "ecsv", "mrt", "dat", "tex")
LIBRARIES = ("clumpy_averaged", "clumpy_resampled")
ONE_SPECTRUM = {"wavelength_unit": "um", "flux_unit": "Jy"}
UNITS = "--wavelength-unit um --flux-unit Jy"


def write_inputs(n_spectra, library):
    """Write input files to the working directory, and return a galaxy that has photometry."""
    objects, spectra = map(pl.from_arrow, simulate_survey_tables(n_spectra, seed=2027))
    galaxies = pl.read_csv(DATA / "bat" / "objects.csv").sample(n_spectra // 20, seed=2027)
    photometry = pl.read_csv(DATA / "bat" / "photometry.csv", infer_schema_length=None)
    pl.concat([objects, galaxies], how="diagonal").write_csv("objects.csv")
    spectra.write_csv("spectra.csv")
    photometry.join(galaxies, on="object", how="semi").write_csv("photometry.csv")
    shutil.copy(DATA / "lyu2022" / "spectra" / "PG1211+143.dat", "one.dat")
    shutil.copy(DATA / "libraries" / f"{library}.parquet", "library.parquet")
    Path("curve.txt").write_text("um response\n800 0\n850 1\n900 0\n")
    return galaxies["object"][0]


def list_steps(galaxy):
    """Yield each command's CLI arguments and its Python equivalent."""
    yield "--help", None
    yield "init CAT", lambda c: Catalog.init("python")
    for kind in ("objects", "spectra", "photometry"):
        yield f"add {kind} CAT {kind}.csv", lambda c, k=kind: getattr(c, f"add_{k}")(f"{k}.csv")
    yield "add library CAT big library.parquet", lambda c: c.add_library("big", "library.parquet")
    yield "remove library CAT big", lambda c: c.remove_library("big")
    yield (
        "add filter CAT mine curve.txt --detector energy --wavelength-unit um",
        lambda c: c.add_filter("mine", "curve.txt", detector="energy", wavelength_unit="um"),
    )
    yield "bands CAT", lambda c: c.bands()
    for step in ("emulators", "fits", "similarity", "network", "features"):
        yield f"run CAT --only {step}", lambda c, s=step: c.run(s, progress=False)
    yield "run CAT", lambda c: c.run(progress=False)
    yield "status CAT", lambda c: c.status()
    yield "sql CAT 'FROM network'", lambda c: c.sql("FROM network")
    yield "sql CAT best_models", lambda c: c.sql("best_models")
    yield (
        "sql CAT closest_matches object=S00007",
        lambda c: c.sql("closest_matches", object="S00007"),
    )
    yield "describe CAT overview", lambda c: c.describe("overview")
    yield (
        f"match CAT one.dat --redshift 0.081 {UNITS}",
        lambda c: c.match("one.dat", redshift=0.081, **ONE_SPECTRUM),
    )
    exports = [("overview", f"table.{suffix}") for suffix in FORMATS]
    for query, file in [*exports, ("edges", "edges.graphml"), ("similarities", "pairs.fits")]:
        yield (
            f"export CAT {query} {file} --overwrite",
            lambda c, q=query, f=file: c.export(q, f, overwrite=True),
        )
    plots = [(kind, galaxy) for kind in ("sed", "marginals", "corner")]
    plots += [("scatter", "log_lir", "agn_fraction"), ("pair", "S00001", "S00002")]
    plots += [(kind,) for kind in ("network", "communities", "similarities", "degrees", "knn")]
    plots += [(kind, "torus") for kind in ("eigenvectors", "coefficients", "reconstructions")]
    for words in plots:
        yield (
            f"plot CAT {shlex.join(words)} -o plot.pdf --overwrite",
            lambda c, w=words: c.plot(*w, file="plot.pdf", overwrite=True),
        )
    yield "report CAT", lambda c: c.report()
    yield "cite CAT", lambda c: c.cite()
    yield "recover CAT --objects 4", lambda c: c.recover(n_objects=4, progress=False)
    yield "remove objects CAT S00003", lambda c: c.remove_objects("S00003")
    yield "check CAT", lambda c: c.check()
    yield "compact CAT --drop-superseded", lambda c: c.compact(drop_superseded=True)


def format_label(command):
    """The command without its catalogue, object names and common options."""
    words = shlex.split(command)
    kept = {"add": 2, "remove": 2, "run": 4, "sql": 3, "export": 4, "plot": 3}.get(words[0], 1)
    return " ".join(word for word in words[:kept] if word != "CAT")


def measure_seconds(function, *arguments, **options):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        function(*arguments, **options)
    return time.perf_counter() - start


def measure_steps(n_spectra, library):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for command, call in list_steps(write_inputs(n_spectra, library)):
            arguments = [SEDCAT, *shlex.split(command)]
            cli = measure_seconds(subprocess.run, arguments, check=True, stdout=subprocess.DEVNULL)
            catalog = Catalog("python") if Path("python").exists() else None
            yield (
                format_label(command),
                f"{cli:.2f}",
                f"{measure_seconds(call, catalog):.2f}" if call else "",
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, nargs=2, default=[200, 2000])
    sizes = parser.parse_args().spectra
    small, large = (list(measure_steps(*size)) for size in zip(sizes, LIBRARIES, strict=True))
    titles = [f"{way}, {size:,}" for size in sizes for way in ("CLI", "Python")]
    print(f"| Seconds | {' | '.join(titles)} |\n|---|{'--:|' * 4}")
    for (name, *of_small), (_, *of_large) in zip(small, large, strict=True):
        print(f"| `{name}` | {' | '.join(of_small + of_large)} |")


if __name__ == "__main__":
    main()
