"""Send fit inputs to workers as Arrow data, so that the coordinator builds no object per point."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sedcat.processors.contract import Fetch
from sedcat.processors.fits.data import Observations
from sedcat.processors.fits.loading import fetch_sources, parse_observations
from sedcat.schemas.settings.root import Settings

BLOCK_OBJECTS = 32


@dataclass(frozen=True)
class ObservationBlock:
    """The inputs of consecutive objects, parsed once by each batch that needs them."""

    sources: bytes
    """Rows of `fit_sources`, as an Arrow stream."""
    filters: pa.Table

    @cached_property
    def observations(self) -> dict[str, Observations]:
        return parse_observations(pa.ipc.open_stream(self.sources).read_all(), self.filters)


class DeferredObservations(NamedTuple):
    block: ObservationBlock
    name: str
    has_spectrum: bool

    def load_observations(self) -> Observations:
        return self.block.observations[self.name]


def fetch_observations(
    fetch: Fetch, settings: Settings, objects: list[str]
) -> dict[str, DeferredObservations]:
    """Return the unparsed inputs of `objects`, by name."""
    sources, filters = fetch_sources(fetch, settings, objects), fetch("fit_filters")
    names = sources["object"].to_pylist()
    segment_counts = pc.list_value_length(sources["segments"]).to_pylist()
    deferred = {}
    for index, name in enumerate(names):
        if index % BLOCK_OBJECTS == 0:
            stream = pa.BufferOutputStream()
            with pa.ipc.new_stream(stream, sources.schema) as writer:
                writer.write_table(sources.slice(index, BLOCK_OBJECTS))
            block = ObservationBlock(stream.getvalue().to_pybytes(), filters)
        deferred[name] = DeferredObservations(block, name, segment_counts[index] > 0)
    return deferred
