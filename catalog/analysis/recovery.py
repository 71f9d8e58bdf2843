"""Parameter recovery on simulated objects with the catalogue's own bands and errors."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

from sedcat import queries
from sedcat.processors.contract import Job
from sedcat.processors.fits import processor
from sedcat.processors.fits.data import FitData, prepare_data
from sedcat.processors.fits.fitting import fit_prepared_data
from sedcat.processors.fits.loading import load_models, load_observations
from sedcat.processors.fits.model.sed_model import SedModel
from sedcat.processors.fits.simulation import simulate_data
from sedcat.runner.progress import show_progress
from sedcat.runner.runner import Runner
from sedcat.schemas.errors import SedcatError, Skip, suggest_names
from sedcat.schemas.settings.root import Settings
from sedcat.store.snapshot import Snapshot
from sedcat.text import format_table

_SUMMARY = ("parameter", "median", "p16", "p25", "p75", "p84")


@dataclass(frozen=True)
class Recovery:
    """Errors are the posterior median minus the truth, in fits of the true model."""

    parameters: pl.DataFrame
    """By model and parameter: `bias` (median error), `scatter` (half the errors' 16-84 range),
    and the fraction of the 50% and 68% intervals that contain the true value."""
    models: pl.DataFrame
    """By true model: how often it has the highest evidence, and how often it, or another model,
    is called the winner."""
    draws: pl.DataFrame
    """Each simulated object's true values beside their posterior summaries."""

    def __str__(self) -> str:
        return f"{_format_table(self.parameters)}\n\n{_format_table(self.models)}"


def _format_table(frame: pl.DataFrame) -> str:
    header = [name.rjust(8) if kind.is_float() else name for name, kind in frame.schema.items()]
    rows = [
        [
            f"{x:{len(name)}.3f}" if isinstance(x, float) else x
            for name, x in zip(header, row, strict=True)
        ]
        for row in frame.iter_rows()
    ]
    return format_table(header, rows)


def recover(
    snapshot: Snapshot,
    runner: Runner,
    *,
    n_objects: int,
    true_models: Sequence[str],
    from_prior: bool,
    progress: bool,
) -> Recovery:
    settings = snapshot.get_settings()
    for name in true_models:
        if name not in settings.models:
            raise SedcatError(f"There is no model {name!r}.{suggest_names(name, settings.models)}")
    rng = np.random.default_rng(settings.seed)
    models, templates = _load_templates(snapshot, settings, n_objects, rng)
    jobs, fits, truths = [], [], []
    for true_model in true_models or models:
        for number in range(n_objects):
            template, data = templates[number % len(templates)]
            data, truth = simulate_data(models[true_model], data, rng, from_prior=from_prior)
            label = {"object": f"{true_model} {number}", "true_model": true_model}
            truths += [
                label | {"template": template, "parameter": name, "truth": value}
                for name, value in truth.items()
            ]
            for name, model in models.items():
                key = rng.bytes(16).hex()
                jobs.append(
                    processor.make_fit_job(key, model, data, has_spectrum=bool(data.spectra))
                )
                fits.append(label | {"key": key, "model": name})
    evidences, summaries = _fit_all(runner, jobs, pl.DataFrame(fits), progress=progress)
    draws = pl.DataFrame(truths).join(
        summaries.filter(model=pl.col("true_model")).select("object", *_SUMMARY),
        on=["object", "parameter"],
        maintain_order="left",
    )
    return Recovery(_summarise_parameters(draws), _summarise_models(evidences, list(models)), draws)


def _load_templates(
    snapshot: Snapshot, settings: Settings, n: int, rng: np.random.Generator
) -> tuple[dict[str, SedModel], list[tuple[str, FitData]]]:
    """The models, and the prepared data of up to n objects chosen at random."""
    candidates = snapshot.fetch_rows(
        "SELECT DISTINCT object FROM internal.work "
        "WHERE processor = 'fits' AND state <> 'skipped' ORDER BY object"
    )
    # Oversample, because an object that is not fitted yet may have too few points.
    chosen = [candidates[i][0] for i in rng.permutation(len(candidates))[: 10 * n]]
    sources = load_observations(snapshot.fetch, settings, chosen)
    templates: list[tuple[str, FitData]] = []
    for name in chosen:
        if len(templates) < n:
            with suppress(Skip):
                templates.append(
                    (name, prepare_data(sources[name], settings.fit, settings.cosmology))
                )
    if not templates:
        raise SedcatError(
            "No object can be fitted, so there are no bands and errors to simulate. "
            "Add objects and photometry, or see: sedcat sql CAT skipped"
        )
    models = load_models(snapshot.fetch, settings)
    if len(models) < len(settings.models):
        raise SedcatError("An emulator could not be trained. See: sedcat sql CAT failures")
    return models, templates


def _fit_all(
    runner: Runner, jobs: list[Job], fits: pl.DataFrame, *, progress: bool
) -> Iterator[pl.DataFrame]:
    """The evidences and the posterior summaries, each with the columns of `fits`."""
    tables: dict[str, list[pa.Table]] = {"evidences": [], "posterior_summaries": []}
    simulated = replace(processor.FITS, compute_rows=fit_prepared_data)
    with show_progress("recover", jobs, show=progress) as advance:
        for finished, results in runner.compute(simulated, jobs):
            advance(finished)
            if results is None:
                continue
            for outcome in results.outcomes.to_pylist():
                if outcome["state"] != "done":
                    raise SedcatError(f"The fit of a simulated object failed: {outcome['reason']}")
            for name, parts in tables.items():
                parts.append(results.tables[name])
    for parts in tables.values():
        rows = pl.DataFrame(pa.concat_tables(parts)).cast({"key": pl.String})
        yield fits.join(rows, on="key", maintain_order="left")


def _summarise_parameters(draws: pl.DataFrame) -> pl.DataFrame:
    truth = pl.col("truth")
    error = pl.col("median") - truth
    return (
        draws.filter(truth.n_unique().over("true_model", "parameter") > 1)
        .group_by(pl.col("true_model").alias("model"), "parameter", maintain_order=True)
        .agg(
            n=pl.len(),
            bias=error.median(),
            scatter=(error.quantile(0.84) - error.quantile(0.16)) / 2,
            coverage_50=truth.is_between("p25", "p75").mean(),
            coverage_68=truth.is_between("p16", "p84").mean(),
        )
    )


def _summarise_models(evidences: pl.DataFrame, models: list[str]) -> pl.DataFrame:
    """Rank the models with the SQL of `model_comparison`."""
    with duckdb.connect() as connection:
        connection.register("evidences", evidences.to_arrow())
        connection.execute(
            "CREATE SCHEMA internal; CREATE TABLE internal.scopes AS "
            f"SELECT 'fits' AS processor FROM range({len(models)}); "
            "CREATE TABLE internal.current (processor TEXT, object TEXT, version TEXT)"
        )
        compared = connection.sql(queries.read_query("views", "model_comparison")).pl()
    is_true, winner = pl.col("model") == pl.col("true_model"), pl.col("winner")
    n = is_true.sum()
    return (
        evidences.select("object", "model", "true_model")
        .join(compared, on=["object", "model"], maintain_order="left")
        .group_by("true_model", maintain_order=True)
        .agg(
            n=n,
            highest_evidence=(is_true & (pl.col("rank") == 1)).sum() / n,
            wins=(is_true & winner).sum() / n,
            another_wins=(~is_true & winner).sum() / n,
            converged=pl.col("converged").mean(),
        )
    )
