"""Spectra on the grid of bins that the similarity settings define."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sedcat.processors.arrays import Float32Array, Float64Array, IndexArray
from sedcat.processors.physics.binning import Segment, bin_segments
from sedcat.schemas.errors import Skip
from sedcat.schemas.settings.similarity import SimilaritySettings

MAX_SNR = 1e6
"""Upper limit on the signal-to-noise of a bin. Above it, rounding error would dominate chi²."""

SIGNAL_CAP = 4.0
MIN_SIGNAL = 2.0
"""At low signal-to-noise, "same" is favoured spuriously by attenuating one source to zero. In each
bin that adds tau / 2 to the log likelihood (tau: optical depth at `max_column`) and subtracts
snr² / 2. So the mean of min(snr² / tau, `SIGNAL_CAP`) must be at least `MIN_SIGNAL`."""


@dataclass(frozen=True)
class Spectra:
    """`flux` and `error` are (N, B), and NaN in the bins that a spectrum lacks."""

    flux: Float64Array
    error: Float64Array

    def __getitem__(self, rows: IndexArray | slice) -> Spectra:
        return Spectra(self.flux[rows], self.error[rows])

    @classmethod
    def from_rows(cls, rows: pa.Table, settings: SimilaritySettings) -> Spectra:
        """From rows of `binned_spectra`."""
        lists = rows["wavelength_um"].combine_chunks()
        row = np.repeat(np.arange(len(rows)), lists.value_lengths())
        column = np.searchsorted(bin_edges(settings), lists.flatten()) - 1
        flux, error = np.full((2, len(rows), settings.n_bins), np.nan)
        flux[row, column] = rows["flux_jy"].combine_chunks().flatten()
        error[row, column] = rows["error_jy"].combine_chunks().flatten()
        return cls(flux, error)


@dataclass(frozen=True)
class LogSpectra:
    """`log_flux` and its `variance` are (N, B). The variance is infinite in a missing bin."""

    log_flux: Float32Array
    variance: Float32Array

    @classmethod
    def from_spectra(cls, spectra: Spectra, *, subtract_median: bool) -> LogSpectra:
        # The mode in ln flux of a Gaussian truncated at zero is defined for negative fluxes too.
        mode = np.exp(np.arcsinh(spectra.flux / spectra.error / 2))
        log_flux = np.log(mode * spectra.error)
        if subtract_median:
            log_flux -= np.nanmedian(log_flux, axis=1, keepdims=True)
        # The lower bound keeps a product of four variances within the range of float32.
        variance = np.maximum(1 / (1 + mode**2), 1e-9)
        return cls(
            np.nan_to_num(log_flux.astype(np.float32), copy=False),
            np.nan_to_num(variance.astype(np.float32), copy=False, nan=np.inf),
        )

    def __getitem__(self, rows: IndexArray) -> LogSpectra:
        return LogSpectra(self.log_flux[rows], self.variance[rows])


def bin_edges(settings: SimilaritySettings) -> Float64Array:
    steps = np.arange(settings.n_bins + 1, dtype=float)
    return np.round(settings.wavelength_range_um[0] + settings.bin_width_um * steps, 10)


def bin_centres(settings: SimilaritySettings) -> Float64Array:
    return np.round(bin_edges(settings)[:-1] + settings.bin_width_um / 2, 10)


def bin_opacity(settings: SimilaritySettings) -> Float64Array:
    """(B,) opacity in cm2/g at the centre of each bin."""
    if settings.extinction_curve is None:
        from sedcat.processors.physics.dust import compute_absorption_opacity

        return compute_absorption_opacity(bin_centres(settings))
    log_wavelength, log_opacity = np.log(settings.extinction_curve).T
    opacity: Float64Array = np.exp(
        np.interp(np.log(bin_centres(settings)), log_wavelength, log_opacity)
    )
    return opacity


def bin_spectrum(
    segments: Iterable[Segment],
    redshift: float,
    settings: SimilaritySettings,
    opacity: Float64Array,
) -> dict[str, object]:
    """An object's row of `binned_spectra`, from observed segments. Raises `Skip` if unusable."""
    edges = bin_edges(settings)
    binned = bin_segments(segments, edges * (1 + redshift))
    error = settings.error_floor * np.abs(binned.flux)
    if settings.measured_errors:
        error = np.fmax(error, binned.error)
    covered = np.isfinite(binned.flux)
    for low, high in settings.masked_um:
        covered &= (edges[1:] <= low) | (edges[:-1] >= high)
    used = covered & (error > 0)
    error = np.fmax(error, np.abs(binned.flux) / MAX_SNR)

    if covered.sum() < settings.min_bins:
        raise Skip(
            f"covers {covered.sum()} rest-frame bins between {edges[0]:g} and {edges[-1]:g} um; "
            f"similarity.min_bins is {settings.min_bins}"
        )
    if used.sum() < settings.min_bins:
        raise Skip(
            f"only {used.sum()} bins have an error: the rest have none measured, and their flux "
            f"or similarity.error_floor is zero; similarity.min_bins is {settings.min_bins}"
        )
    snr = binned.flux[used] / error[used]
    _check_signal(snr, opacity[used].mean() * settings.max_column, settings)
    measured = (binned.flux / binned.error)[used & (binned.error > 0)]
    return {
        "n_bins": len(snr),
        "median_snr": np.median(snr),
        "measured_snr": np.median(measured) if len(measured) else np.nan,
        "overlap_mismatch": binned.mismatch,
        "wavelength_um": bin_centres(settings)[used],
        "flux_jy": binned.flux[used],
        "error_jy": error[used],
    }


def _check_signal(snr: Float64Array, mean_depth: float, settings: SimilaritySettings) -> None:
    median = np.median(snr)
    # The tolerance keeps a spectrum whose error floor puts it exactly at `min_snr`.
    if median <= 0 or median < settings.min_snr * (1 - 1e-9):
        raise Skip(
            f"median signal-to-noise per bin is {median:.3g}; "
            f"similarity.min_snr is {settings.min_snr:g}"
        )
    if np.minimum(np.maximum(snr, 0) ** 2 / mean_depth, SIGNAL_CAP).mean() < MIN_SIGNAL:
        raise Skip(
            f"signal-to-noise (median {median:.3g} per bin) is too low for similarity.max_column "
            f"= {settings.max_column:g}: that much dust could hide the source, so it would "
            "resemble everything"
        )
