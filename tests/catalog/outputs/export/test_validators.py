"""Check exports with STILTS and fitsverify, which share no code with astropy."""

import csv
import io
import os
import shutil
import subprocess

import pytest

EDGE_CASE_QUERY = """
-- @value [dex(solLum)]: A value
SELECT * FROM (VALUES
    ('Méndez α', 'inf'::DOUBLE, 1::UBIGINT, 18446744073709551615::UBIGINT, 'a', 'b', 'c', 1, true),
    ('Zoë', '-inf', 2, 0, 'a', 'b', 'c', 2, NULL),
    ('x, "y"', 1.5, NULL, NULL, NULL, NULL, NULL, NULL, false)
) AS t(name, value, small, large, description, parameters, settings, "SB+AGN_ln_z", results)
"""


def run_validator(program, *arguments):
    if shutil.which(program) is None:
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI needs {program}")
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], capture_output=True, encoding="utf-8")


@pytest.mark.filterwarnings("error::astropy.utils.exceptions.AstropyWarning")
@pytest.mark.parametrize("suffix", ["fits", "vot", "ecsv", "csv", "mrt"])
def test_stilts_reads_every_row(catalog, tmp_path, suffix):
    path = catalog.export(EDGE_CASE_QUERY, tmp_path / f"table.{suffix}")[0]
    input_format = suffix.replace("vot", "votable")
    process = run_validator("stilts", "tpipe", f"in={path}", f"ifmt={input_format}", "ofmt=csv")
    assert (process.returncode, process.stderr) == (0, "")
    rows = list(csv.DictReader(io.StringIO(process.stdout)))
    assert [row["small"] for row in rows] == ["1", "2", ""]
    assert (rows[2]["name"], float(rows[2]["value"])) == ('x, "y"', 1.5)
    if suffix != "csv":  # STILTS infers the types of CSV columns.
        assert rows[0]["large"] == str(2**64 - 1)
    if suffix in ("fits", "vot"):
        assert [row["value"] for row in rows[:2]] == ["Infinity", "-Infinity"]


def test_votable_passes_votlint(catalog, tmp_path):
    [path] = catalog.export(EDGE_CASE_QUERY, tmp_path / "table.vot")
    process = run_validator("stilts", "votlint", str(path))
    assert (process.returncode, process.stdout + process.stderr) == (0, "")


def test_fits_passes_fitsverify(catalog, tmp_path):
    [path] = catalog.export(EDGE_CASE_QUERY, tmp_path / "table.fits")
    process = run_validator("fitsverify", "-e", "-q", str(path))
    assert process.stdout.startswith("verification OK")
