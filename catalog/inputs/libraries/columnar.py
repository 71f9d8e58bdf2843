"""Chunked readers for libraries in one Parquet file, HDF5 file or Arrow table."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sedcat.inputs.libraries.layout import Layout
from sedcat.inputs.libraries.source import (
    CHUNK_VALUE_COUNT,
    LibrarySource,
    SedChunk,
    UnitConverter,
    find_equal_grid_runs,
)
from sedcat.processors.emulators.library import L_NU_UNIT, Array
from sedcat.schemas.errors import SedcatError

type _BatchReader = Callable[[list[str]], Iterable[pa.RecordBatch]]

_BATCH_SIZE = 2048
_ROW_LAYOUT_KEYS = {"description", "citation", "parameters", "properties", "templates", "absolute"}
_ROW_FORMAT_HELP = (
    "A Parquet or in-memory library has a row per SED: a column per parameter, and the list "
    "columns wavelength_um and either f_nu (relative) or l_nu (erg/s/Hz)."
)


def read_parquet(path: Path, layout: Layout) -> LibrarySource:
    """Open a library with one row per SED. Schema metadata may give units and a citation."""

    def iter_batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield from file.iter_batches(_BATCH_SIZE, columns=columns)

    return _open_rows(str(path), pq.read_schema(path), iter_batches, layout)


def read_table(table: pa.Table, layout: Layout) -> LibrarySource:
    """Open an in-memory table that has the columns of a Parquet library."""
    return _open_rows(
        "the table", table.schema, lambda names: table.select(names).to_batches(_BATCH_SIZE), layout
    )


def _open_rows(
    label: str, schema: pa.Schema, iter_batches: _BatchReader, layout: Layout
) -> LibrarySource:
    if unused := layout.model_fields_set - _ROW_LAYOUT_KEYS:
        raise SedcatError(f"{min(unused)} does not apply to {label}. {_ROW_FORMAT_HELP}")
    fluxes = [name for name in ("f_nu", "l_nu") if name in schema.names]
    lists = ["wavelength_um", *fluxes]
    if len(lists) != 2 or not all(n in schema.names and _is_list(schema.field(n)) for n in lists):
        columns = ", ".join(f"{field.name} ({field.type})" for field in schema)
        raise SedcatError(f"The columns of {label} are {columns}. {_ROW_FORMAT_HELP}")
    is_luminosity = fluxes == ["l_nu"]
    if layout.absolute and not is_luminosity:
        raise SedcatError(f"An absolute library needs a column l_nu, but {label} has f_nu.")
    # pandas stores a non-default index in a column with this prefix.
    others = [f for f in schema if f.name not in lists and not f.name.startswith("__index_level")]
    names = tuple(field.name for field in others if _is_number(field.type))
    text_columns = [field.name for field in others if field.name not in names]
    template_names: tuple[str, ...] = ()
    if layout.templates:
        name_column = _find_name_column(text_columns, label)
        text_columns.remove(name_column)
        template_names = tuple(
            str(name) for batch in iter_batches([name_column]) for name in batch[0].to_pylist()
        )
    notes = [f"Ignored {name}, which is not a number." for name in text_columns]
    metadata = {name: _read_metadata(schema.field(name), "unit", "description") for name in names}
    keys = layout.model_dump(exclude_unset=True)
    properties = {
        name: metadata.get(name, {}) | entry for name, entry in keys.get("properties", {}).items()
    }
    parameters = {name: entry for name, entry in metadata.items() if name not in properties}
    layout = Layout.from_keys(
        _read_metadata(schema, "description", "citation")
        | {"absolute": is_luminosity}
        | keys
        | {"parameters": parameters | layout.parameters, "properties": properties}
    )
    chunks = partial(_iter_row_chunks, label, iter_batches, layout, names, fluxes[0])
    flux_unit = L_NU_UNIT if is_luminosity else ""
    return LibrarySource(layout, names, chunks, flux_unit, notes, (), template_names)


def _find_name_column(text_columns: list[str], label: str) -> str:
    candidates = [name for name in ("template", "name") if name in text_columns]
    if not candidates and len(text_columns) != 1:
        raise SedcatError(f"A template set needs a text column `template` of names in {label}.")
    return (candidates or text_columns)[0]


def read_hdf5(path: Path, layout: Layout) -> LibrarySource:
    """Open data sets of wavelengths (W,), fluxes (N, W) and each parameter (N,)."""
    try:
        import h5py
    except ImportError:
        raise SedcatError(
            f"{path} is an HDF5 file, and reading it needs h5py. Install sedcat's `hdf5` extra: "
            'pip install ".[hdf5]". If h5py has no build for this Python, import the library '
            "once under Python 3.14; the catalogue does not need h5py afterwards."
        ) from None

    if layout.templates:
        raise SedcatError(f"{path} is HDF5. A template set needs text files, Parquet or a table.")
    units = UnitConverter(layout)
    names = tuple(dict.fromkeys([*layout.parameters, *layout.list_property_columns()]))
    wavelength, flux = str(layout.wavelength_column), str(layout.flux_column)
    with h5py.File(path) as file:
        for name in (wavelength, flux, *names):
            if not isinstance(file.get(name), h5py.Dataset):
                raise SedcatError(
                    f"{path} has no data set {name!r}; it has {', '.join(file)}. --flux-column and "
                    "--wavelength-column choose among them, and --format names the parameters."
                )
        shape = file[flux].shape
        expected = {wavelength: shape[1:]} | dict.fromkeys(names, shape[:1])
        if len(shape) != 2 or any(file[name].shape != size for name, size in expected.items()):
            column_summary = ", ".join(f"{name} {file[name].shape}" for name in (flux, *expected))
            raise SedcatError(
                f"{path} has the shapes {column_summary}. The fluxes need a row for each value "
                "of the parameters and a column for each wavelength."
            )

    def iter_chunks() -> Iterator[SedChunk]:
        step = max(CHUNK_VALUE_COUNT // shape[1], 1)
        with h5py.File(path) as file:
            for start in range(0, shape[0], step):
                rows = slice(start, start + step)
                um, seds = units.convert_units(file[wavelength][:], file[flux][rows])
                columns = {name: _to_decimal_float64(file[name][rows]) for name in names}
                yield SedChunk(
                    _convert_parameter_columns(columns, len(seds), layout),
                    um,
                    seds,
                    _make_row_labeler(path, start),
                )

    return LibrarySource(layout, names, iter_chunks, units.flux_unit)


def _iter_row_chunks(
    label: str, iter_batches: _BatchReader, layout: Layout, names: tuple[str, ...], flux_name: str
) -> Iterator[SedChunk]:
    first, lists = 0, ("wavelength_um", flux_name)
    for batch in iter_batches([*names, *lists]):
        columns = {name: _to_decimal_float64(_to_float_array(batch[name])) for name in names}
        values = _convert_parameter_columns(columns, len(batch), layout)
        sizes, flux_sizes = (batch[name].value_lengths().fill_null(0).to_numpy() for name in lists)
        if (is_mismatched := sizes != flux_sizes).any():
            row = int(is_mismatched.argmax())
            raise SedcatError(
                f"{_make_row_labeler(label, first)(row)} has {sizes[row]} wavelengths and "
                f"{flux_sizes[row]} fluxes."
            )
        wavelength, flux = (_to_float_array(batch[name].flatten()) for name in lists)
        ends = np.r_[0, np.cumsum(sizes)]
        grids = (wavelength[start:stop] for start, stop in pairwise(ends.tolist()))
        for start, stop in find_equal_grid_runs(grids):
            um = wavelength[ends[start] : ends[start + 1]].astype(float)
            seds = flux[ends[start] : ends[stop]].reshape(stop - start, len(um)).astype(float)
            yield SedChunk(values[start:stop], um, seds, _make_row_labeler(label, first + start))
        first += len(batch)


def _convert_parameter_columns(columns: dict[str, Array], n_rows: int, layout: Layout) -> Array:
    converted = [
        layout.get_parameter(name).convert_numbers(column) for name, column in columns.items()
    ]
    return np.reshape(converted, (len(columns), n_rows)).T


def _to_decimal_float64(column: Array) -> Array:
    """Cast to float64 through the shortest decimal, so that float32 0.1 becomes exactly 0.1."""
    if column.dtype.kind != "f" or column.dtype.itemsize >= 8:
        return column.astype(float)
    levels, index = np.unique(column, return_inverse=True)
    return np.asarray(levels.astype(str).astype(float)[index])


def _to_float_array(column: pa.Array) -> Array:
    """Convert a numeric Arrow array to numpy, with NaN for NULL."""
    floats = column if pa.types.is_floating(column.type) else column.cast(pa.float64(), safe=False)
    return np.asarray(floats.to_numpy(zero_copy_only=False))


def _make_row_labeler(label: str | Path, first: int) -> Callable[[int], str]:
    return lambda i: f"Row {first + i + 1} of {label}"


def _is_number(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return any(test(kind) for test in tests)


def _is_list(field: pa.Field) -> bool:
    tests = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(test(field.type) for test in tests) and _is_number(field.type.value_type)


def _read_metadata(owner: pa.Schema | pa.Field, *keys: str) -> dict[str, str]:
    metadata = owner.metadata or {}
    return {key: metadata[key.encode()].decode() for key in keys if key.encode() in metadata}
