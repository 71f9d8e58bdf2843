"""One small script for each object, which the page loads when it shows that object.

Scripts are named by a hash of their inputs, so only those of changed objects are recomputed.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from sedcat import __version__
from sedcat.outputs.plots.curves import (
    CurveCalculator,
    build_wavelength_grid,
    summarize_curves,
)
from sedcat.processors.physics.bands import get_builtin_band
from sedcat.store.snapshot import Snapshot

_LAYOUT_VERSION = 3
_BATCH_SIZE = 500
_CURVE_SAMPLES = 200
_POINTS_PER_DECADE = 70
_SPECTRUM_POINTS = 400

_FINGERPRINTS = """
WITH parts AS (
    SELECT object, key || '/' || run_id AS part FROM internal.current
    WHERE processor IN ('fits', 'binning')
    UNION ALL SELECT object, digest FROM internal.spectrum_sets
    UNION ALL SELECT object, (band, wavelength_um, flux_jy, error_jy, limit_sigma)::VARCHAR
    FROM photometry
    UNION ALL SELECT object, digest FROM photometry JOIN filters USING (band)
)
SELECT object, md5(concat_ws('|', $version, object, redshift, string_agg(part, '|' ORDER BY part)))
FROM internal.objects JOIN parts USING (object)
GROUP BY object, redshift
"""
_BEST = "SEMI JOIN report_fits USING (object, model)"
_PARTS = {
    "properties": "SELECT object, redshift, distance_mpc, ebv FROM objects",
    "models": "SELECT object, model, ln_z, ln_z_error, probability, chi2, n_data, e.converged, "
    "e.poor_fit FROM evidences e "
    "LEFT JOIN model_comparison USING (object, model, ln_z, ln_z_error)",
    "parameters": "SELECT object, parameter, median, p16, p84, at_prior_edge, unconstrained "
    f"FROM posterior_summaries {_BEST}",
    "samples": f"SELECT object, parameter, samples[:{_CURVE_SAMPLES}] AS samples "
    f"FROM posterior_arrays {_BEST}",
    "templates": "SELECT object, component, template, probability "
    f"FROM template_probabilities {_BEST} WHERE probability >= 0.01",
    "points": "SELECT object, kind, band, wavelength_um, flux_jy, error_jy, is_limit, used, "
    f"is_outlier, residual FROM residuals {_BEST}",
    "photometry": "SELECT object, band, coalesce(p.wavelength_um, nominal_um) AS wavelength_um, "
    "flux_jy, error_jy, limit_sigma IS NOT NULL AS is_limit, true AS used "
    "FROM photometry p LEFT JOIN filters USING (band)",
    "spectra": "SELECT object, wavelength_um, flux_jy FROM internal.spectra",
    "binned": "SELECT object, wavelength_um, flux_jy FROM binned_spectra",
}

Row = dict[str, Any]


def compute_fingerprints(snapshot: Snapshot) -> dict[str, str]:
    """Return the content hash of each object that has data."""
    return dict(snapshot.fetch_rows(_FINGERPRINTS, version=f"{__version__}/{_LAYOUT_VERSION}"))


def generate_scripts(snapshot: Snapshot, fingerprints: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the fingerprint and script of each given object."""
    if not fingerprints:
        return
    calculator = CurveCalculator(snapshot)
    batches = list(batched(fingerprints, _BATCH_SIZE, strict=False))
    # The matrices are small, and BLAS threads spin against each other on a busy machine.
    with tempfile.TemporaryDirectory(prefix="sedcat-") as directory, threadpool_limits(1):
        _spool_parts(snapshot, list(fingerprints), Path(directory))
        for index, names in enumerate(batches):
            parts = {part: _read_part(Path(directory, part, f"batch={index}")) for part in _PARTS}
            for name in names:
                details = _build_details(
                    calculator, {part: rows[name] for part, rows in parts.items()}
                )
                key = fingerprints[name]
                yield key, f'sedcat.receive("{key}",{to_compact_json(details)});\n'


def _spool_parts(snapshot: Snapshot, names: list[str], directory: Path) -> None:
    """Write the rows of `names` to Parquet, partitioned by batch, in one scan of each table."""
    batches = pa.table({"object": names, "batch": np.arange(len(names)) // _BATCH_SIZE})
    snapshot.connection.register("report_batches", batches)
    snapshot.execute_sql(
        "CREATE OR REPLACE TEMP TABLE report_fits AS SELECT object, model FROM model_comparison "
        "SEMI JOIN report_batches USING (object) WHERE rank = 1"
    )
    for part, sql in _PARTS.items():
        rows = snapshot.build_relation(f"FROM ({sql}) JOIN report_batches USING (object)")
        rows.write_parquet(str(directory / part), partition_by=["batch"])


def _read_part(directory: Path) -> dict[str, list[Row]]:
    """Group a partition's rows by object. List columns become numpy arrays, for speed."""
    grouped = defaultdict(list)
    for path in sorted(directory.glob("*.parquet")):
        table = pq.ParquetFile(path).read()
        columns = {
            name: column.to_numpy() if pa.types.is_list(column.type) else column.to_pylist()
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
        for name, *values in zip(columns.pop("object"), *columns.values(), strict=True):
            grouped[name].append(dict(zip(columns, values, strict=True)))
    return grouped


def _build_details(calculator: CurveCalculator, parts: dict[str, list[Row]]) -> Row:
    details: Row = {
        "models": sorted(parts["models"], key=lambda row: (-row["ln_z"], row["model"])),
        "parameters": sorted(
            parts["parameters"], key=lambda r: ("." in r["parameter"], r["parameter"])
        ),
        "templates": sorted(parts["templates"], key=lambda r: (r["component"], -r["probability"])),
        "points": parts["points"] or [_fill_wavelength(point) for point in parts["photometry"]],
        "spectra": [_downsample_spectrum(row) for row in parts["spectra"]],
        "binned": [_downsample_spectrum(row) for row in parts["binned"]],
    }
    if samples := {row["parameter"]: row["samples"] for row in parts["samples"]}:
        [properties] = parts["properties"]
        model = details["models"][0]["model"]
        predictor = calculator.create_predictor(model, samples, properties)
        redshift = float(np.median(predictor.redshifts))
        points_um = [point["wavelength_um"] for point in parts["points"]]
        grid = build_wavelength_grid(
            calculator.settings, redshift, points_um, points_per_decade=_POINTS_PER_DECADE
        )
        curves = summarize_curves(grid, predictor.predict_f_nu(grid))
        details["curves"] = {
            "wavelength": _encode_logs(grid),
            "total": [_encode_logs(flux) for flux in curves.total],
            "components": [[name, _encode_logs(flux)] for name, flux in curves.components.items()],
        }
    return details


def _fill_wavelength(point: Row) -> Row:
    return point | {
        "wavelength_um": point["wavelength_um"] or get_builtin_band(point["band"]).nominal_um
    }


def _downsample_spectrum(row: Row) -> list[list[int | None]]:
    """Return a spectrum, downsampled by block averaging to screen resolution."""
    both = np.array([row["wavelength_um"], row["flux_jy"]], dtype=float)
    step = -(-both.shape[1] // _SPECTRUM_POINTS)
    both = both[:, : both.shape[1] // step * step].reshape(2, -1, step).mean(axis=2)
    return [_encode_logs(values) for values in both]


def _encode_logs(values: ArrayLike) -> list[int | None]:
    """Encode values as integer thousandths of a dex, which is below one pixel."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.rint(1000 * np.log10(values))
    finite = np.isfinite(logs)
    written = np.where(finite, logs, 0).astype(int).astype(object)
    written[~finite] = None
    return list(written.tolist())


def to_compact_json(value: Any) -> str:
    """Serialise `value` as JSON that is safe inside a script element."""
    return json.dumps(value, separators=(",", ":"), default=str).replace("<", r"\u003c")
