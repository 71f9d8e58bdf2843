"""Show posteriors and figures in terminals and notebooks."""

import base64
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

from sedcat.api.arguments import PathLike, to_path
from sedcat.schemas.errors import SedcatError
from sedcat.text import format_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sedcat.analysis.object_fits import ObjectFits
    from sedcat.api.posterior import Posterior

type TextTable = tuple[Sequence[str], list[Sequence[str]]]

_NOTEBOOK_DPI = 160


def draw_object_fit(fits: ObjectFits, model: str, kind: str, options: Mapping[str, Any]) -> Figure:
    from sedcat.outputs.plots.drawing import draw_fit
    from sedcat.outputs.plots.fit_result import FitResult
    from sedcat.outputs.sql.parameters import build_parameter_columns, get_sed_columns

    samples = fits.get_samples(model)
    predictor = fits.create_predictor(model, samples)
    library_columns = get_sed_columns(predictor.model)
    result = FitResult(
        object=fits.object,
        model=model,
        samples=samples,
        summary=fits.get_rows("posterior_summaries", model),
        residuals=fits.get_rows("residuals", model),
        settings=fits.settings,
        redshift=fits.properties["redshift"],
        predictor=predictor,
        columns=build_parameter_columns(library_columns, fits.settings.model_dump(mode="json")),
    )
    return draw_fit(result, kind, **options)


def publish_figure(
    figure: Figure, file: PathLike | None, overwrite: bool, dpi: float | None
) -> Figure:
    """Save `figure` to any `file`, and make Jupyter display it even if pyplot is not in use."""
    from sedcat.outputs.plots.drawing import save_figure

    if file is not None:
        save_figure(figure, to_path(file), overwrite=overwrite, dpi=dpi)
    figure._repr_png_ = partial(_render_png, figure)  # type: ignore[attr-defined]
    return figure


def format_posterior_text(posterior: Posterior) -> str:
    tables = [format_table(*table) for table in _build_tables(posterior)]
    return "\n\n".join([_format_heading(posterior), *posterior.notes, *tables])


def format_posterior_html(posterior: Posterior) -> str:
    parts = [f"<p><b>{escape(_format_heading(posterior))}</b></p>"]
    parts += [f"<pre>{escape(note)}</pre>" for note in posterior.notes]
    for header, rows in _build_tables(posterior):
        lines = [_format_html_row("th", header), *(_format_html_row("td", row) for row in rows)]
        parts.append(f"<table>{''.join(lines)}</table>")
    # An outdated fit has results, but no SED.
    with suppress(SedcatError):
        image = base64.b64encode(_render_png(posterior.plot())).decode()
        parts.append(f'<img alt="The fitted SED" src="data:image/png;base64,{image}">')
    return "".join(parts)


def _format_heading(posterior: Posterior) -> str:
    models = posterior.models
    scope = f"model {models[0]}" if len(models) == 1 else f"averaged over {len(models)} models"
    heading = f"Posterior of {posterior.object}, {scope}."
    if posterior.verdict:
        heading += f" Verdict: {posterior.verdict}"
        if posterior.agn_probability is not None:
            heading += f" (AGN probability {posterior.agn_probability:.2f})"
    return heading


def _build_tables(posterior: Posterior) -> list[TextTable]:
    """Return the models and the parameters. A model average shows whole-model quantities only."""
    models: list[Sequence[str]] = [
        (
            row["model"],
            f"{row['ln_z']:.2f}",
            "" if row["probability"] is None else f"{row['probability']:.3f}",
            f"{row['chi2']:.1f} / {row['n_data']}",
            _format_flags(row | {"not_converged": not row["converged"]}),
        )
        for row in posterior.evidences.iter_rows(named=True)
    ]
    # The summary of a parameter that only some models have is conditional on those models.
    samples = posterior.samples
    missing = {name: samples[name].null_count() / len(samples) for name in samples.columns}
    parameters: list[Sequence[str]] = []
    for row in posterior.summary.drop_nulls("median").iter_rows(named=True):
        name, flags = row["parameter"], _format_flags(row)
        if (fraction := missing.get(name, 1.0)) > 0.01:
            flags = f"from models with probability {1 - fraction:.2f}, {flags}".removesuffix(", ")
        if len(posterior.models) == 1 or "." not in name:
            parameters.append((name, *(f"{row[q]:.4g}" for q in ("median", "p16", "p84")), flags))
    return [
        (("model", "ln Z", "probability", "chi2 / points", "flags"), models),
        (("parameter", "median", "p16", "p84", "flags"), parameters),
    ]


def _format_flags(row: Mapping[str, Any]) -> str:
    names = ("not_converged", "poor_fit", "truncated", "at_prior_edge", "unconstrained", "outdated")
    return ", ".join(name.replace("_", " ") for name in names if row.get(name))


def _format_html_row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _render_png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_NOTEBOOK_DPI)
    return buffer.getvalue()
