"""Write the report directory: `index.html`, and a script for each object."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import polars as pl

from sedcat import __version__
from sedcat.outputs.export.files import write_atomically
from sedcat.outputs.export.rounding import build_quantity
from sedcat.outputs.plots import COLORS
from sedcat.outputs.plots.links import Links
from sedcat.outputs.plots.values import PlotData
from sedcat.outputs.report import details, summary
from sedcat.outputs.sql.parameters import get_parameter_columns
from sedcat.outputs.sql.results import get_catalog_directory
from sedcat.schemas.errors import SedcatError
from sedcat.schemas.table import Column
from sedcat.store.snapshot import Snapshot

_PAGE = Path(__file__).with_name("page")
_SIGNATURE = b'<meta name="generator" content="sedcat'
_SCRIPTS = "objects"
_DEMO_MARKER = "SIMULATED.txt"


def write_report(
    snapshot: Snapshot,
    output_directory: Path,
    *,
    title: str,
    settings_changed: bool,
    overwrite: bool,
) -> Path:
    """Write or update the report. Replacing any other `index.html` requires `overwrite`."""
    index = output_directory / "index.html"
    if output_directory.is_file():
        raise SedcatError(f"{output_directory} is a file. The report needs a directory.")
    # A catalogue from someone else may hold links that redirect the writes and deletions below.
    for path in (output_directory, output_directory / _SCRIPTS):
        is_in_catalog = path.parent.resolve().is_relative_to(
            get_catalog_directory(snapshot).resolve()
        )
        if is_in_catalog and path.is_symlink():
            raise SedcatError(f"{path} is a symbolic link. Remove it, or pass --output.")
    is_report = index.is_file() and _SIGNATURE in index.read_bytes()[:500]
    with write_atomically([index], overwrite=overwrite or is_report) as (temporary_path,):
        fingerprints = details.compute_fingerprints(snapshot)
        script_directory = output_directory / _SCRIPTS
        script_directory.mkdir(exist_ok=True)
        present = {
            p.stem for p in script_directory.glob("*.js") if re.fullmatch("[0-9a-f]{32}", p.stem)
        }
        missing = {name: key for name, key in fingerprints.items() if key not in present}
        for key, script in details.generate_scripts(snapshot, missing):
            temporary_path.write_text(script, encoding="utf-8")
            temporary_path.replace(script_directory / f"{key}.js")
        temporary_path.write_text(
            _render_page(snapshot, fingerprints, title, settings_changed), encoding="utf-8"
        )
    for key in present - set(fingerprints.values()):
        (script_directory / f"{key}.js").unlink(missing_ok=True)
    return index


def _render_page(
    snapshot: Snapshot, fingerprints: dict[str, str], title: str, settings_changed: bool
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE), autoescape=True, undefined=jinja2.StrictUndefined
    )
    overview = PlotData.from_query(snapshot, "SELECT * FROM overview")
    verdicts = overview.frame.get_column("agn_verdict", default=pl.Series()).drop_nulls()
    warning_groups = summary.find_warnings(snapshot)
    data = _build_page_data(overview, fingerprints, warning_groups)
    return environment.get_template("index.html").render(
        title=title,
        version=__version__,
        date=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        settings_changed=settings_changed,
        is_simulated=(get_catalog_directory(snapshot) / _DEMO_MARKER).is_file(),
        threshold=snapshot.get_settings().network.threshold,
        statistics=summary.compute_statistics(snapshot),
        verdicts=Counter(verdicts).most_common(),
        best_models=summary.count_best_models(snapshot),
        communities=summary.list_communities(snapshot),
        warning_groups=warning_groups,
        data=details.to_compact_json(data),
    )


def _build_page_data(
    overview: PlotData, fingerprints: dict[str, str], warning_groups: list[summary.WarningGroup]
) -> dict[str, Any]:
    snapshot = overview.snapshot
    names = overview.frame["object"].to_list()
    row_index = {name: row for row, name in enumerate(names)}
    links = Links(snapshot)
    pairs, note = links.select_edges()
    warnings, labels = defaultdict(list), defaultdict[int, dict[str, None]](dict)
    for group in warning_groups:
        for name, remark in group.rows:
            if (row := row_index.get(name)) is not None:
                warnings[row].append((group.kind.label, remark))
                if not group.kind.is_minor:
                    labels[row][group.kind.label] = None
    if "warnings" in overview.frame:
        overview.frame = overview.frame.rename({"warnings": "user_warnings"})
        overview.columns["user_warnings"] = replace(
            overview.columns["warnings"], name="user_warnings"
        )
    joined = [", ".join(labels.get(row, ())) or None for row in range(len(names))]
    overview.frame = overview.frame.with_columns(warnings=pl.Series(joined, dtype=pl.String))
    overview.columns["warnings"] = Column("warnings", "VARCHAR", "Problems with the results")
    return {
        "build": f"{datetime.now(UTC):%Y%m%d%H%M%S}",
        "columns": _serialize_columns(overview),
        "warnings": warnings,
        "scripts": [fingerprints.get(name) for name in names],
        "links": [(row_index[a], row_index[b]) for a, b in pairs],
        "linkNote": note,
        "closest": [
            [(row_index[other], round(log10_r, 1), linked) for other, log10_r, linked in matches]
            for matches in (links.closest.get(name, []) for name in names)
        ],
        "components": list(snapshot.get_settings().components),
        "parameters": [
            (c.name, c.unit, c.description) for c in get_parameter_columns(snapshot).values()
        ],
        "colors": COLORS,
    }


def _serialize_columns(data: PlotData) -> list[dict[str, Any]]:
    """Serialise the non-empty columns. Integers above 2**53 become strings for JavaScript."""
    frame = pl.DataFrame([s for s in data.frame if s.name == "object" or not s.is_null().all()])
    columns = []
    for series in frame:
        if series.dtype.is_float():
            series = series.cast(pl.Float64).round_sig_figs(9)
            series = series.set(~series.is_finite().fill_null(True), None)
        elif series.dtype.is_integer() and (series.cast(pl.Float64).abs() > 2**53).any():
            series = series.cast(pl.String)
        quantity = build_quantity(data.columns[series.name], frame)
        columns.append(
            {
                "name": series.name,
                "unit": quantity.column.unit,
                "description": quantity.column.description.replace("`", ""),
                "numeric": series.dtype.is_numeric(),
                "errors": quantity.errors,
                "values": series.to_list(),
                "limits": quantity.get_upper_limits(frame).to_list() if quantity.limit else None,
            }
        )
    return columns
