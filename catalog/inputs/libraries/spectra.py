"""Validation of a library's spectra, and resampling onto a common wavelength grid."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sedcat.inputs.libraries.source import SedChunk
from sedcat.processors.emulators.library import COARSE_STEP, Array
from sedcat.processors.emulators.targets import downsample_flux
from sedcat.schemas.errors import SedcatError

# A negative flux below this fraction of the SED's peak is rounding error, and is set to zero.
_NEGATIVE_FLUX_TOLERANCE = 1e-6
# The union of different wavelength grids is downsampled to at most this size.
_MAX_MERGED_WAVELENGTHS = 4000
# SEDs are cropped to their common range, which may be narrower than the median by this factor.
_MAX_CROP_FACTOR = 1.25


def validate_chunk(chunk: SedChunk, names: tuple[str, ...]) -> SedChunk:
    """Validate `chunk`, and return it with ascending, distinct wavelengths and flux >= 0."""
    wavelength, flux = chunk.wavelength_um, chunk.flux
    distinct, first, counts = np.unique(wavelength, return_index=True, return_counts=True)
    if len(distinct) < 2 or not (np.isfinite(distinct).all() and distinct[0] > 0):
        raise SedcatError(f"{chunk.origin(0)} needs at least two wavelengths, all positive.")
    if 2 * len(distinct) <= len(wavelength):
        raise SedcatError(
            f"{chunk.origin(0)} repeats its wavelengths, as if it held several SEDs. Check the "
            "wavelength column, or give each SED its own file or Parquet row."
        )
    if (bad := np.argwhere(~np.isfinite(chunk.values))).size:
        raise SedcatError(f"{chunk.origin(bad[0, 0])} has no valid value of {names[bad[0, 1]]}.")
    peak = np.fmax.reduce(flux, axis=1, keepdims=True)
    if not (valid := np.isfinite(flux) & (flux >= -_NEGATIVE_FLUX_TOLERANCE * peak)).all():
        row, column = np.argwhere(~valid)[0]
        problem = "negative" if flux[row, column] < 0 else "missing or infinite"
        raise SedcatError(
            f"{chunk.origin(row)} has a {problem} flux at {wavelength[column]:g} um. Fluxes must "
            "be linear, and zero where the model has none."
        )
    if len(distinct) < len(wavelength):
        ordered = flux[:, np.argsort(wavelength)]
        flux = np.add.reduceat(ordered, np.cumsum(counts) - counts, axis=1) / counts
    elif (np.diff(first) < 0).any():
        flux = flux[:, first]
    return replace(chunk, wavelength_um=distinct, flux=np.maximum(flux, 0))


def merge_wavelength_grids(origins: Mapping[bytes, str], *, crop: bool) -> Array:
    """Return the union of the grids that are the keys of `origins`.

    If `crop` is true, it is limited to the range that all of them cover.
    """
    grids = [np.frombuffer(grid) for grid in origins]
    merged = np.unique(np.concatenate(grids))
    if crop and len(grids) > 1:
        low, high = _find_common_range(grids, list(origins.values()))
        merged = merged[(merged >= low) & (merged <= high)]
    if len(merged) > (max_size := max(_MAX_MERGED_WAVELENGTHS, *map(len, grids))):
        merged = merged[np.linspace(0, len(merged) - 1, max_size).astype(int)]
    return merged


def resample_flux(wavelength: Array, flux: Array, common: Array) -> Array:
    """Resample `flux` (n, W) onto the wavelengths `common`, conserving luminosity.

    The flux is zero outside the range of `wavelength`.
    """
    if np.array_equal(wavelength, common):
        return flux
    both = np.union1d(common, wavelength[(wavelength > common[0]) & (wavelength < common[-1])])
    position = np.interp(np.log(both), np.log(wavelength), np.arange(len(wavelength)))
    below = np.minimum(position.astype(int), len(wavelength) - 2)
    left, right, t = flux[:, below], flux[:, below + 1], position - below
    # Interpolate coarse intervals as power laws, which fit a steep continuum, and fine intervals
    # linearly, which conserves the flux of a narrow line.
    coarse = (np.diff(np.log(wavelength))[below] > COARSE_STEP) & (left > 0) & (right > 0)
    merged = np.where(coarse, left ** (1 - t) * right**t, left * (1 - t) + right * t)
    merged[:, (both < wavelength[0]) | (both > wavelength[-1])] = 0
    return downsample_flux(both, merged, np.searchsorted(both, common))


def _find_common_range(grids: list[Array], origins: list[str]) -> tuple[float, float]:
    ends = np.array([grid[[0, -1]] for grid in grids])
    low, high = ends[:, 0].max(), ends[:, 1].min()
    typical = np.median(ends, axis=0) if len(grids) > 2 else (ends.min(), ends.max())
    crop_factors = np.maximum(ends[:, 0] / typical[0], typical[1] / ends[:, 1])
    if crop_factors.max() > _MAX_CROP_FACTOR or low >= high:
        index = int(crop_factors.argmax())
        raise SedcatError(
            f"The SEDs cover different wavelengths: {origins[index]} has {ends[index, 0]:g}-"
            f"{ends[index, 1]:g} um, and others reach {typical[0]:g}-{typical[1]:g} um. Check "
            "that it is complete, or cut them all to one range."
        )
    return low, high
