"""Detects a library's format, and opens it with the matching reader."""

import os
import tarfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sedcat.inputs.libraries.columnar import read_hdf5, read_parquet, read_table
from sedcat.inputs.libraries.in_memory import convert_table, sample_function
from sedcat.inputs.libraries.layout import Layout, load_format_keys, load_presets
from sedcat.inputs.libraries.source import LibrarySource
from sedcat.inputs.libraries.templates import read_template_files
from sedcat.inputs.libraries.text import iter_files, read_text
from sedcat.schemas.errors import SedcatError

_FUNCTION_OPTIONS = ("parameters", "wavelength_um", "n_seds")


def open_library(source: Any, format: str | None, options: Mapping[str, Any]) -> LibrarySource:
    """Open a path, table or function, with the `options` of `Catalog.add_library`.

    They override the keys of `format`, which is detected from the files if it is None.
    """
    options = dict(options)
    ranges, wavelength_um, sed_count = (options.pop(name, None) for name in _FUNCTION_OPTIONS)
    if callable(source):
        # A property that scales with the amplitude refers to a luminosity.
        is_luminosity = options.get("absolute") or options.get("scaling_properties")
        flux_name = "l_nu" if is_luminosity else "f_nu"
        source = sample_function(source, ranges or {}, wavelength_um, sed_count, flux_name)
        layout = _build_layout(format, {"absolute": False} | options)
        outputs = set(source.column_names) - {*(ranges or ()), "wavelength_um", "f_nu", "l_nu"}
        if undeclared := outputs - set(layout.list_property_columns()):
            raise SedcatError(
                f"The function returns {min(undeclared)!r}. List it in properties, or in "
                "scaling_properties if it is proportional to the luminosity."
            )
        return read_table(source, layout)
    if any(value is not None for value in (ranges, wavelength_um, sed_count)):
        raise SedcatError(f"{', '.join(_FUNCTION_OPTIONS)} apply only to a function.")
    if isinstance(source, str | os.PathLike):
        return _open_path(Path(source).expanduser().absolute(), format, options)
    return read_table(convert_table(source), _build_layout(format, options))


def _open_path(path: Path, format: str | None, options: Mapping[str, Any]) -> LibrarySource:
    if not path.exists():
        raise SedcatError(f"{path} does not exist.")
    if _is_hdf5(path):
        return read_hdf5(path, _build_layout(format or "clumpy", options))
    if _is_parquet(path) or format == "parquet":
        return read_parquet(path, _build_layout(format, options))
    if not format and "pattern" not in options:
        format = _detect_preset(path)
    layout = _build_layout(format, options)
    if isinstance(layout.flux_column, str) or isinstance(layout.wavelength_column, str):
        raise SedcatError(
            f"{path} is not an HDF5 file. The columns of text files are given by number, from 1."
        )
    return read_template_files(path, layout) if layout.templates else read_text(path, layout)


def _build_layout(format: str | None, options: Mapping[str, Any]) -> Layout:
    """Merge `options` into the keys of `format`. The options list properties by name only."""
    keys = load_format_keys(format) if format else {}
    layout, overrides = Layout.from_keys(keys), dict(options)
    properties = dict(keys.get("properties", {}))
    for option, scales in (("properties", False), ("scaling_properties", True)):
        names: Iterable[str] = overrides.pop(option, ())
        for name in [names] if isinstance(names, str) else names:
            # A preset's parameter keeps its unit and description, and is converted when read.
            metadata = layout.get_parameter(name).model_dump(
                include={"unit", "description"}, exclude_unset=True
            )
            properties[name] = metadata | properties.get(name, {})
            properties[name]["scales_with_amplitude"] = scales
    return Layout.from_keys(keys | overrides | {"properties": properties})


def _is_hdf5(path: Path) -> bool:
    """Look for the HDF5 signature at offset 0, or after a user block of 512 * 2**n bytes."""
    if not path.is_file():
        return False
    size = path.stat().st_size
    with path.open("rb") as file:
        for offset in (0, *(1 << bits for bits in range(9, size.bit_length()))):
            file.seek(offset)
            if file.read(8) == b"\x89HDF\r\n\x1a\n":
                # In an uncompressed tar archive, the signature belongs to a member.
                return offset == 0 or not tarfile.is_tarfile(path)
    return False


def _is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _detect_preset(path: Path) -> str | None:
    layouts = {name: Layout.from_keys(keys) for name, keys in load_presets().items()}
    for file, _ in iter_files(path):
        for name, layout in layouts.items():
            if layout.match_path(file) is not None:
                return name
    return None
