"""Resolve a table's band labels to filters or to single wavelengths."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from glob import escape
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from sedcat.inputs import units
from sedcat.inputs.diagnostics import Remedy
from sedcat.inputs.headings import INSTRUMENT_PATTERN, normalize_heading
from sedcat.inputs.summary import format_list
from sedcat.inputs.tables.raw import RawTable
from sedcat.processors.arrays import BoolArray
from sedcat.processors.physics.bands import (
    Band,
    get_builtin_band,
    list_builtin_bands,
    resolve_band,
)
from sedcat.schemas.errors import SedcatError, suggest_names

if TYPE_CHECKING:
    from sedcat.store.snapshot import Snapshot

SPECTRUM_LABEL = "0"
"""In a table with both photometry and a spectrum, the band of the spectrum's rows."""
MAX_LISTED_BANDS = 40
_WAVELENGTH = re.compile(r"(\d[\d.]*(?:e[-+]?\d+)?)[\s_]*([^\W\d]+)")
_MICRON_WORD = re.compile(r"(?<=\d)[\s_]*(?:microns?|[uµμ]m)\b", re.I)
# Instruments whose bands are named by their wavelength in microns, most common first.
_INFRARED_INSTRUMENTS = ("irac", "pacs", "spire", "mips", "wise", "iras", "akari", "scuba2")
_OPTICAL_SURVEYS = ("2mass", "sdss", "vista", "ukidss", "ps1", "decam", "hsc", "bessell")


@dataclass(frozen=True)
class BandTarget:
    """A filter, a fixed wavelength, or with neither, the wavelength in each row."""

    band: str | None = None
    wavelength_um: float = np.nan


def read_user_filters(snapshot: Snapshot) -> dict[str, Band]:
    rows = snapshot.fetch_rows(
        "SELECT band, nominal_um, wavelength_um, weights, vega_jy FROM stored.filters"
    )
    return {n: Band(n, um, np.array(w), np.array(t), vega) for n, um, w, t, vega in rows}


class BandResolver:
    """Methods take `labels`: the alternative names of one band, such as its heading and stem."""

    def __init__(self, user_filters: dict[str, Band], table: RawTable) -> None:
        self._user_filters, self._table = user_filters, table
        self._seen_labels = set(table.inherited_bands)
        self._ignored = [str(pattern).casefold() for pattern in table.options.ignore_bands]
        self._mappings = {k: self._parse_target(v) for k, v in table.options.bands.items()}

    def get_filter(self, name: str) -> Band:
        return self._user_filters.get(name) or get_builtin_band(name)

    def get_mapping(self, *labels: str) -> BandTarget | None:
        labels = _add_bare_labels(labels)
        self._seen_labels.update(labels)
        return next((self._mappings[label] for label in labels if label in self._mappings), None)

    def is_ignored(self, *labels: str) -> bool:
        """A band named with `--band` is exempt from wildcards and from `--only-mapped`."""
        folded = [label.casefold() for label in _add_bare_labels(labels)]
        if self.get_mapping(*labels):
            return bool(set(folded) & set(self._ignored))
        return self._table.options.only_mapped or any(
            label == pattern or fnmatchcase(label, pattern)
            for label in folded
            for pattern in self._ignored
        )

    def resolve_labels(self, *labels: str) -> BandTarget | None:
        if mapping := self.get_mapping(*labels):
            return mapping
        names = (self._find_filter_name(s) for label in labels for s in _iter_spellings(label))
        if name := next(filter(None, names), None):
            return BandTarget(name)
        # `870um` is monochromatic, but `24um` is more likely to be a filter.
        for label in labels:
            if (wavelength_um := parse_wavelength(label)) and not _find_by_number(label):
                return BandTarget(wavelength_um=wavelength_um)
        return None

    def check_mappings_used(self) -> None:
        for label in self._mappings.keys() - self._seen_labels:
            hint = suggest_names(label, self._seen_labels)
            raise self._table.make_error(f"--band: no band is called {label!r}.{hint}")

    def reject_unknown(self, unknown: Sequence[Sequence[str]]) -> None:
        """Raise one error for all the bands in `unknown`, each a list of labels."""
        if not unknown:
            return
        lines, remedies = [], []
        for index, labels in enumerate(unknown):
            candidates = self._suggest_filters(labels[-1]) if self._table.has_header else []
            hint = f": did you mean {format_list(candidates, 8)}?" if candidates else ""
            lines.append(f"    {labels[0]!r}{hint}")
            if candidates or not self._table.has_header:
                target = candidates[0] if candidates else f"{1001 + index}um"
                remedies.append(Remedy("bands", target, labels[0]))
            else:
                remedies.append(Remedy("ignore_bands", escape(labels[0])))
        if len(lines) > MAX_LISTED_BANDS:
            lines[MAX_LISTED_BANDS:] = [f"    and {len(lines) - MAX_LISTED_BANDS:,} more"]
        first = unknown[0][0]
        advice = (
            f"  Map each to a filter (--band '{first}=FILTER') or a wavelength "
            f"(--band '{first}=870um'), or add its curve with `sedcat add filter`. "
            "--ignore-band skips a band, and --only-mapped all but those named with --band."
        )
        raise self._table.make_error("\n".join(["unknown bands:", *lines, advice]), None, remedies)

    def _suggest_filters(self, label: str) -> list[str]:
        """Return filters with the label's instrument, wavelength or letter, or a close spelling."""
        word = normalize_heading(label)
        names = {normalize_heading(n): n for n in (*self._user_filters, *list_builtin_bands())}
        if instrument := INSTRUMENT_PATTERN.search(label):
            family = [key for key in names if normalize_heading(instrument[0]) in key]
            closest = get_close_matches(word, family, n=4, cutoff=0)
            return [names[key] for key in closest]
        by_letter = filter(None, (resolve_band(survey + label) for survey in _OPTICAL_SURVEYS))
        by_suffix = (name for name in names.values() if name.lower().endswith(f"_{word}"))
        found = _find_by_number(label) or ([] if word.isdigit() else [*by_letter, *by_suffix])
        found = found or [names[key] for key in get_close_matches(word, names, cutoff=0.8)]
        return list(dict.fromkeys(found))

    def _find_filter_name(self, spelling: str) -> str | None:
        if spelling in self._user_filters:
            return spelling
        word = normalize_heading(spelling)
        similar = [name for name in self._user_filters if normalize_heading(name) == word]
        return similar[0] if len(similar) == 1 else resolve_band(spelling)

    def _parse_target(self, text: str) -> BandTarget:
        if name := self._find_filter_name(text):
            return BandTarget(name)
        if text == "wavelength":
            return BandTarget()
        if wavelength_um := parse_wavelength(text):
            return BandTarget(wavelength_um=wavelength_um)
        candidates = self._suggest_filters(text)
        hint = f": did you mean {format_list(candidates, 8)}?" if candidates else "."
        raise SedcatError(f"--band: {text!r} is neither a filter nor a wavelength like 870um{hint}")


def _add_bare_labels(labels: tuple[str, ...]) -> tuple[str, ...]:
    """An option may refer to `3.6(IRAC)` as `3.6`."""
    return (*labels, *(label.partition("(")[0].strip() for label in labels))


def _iter_spellings(label: str) -> Iterator[str]:
    """Yield `label`, then forms with the instrument first: `24 microns (MIPS)` gives `MIPS 24`."""
    yield label
    yield (label := _MICRON_WORD.sub("", label))
    if match := re.match(r"([^(]+)\(\s*([^)\s]+)", label):
        element, instrument = match.groups()
        yield f"{instrument} {element}"
        yield f"{instrument} {re.split(r'[_ ]', element)[0]}"
    elif match := re.fullmatch(r"(.+)[\s_]+([^\s_]+)", label):
        yield f"{match[2]} {match[1]}"


def _find_by_number(label: str) -> list[str]:
    """Return the infrared filters that are named by the wavelength in microns in `label`."""
    match = re.fullmatch(r"(?:\D+_|\W*)(\d+(?:\.\d+)?)\W*", _MICRON_WORD.sub("", label))
    if not match or float(match[1]) < 3:
        return []
    names = filter(None, (resolve_band(name + match[1]) for name in _INFRARED_INSTRUMENTS))
    return [n for n in names if abs(get_builtin_band(n).nominal_um / float(match[1]) - 1) < 0.1]


def parse_wavelength(text: str) -> float | None:
    """Return microns, or None if `text` is not a wavelength or a frequency.

    >>> parse_wavelength("1.3 mm"), parse_wavelength("W1")
    (1300.0, None)
    """
    match = _WAVELENGTH.fullmatch(text.strip())
    unit = match and units.normalize_unit(match[2])
    if not match or unit not in units.SPECTRAL_UNITS or match[1].count(".") > 1:
        return None
    value = float(units.to_microns(np.array(float(match[1])), unit))
    return value if 0 < value < np.inf else None


def is_photometry(labels: pl.Series) -> BoolArray:
    """BoolArray the rows of a spectrum table that are in filters. Others may name a grating."""
    present = labels.drop_nulls().unique().to_list()
    in_band = [label for label in present if resolve_band(label)]
    if in_band and (SPECTRUM_LABEL in present or labels.has_nulls()):
        in_band = [label for label in present if label != SPECTRUM_LABEL]
    return labels.is_in(in_band).fill_null(False).to_numpy()
