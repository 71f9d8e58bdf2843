"""The registry of processors, and of the tables that a catalogue can hold."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import entry_points

from sedcat.processors.contract import Processor
from sedcat.processors.emulators.processor import EMULATORS
from sedcat.processors.features.processor import FEATURES
from sedcat.processors.fits.derived_processor import DERIVED
from sedcat.processors.fits.processor import FITS
from sedcat.processors.models.processor import BUILTINS
from sedcat.processors.network.processor import NETWORK, ROBUSTNESS
from sedcat.processors.plugins import ENTRY_POINT_GROUP, ObjectProcessor
from sedcat.processors.similarity.processor import BINNING, SIMILARITY
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.table import Table
from sedcat.schemas.tables import BASE_TABLES, VIEWS

PROCESSORS: dict[str, Processor] = {}
"""By name, in execution order."""
TABLES: dict[str, Table] = {table.name: table for table in BASE_TABLES}


def register_processor(processor: Processor) -> None:
    """Add `processor` and its tables. Its upstream processors must be registered already."""
    if processor.name in PROCESSORS:
        raise SedcatError(f"A processor named {processor.name!r} is already registered.")
    if unknown := [name for name in processor.upstream if name not in PROCESSORS]:
        raise SedcatError(f"Processor {processor.name!r} has unknown upstream names: {unknown}.")
    # A processor may add rows to a table of an upstream processor.
    shared = [table for name in processor.upstream for table in PROCESSORS[name].tables]
    own = [table for table in processor.tables if table not in shared]
    if duplicates := [t.name for t in own if t.name in TABLES or (t.labels and t.name in VIEWS)]:
        raise SedcatError(f"Processor {processor.name!r} redeclares the tables {duplicates}.")
    PROCESSORS[processor.name] = processor
    TABLES.update({t.name: replace(t, processor=processor.name) for t in own})


def register_plugins() -> None:
    """Register the processors of installed packages. One that cannot be loaded is left out."""
    for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name):
        try:
            plugin = entry_point.load()
            if not isinstance(plugin, ObjectProcessor):
                raise TypeError(f"expected an ObjectProcessor, got {type(plugin).__name__}")
            register_processor(plugin.build_processor(TABLES))
        except Exception as error:
            logging.getLogger(__name__).warning(
                "The sedcat plug-in %s was not loaded: %s", entry_point.value, error
            )


def get_method_version(name: str) -> str:
    """Return the version stored with results: the processor's own, then its dependencies'."""
    processor = PROCESSORS[name]
    shared = [PROCESSORS[other] for other in processor.shares_code_with]
    # Version 1 is implicit, as it was in catalogue format 1.
    suffix = "".join(f"+{other.name}{other.version}" for other in shared if other.version > 1)
    return ".".join([f"{processor.version}{suffix}", *map(get_method_version, processor.upstream)])


def list_steps() -> list[str]:
    """Return the values that `run --only` accepts, in execution order."""
    return list(dict.fromkeys(processor.step for processor in PROCESSORS.values()))


def select_processors(steps: Iterable[str]) -> list[Processor]:
    """Return the processors of `steps` and all that are upstream of them; with no steps, all."""
    known = list_steps()
    steps = list(steps) or known
    for step in steps:
        if step not in known:
            hint = suggest_names(step, known) or f" The steps are {', '.join(sorted(known))}."
            raise SedcatError(f"There is no step {step!r}.{hint}")
    selected = {name for name, processor in PROCESSORS.items() if processor.step in steps}
    for name, processor in reversed(PROCESSORS.items()):
        if name in selected:
            selected.update(processor.upstream)
    return [processor for name, processor in PROCESSORS.items() if name in selected]


for _builtin in (
    BUILTINS,
    EMULATORS,
    FITS,
    DERIVED,
    BINNING,
    SIMILARITY,
    NETWORK,
    ROBUSTNESS,
    FEATURES,
):
    register_processor(_builtin)
register_plugins()
