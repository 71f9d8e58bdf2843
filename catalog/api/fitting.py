"""`sedcat.fit`: fit one object without a catalogue."""

from annotationlib import Format
from collections.abc import Mapping, Sequence
from dataclasses import fields
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from sedcat.analysis.standalone_fit import ObjectInputs, fit_object
from sedcat.api.posterior import Posterior
from sedcat.inputs.options import ReadOptions
from sedcat.schemas.errors import SedcatError, suggest_names
from sedcat.schemas.settings.root import Settings
from sedcat.settings.editing import apply_changes
from sedcat.settings.file import parse_settings, read_settings_text
from sedcat.settings.template import read_preset

if TYPE_CHECKING:
    from sedcat.api.catalog import Catalog


def fit(
    photometry: Any = None,
    redshift: float | None = None,
    *,
    spectra: Any = None,
    redshift_error: float | None = None,
    redshift_min: float | None = None,
    redshift_max: float | None = None,
    distance_mpc: float | None = None,
    ebv: float | None = None,
    preset: str | None = None,
    models: Mapping[str, Sequence[str]] | None = None,
    settings: Mapping[str, Any] | Settings | None = None,
    catalog: Catalog | None = None,
    spectra_options: Mapping[str, Any] | None = None,
    **reading: Any,
) -> Posterior:
    """Fit every model to one object, with the readers and the code that a catalogue uses.

    Parameters
    ----------
    photometry
        One object's fluxes, in any layout that `Catalog.add_photometry` reads: a path, a
        dictionary of columns, or a polars, pandas, Arrow or astropy table.
    redshift
        The object's redshift. It is fixed, unless `redshift_error` or `redshift_max` is given.
    spectra
        A path or table that `Catalog.add_spectra` reads, or a list of them.
    redshift_error, redshift_min, redshift_max
        The width of a normal prior on the redshift, and the bounds of a free redshift.
    distance_mpc
        The luminosity distance, which overrides the one that the redshift implies.
    ebv
        The Galactic reddening E(B-V), if the fluxes are not corrected for it.
    preset
        The models and priors to start from, as in `Catalog.init`. The default is the settings of
        `catalog`, or else `"infrared"`.
    models
        Maps each model's name to its components, and replaces the preset's models.
    settings
        Changes to the preset: a `Settings`, or dictionaries as in `Catalog.update_settings`.
    catalog
        A catalogue whose imported libraries and filters may be used. It is not changed.
    spectra_options
        Options of `Catalog.add_spectra`, such as `{"flux_unit": "mJy"}`.
    **reading
        Options of `Catalog.add_photometry`, such as `flux_unit="mJy"` or `object="Arp 220"`.

    Returns
    -------
    The posterior, averaged over the models by their evidence.

    Examples
    --------
    >>> photometry = {
    ...     "band": ["wise_w3", "wise_w4", "iras_60", "iras_100", "scuba2_850"],
    ...     "flux_jy": [0.04, 0.17, 1.9, 2.6, 0.012],
    ...     "error_jy": [0.004, 0.02, 0.2, 0.3, 0.004],
    ... }
    >>> posterior = sedcat.fit(photometry, redshift=0.05)
    >>> sorted(posterior.models)
    ['AGN', 'SB', 'SB+AGN']
    >>> round(posterior.samples["log_lir"].median())
    11
    """
    spectrum_sources = spectra if isinstance(spectra, list | tuple) else [spectra]
    spectrum_sources = [_convert_source(s) for s in spectrum_sources if s is not None]
    if photometry is None and not spectrum_sources:
        raise SedcatError("Give photometry, spectra or both.")
    properties = {
        "redshift": redshift,
        "redshift_error": redshift_error,
        "redshift_min": redshift_min,
        "redshift_max": redshift_max,
        "distance_mpc": distance_mpc,
        "ebv": ebv,
    }
    inputs = ObjectInputs(
        _convert_source(photometry),
        _create_options(reading),
        spectrum_sources,
        _create_options(spectra_options or {}),
        {name: float(value) for name, value in properties.items() if value is not None},
    )
    changes = [settings or {}]
    if models is not None:
        tables = {name: {"components": components} for name, components in models.items()}
        changes += [{"models": None}, {"models": tables}]
    if catalog and not preset:
        text, directory = read_settings_text(catalog.path), catalog.path
    else:
        text, directory = read_preset(preset or "infrared"), Path.cwd()
    resolved = parse_settings(apply_changes(text, *changes), directory, label="Invalid settings")
    try:
        return Posterior(fit_object(inputs, resolved, catalog.store if catalog else None))
    except SedcatError as error:
        if " --" in str(error):
            error.add_note(
                "In Python, options are keywords: --flux-unit mJy is flux_unit='mJy', and "
                "--band NAME=BAND is bands={NAME: BAND}. For spectra, use spectra_options."
            )
        raise


def _create_options(values: Mapping[str, Any]) -> ReadOptions:
    names = [field.name for field in fields(ReadOptions)]
    for name in values.keys() - names:
        hint = suggest_names(
            name, [*names, *signature(fit, annotation_format=Format.STRING).parameters]
        )
        raise SedcatError(f"fit has no option {name!r}.{hint}")
    return ReadOptions(**values)


def _convert_source(source: Any) -> Any:
    return pl.DataFrame(source, strict=False) if isinstance(source, dict) else source
