"""Fits each model to each object that has photometry."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sedcat import queries
from sedcat.processors.contract import Budget, Fetch, Job, Processor, Rows, derive_seed
from sedcat.schemas.settings.scopes import HashOnly, dump_section
from sedcat.schemas.tables import fits as tables
from sedcat.schemas.tables.libraries import TEMPLATE_PROBABILITIES

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.processors.fits.data import FitData
    from sedcat.processors.fits.model.sed_model import SedModel
    from sedcat.processors.fits.observation_blocks import DeferredObservations
    from sedcat.schemas.settings.root import Settings

# An upper bound on the time of one likelihood call, including nautilus's overhead.
_TIMEOUT_SECONDS_PER_CALL = {"warm": 3e-4, "nautilus": 1e-2}
_COMPILE_SECONDS = 120.0


def get_scopes(settings: Settings) -> dict[str, Any]:
    # The budget tracks max_calls. The placeholder is the default that format 1 keys hashed.
    fit = dump_section(settings.fit) | {"max_calls": HashOnly(3_000_000)}
    shared = {"fit": fit, "cosmology": settings.cosmology, "seed": settings.seed}
    parts = {model: settings.get_model_components(model) for model in settings.models}
    return {
        model: {"components": own, "libraries": sorted({c.library for c in own.values()}), **shared}
        for model, own in parts.items()
    }


def plan_jobs(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    if not len(pending):
        return
    from sedcat.processors.fits.loading import load_models
    from sedcat.processors.fits.observation_blocks import fetch_observations

    models = load_models(fetch, settings)
    sources = fetch_observations(fetch, settings, pending["object"].unique().to_pylist())
    columns = (pending[name].to_pylist() for name in ("key", "object", "model"))
    for key, name, model_name in zip(*columns, strict=True):
        if model := models.get(model_name):
            yield make_fit_job(key, model, sources[name], has_spectrum=sources[name].has_spectrum)


def make_fit_job(
    key: str, model: SedModel, source: DeferredObservations | FitData, *, has_spectrum: bool
) -> Job:
    settings = model.fit
    seconds = 0.02 * len(model.components) * (3 if has_spectrum else 1)
    return Job(
        key,
        (model, source, derive_seed(key)),
        seconds=seconds * max(settings.n_eff / 4000, 1) if settings.sampler == "warm" else 300.0,
        timeout=_COMPILE_SECONDS + settings.max_calls * _TIMEOUT_SECONDS_PER_CALL[settings.sampler],
    )


def compute_rows(model: SedModel, source: DeferredObservations, seed: int) -> Rows:
    from sedcat.processors.fits.fitting import fit

    return fit(model, source.load_observations(), seed)


def get_required_calls(rows: Rows) -> int:
    """The sampler changes strategy once half of `max_calls` is spent."""
    return 2 * int(rows["evidences"]["n_calls"][0])


FITS = Processor(
    name="fits",
    version=2,
    step="fits",
    per_object=True,
    upstream=("emulators",),
    shares_code_with=("binning",),
    tables=(
        tables.EVIDENCES,
        tables.POSTERIOR_SUMMARIES,
        tables.POSTERIOR_ARRAYS,
        tables.PRIORS,
        tables.RESIDUALS,
        TEMPLATE_PROBABILITIES,
    ),
    get_scopes=get_scopes,
    expected_query=queries.read_query("expected", "fits"),
    pending_query=queries.read_query("pending", "fits"),
    budget=Budget(lambda settings: settings.fit.max_calls, get_required_calls),
    plan_jobs=plan_jobs,
    compute_rows=compute_rows,
)
