"""Trains one emulator for each library."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sedcat import queries
from sedcat.processors.contract import Fetch, Job, Processor, Rows, derive_seed
from sedcat.schemas.settings.scopes import dump_section
from sedcat.schemas.tables import libraries as tables

if TYPE_CHECKING:
    import pyarrow as pa

    from sedcat.processors.emulators.domain import Domain
    from sedcat.processors.emulators.library import Library
    from sedcat.schemas.settings.emulator import TrainingSettings
    from sedcat.schemas.settings.root import Settings

# The maximum number of flux values in a training set. It overrides `max_seds` for long spectra.
_MAX_FLUXES = 50_000_000


def get_emulated_range(settings: Settings) -> tuple[float, float]:
    """Return the union of the fitted range and 1-1000 um, with a margin for band wings."""
    low, high = settings.fit.wavelength_range_um
    return min(low, 1.0) / 1.5, max(high, 1000.0) * 1.5


def get_scopes(settings: Settings) -> dict[str, Any]:
    shared = {"seed": settings.seed, "wavelength_range_um": get_emulated_range(settings)}
    return {
        library: dump_section(settings.emulator.get_library_settings(library)) | shared
        for library in ("", *settings.emulator.libraries)
    }


def plan_jobs(pending: pa.Table, fetch: Fetch, settings: Settings) -> Iterator[Job]:
    from sedcat.processors.emulators.cache import get_entry_path
    from sedcat.processors.emulators.domain import Domain, select_space_filling_subset
    from sedcat.processors.emulators.library import Library, to_matrix

    range_um = get_emulated_range(settings)
    for row in pending.to_pylist():
        training_settings = settings.emulator.get_library_settings(row["library"])
        # A built-in library's seed is independent of the catalogue, so that the cache serves all.
        seed = settings.seed if row["builtin"] else derive_seed(row["key"])
        values = to_matrix(fetch("emulator_points", key=row["library_key"])["point"])
        size = min(training_settings.max_seds, _MAX_FLUXES // len(row["wavelength_um"]))
        if row["builtin"] or row["template_names"]:
            size = len(values)
        indices = select_space_filling_subset(values, size, seed).tolist()
        seds = fetch("emulator_seds", key=row["library_key"], seds=indices)
        arguments = (Library.from_rows(row, seds), training_settings, seed, range_um)
        is_instant = row["template_names"] or (
            row["builtin"] and get_entry_path(*arguments).exists()
        )
        domain = None if row["builtin"] else Domain.from_values(values)
        seconds = 0.05 if is_instant else 0.5 + len(indices) / 1000
        yield Job(row["key"], (*arguments, domain), seconds=seconds)


def compute_rows(
    library: Library,
    settings: TrainingSettings,
    seed: int,
    range_um: tuple[float, float],
    domain: Domain | None,
) -> Rows:
    """Train an emulator. `domain` is None for a built-in library, which uses the cache."""
    import pyarrow as pa

    from sedcat.processors.emulators.cache import load_or_train
    from sedcat.processors.emulators.training import train_to_row

    if domain is None:
        row = load_or_train(library, settings, seed, range_um)
    else:
        row = train_to_row(library, settings, seed, range_um, domain)
    return {
        "emulators": row.drop_columns("arrays"),
        "emulator_weights": pa.Table.from_struct_array(row["arrays"][0].values),
    }


EMULATORS = Processor(
    name="emulators",
    version=2,
    step="emulators",
    upstream=("builtins",),
    tables=(
        tables.EMULATORS,
        tables.EMULATOR_WEIGHTS,
    ),
    get_scopes=get_scopes,
    expected_query=queries.read_query("expected", "emulators"),
    pending_query=queries.read_query("pending", "emulators"),
    plan_jobs=plan_jobs,
    compute_rows=compute_rows,
)
