"""A per-user, content-addressed cache of the built-in libraries' emulators.

An entry is one Parquet row in the form of the query `emulator_by_key`. It is written under a
temporary name and renamed, so concurrent processes see either a whole entry or none.
"""

import hashlib
import os
import uuid
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import platformdirs
import pyarrow as pa
import pyarrow.parquet as pq

from sedcat.processors.emulators.library import Library
from sedcat.schemas.settings.emulator import TrainingSettings


def load_or_train(
    library: Library, settings: TrainingSettings, seed: int, range_um: tuple[float, float]
) -> pa.Table:
    """Return the cached row, or train and cache it. An unusable cache only costs the training."""
    path = get_entry_path(library, settings, seed, range_um)
    with (
        suppress(OSError, pa.ArrowException),
        pq.ParquetFile(path, page_checksum_verification=True) as file,
    ):
        row = file.read()
        if len(row) == 1 and "arrays" in row.column_names:
            return row

    from sedcat.processors.emulators.domain import Domain, select_space_filling_subset
    from sedcat.processors.emulators.training import train_to_row

    seed = int(hashlib.sha256(f"{seed} {library.name}".encode()).hexdigest()[:8], 16)
    subset = library.select_seds(
        select_space_filling_subset(library.values, settings.max_seds, seed)
    )
    row = train_to_row(subset, settings, seed, range_um, Domain.from_values(library.values))
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            pq.write_table(row, temporary, write_page_checksum=True)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    return row


def get_entry_path(
    library: Library, settings: TrainingSettings, seed: int, range_um: tuple[float, float]
) -> Path:
    """Return the path whose name is a hash of everything that training depends on."""
    # An emulator covers only the wavelengths that the library has, whatever range is requested.
    grid = library.wavelength_um
    covered = np.clip(range_um, grid[0], grid[-1]).tolist()
    parameters = [(p.name, float(p.low), float(p.high), p.log) for p in library.parameters]
    labels = [(p.unit, p.description) for p in library.parameters]
    identity = (parameters, labels, library.properties, library.absolute, settings, seed, covered)
    digest = hashlib.sha256(_hash_training_code() + repr(identity).encode())
    for array in (library.values, grid, library.flux, library.property_values):
        digest.update(array.astype(float).tobytes())
    root = os.environ.get("SEDCAT_CACHE_DIR") or platformdirs.user_cache_dir("sedcat")
    return (
        Path(root).expanduser() / "emulators" / f"{library.name}-{digest.hexdigest()[:32]}.parquet"
    )


@cache
def _hash_training_code() -> bytes:
    modules = sorted(files(__package__).iterdir(), key=lambda file: file.name)
    sources = (file.read_bytes() for file in modules if file.name.endswith(".py"))
    return hashlib.sha256(b"".join(sources)).digest()
